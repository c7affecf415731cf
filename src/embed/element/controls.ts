import { copyWhenReady } from '../client/clipboard.ts';
import type { SessionView } from '../client/session-view.ts';
import { button, h, iconButton, part, setIcon, setText, show } from './dom.ts';
import type { Panel, PanelContext } from './panel.ts';
import { describeHolder, formatClock } from './wording.ts';

const LINK_TTL_S = 7 * 86_400;

export function takeOver(view: SessionView): void {
  view.pause(false);
  view.takeover.take();
}

function createReplayBar({ view }: PanelContext): Panel {
  const play = iconButton('play', 'Play', () => {
    const { replay } = view.state;
    if (replay?.isPlaying) replay.pause();
    else replay?.play();
  });
  const slider = h('input', { type: 'range', step: 'any', 'aria-label': 'Position in the replay' });
  slider.oninput = () => view.state.replay?.seek(slider.valueAsNumber);
  const clock = h('span', { class: 'clock' });
  const node = part('div', 'replay', play, slider, clock);

  function update(): void {
    const { replay } = view.state;
    show(node, replay?.status === 'ready');
    if (!replay) return;
    const { isPlaying, timeMs, durationMs } = replay;
    setIcon(play, isPlaying ? 'pause' : 'play', isPlaying ? 'Pause' : 'Play');
    slider.max = String(durationMs);
    slider.value = String(timeMs);
    slider.ariaValueText = `${formatClock(timeMs)} of ${formatClock(durationMs)}`;
    setText(clock, `${formatClock(timeMs)} / ${formatClock(durationMs)}`);
  }

  return { node, update };
}

export function createControls(
  context: PanelContext,
  frame: HTMLElement,
  focusScreen: () => void,
): Panel & { focus(): void } {
  const { view, say, attempt } = context;
  const { takeover, api } = view;
  const replay = createReplayBar(context);
  const holder = part('span', 'control');
  holder.role = 'status';
  const hint = h('span', { class: 'hint' }, h('kbd', {}, 'Shift+Esc'), ' frees the keyboard');
  const pause = iconButton('pause', 'Pause the view', () => view.pause(!view.state.isPaused));
  const keyboard = iconButton('keyboard', 'Show the keyboard', focusScreen);
  keyboard.classList.add('for-touch');
  const link = iconButton('link', 'Copy the watch link', () => attempt(copyLink));
  const fullscreen = iconButton('expand', 'Full screen', () =>
    attempt(() => (frame.matches(':fullscreen') ? document.exitFullscreen() : frame.requestFullscreen())),
  );
  const take = button('', () => (takeover.status === 'idle' ? takeOver(view) : takeover.release()), 'primary');
  const stop = button('Stop', onStop);
  let isStopArmed = false;
  let watchLink: string | undefined;

  /** Stopping cannot be undone, so it takes two presses. */
  function onStop(): void {
    if (isStopArmed) void attempt(() => api.connection.call('POST /api/sessions/:id/stop'));
    isStopArmed = !isStopArmed;
    update();
  }
  stop.onblur = () => {
    isStopArmed = false;
    update();
  };

  async function findLink(): Promise<string | undefined> {
    const { session } = view.state;
    const token = session && !watchLink ? await api.fetchUrlToken(session, 'Watch link', LINK_TTL_S) : '';
    if (token !== undefined) watchLink ??= `${api.connection.url}/live/${session?.id}${token && `?token=${token}`}`;
    return watchLink;
  }

  async function copyLink(): Promise<void> {
    const finding = findLink();
    if (await copyWhenReady(finding)) return say('Watch link copied');
    const link = await finding;
    say(link ? `Copy this link: ${link}` : 'Only the hirer can make a watch link.');
  }

  function update(): void {
    const { session, phase, isPaused } = view.state;
    const { status } = takeover;
    const isLive = phase === 'live';
    const isHolding = status === 'holding' || status === 'resuming';
    show(node, session && phase !== 'unavailable');
    replay.update();
    if (!session) return;
    show(pause, isLive && !isHolding);
    setIcon(pause, isPaused ? 'play' : 'pause', isPaused ? 'Resume the view' : 'Pause the view');
    setText(holder, isLive ? describeHolder(session, status) : '');
    show(holder, isLive);
    show(hint, isHolding);
    show(keyboard, isHolding);
    show(link, !isHolding && (session.access !== 'control' || session.visibility === 'public'));
    show(fullscreen, document.fullscreenEnabled);
    show(stop, session.access === 'own' && phase !== 'ended');
    setText(stop, isStopArmed ? 'Confirm stop' : 'Stop');
    stop.classList.toggle('danger', isStopArmed);
    // A guided login has nobody to hand back to.
    show(take, isLive && session.access !== 'watch' && !(isHolding && session.needsHuman?.profile));
    setText(take, isHolding ? 'Hand back' : 'Take over');
    take.ariaBusy = String(status === 'taking');
  }

  const tools = h('div', { class: 'tools' }, keyboard, link, fullscreen, stop, take);
  const node = part('div', 'controls', pause, holder, hint, replay.node, tools);
  return { node, update, focus: () => take.focus() };
}
