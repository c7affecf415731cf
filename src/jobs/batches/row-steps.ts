import { listReferences } from '../../brain/playbook/filling.ts';
import type { ReadyStep } from '../../brain/playbook/params.ts';
import { listNodes } from '../../brain/playbook/parse.ts';
import type { Step } from '../../brain/playbook/playbook.ts';
import { maySubmit } from '../../brain/playbook/submits.ts';
import type { Action } from '../../protocol/action.ts';

// A playbook is written to run once, on a new computer and with someone to look at its result. These fit it to a batch.

/** A sign-in has a name, a password, a code and perhaps a company. */
const MAX_SIGN_IN_FIELDS = 4;

function isSubmit({ step }: ReadyStep): boolean {
  if (step.type === 'task') return step.submit ?? true;
  return ('submit' in step ? step.submit : undefined) ?? maySubmit(step as Action);
}

function addedAt({ number, line }: ReadyStep, step: Step): ReadyStep {
  return { step, template: step, number, line, secrets: [] };
}

/** If no `expect` follows the last submit, the row would succeed whatever the app said. This checks the app's answer. */
export function withFinalCheck(steps: ReadyStep[]): ReadyStep[] {
  const isCheck = ({ step }: ReadyStep): boolean => step.type === 'expect' && !step.optional;
  const at = steps.findLastIndex((each) => isCheck(each) || listNodes([each]).some(isSubmit));
  const last = steps[at];
  if (!last || isCheck(last)) return steps;
  const { body, otherwise } = last;
  if (body)
    return steps.with(at, { ...last, body: withFinalCheck(body), otherwise: otherwise && withFinalCheck(otherwise) });
  const next = steps.findIndex(({ step }, index) => index > at && step.type !== 'wait' && step.type !== 'dialog');
  return steps.toSpliced(next < 0 ? steps.length : next, 0, addedAt(last, { type: 'expect', accepted: true }));
}

/**
 * A computer that has signed in is not shown the form again, so this makes the sign-in depend on its first target. A
 * sign-in is a run of steps that types a secret and submits it, before any cell is entered.
 */
export function withOptionalSignIn(steps: ReadyStep[], cellNames: string[]): ReadyStep[] {
  const usesCell = ({ template }: ReadyStep): boolean =>
    listReferences(template).some(({ name }) => cellNames.includes(name));
  const typesSecret = ({ step, secrets }: ReadyStep): boolean => step.type === 'type' && secrets.length > 0;
  const firstEntry = steps.findIndex((each) => each.step.type !== 'navigate' && listNodes([each]).some(usesCell));
  const before = firstEntry < 0 ? steps : steps.slice(0, firstEntry);
  const [firstSecret, lastSecret] = [before.findIndex(typesSecret), before.findLastIndex(typesSecret)];
  const submit = before.findIndex((each, index) => index >= lastSecret && isSubmit(each));
  if (firstSecret < 0 || submit < 0) return steps;
  const opened = before.findLastIndex(({ step }, index) => index < firstSecret && step.type === 'navigate');
  const start = before.findIndex(({ step }, index) => index > opened && isTargeted(step) && !step.optional);
  const after = before.findIndex(({ step }, index) => index > submit && step.type !== 'expect' && step.type !== 'wait');
  const body = before.slice(start, after < 0 ? undefined : after);
  const [first] = body;
  const isPlain = body.every((each) => !each.body && !usesCell(each) && !('name' in each.step));
  const fields = body.filter(({ step }) => step.type === 'type' || step.type === 'select');
  if (!first || start > firstSecret || !isTargeted(first.step) || !isPlain || fields.length > MAX_SIGN_IN_FIELDS)
    return steps;
  const { target, anchor } = first.step;
  // biome-ignore lint/suspicious/noThenProperty: This is the field of a playbook's `if`.
  const condition = { type: 'if', target, anchor, ms: 0, then: body.map(({ template }) => template) } as const;
  return steps.toSpliced(start, body.length, { ...addedAt(first, condition), body });
}

function isTargeted(step: Step): step is Extract<Step, { type: 'click' | 'type' }> {
  return (step.type === 'click' || step.type === 'type') && step.target !== undefined;
}
