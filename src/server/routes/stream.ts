import { setInterval as every } from 'node:timers/promises';
import { authorize, rightOn } from '../../accounts/permissions.ts';
import { ConnectionLimit } from '../../base/connection-limit.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { createDataUrlEncoder } from '../../media/data-url.ts';
import type { Viewer } from '../../media/frame-feed.ts';
import type { Pace } from '../../media/send-queues.ts';
import type { STREAM_ROUTES } from '../../protocol/api/watching.ts';
import type { StreamFrame } from '../../protocol/stream.ts';
import { pageThroughEvents, readEvents } from '../../provenance/event-log.ts';
import type { Watchable } from '../../sessions/watchable.ts';
import { EventStream, readResumePoint } from '../http/event-stream.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const CHECKPOINT_MS = 5000;
/** A stream with no frames is cheap, and does not count as a viewer. */
const STREAMS_PER_VIEWER = 4;

export function streamHandlers(services: Services): Handlers<typeof STREAM_ROUTES> {
  const { sessions, db, minuteMs, settings, router, sendQueues } = services;
  const refusal = 'This session has too many streams open. Try again later.';
  const streams = new ConnectionLimit(settings.maxViewers * STREAMS_PER_VIEWER, refusal);
  const toDataUrl = createDataUrlEncoder();

  async function sendFrames(
    stream: EventStream,
    session: Watchable,
    agentId: string,
    viewer: Viewer,
    pace: Pace,
  ): Promise<void> {
    for await (const frame of session.frames.follow(viewer)) {
      const { ts, width, height } = frame;
      const [data, activity] = [toDataUrl(frame), session.activity];
      await stream.send('frame', {
        ts,
        data,
        activity,
        type: 'screenshot',
        agentId,
        width,
        height,
      } satisfies StreamFrame);
      await pace(data.length);
    }
  }

  async function sendCheckpoints(stream: EventStream, session: Watchable): Promise<void> {
    let size = 0;
    for await (const _ of every(Math.min(CHECKPOINT_MS, minuteMs), undefined, { signal: stream.signal })) {
      if (session.log.size === size) continue;
      const checkpoint = await session.checkpoint();
      size = checkpoint.size;
      await stream.send('checkpoint', checkpoint);
    }
  }

  return {
    'GET /api/sessions/:id/stream': async ({ c, record, caller, query }) => {
      const { id: sessionId, agentId, agentName } = record;
      const after = readResumePoint(c, query.after);
      if (query.tether) authorize(caller, { to: 'own', session: record });
      // This is the one answer after which EventSource stops reconnecting.
      if (record.endedAt && (await readEvents(db, sessionId, after, 1)).length === 0) return c.body(null, 204);
      const right = rightOn(record, caller);
      // Only the session's own node holds a tether, and shows a person in control what nobody else may see.
      const needsItsNode = !record.endedAt && (query.tether || (query.frames && right !== 'watch'));
      const passedOn = needsItsNode && (await router.toStreamNode(c, record.nodeId));
      if (passedOn) return passedOn;

      const stream = new EventStream(services, { c, caller, record });
      const { signal } = stream;
      const session = record.endedAt ? undefined : await sessions.watch(record, signal);
      // Each right is counted apart, so that watchers cannot keep the hirer out.
      streams.acquire(signal, { key: `${sessionId} ${right}` });
      if (query.frames) session?.media.admitViewer(right !== 'watch', signal);
      if (query.tether) sessions.findOpen(sessionId)?.bindToConnection(signal);
      return stream.open(async () => {
        await stream.send('open', { sessionId, agentId, agentName, ts: Date.now() });
        if (session) sendCheckpoints(stream, session).catch(ignoreError('sending checkpoints'));
        if (session && query.frames) {
          const viewer = { id: caller.credential?.id, fps: query.fps, signal };
          sendFrames(stream, session, agentId, viewer, sendQueues.paceOf(c.env.incoming.socket, signal)).catch(
            stream.close,
          );
        }
        const events = session?.log.follow(after, signal) ?? pageThroughEvents(db, sessionId, after);
        for await (const { seq, body } of events) await stream.send('event', body, seq);
      });
    },
  };
}
