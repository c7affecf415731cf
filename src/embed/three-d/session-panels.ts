import type { Stage, Station } from '../../scene/index.ts';
import type { InputCapture } from '../client/input-capture.ts';
import type { ToScreen } from '../client/pointer-capture.ts';
import { createBrowserBar } from '../element/browser-bar.ts';
import { createControls } from '../element/controls.ts';
import { button, h, part, setText, show } from '../element/dom.ts';
import { createCaptureSwitch, type Panel, type PanelContext } from '../element/panel.ts';
import { createPrompts } from '../element/prompts.ts';
import { findRecogniser, listenOnce } from './voice.ts';

export interface PanelSetting {
  stage: Stage;
  station: Station;
  frame: HTMLElement;
  screen: HTMLElement;
  /** An `<agent-session>` around the scene has its own controls, so only input is needed here. */
  hasOuterViewer: boolean;
  hasVoice: boolean;
  onHolding(isHolding: boolean): void;
}

/** Puts the flat viewer's controls around the scene for one session, and a person's input on its monitor. */
export function mountPanels(context: PanelContext, setting: PanelSetting): void {
  const { view, signal } = context;
  const { stage, station, frame, screen } = setting;
  const { takeover } = view;
  let capture: InputCapture | undefined;
  const focus = () => capture?.focus();
  const glass = h('div', { class: 'glass', hidden: '' });
  const badge = part('div', 'badge', 'Connection lost. Trying again…');
  const microphone = createMicrophoneButton(context);
  screen.append(glass, microphone);
  const panels: Panel[] = [];
  let leave = () => (screen.querySelector(':focus') as HTMLElement | null)?.blur();
  if (!setting.hasOuterViewer) {
    const address = createBrowserBar(context, focus);
    const prompts = createPrompts(context, focus);
    const tools = createControls(context, frame, focus);
    frame.prepend(address.node);
    screen.append(badge, prompts.node);
    frame.append(tools.node);
    panels.push(address, prompts, tools);
    leave = tools.focus;
  }

  const toScreen: ToScreen = (clientX, clientY, isDragging) => {
    const point = stage.picturePointAt(station, clientX, clientY);
    const size = view.state.screen;
    if (!point || !size || (!isDragging && stage.stationAt(clientX, clientY) !== station)) return undefined;
    return { x: point.x * size.width, y: point.y * size.height };
  };
  const switchCapture = createCaptureSwitch(context, glass, { toScreen, onLeave: leave });

  function update(): void {
    if (signal.aborted) return;
    const { session, phase, isReconnecting } = view.state;
    frame.dataset.takeover = takeover.status;
    const wasCapturing = capture;
    capture = switchCapture();
    if (capture !== wasCapturing) setting.onHolding(capture !== undefined);
    show(glass, capture);
    for (const panel of panels) panel.update();
    show(badge, session && (isReconnecting || takeover.status === 'resuming'));
    show(microphone, setting.hasVoice && findRecogniser() && phase === 'live' && session?.access === 'own' && !capture);
  }

  const stop = view.on('change', update);
  signal.addEventListener('abort', () => {
    stop();
    // Nobody may be left holding a computer that they cannot see.
    if (!setting.hasOuterViewer) takeover.release();
    delete frame.dataset.takeover;
    for (const node of [...panels.map((panel) => panel.node), glass, badge, microphone]) node.remove();
  });
  update();
}

function createMicrophoneButton({ view, signal, say, attempt }: PanelContext): HTMLElement {
  async function dictate(): Promise<void> {
    node.disabled = true;
    setText(node, 'Listening…');
    const instruction = await listenOnce(signal).finally(() => {
      node.disabled = false;
      setText(node, 'Speak');
    });
    if (!instruction) return;
    await view.api.instruct(instruction);
    say(`Sent: ${instruction}`);
  }
  const node = button('Speak', () => void attempt(dictate), 'microphone');
  return node;
}
