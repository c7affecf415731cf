import { setInterval as every } from 'node:timers/promises';
import type { HttpBindings } from '@hono/node-server';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import { z } from 'zod';
import { ConnectionLimit } from '../../base/connection-limit.ts';
import { abortWhenResponseEnds, createDataUrlEncoder } from '../../base/http/streaming.ts';
import type { Viewer } from '../../media/frame-feed.ts';
import type { Pace, SendQueues } from '../../media/send-queues.ts';
import { parseInput } from '../../protocol/fields.ts';
import type { StreamFrame } from '../../protocol/stream.ts';
import { pageThroughEvents, readEvents } from '../../provenance/event-log.ts';
import type { Watchable } from '../../sessions/watchable.ts';
import { onAccessLost, requireRight, rightOn } from '../http/access.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const PING_MS = 15_000;
const CHECKPOINT_MS = 5000;
/** A stream with no frames is cheap, and takes no viewer's seat. */
const STREAMS_PER_VIEWER = 4;

export const Seq = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

const StreamQuery = z.object({
  frames: z.stringbool().default(true).describe('0 leaves frames out'),
  fps: z.coerce.number().min(0.1).max(30).default(10),
  tether: z.stringbool().default(false).describe('For the hirer: stop the session 10 s after this connection is lost'),
  after: Seq.default(0).describe('Like the Last-Event-ID header, which wins'),
});

export const ResumeHeader = z.object({ 'last-event-id': Seq.optional() });

export function streamRoute(services: Services, queues: SendQueues): Route {
  const { sessions, db, logger, minuteMs, settings, router } = services;
  const seats = new ConnectionLimit(
    settings.maxViewers * STREAMS_PER_VIEWER,
    'This session has too many streams open. Try again later.',
  );
  const dataUrlOf = createDataUrlEncoder();

  async function sendFrames(
    stream: SSEStreamingApi,
    session: Watchable,
    agentId: string,
    viewer: Viewer,
    pace: Pace,
  ): Promise<void> {
    for await (const frame of session.frames.follow(viewer)) {
      const { ts, width, height } = frame;
      const [data, activity] = [dataUrlOf(frame), session.activity];
      const message: StreamFrame = { ts, data, activity, type: 'screenshot', agentId, width, height };
      await stream.write(`event: frame\ndata: ${JSON.stringify(message)}\n\n`);
      await pace(data.length);
    }
  }

  async function sendPings(stream: SSEStreamingApi, signal: AbortSignal): Promise<void> {
    for await (const _ of every(PING_MS, undefined, { signal })) await stream.writeSSE({ event: 'ping', data: '{}' });
  }

  async function sendCheckpoints(stream: SSEStreamingApi, session: Watchable, signal: AbortSignal): Promise<void> {
    let size = 0;
    for await (const _ of every(Math.min(CHECKPOINT_MS, minuteMs), undefined, { signal })) {
      if (session.log.size === size) continue;
      const checkpoint = await session.checkpoint();
      size = checkpoint.size;
      await stream.writeSSE({ event: 'checkpoint', data: JSON.stringify(checkpoint) });
    }
  }

  return route(
    {
      method: 'get',
      path: '/api/sessions/:id/stream',
      summary: 'Frames and events, as server-sent events. It closes after the last event',
      access: 'watch',
      query: StreamQuery,
      answers: { 200: 'text/event-stream', 204: null },
    },
    async ({ c, record, credential, query }) => {
      const after = parseInput(ResumeHeader, c.req.header())['last-event-id'] ?? query.after;
      if (query.tether) requireRight(record, credential, 'own');
      // The one answer after which EventSource stops reconnecting.
      if (record.endedAt && (await readEvents(db, record.id, after, 1)).length === 0) return c.body(null, 204);
      const right = rightOn(record, credential);
      // Only the session's own node holds a tether, and shows a person in control what nobody else may see.
      const needsItsNode = !record.endedAt && (query.tether || (query.frames && right !== 'watch'));
      const passed = needsItsNode && (await router?.toStreamNode(c, record.nodeId));
      if (passed) return passed;
      const closing = abortWhenResponseEnds(c);
      const { signal } = closing;
      const session = record.endedAt ? undefined : await sessions.watch(record, signal);
      // Counted apart, so that watchers cannot keep the hirer out.
      seats.acquire(`${record.id} ${right}`, signal);
      if (query.frames) session?.media.admitViewer(right !== 'watch', signal);
      c.header('X-Accel-Buffering', 'no');

      return streamSSE(c, async (stream) => {
        stream.onAbort(() => closing.abort());
        const stopWatching = onAccessLost(services, record, credential, () => stream.abort());
        const letGo = query.tether ? sessions.findOpen(record.id)?.bindToConnection() : undefined;
        const { id: sessionId, agentId, agentName } = record;
        try {
          const hello = { sessionId, agentId, agentName, ts: Date.now() };
          await stream.writeSSE({ event: 'open', data: JSON.stringify(hello) });
          sendPings(stream, signal).catch(() => {});
          if (session) sendCheckpoints(stream, session, signal).catch(() => {});
          if (session && query.frames) {
            const pace = queues.paceOf((c.env as HttpBindings).incoming.socket, signal);
            sendFrames(stream, session, agentId, { id: credential?.id, fps: query.fps, signal }, pace).catch(() =>
              stream.abort(),
            );
          }
          const events = session?.log.follow(after, signal) ?? pageThroughEvents(db, sessionId, after);
          for await (const { seq, body } of events)
            await stream.writeSSE({ event: 'event', id: String(seq), data: body });
        } catch (err) {
          logger.warn({ err, sessionId }, 'a stream broke');
        } finally {
          closing.abort();
          stopWatching();
          letGo?.();
        }
      });
    },
  );
}
