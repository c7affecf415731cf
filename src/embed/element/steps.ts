import type { SessionEvent } from '../../protocol/event.ts';
import { describeEvent, isStep } from '../../sdk/wording.ts';
import { fill, h, type IconName, icon, part, setText } from './dom.ts';
import { findLastShown, type Panel, type PanelContext } from './panel.ts';
import { formatClock } from './wording.ts';

const MAX_ROWS = 1000;

/** An icon is chosen by an action's type, or by another event's kind. */
const ICONS: Record<string, IconName> = {
  type: 'keyboard',
  press: 'keyboard',
  navigate: 'forward',
  back: 'back',
  wait: 'pause',
  ask_human: 'person',
  control: 'person',
  payment: 'coin',
  download: 'save',
  lifecycle: 'screen',
};

const isBad = (event: SessionEvent): boolean => event.kind === 'error' || (event.kind === 'action' && !event.ok);

function iconOf(event: SessionEvent): IconName {
  if (isBad(event)) return 'alert';
  if (event.kind !== 'action') return ICONS[event.kind] ?? 'dot';
  return event.action ? (ICONS[event.action.type] ?? 'pointer') : 'person';
}

/** In a replay each row of the log is a button that seeks to its step, and the arrow keys move between them. */
export function createSteps({ view }: PanelContext): Panel {
  const list = h('ol');
  const log = h('div', { class: 'log', role: 'log', 'aria-label': 'Steps', tabindex: '0' }, list);
  const count = h('span');
  const node = part('div', 'steps', h('div', { class: 'caption' }, 'Steps', count), log);
  const rows = new Map<SessionEvent, HTMLElement>();
  let lastSeq = 0;
  let total = 0;
  let canSeek = false;
  let personId: string | undefined;
  let current: HTMLElement | undefined;
  let picked: { event: SessionEvent; timeMs: number | undefined } | undefined;

  log.onkeydown = (event) => {
    const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!direction || !canSeek) return;
    event.preventDefault();
    const all = [...rows.values()];
    const next = all[(current ? all.indexOf(current) : -1) + direction];
    next?.focus();
    next?.click();
  };

  /** The event after a takeover is shown too, or the log would never say that the takeover ended. */
  function isShown(event: SessionEvent): boolean {
    if (event.kind !== 'control') return isStep(event);
    const earlier = personId;
    personId = event.holder?.kind === 'person' ? event.holder.id : undefined;
    return earlier === undefined ? isStep(event) : earlier !== personId;
  }

  function createRow(event: SessionEvent): HTMLElement {
    const zero = view.state.replay?.startedAt ?? Date.parse(view.state.session?.startedAt ?? '');
    const time = h('time', {}, formatClock(event.ts - zero || 0));
    const row = part(
      canSeek ? 'button' : 'div',
      'step',
      icon(iconOf(event)),
      h('span', {}, describeEvent(event)),
      time,
    );
    row.dataset.kind = isBad(event) ? 'error' : event.kind;
    if (!canSeek) return row;
    row.tabIndex = -1;
    row.onclick = () => {
      view.state.replay?.seekTo(event);
      // Steps can share a moment, and the one that was asked for is the one to mark.
      picked = { event, timeMs: view.state.replay?.timeMs };
      update();
    };
    return row;
  }

  function markCurrent(): void {
    const isStill = picked && Math.abs((picked.timeMs ?? 0) - (view.state.replay?.timeMs ?? 0)) < 2;
    const event = isStill ? picked?.event : findLastShown(view, (event): event is SessionEvent => rows.has(event));
    const row = event && rows.get(event);
    if (row === current) return;
    if (current) current.ariaCurrent = null;
    current = row;
    if (!row) return;
    row.ariaCurrent = 'step';
    // scrollIntoView would move the page around the viewer too, so the log is scrolled by hand.
    const [box, { top, bottom }] = [log.getBoundingClientRect(), row.getBoundingClientRect()];
    log.scrollTop += Math.min(top - box.top, Math.max(bottom - box.bottom, 0));
  }

  function update(): void {
    if (!canSeek && view.state.replay?.status === 'ready') {
      canSeek = true;
      personId = undefined;
      lastSeq = total = 0;
      rows.clear();
      fill(list);
    }
    const { events } = view;
    const fresh = events.slice(events.findLastIndex((event) => event.seq <= lastSeq) + 1).filter(isShown);
    lastSeq = events.at(-1)?.seq ?? 0;
    total += fresh.length;
    for (const event of fresh.slice(-MAX_ROWS)) {
      const row = createRow(event);
      rows.set(event, row);
      list.append(h('li', {}, row));
    }
    for (const [event, row] of rows) {
      if (rows.size <= MAX_ROWS) break;
      row.parentElement?.remove();
      rows.delete(event);
    }
    setText(count, total ? String(total) : 'None yet');
    if (canSeek) markCurrent();
  }

  return { node, update };
}
