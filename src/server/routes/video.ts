import type { HttpBindings } from '@hono/node-server';
import type { Credential } from '../../accounts/credentials.ts';
import { abortWhenResponseEnds } from '../../base/http/streaming.ts';
import { ivfFrame, ivfHeader } from '../../media/ivf.ts';
import type { SendQueues } from '../../media/send-queues.ts';
import type { VideoViewer } from '../../media/video-viewer.ts';
import { sessionEnded } from '../../sessions/open-session.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { onAccessLost, rightOn } from '../http/access.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

interface Visit {
  record: SessionRecord;
  credential: Credential | undefined;
  /** Aborted when the credential lapses. Aborting it gives the seat back. */
  life: AbortController;
}

/** Gives a viewer a seat at a live session's video, and returns the way to begin watching. */
export function admitToVideo(services: Services, { record, credential, life }: Visit) {
  const session = services.sessions.requireOpen(record.id);
  session.requireLive();
  const video = session.media.video();
  life.signal.throwIfAborted();
  session.media.admitViewer(rightOn(record, credential) !== 'watch', life.signal);
  life.signal.addEventListener(
    'abort',
    onAccessLost(services, record, credential, () => life.abort()),
  );
  return (): VideoViewer => video.join(credential?.id, 'live', life.signal);
}

export function videoRoute(services: Services, queues: SendQueues): Route {
  return route(
    {
      method: 'get',
      path: '/api/sessions/:id/video',
      summary: 'Live VP8 video as a streamed IVF file, with capture times in epoch milliseconds',
      access: 'watch',
      answers: { 200: 'video/x-ivf' },
    },
    async ({ c, record, credential }) => {
      const headers = { 'Content-Type': 'video/x-ivf', 'X-Accel-Buffering': 'no' };
      const life = abortWhenResponseEnds(c);
      const { signal } = life;
      const join = admitToVideo(services, { record, credential, life });
      if (c.req.method === 'HEAD') return c.body(null, 200, headers);
      const viewer = join();
      // Before the status is sent, so that an encoder that cannot start is an error and not an empty video.
      const first = await viewer.next(signal);
      if (!first) throw sessionEnded();

      const pace = queues.paceOf((c.env as HttpBindings).incoming.socket, signal);
      let sentBytes = first.data.length;
      const source: UnderlyingDefaultSource<Uint8Array> = {
        start: (stream) => stream.enqueue(Buffer.concat([ivfHeader('VP80', first.size), ivfFrame(first)])),
        async pull(stream) {
          await pace(sentBytes);
          const packet = await viewer.next(signal).catch(() => undefined);
          if (!packet) return stream.close();
          sentBytes = packet.data.length;
          stream.enqueue(ivfFrame(packet));
        },
        cancel: () => life.abort(),
      };
      return c.body(new ReadableStream(source, { highWaterMark: 0 }), 200, headers);
    },
  );
}
