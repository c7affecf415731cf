import { type AgentBus, SessionCues } from '../../scene/index.ts';
import type { Replay, SessionView } from '../client/index.ts';

/** A replay that moves further than this between two looks, at normal speed, was dragged. */
const MAX_PLAYED_MS = 1500;

/** Puts a session's events on an agent's bus: as they happen, and again as its replay plays. */
export function actOut(view: SessionView, bus: AgentBus, memberId: string | undefined): () => void {
  const fresh = () => new SessionCues(bus, { screen: () => view.state.screen, memberId });
  let cues = fresh();
  let catching: ReturnType<typeof setTimeout> | undefined;
  let stopReplay: (() => void) | undefined;
  let shownAt = Number.POSITIVE_INFINITY;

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
    // The result is logged after the last picture.
    shownAt = isAtEnd ? Number.POSITIVE_INFINITY : to;
    if (shownAt === from || (!replay.isPlaying && from === Number.POSITIVE_INFINITY && to <= replay.startedAt)) {
      shownAt = from;
    } else if (to < from || to - from > MAX_PLAYED_MS * replay.rate) recallUntil(shownAt);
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
