import type { AgentBus } from '../../scene/index.ts';
import { SessionCues } from '../../scene/session-cues.ts';
import type { Replay } from '../client/replay.ts';
import type { SessionView } from '../client/session-view.ts';

/** A replay that gets this far ahead of the clock was dragged. */
const MAX_LEAD_MS = 1000;

/** Puts a session's events on an agent's bus: as they happen, and again as its replay plays. */
export function animateSession(view: SessionView, bus: AgentBus, memberId: string | undefined): () => void {
  const fresh = () => new SessionCues(bus, { screen: () => view.state.screen, memberId });
  let cues = fresh();
  let catching: ReturnType<typeof setTimeout> | undefined;
  let stopReplay: (() => void) | undefined;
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

  function follow(replay: Replay): void {
    if (replay.status !== 'ready') return;
    const isAtEnd = replay.timeMs >= replay.durationMs - 1;
    const [from, to] = [shownAt, replay.startedAt + replay.timeMs];
    const mostMs = (performance.now() - lookedAt + MAX_LEAD_MS) * replay.rate;
    const wasDragged = to < from || to - from > (wasPlaying ? mostMs : MAX_LEAD_MS);
    [lookedAt, wasPlaying] = [performance.now(), replay.isPlaying];
    // The result is logged after the last picture.
    shownAt = isAtEnd ? Number.POSITIVE_INFINITY : to;
    if (shownAt === from) return;
    if (wasDragged) recallUntil(shownAt);
    else for (const event of view.events) if (event.ts > from && event.ts <= shownAt) cues.hear(event);
  }

  function watchReplay(): void {
    const { replay } = view.state;
    stopReplay ??= replay?.on('change', () => follow(replay));
  }

  recallUntil(Number.POSITIVE_INFINITY);
  watchReplay();
  const stopState = view.on('state', watchReplay);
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
    for (const stop of [stopState, stopEvents, stopReplay]) stop?.();
  };
}
