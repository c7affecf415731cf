import type { AgentBus } from '../../scene/index.ts';
import { SessionCues } from '../../scene/session-cues.ts';
import type { SessionView } from '../client/session-view.ts';

/** A replay that gets this far ahead of the clock was dragged. */
const MAX_LEAD_MS = 1000;

/** Puts a session's events on an agent's bus: as they happen, and again as its replay plays. */
export function animateSession(view: SessionView, bus: AgentBus, memberId: string | undefined): () => void {
  const fresh = () => new SessionCues(bus, { screen: () => view.state.screen, memberId });
  let cues = fresh();
  let catching: ReturnType<typeof setTimeout> | undefined;
  let shownAt = Number.POSITIVE_INFINITY;
  let lookedAt = 0;
  let wasPlaying = false;

  function recallUntil(ts: number): void {
    cues = fresh();
    for (const event of view.events) if (event.ts <= ts) cues.recall(event);
    cues.catchUp();
  }

  function catchUp(): void {
    clearTimeout(catching);
    catching = undefined;
    cues.catchUp();
  }

  function followReplay(): void {
    const { replay } = view.state;
    if (replay?.status !== 'ready') return;
    const isAtEnd = replay.timeMs >= replay.durationMs - 1;
    const [from, to] = [shownAt, replay.startedAt + replay.timeMs];
    const mostMs = performance.now() - lookedAt + MAX_LEAD_MS;
    const wasDragged = to < from || to - from > (wasPlaying ? mostMs : MAX_LEAD_MS);
    [lookedAt, wasPlaying] = [performance.now(), replay.isPlaying];
    // The result is logged after the last picture.
    shownAt = isAtEnd ? Number.POSITIVE_INFINITY : to;
    if (shownAt === from) return;
    if (wasDragged) recallUntil(shownAt);
    else for (const event of view.events) if (event.ts > from && event.ts <= shownAt) cues.hear(event);
  }

  recallUntil(Number.POSITIVE_INFINITY);
  const stopReplay = view.on('change', followReplay);
  const stopEvents = view.on('event', (event, isPast) => {
    if (isPast) {
      cues.recall(event);
      catching ??= setTimeout(catchUp);
      return;
    }
    if (catching !== undefined) catchUp();
    cues.hear(event);
  });
  return () => {
    clearTimeout(catching);
    stopReplay();
    stopEvents();
  };
}
