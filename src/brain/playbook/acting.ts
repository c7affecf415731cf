import { hasCode } from '../../base/errors.ts';
import { type Action, definitionOf, type Pointer, type Target, targetInWords } from '../../protocol/action.ts';
import type { ActionOutcome } from '../../protocol/observation.ts';
import type { Anchor } from '../../protocol/trace.ts';
import { isRefusal, type RunContext, wasDelivered } from '../run-context.ts';
import { faultAtRun } from './kept-values.ts';
import { filterByName, findElementsNear, lookFor, type Sight, showsText } from './page-reading.ts';
import type { ActionStep } from './playbook.ts';
import type { Mismatch, Stage } from './stage.ts';
import { maySubmit } from './submits.ts';

/** A ref is refused if the page redraws its record just after it was found, and then it is looked for again. */
const MAX_STALE_REFS = 3;
const STALE_REF = /use a new ref/;

export interface ActingTerms {
  hasSecret: boolean;
  /** Tells the host that a submit is about to be sent. */
  announce(): Promise<void>;
}

/** An action may be done with no outcome to show, or be skipped. */
export type Acted = { outcome?: ActionOutcome; isSkipped?: true } | Mismatch;

function toAction(step: ActionStep): Action {
  const {
    optional: _optional,
    submit: _submit,
    anchor: _anchor,
    dropAnchor: _dropAnchor,
    checked: _checked,
    ms,
    ...action
  } = step;
  return (step.type === 'wait' && ms !== undefined ? { ...action, ms } : action) as Action;
}

/** Does an action's step, and never twice if it may have landed. */
export async function act(run: RunContext, stage: Stage, step: ActionStep, terms: ActingTerms): Promise<Acted> {
  const plain = toAction(step);
  const { setsValue, isRepeatable } = definitionOf(step.type);
  const isSubmit = step.submit ?? maySubmit(plain);
  const { submits } = stage;
  for (let attempt = 1; ; attempt++) {
    const action = await aim(run, stage, step);
    if (action === undefined) return { isSkipped: true };
    if ('problem' in action) return action;
    // What the page shows after a mere pause is still its answer to the submit before it.
    const isPause = step.type === 'wait' && !step.text;
    if (!isPause) await submits.moveOn(run);
    if (setsValue && attempt === 1) submits.noteEntry(plain, terms.hasSecret);
    if (isSubmit) {
      await terms.announce();
      stage.submitted = step;
      await submits.open(run, stage.page, step.submit ? undefined : plain);
    }
    try {
      run.signal.throwIfAborted();
      const outcome = await run.driver.act(action, run.signal);
      stage.page = outcome.observation;
      stage.note = [isPause && stage.note, outcome.note].filter(Boolean).join('\n');
      submits.noteProgress();
      if (outcome.note && (setsValue || outcome.table)) run.log('notice', outcome.note);
      return { outcome };
    } catch (error) {
      stage.page = undefined;
      if (!isRefusal(error) && !hasCode(error, 'control_held')) throw error;
      const delivered = wasDelivered(error);
      if (isRefusal(error)) {
        if (delivered) return {};
        // A click may land and still fail, as when the page then changes a value that was typed.
        if (/was delivered/.test(error.message))
          return { problem: error.message, repairable: false, kind: 'unconfirmed' };
        if (isSubmit) submits.withdraw();
        if (step.anchor && STALE_REF.test(error.message) && attempt <= MAX_STALE_REFS) continue;
        if (step.optional && (await hasLeft(run, step))) return { isSkipped: true };
        throw error;
      }
      stage.page = await run.observe();
      if (delivered) return {};
      if (delivered === undefined && !isRepeatable(plain)) {
        const problem = 'control changed hands during it. It may already have been done, so it was not repeated';
        return { problem, repairable: false, kind: 'unconfirmed' };
      }
      if (isSubmit) submits.withdraw();
    }
  }
}

function readYesOrNo(given: boolean | string): boolean {
  const text = String(given).trim();
  if (/^(true|yes|y|1|x|on)$/i.test(text)) return true;
  if (/^(false|no|n|0|off|)$/i.test(text)) return false;
  throw faultAtRun(`checked must be yes or no, and not "${text}"`);
}

function targetOf(step: ActionStep): Target | undefined {
  return step.type === 'drag' ? step.from.target : 'target' in step ? step.target : undefined;
}

async function hasLeft(run: RunContext, step: ActionStep): Promise<boolean> {
  const target = targetOf(step);
  const sight = target && (await lookFor(run, target, step.anchor));
  return !sight?.isThere && !sight?.isInDoubt;
}

/**
 * Waits for the target, since a replay is quicker than whoever recorded it, and retrying instead could act twice. Returns
 * the action to send, or undefined if there is nothing to do: an optional target is not there, or a box is as it should be.
 */
async function aim(run: RunContext, stage: Stage, step: ActionStep): Promise<Action | Mismatch | undefined> {
  const action = toAction(step);
  const target = targetOf(step);
  const wait = { ms: step.ms, isOptional: step.optional };
  const checked = step.checked === undefined ? undefined : readYesOrNo(step.checked);
  if (checked !== undefined && !target) throw faultAtRun('checked needs a target');
  if (!target) return action;
  // Only an anchor's look tells the state of a box.
  const anchor = step.anchor ?? (checked === undefined ? undefined : {});
  if (!anchor && !step.optional) {
    if (stage.page?.dialog || filterByName(stage.page?.elements ?? [], target.name).length > 0) return action;
    const { role, name } = target;
    const look = async (): Promise<boolean> =>
      role === 'text' ? showsText(run, name) : filterByName(await findElementsNear(run, name), name).length > 0;
    await stage.poll(run, wait, look, Boolean);
    return action;
  }
  const find = (wanted: Target, anchor: Anchor | undefined): Promise<Sight> =>
    stage.poll(
      run,
      wait,
      () => lookFor(run, wanted, anchor),
      ({ isThere }) => isThere,
    );
  const sight = await find(target, anchor);
  if (!sight.isThere) return step.optional && !sight.isInDoubt ? undefined : miss(run, target, anchor, sight);
  if (checked !== undefined && sight.isChecked === undefined)
    return { problem: `the ${targetInWords(target)} does not show whether it is ticked`, repairable: false };
  if (checked !== undefined && sight.isChecked === checked) return undefined;
  const pointer: Pointer = anchor && sight.ref ? { ref: sight.ref } : { target };
  if (action.type !== 'drag') {
    const { target: _, ...rest } = action as Action & Pointer;
    return { ...rest, ...pointer } as Action;
  }
  const end = action.to.target && step.dropAnchor && (await find(action.to.target, step.dropAnchor));
  if (end && action.to.target && !end.isThere) return miss(run, action.to.target, step.dropAnchor, end);
  return { ...action, from: pointer, to: end?.ref ? { ref: end.ref } : action.to };
}

/** A model may find a control that was renamed. It is not asked to choose a record in place of one that is gone. */
async function miss(
  run: RunContext,
  target: Target,
  anchor: Anchor | undefined,
  { problem }: Sight,
): Promise<Mismatch> {
  const hasRecord = !anchor?.recorded || target.within === undefined || (await showsText(run, target.within));
  return { problem: problem ?? `the page has no ${targetInWords(target)}`, repairable: !problem && hasRecord };
}
