import type { SessionEvent } from '../../protocol/event.ts';
import type { SessionView } from '../client/index.ts';

/** What every panel of the viewer is given. */
export interface PanelContext {
  view: SessionView;
  signal: AbortSignal;
  /** Shows a short message for a few seconds. */
  say(message: string): void;
  /** Does something for the visitor, and shows them what went wrong. */
  attempt(work: () => Promise<unknown>): Promise<void>;
}

export interface Panel {
  node: HTMLElement;
  /** Brings the nodes in line with the view. It is called often, so it changes only what differs. */
  update(): void;
}

/** The last event that `matches`: so far, or in a replay, up to the moment shown. */
export function findLastShown<Match extends SessionEvent>(
  { events, state: { replay } }: SessionView,
  matches: (event: SessionEvent) => event is Match,
): Match | undefined {
  const isMidway = replay?.status === 'ready' && replay.timeMs < replay.durationMs - 1;
  const until = isMidway ? replay.startedAt + replay.timeMs + 1 : Number.POSITIVE_INFINITY;
  return events.findLast((event): event is Match => event.ts <= until && matches(event));
}
