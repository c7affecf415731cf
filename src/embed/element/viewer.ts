import type { SessionView } from '../client/session-view.ts';
import { createBrowserBar } from './browser-bar.ts';
import { createControls } from './controls.ts';
import { h, part } from './dom.ts';
import { createHeader } from './header.ts';
import { createHelpBanner } from './help-banner.ts';
import { createOutcome } from './outcome.ts';
import type { PanelContext, PersonParts } from './panel.ts';
import { createScreen } from './screen.ts';
import { createSteps } from './steps.ts';
import { createToast } from './toast.ts';

const TICK_MS = 500;

/** Builds the viewer's panels, and keeps them in line with the view until the signal aborts. */
export function mountViewer(
  root: ShadowRoot,
  view: SessionView,
  signal: AbortSignal,
  { captureInput, createPrompts, createReplyForm, createInstructForm }: PersonParts,
): void {
  const frame = part('div', 'frame');
  const toast = createToast('session:error');
  const context: PanelContext = { view, signal, captureInput, say: toast.say, attempt: toast.attempt(root.host) };
  const picture = createScreen(context, createPrompts, () => {
    // The controls may be hidden, and then there is nothing to take the focus.
    (root.activeElement as HTMLElement | null)?.blur();
    tools.focus();
  });
  const tools = createControls(context, frame, picture.focus);
  const top = [createHeader(context), createHelpBanner(context, createReplyForm)];
  const main = [createBrowserBar(context, picture.focus), picture, tools];
  const side = [createOutcome(context), createSteps(context), createInstructForm(context)];
  const nodes = (panels: typeof top): HTMLElement[] => panels.map((panel) => panel.node);
  picture.node.append(toast.node);
  const body = h('div', { class: 'body' }, part('div', 'main', ...nodes(main)), part('div', 'side', ...nodes(side)));
  frame.append(...nodes(top), body);
  root.replaceChildren(frame);

  let isDue = false;
  function update(): void {
    isDue = false;
    if (signal.aborted) return;
    frame.dataset.phase = view.state.phase;
    frame.dataset.takeover = view.takeover.status;
    for (const panel of [...top, ...main, ...side]) panel.update();
  }
  view.on('change', update);
  view.takeover.on('problem', (problem) => toast.report(root.host, problem));
  // A long history arrives in one go, and is drawn in one go.
  view.on('event', () => {
    if (!isDue) setTimeout(update);
    isDue = true;
  });
  const ticker = setInterval(() => view.state.phase === 'live' && top[0]?.update(), TICK_MS);
  signal.addEventListener('abort', () => {
    clearInterval(ticker);
    toast.say('');
    root.replaceChildren();
  });
  update();
}
