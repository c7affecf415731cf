import { systemClock } from '../../../base/clock.ts';
import type { AgentComputerError } from '../../../base/errors.ts';
import { type Pointer, targetInWords } from '../../../protocol/action.ts';
import { CdpError } from '../cdp/connection.ts';
import { failure, Redrawn } from '../interruption.ts';
import type { Sighting } from '../observation/identity.ts';
import type { ViewElement } from '../observation/page-view.ts';
import type { Obstacle, Point } from '../page/reading.ts';
import type { PageDocument } from '../page-document.ts';
import { type ActionContext, ask } from './act.ts';

/** A cover may be about to fade, so it is waited for. */
const OBSTACLE_WAIT_MS = 600;
const RETRY_MS = 60;
/** Each hover may open one more level of a menu. */
const MAX_HOVERS = 4;

export interface Subject {
  document: PageDocument;
  id: number;
  label: string;
  /** How a later run can point at the same element. */
  pointer: Pointer;
  point?: Point | undefined;
  /** The element as it was when it was located, unless the action points at words or coordinates. */
  shown?: Sighting<ViewElement>;
}

export function obstacleError(
  { scrub }: ActionContext,
  { label }: Pick<Subject, 'label'>,
  { obstacle, by, at, isOwnStyling }: Obstacle,
): AgentComputerError {
  const cover = by ? targetInWords({ role: by.role, name: scrub(by.name) }) : 'something else';
  const advice =
    isOwnStyling && at
      ? `If that is its own styling, click at x=${Math.round(at.x)} y=${Math.round(at.y)}`
      : 'Close or answer that first';
  const reasons: Record<Obstacle['obstacle'], string> = {
    gone: 'is no longer on the page. Observe again, and use a new ref',
    hidden: 'is not visible. Open or reveal what holds it first',
    clipped:
      'is cut off by the edge of a box that cannot be scrolled. If it is a suggestion, type more to shorten the list, ' +
      'or press ArrowDown to reach it and then Enter. Otherwise use the control that expands the box or turns its pages',
    disabled: 'is disabled',
    moving: 'moves away as it is clicked. Wait, and try again',
    readonly: 'is read-only. Try clicking it',
    covered: `is covered by ${cover}. ${advice}`,
    unfocusable: 'does not take the focus. A dialog may be in the way, or it may be hidden',
  };
  const message = `${label} ${reasons[obstacle]}.`;
  return obstacle === 'gone' ? new Redrawn(message) : failure(message);
}

/** Awaits a call about an element. If the element's document has gone, the error says that the element is gone. */
export function askAbout<T>(act: ActionContext, subject: Subject, work: Promise<T>): Promise<T> {
  return ask(act, work).catch((error: unknown) => {
    throw error instanceof CdpError ? obstacleError(act, subject, { obstacle: 'gone' }) : error;
  });
}

async function aimThroughFrames(subject: Subject, scroll: 'if-needed' | 'always' | 'never', mustBeEnabled: boolean) {
  let found = await subject.document.call('aim', subject.id, scroll, mustBeEnabled);
  for (let { owner } = subject.document; owner && !('obstacle' in found); owner = owner.document.owner) {
    found = await owner.document.call('throughFrame', owner.id, found);
  }
  return found;
}

/** Scrolls an element into view if need be, and returns the point of the screen at which the mouse reaches it. */
export async function aimAt(
  act: ActionContext,
  subject: Subject,
  { mustBeEnabled = true, mayScroll = true } = {},
): Promise<Point> {
  const deadline = performance.now() + OBSTACLE_WAIT_MS;
  let scroll: 'if-needed' | 'always' | 'never' = mayScroll ? 'if-needed' : 'never';
  for (let attempt = 1; !subject.point; attempt++) {
    await act.run.mayInput();
    const found = await askAbout(act, subject, aimThroughFrames(subject, scroll, mustBeEnabled));
    if (!('obstacle' in found)) return recordPoint(act, found);
    if (mayScroll && attempt <= MAX_HOVERS && found.obstacle !== 'disabled') await hoverToShow(act, subject);
    const isLate = attempt > 3 && performance.now() > deadline;
    if (found.obstacle === 'gone' || isLate || !mayScroll) throw obstacleError(act, subject, found);
    scroll = subject.document.owner && attempt % 2 === 1 ? 'always' : 'if-needed';
    await systemClock.sleep(RETRY_MS, act.run.signal);
  }
  return recordPoint(act, subject.point);
}

/** Rests the mouse on the row or card around an element that is hidden, since many show their buttons only then. */
async function hoverToShow(act: ActionContext, subject: Subject): Promise<void> {
  const id = await askAbout(act, subject, subject.document.call('hoverHostOf', subject.id));
  if (id === undefined) return;
  const point = await askAbout(act, subject, aimThroughFrames({ ...subject, id }, 'if-needed', false));
  if ('obstacle' in point) return;
  await act.run.mayInput();
  await act.input.move(act.tab, point);
}

/** Like `aimAt`, but it accepts a field that its own placeholder or styling covers, which can still be filled. */
export async function reachField(act: ActionContext, subject: Subject): Promise<void> {
  await act.run.mayInput();
  const found = subject.point ?? (await askAbout(act, subject, aimThroughFrames(subject, 'if-needed', true)));
  if (!('obstacle' in found)) recordPoint(act, found);
  else if (!found.isOwnStyling) await aimAt(act, subject);
}

function recordPoint({ run }: ActionContext, point: Point): Point {
  run.point = { x: Math.round(point.x), y: Math.round(point.y) };
  return point;
}
