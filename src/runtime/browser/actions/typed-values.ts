import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip } from '../../../base/text.ts';
import type { Focus } from '../focus.ts';
import { failure } from '../interruption.ts';
import type { Tab } from '../tab.ts';
import { type ActionContext, askIfThere } from './act.ts';

const MAX_VALUE_CHARS = 80;
/** A field in a frame that is stuck must not hold up actions elsewhere. */
const ANSWER_MS = 1000;

/** Throws if the field holds a number outside its limits, which the page would change or refuse only later. */
export async function requireWithinLimits(
  act: ActionContext,
  { document, field }: Focus,
  label: string,
): Promise<void> {
  const limits = await askIfThere(act, document.call('exceededLimits', field.id));
  if (!limits) return;
  const { min, max } = limits;
  const range = min === undefined ? `up to ${max}` : `from ${min}${max === undefined ? '' : ` to ${max}`}`;
  throw failure(`${label} takes a number ${range}. It holds the text now, but the page may change or refuse it.`);
}

export async function noteBeforeTyping({ run }: ActionContext, { document, field }: Focus): Promise<void> {
  if (run.actor.kind !== 'person') await document.call('noteBeforeTyping', field.id);
}

/** From here until the field is left, actions report what the page makes of its value. */
export async function followTyped(act: ActionContext, { document, field }: Focus, label: string): Promise<void> {
  const { tab } = act;
  const others = tab.typedFields.filter((each) => each.document !== document || each.id !== field.id);
  tab.typedFields = [...others, { document, id: field.id, label }];
  await askIfThere(act, document.call('watchTyped', field.id));
}

/** What a person makes of a field is not the page's doing, and is private. */
export function forgetTypedValues(tab: Tab): void {
  for (const { document, id } of tab.typedFields.splice(0))
    document.call('forgetTyped', id).catch(ignoreError('forgetting a typed value'));
}

/** Runs an action, during which a click is stopped if it would send a value that the page has just changed. */
export async function guardTypedValues(act: ActionContext, action: () => Promise<void>): Promise<void> {
  const { tab } = act;
  const allowStopping = (isAllowed: boolean): void => {
    for (const { document } of tab.typedFields)
      document.call('allowStopping', isAllowed).catch(ignoreError('guarding a typed value'));
  };
  allowStopping(act.run.actor.kind !== 'person');
  try {
    await action();
  } finally {
    allowStopping(false);
  }
}

/** Adds a note for each typed value that the page changed as its field was left. Throws if it was stopped or may be sent. */
export async function reportTypedValues(act: ActionContext): Promise<void> {
  const { tab, run, scrub } = act;
  if (tab.blockedBy()) return;
  const changes: string[] = [];
  let hasStopped = act.hasStoppedClick === true;
  let mayBeSent = false;
  for (const field of tab.typedFields) {
    const askedAt = performance.now();
    const change = await askIfThere(act, field.document.call('checkTyped', field.id), ANSWER_MS);
    if (change === 'focused') continue;
    tab.typedFields = tab.typedFields.filter((each) => each !== field);
    if (!change) continue;
    const holds =
      change.holds === undefined ? 'another value' : JSON.stringify(clip(scrub(change.holds), MAX_VALUE_CHARS));
    changes.push(`${field.label} now holds ${holds}: the page changed what was typed when the field was left.`);
    hasStopped ||= change.hasStopped;
    mayBeSent ||= change.lateForMs !== undefined && tab.loading.lastSentAt >= askedAt - change.lateForMs;
  }
  if (hasStopped)
    throw failure(
      `${changes.join(' ')} So the click or Enter was not delivered. Type another value, or repeat it to go on with this one.`,
    );
  if (mayBeSent)
    throw failure(
      `${changes.join(' ')} The click was delivered, and a request followed the change. Check what was saved before you repeat it.`,
    );
  run.notes.push(...changes);
}
