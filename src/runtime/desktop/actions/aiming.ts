import { clip } from '../../../base/text.ts';
import { type Action, definitionOf, type Pointer } from '../../../protocol/action.ts';
import type { Sighted } from '../../../protocol/trace.ts';
import { failure } from '../../browser/interruption.ts';
import { POINTED_ROLES } from '../../browser/observation/anchor-writing.ts';
import type { Box, Point } from '../../browser/page/reading.ts';
import { requireOnScreen } from '../../gate/surface.ts';
import { WindowAnchors } from '../window-anchors.ts';
import { boxOf, overlap } from '../window-tree.ts';
import type { WindowControl } from '../window-view.ts';
import { type ActionContext, poll, settle } from './act.ts';
import { labelOf, locate, TARGET_WAIT_MS } from './locating.ts';

const COVER_WAIT_MS = 500;
/** Where else in a control a click is tried, as shares of its width and height. */
const SHARES = [0.5, 0.1, 0.9];

export interface Aim {
  point: Point;
  control?: WindowControl;
  durable: Pointer;
  sighted: Sighted | undefined;
}

/** Scrolls the pointer's element into view, and returns the point at which to aim. */
export async function aim(act: ActionContext, pointer: Pointer, roles?: RegExp): Promise<Aim> {
  const { x, y } = pointer;
  if (x !== undefined && y !== undefined) {
    requireOnScreen({ x, y }, act.screen);
    const point = { x: Math.floor(x), y: Math.floor(y) };
    return { point, durable: { x, y }, sighted: sightPoint(act, point) };
  }
  const { control: found, durable, sighted } = await locate(act, pointer, roles);
  const control = found.visible ? found : await reveal(act, found);
  if (!control?.visible) throw failure(`${labelOf(act, found)} is out of view, and could not be scrolled to.`);
  return { point: await bestPointIn(act, control, control.visible), control, durable, sighted };
}

/** A point counts as the control under it, if only one is there. */
function sightPoint({ freshView, scrub }: ActionContext, point: Point): Sighted | undefined {
  const pixel = { ...point, width: 1, height: 1 };
  const [control, other] = freshView?.controls.filter(({ visible }) => overlap(visible, pixel)) ?? [];
  if (!freshView || !control || other || !POINTED_ROLES.test(control.role)) return undefined;
  return new WindowAnchors(freshView, scrub).sight(control);
}

export async function aimAction(act: ActionContext, action: Action & Pointer, roles?: RegExp): Promise<Aim> {
  const aimed = await aim(act, action, roles);
  const { control } = aimed;
  const { ref: _ref, ...rest } = act.run.durable as typeof action;
  act.run.durable = { ...rest, ...aimed.durable };
  act.run.point = aimed.point;
  act.sighted.at = aimed.sighted;
  if (!control || definitionOf(action.type).isPassive) return aimed;
  if (control.states?.includes('disabled')) throw failure(`${labelOf(act, control)} is disabled.`);
  if (action.type === 'select') return aimed;
  let reach = await findReach(act, control, aimed.point);
  if ('cover' in reach) {
    // A bar that sticks to the edge of the page covers whatever has scrolled under it.
    const moved = await scrollToMiddle(act, control);
    if (moved?.visible) reach = await findReach(act, moved, await bestPointIn(act, moved, moved.visible));
  }
  if ('cover' in reach) {
    throw failure(`${labelOf(act, control)} is covered by ${reach.cover}. Close that first, or click by x and y.`);
  }
  act.run.point = reach;
  return { ...aimed, point: reach };
}

async function reveal(act: ActionContext, { id }: WindowControl): Promise<WindowControl | undefined> {
  const { guest, observer, run } = act;
  await run.mayInput();
  await guest.ask('reveal', { id });
  return poll(act, TARGET_WAIT_MS * guest.patience, async () => {
    await settle(act);
    return (await observer.read(run.signal)).controls.find((control) => control.id === id && control.visible);
  });
}

/** Returns the control at its new place, if it moved. */
async function scrollToMiddle(act: ActionContext, { id, bounds }: WindowControl): Promise<WindowControl | undefined> {
  const { guest, observer, screen, run } = act;
  await run.mayInput();
  await guest.ask('scrollTo', { id, x: bounds.x, y: Math.floor(screen.height / 2) });
  return poll(act, COVER_WAIT_MS * guest.patience, async () => {
    await settle(act, 200);
    const now = (await observer.read(run.signal)).controls.find((control) => control.id === id);
    return now?.bounds.y !== bounds.y && now;
  });
}

/** The middle of a link that runs over two lines may be other words, so such a link is aimed at by its first letter. */
async function bestPointIn(act: ActionContext, { id, role, bounds }: WindowControl, visible: Box): Promise<Point> {
  if (role !== 'link') return pointIn(visible);
  const letter = boxOf({ box: (await act.guest.ask('firstLetter', { id }, { signal: act.run.signal })).value });
  return pointIn((letter.height * 1.5 < bounds.height && overlap(visible, letter)) || visible);
}

function pointIn({ x, y, width, height }: Box, across = 0.5, down = 0.5): Point {
  return { x: Math.floor(x + width * across), y: Math.floor(y + height * down) };
}

/**
 * Returns a point at which a click reaches a page's control, or what covers it. A banner would take the click, and the
 * action would seem to have worked.
 */
async function findReach(act: ActionContext, control: WindowControl, best: Point): Promise<Point | { cover: string }> {
  const { guest, observer, scrub, run } = act;
  const { documentId: within, visible } = control;
  if (within === undefined || !visible) return best;
  const hitAt = async (point: Point) => (await guest.ask('at', { within, ...point }, { signal: run.signal })).value;
  let hit: number[] = [];
  const isReached = await poll(act, COVER_WAIT_MS * guest.patience, async () => {
    hit = await hitAt(best);
    return hit.includes(control.id);
  });
  if (isReached) return best;
  const { nodes } = await observer.read(run.signal);
  const cover = nodes.filter(({ id }) => hit.includes(id) && !control.ancestors.includes(id));
  // A styled checkbox lies under its own label.
  if (nodes.some(({ id, role }) => role === 'label' && hit.includes(id))) return best;
  for (const point of SHARES.flatMap((down) => SHARES.map((across) => pointIn(visible, across, down)))) {
    if ((await hitAt(point)).includes(control.id)) return point;
  }
  const [outermost] = cover;
  // The tree leaves out a control's own decoration, and a click on that is reported as one on what holds them both.
  if (!outermost && (hit[0] === undefined || control.ancestors.includes(hit[0]))) return best;
  const named =
    outermost &&
    nodes
      .slice(nodes.indexOf(outermost))
      .find(({ name, depth }, index) => name && (index === 0 || depth > outermost.depth));
  return { cover: named ? `"${clip(scrub(named.name), 80)}"` : 'something' };
}
