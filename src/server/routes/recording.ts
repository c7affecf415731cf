import { AgentComputerError } from '../../base/errors.ts';
import { toReadableStream } from '../../base/http/streaming.ts';
import type { ByteRange } from '../../ports/blob-store.ts';
import type { RECORDING_ROUTES } from '../../protocol/api/watching.ts';
import { requireEnded } from '../../sessions/errors.ts';
import { deleteRecording, requireRecording } from '../../sessions/recording.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

/** Follows RFC 9110, section 14. Undefined means the whole file, which also answers several ranges or a malformed one. */
function parseRange(header: string | undefined, size: number): ByteRange | undefined {
  const [, from, to] = /^bytes=(\d*)-(\d*)$/i.exec(header ?? '') ?? [];
  if (!from) return to ? { start: Math.max(0, size - Number(to)), end: size - 1 } : undefined;
  if (to && Number(to) < Number(from)) return undefined;
  return { start: Number(from), end: Math.min(to ? Number(to) : size, size - 1) };
}

export function recordingHandlers(services: Services): Handlers<typeof RECORDING_ROUTES> {
  const { recordings } = services.media;
  return {
    'GET /api/sessions/:id/recording': async ({ c, record }) => {
      requireRecording(services, record);
      const size = await recordings.readSize(record.id);
      if (size === undefined)
        throw new AgentComputerError('no_recording', "This session's recording is not in the store.");
      // A recording never changes, so any If-Range holds.
      const range = parseRange(c.req.header('range'), size);
      if (range && range.start >= size) {
        const headers = { 'Content-Range': `bytes */${size}` };
        throw new AgentComputerError('range_not_satisfiable', `This recording has ${size} bytes.`, { headers });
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

    'DELETE /api/sessions/:id/recording': ({ record }) => {
      requireEnded(record);
      return deleteRecording(services, record.id);
    },
  };
}
