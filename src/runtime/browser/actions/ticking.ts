import { failure } from '../interruption.ts';
import { sight } from '../observation/anchor-writing.ts';
import { type ActionContext, askIfThere, eventually } from './act.ts';
import type { Subject } from './aiming.ts';

/** A box that has not changed when the page is still gets this much longer, or more if the page has set a timer. */
const LATE_MS = 150;
const TIMED_LATE_MS = 1500;

/** A replay must set the box and not flip it, so the log names the box itself, even if its label was clicked. */
function sightToggle(act: ActionContext, box: Pick<Subject, 'document' | 'id'>, checked: boolean): void {
  const page = act.observer.latest;
  const element = page?.find(box);
  const sighted = (page && element && sight(page, element, act.scrub)) || act.sighted.at;
  if (sighted && act.run.actor.kind !== 'person') act.sighted.at = { ...sighted, checked };
}

/** Call this before the input. If the subject is or labels a box to tick, the action will fail unless that changes. */
export async function expectTick(act: ActionContext, { document, id, label }: Subject): Promise<void> {
  const noting = Promise.all([
    document.call('noteTick', id),
    document.call('countScheduled'),
    document.call('readPressed', id),
  ]);
  const [before, scheduled = 0, isPressed] = (await askIfThere(act, noting)) ?? [];
  if (before && !before.isRadio) sightToggle(act, { document, id: before.id }, before.state !== 'checked');
  else if (!before && isPressed !== undefined) sightToggle(act, { document, id }, !isPressed);
  if (!before || (before.isRadio && before.state === 'checked')) return;
  const since = performance.now();
  const hasTaken = async (): Promise<boolean> =>
    (await askIfThere(act, document.call('readTick', before.id)))?.state !== before.state;
  const isAsking = async (): Promise<boolean> => Boolean(await askIfThere(act, document.call('isAsking')));
  act.checks.push(async () => {
    if (act.tab.blockedBy() || act.browser.current() !== act.tab || (await hasTaken())) return;
    const isTimed = ((await askIfThere(act, document.call('countScheduled'))) ?? 0) > scheduled;
    await eventually(act, isTimed ? TIMED_LATE_MS : LATE_MS, async () => (await hasTaken()) || isAsking());
    if (await hasTaken()) return;
    const still = `${label} is still ${before.state}`;
    if (await isAsking()) act.run.notes.push(`${still}: the page asks something first.`);
    else if (act.tab.loading.hasRequestsSince(since)) act.run.notes.push(`${still}. Wait, and look at it again.`);
    else throw failure(`${still}: the page refused the change, or undid it. See whether it says why.`);
  });
}
