import type { SessionEvent } from '../../protocol/event.ts';
import type { CaptureOptions, captureInput, InputCapture } from '../client/input-capture.ts';
import type { SessionView, ViewState } from '../client/session-view.ts';

/** Only a person who takes over, replies or instructs needs these, so a page may load them late. */
export interface PersonParts {
  captureInput: typeof captureInput;
  createPrompts(context: PanelContext, focusScreen: () => void): Panel;
  createReplyForm(context: PanelContext): Panel;
  createInstructForm(context: PanelContext): Panel;
}

export interface PanelContext extends Pick<PersonParts, 'captureInput'> {
  view: SessionView;
  signal: AbortSignal;
  /** Shows a short message for a few seconds. */
  say(message: string): void;
  /** Does something for the visitor, and shows them what went wrong. */
  attempt(work: () => Promise<unknown>): Promise<unknown>;
}

export interface Panel {
  node: HTMLElement;
  /** Brings the nodes in line with the view. It is called often, so it changes only what differs. */
  update(): void;
}

export function mayInstruct({ session, phase }: ViewState): boolean {
  return phase === 'live' && session?.access === 'own' && !session.needsHuman;
}

/** Finds the last event that `matches`. In a replay it looks only up to the moment shown. */
export function findLastShown<Match extends SessionEvent>(
  { events, state: { replay } }: SessionView,
  matches: (event: SessionEvent) => event is Match,
): Match | undefined {
  const isMidway = replay?.status === 'ready' && replay.timeMs < replay.durationMs - 2;
  const until = isMidway ? replay.startedAt + replay.timeMs + 1 : Number.POSITIVE_INFINITY;
  return events.findLast((event): event is Match => event.ts <= until && matches(event));
}

/** Returns a function that captures input on `element` while control is held, and gives the capture if there is one. */
export function createCaptureSwitch(
  { view, signal, captureInput }: PanelContext,
  element: HTMLElement,
  options: Required<CaptureOptions>,
) {
  let capture: InputCapture | undefined;
  signal.addEventListener('abort', () => capture?.close());
  return (isAllowed = true): InputCapture | undefined => {
    if (view.takeover.status === 'holding' && !capture && isAllowed) {
      capture = captureInput(element, view.takeover, options);
      // On a phone the keyboard would cover the screen, so a button raises it there.
      if (!matchMedia('(pointer: coarse)').matches) capture.focus();
    } else if ((view.takeover.status === 'idle' || !isAllowed) && capture) {
      if (element.closest('.screen:focus-within')) options.onLeave();
      capture.close();
      capture = undefined;
    }
    return capture;
  };
}
