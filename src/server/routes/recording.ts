import { AgentComputerError } from '../../base/errors.ts';
import { toReadableStream } from '../../base/http/streaming.ts';
import type { ByteRange } from '../../ports/blob-store.ts';
import { requireRecording } from '../../sessions/recording.ts';
import { errorResponse } from '../http/error-response.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

/** RFC 9110, section 14. Undefined for the whole file, which also answers several ranges or a malformed one. */
function rangeOf(header: string | undefined, size: number): ByteRange | undefined {
  const [, from, to] = /^bytes=(\d*)-(\d*)$/i.exec(header ?? '') ?? [];
  if (!from) return to ? { start: Math.max(0, size - Number(to)), end: size - 1 } : undefined;
  if (to && Number(to) < Number(from)) return undefined;
  return { start: Number(from), end: Math.min(to ? Number(to) : size, size - 1) };
}

export function recordingRoute(services: Services): Route {
  return route(
    {
      method: 'get',
      path: '/api/sessions/:id/recording',
      summary: 'The recording of an ended session, as a seekable WebM. It takes Range',
      access: 'watch',
      answers: { 200: 'video/webm', 206: 'video/webm' },
    },
    async ({ c, record }) => {
      requireRecording(services, record);
      const { recordings } = services.media;
      const size = await recordings.readSize(record.id);
      if (size === undefined)
        throw new AgentComputerError('no_recording', "This session's recording is not in the store.");
      // A recording never changes, so any If-Range holds.
      const range = rangeOf(c.req.header('range'), size);
      if (range && range.start >= size) {
        const error = new AgentComputerError('range_not_satisfiable', `This recording has ${size} bytes.`);
        const refusal = errorResponse(error, services.logger);
        refusal.headers.set('Content-Range', `bytes */${size}`);
        return refusal;
      }
      const headers = {
        'Content-Type': 'video/webm',
        'Content-Length': String(range ? range.end - range.start + 1 : size),
        'Content-Disposition': `inline; filename="${record.id}.webm"`,
        'Accept-Ranges': 'bytes',
        ETag: `"${record.id}"`,
        ...(range && { 'Content-Range': `bytes ${range.start}-${range.end}/${size}` }),
      };
      const body = c.req.method === 'HEAD' ? null : toReadableStream(recordings.read(record.id, range));
      return new Response(body, { status: range ? 206 : 200, headers });
    },
  );
}
