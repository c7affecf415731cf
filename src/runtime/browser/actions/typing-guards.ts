import type { AgentComputerError } from '../../../base/errors.ts';
import { MIN_HIDDEN_CHARS } from '../../../guard/secret-vault.ts';
import type { ActionOf } from '../../../protocol/action.ts';
import type { ActionRun } from '../../gate/surface.ts';
import { requireNoClientScripts } from '../client-scripts.ts';
import { failure } from '../interruption.ts';
import type { Field } from '../page/reading.ts';
import type { ActionContext, BrowserContext } from './act.ts';

/** What the log says in place of a password that a caller typed in clear. A playbook then asks for that secret. */
export const PASSWORD_PLACEHOLDER = '{{PASSWORD}}';

export function needsPerson({ vault }: ActionContext): AgentComputerError {
  const given = vault.names().map((name) => `{{${name}}}`);
  const offer = given.length > 0 ? `Type one of ${given.join(', ')}, or use` : 'You were given none, so use';
  return failure(
    `A password field takes only a secret that you were given. ${offer} ask_human to have a person enter it.`,
  );
}

/**
 * Throws unless this actor may type the text into the field, and keeps a password that is given in clear out of the log
 * and the observations. Call it before any input reaches a field, and again if the focus moves.
 */
export function guardTyping(act: ActionContext, text: string, field: Field): void {
  const { vault, run, browser, tab } = act;
  const typed = text.replace(/\r?\n$/, '');
  if (run.actor.kind === 'person') {
    if (!field.isPassword || typed === '') return;
    requireNoClientScripts(browser, tab, field.host);
    vault.notePersonsPassword();
    // A password that arrives whole is hidden here. One that arrives key by key is read before it is submitted.
    if (typed.length >= MIN_HIDDEN_CHARS) vault.hideTyped(typed);
    return;
  }
  if (vault.namedIn(text).length > 0) requireNoClientScripts(browser, tab, field.host);
  if (field.isPassword && !vault.isOnlySecrets(typed)) {
    run.durable = { ...(run.durable as ActionOf<'type'>), text: PASSWORD_PLACEHOLDER + text.slice(typed.length) };
    // This comes first, because an unknown secret name has its own, more exact error.
    const revealed = vault.reveal(typed, field.host);
    if (run.actor.kind === 'agent') throw needsPerson(act);
    if (revealed.length >= MIN_HIDDEN_CHARS) vault.hideTyped(revealed);
  }
  // The result is not needed yet, but this throws if a secret may not be typed on the field's host.
  vault.reveal(text, field.host);
}

/** Returns the text with its secrets filled in. A person's text is typed as it is. */
export function revealText(act: ActionContext, text: string, field: Field): string {
  guardTyping(act, text, field);
  return act.run.actor.kind === 'person' ? text : act.vault.reveal(text, field.host);
}

/** Keeps a likely password out of the log when typing fails. With no field found, the action's pointer decides. */
export function withholdIfMeantAsPassword(
  { observer, vault }: BrowserContext,
  { ref, target, text }: ActionOf<'type'>,
  run: ActionRun,
): void {
  const isPassword = ref
    ? observer.refs.findElement(ref)?.states?.includes('password')
    : /pass(word|code|phrase)/i.test(target?.name ?? '');
  if (isPassword && !vault.isOnlySecrets(text.trim()))
    run.durable = { ...(run.durable as ActionOf<'type'>), text: PASSWORD_PLACEHOLDER };
}
