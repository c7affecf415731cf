import type { SessionEvent } from '../../protocol/event.ts';
import type { InputCapture } from '../client/input-capture.ts';
import type { ToScreen } from '../client/pointer-capture.ts';
import { createChangeDetector, fill, h, icon, part, setText, show } from './dom.ts';
import { createCaptureSwitch, findLastShown, type Panel, type PanelContext, type PersonParts } from './panel.ts';
import { coverOf } from './wording.ts';

type Pointed = Extract<SessionEvent, { kind: 'action' }> & { point: object };

const isPointed = (event: SessionEvent): event is Pointed => event.kind === 'action' && event.point !== undefined;

/** Shows the picture and what lies over it: the agent's cursor, notices, and a person's input. */
export function createScreen(
  context: PanelContext,
  createPrompts: PersonParts['createPrompts'],
  onLeave: () => void,
): Panel & { focus(): void } {
  const { view } = context;
  const { canvas, takeover } = view;
  canvas.role = 'img';
  canvas.ariaLabel = "The agent's screen";
  const cursor = part('div', 'cursor');
  const picture = part('div', 'picture', canvas, cursor);
  const cover = part('div', 'cover');
  const badge = part('div', 'badge');
  const prompts = createPrompts(context, focus);
  // What a page puts in the slot, such as an <agent-3d>, shows the picture and takes the input in its own way.
  const slot = h('slot', { name: 'screen', class: 'mat' }, picture, cover);
  slot.onslotchange = update;
  const node = part('div', 'screen', slot, badge, prompts.node);
  const [hasCoverChanged, hasCursorMoved] = [createChangeDetector(), createChangeDetector()];
  let capture: InputCapture | undefined;

  function focus(): void {
    (capture ?? (slot.assignedElements()[0] as HTMLElement | undefined))?.focus();
  }

  const toScreen: ToScreen = (clientX, clientY) => {
    const box = canvas.getBoundingClientRect();
    const { width, height } = view.state.screen ?? canvas;
    return { x: ((clientX - box.x) / box.width) * width, y: ((clientY - box.y) / box.height) * height };
  };
  const switchCapture = createCaptureSwitch(context, canvas, { toScreen, onLeave });

  function updateCursor(): void {
    const { screen: size, isPaused, phase } = view.state;
    if (isPaused && phase === 'live') return;
    const step = findLastShown(view, isPointed);
    show(cursor, step && !capture);
    if (!step || !size || !hasCursorMoved([step.seq, size])) return;
    cursor.style.left = `${(step.point.x / size.width) * 100}%`;
    cursor.style.top = `${(step.point.y / size.height) * 100}%`;
    // The nodes are made anew, so that the ring's animation runs again.
    fill(cursor, step.action?.type === 'click' && h('i'), icon('pointer'));
  }

  function update(): void {
    const { state } = view;
    if (state.screen) node.style.setProperty('--ratio', String(state.screen.width / state.screen.height));
    const notice = coverOf(state, takeover.status);
    show(cover, notice);
    show(picture, !notice || takeover.status !== 'idle');
    if (hasCoverChanged(notice) && notice) {
      fill(cover, h('span', {}, icon(notice.icon)), h('b', {}, notice.title), notice.text && h('p', {}, notice.text));
    }
    const isCutOff = state.isReconnecting || takeover.status === 'resuming';
    const isHeld = state.isPaused && state.phase === 'live';
    show(badge, !notice && (isCutOff || isHeld));
    setText(badge, isCutOff ? 'Connection lost. Trying again…' : 'View paused. The session goes on.');
    picture.classList.toggle('stale', isCutOff);
    capture = switchCapture(slot.assignedNodes().length === 0);
    updateCursor();
    prompts.update();
  }

  return { node, update, focus };
}
