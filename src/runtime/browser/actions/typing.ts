import type { AgentComputerError } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { type ActionOf, hasPointer } from '../../../protocol/action.ts';
import type { ActionRun } from '../../gate/surface.ts';
import { requireNoClientScripts } from '../client-scripts.ts';
import { type Focus, findFocus, MIN_HIDDEN_CHARS } from '../focus.ts';
import { failure, Interruption } from '../interruption.ts';
import { type Key, keyFor, parseChord } from '../keys.ts';
import type { Field, InputAcceptance } from '../page/reading.ts';
import { type ActionContext, ask, askIfThere, type BrowserContext, type BrowserHandlers, watch } from './act.ts';
import { askAbout, obstacleError, reachField, type Subject } from './aiming.ts';
import { choose } from './choosing.ts';
import { clickOn } from './mouse-actions.ts';
import { locateAndRecord } from './pointing.ts';

/** Text up to this length is typed key by key, for pages that listen to keys. Longer text is inserted in pieces. */
const KEYED_CHARS = 200;
const PIECE_CHARS = 2000;
/** What the log says in place of a password that a caller typed in clear. A playbook then asks for that secret. */
export const PASSWORD_PLACEHOLDER = '{{PASSWORD}}';

const ACCEPTANCE_NOTES: Record<Exclude<InputAcceptance, 'taken'>, string> = {
  changed: 'The field does not hold exactly what was typed. Check its value.',
  emptied: 'The field is empty after typing. Check that the page took the text.',
  part: 'kept only part of the text. It may limit the length, or accept only some characters.',
  refused: 'did not take that text. It may accept only some characters, or only clicks.',
};

function readFocus(act: ActionContext): Promise<Focus> {
  return ask(act, findFocus(act.tab));
}

function takesText({ kind }: Field): boolean {
  return kind === 'line' || kind === 'lines';
}

function needsPerson({ vault }: ActionContext): AgentComputerError {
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
function guardTyping(act: ActionContext, text: string, field: Field): void {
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
function revealText(act: ActionContext, text: string, field: Field): string {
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

async function type(act: ActionContext, action: ActionOf<'type'>): Promise<void> {
  if (!hasPointer(action)) return typeAtFocus(act, action.text);
  const subject = await locateAndRecord(act, action);
  const { document } = subject;
  const field = await askAbout(act, subject, document.call('fieldAt', subject.id));
  if (!field) throw obstacleError(act, subject, { obstacle: 'gone' });
  if (field.kind === 'select') return choose(act, { ...subject, id: field.id }, [action.text]);
  if (field.kind === 'file') throw failure(`${subject.label} takes files. Use the upload action.`);
  if (field.kind === 'picker') return setPicker(act, subject, { document, field }, action.text);
  if (takesText(field)) {
    guardTyping(act, action.text, field);
    await reachField(act, subject);
    return replace(act, subject, { document, field }, action.text);
  }
  // Some editors and cells show their real field only once they are clicked.
  if (!field.mayOpen) throw failure(`${subject.label} does not take text. Point at a text field.`);
  const earlier = await readFocus(act);
  await clickOn(act, subject);
  const focus = await readFocus(act);
  const hasMoved = focus.field.id !== earlier.field.id || focus.document !== earlier.document;
  if (takesText(focus.field) && hasMoved) return replace(act, subject, focus, action.text);
  if (!subject.point && !focus.field.takesKeys) throw failure(`${subject.label} was clicked, but does not take text.`);
  await typeAtFocus(act, action.text);
}

async function typeAtFocus(act: ActionContext, text: string): Promise<void> {
  const focus = await readFocus(act);
  const { field, document } = focus;
  if (act.run.actor.kind !== 'person' && field.kind === 'other' && !field.takesKeys) {
    throw failure(
      'No field has the focus, so the text would go nowhere. Point at a field, or use press for single keys.',
    );
  }
  const obstacle = takesText(field) ? await ask(act, document.call('noteContent', field.id)) : undefined;
  const label = 'The field that has the focus';
  if (obstacle) throw obstacleError(act, { label }, obstacle);
  await ask(act, watch(act, document));
  await enter(act, focus, text, label, false);
}

async function setPicker(
  act: ActionContext,
  subject: Subject,
  { document, field }: Focus,
  text: string,
): Promise<void> {
  const value = revealText(act, text, field);
  await reachField(act, subject);
  await askAbout(act, subject, watch(act, document));
  await act.run.mayInput();
  const outcome = await askIfThere(act, document.call('setPicker', field.id, value));
  if (outcome && 'obstacle' in outcome) throw obstacleError(act, subject, outcome);
  if (outcome?.wants) throw failure(`${subject.label} takes ${outcome.wants}.`);
  if (outcome?.isUndone) throw failure(`${subject.label} did not keep that value: the page changed it back.`);
  if (value !== text) await askIfThere(act, document.markSecret(field.id, text));
}

async function replace(act: ActionContext, subject: Subject, focus: Focus, text: string): Promise<void> {
  const { document } = focus;
  guardTyping(act, text, focus.field);
  await askAbout(act, subject, watch(act, document));
  await act.run.mayInput();
  const selected = await askAbout(act, subject, document.call('selectContent', focus.field.id));
  if ('obstacle' in selected) throw obstacleError(act, subject, selected);
  const { field } = selected;
  if (!selected.isEmpty && (text === '' || field.holdsSecret || field.kind === 'line')) {
    await act.run.mayInput();
    await act.input.press(act.tab, parseChord('Backspace'));
  }
  if (field.holdsSecret || selected.isEmpty) await ask(act, document.unmarkIfEmpty(field.id));
  await enter(act, { document, field }, text, subject.label, true);
}

async function checkAcceptance(
  act: ActionContext,
  boxes: Focus[],
  typed: string,
  label: string,
  isWhole: boolean,
): Promise<void> {
  const [first] = boxes;
  if (!first || !takesText(first.field) || (act.run.actor.kind === 'person' && !isWhole)) return;
  const ids = boxes.map(({ field }) => field.id);
  const acceptance = await askIfThere(act, first.document.call('checkAcceptance', ids, typed, isWhole));
  if (acceptance === 'refused' || acceptance === 'part') throw failure(`${label} ${ACCEPTANCE_NOTES[acceptance]}`);
  if (acceptance === 'changed' || acceptance === 'emptied') act.run.notes.push(ACCEPTANCE_NOTES[acceptance]);
}

/** Returns the fields that hold the text after the page has moved the focus. Throws if an unrelated element took it. */
async function followFocus(act: ActionContext, boxes: Focus[], to: Focus, label: string): Promise<Focus[]> {
  const from = boxes.at(-1);
  if (!from || !takesText(from.field)) return boxes;
  const isSameDocument = from.document === to.document;
  const relation = isSameDocument && (await ask(act, to.document.call('findRelation', from.field.id, to.field.id)));
  if (relation) return [...(relation === 'successor' ? boxes.slice(0, -1) : boxes), to];
  throw failure(
    `${label} lost the focus, so only part of the text was typed. See what the page has opened, and type it again.`,
  );
}

function piecesOf(text: string): string[] {
  const plain = text.replace(/\r\n?/g, '\n');
  if (plain.length > KEYED_CHARS) return plain.match(new RegExp(`[^\\n]{1,${PIECE_CHARS}}|\\n`, 'gu')) ?? [];
  return Array.from(new Intl.Segmenter().segment(plain), ({ segment }) => segment);
}

function keysFor(piece: string, { kind }: Field): Key[] | undefined {
  // In a chat box Enter would send half a message, so there a line break is inserted.
  if (piece === '\n') return kind === 'lines' ? undefined : parseChord('Enter');
  const key = keyFor(piece);
  return key && [key];
}

async function enter(
  act: ActionContext,
  first: Focus,
  text: string,
  label: string,
  isWholeValue: boolean,
): Promise<void> {
  const { tab, run, input } = act;
  const value = revealText(act, text, first.field);
  const isSecret = value !== text;
  if (isSecret || (first.field.isPassword && run.actor.kind !== 'person')) act.holdPictures();
  const masked = new Map<number, Focus>();
  const pieces = piecesOf(value);
  let focus = first;
  let boxes = [first];
  for (const [index, piece] of pieces.entries()) {
    const blocked = tab.blockedBy();
    if (blocked) throw index > 0 ? cutShort(blocked) : new Interruption(blocked);
    // A page may move the focus between keys: to the next box of a code, or to a field that must not have this text.
    const last = focus;
    if (isSecret || (run.actor.kind !== 'person' && index > 0)) focus = await readFocus(act);
    const hasMoved = focus.field.id !== last.field.id || focus.document !== last.document;
    if (hasMoved) guardTyping(act, text, focus.field);
    const keys = keysFor(piece, focus.field);
    const isLeaving = keys?.some(({ key }) => key === 'Enter' || key === 'Tab');
    // A page may move the focus to its button once a code is complete. The closing Enter is then meant for that button.
    const isNextOnPurpose = isLeaving && boxes.length > 1;
    if (hasMoved && !isNextOnPurpose) boxes = await followFocus(act, boxes, focus, label);
    if (isLeaving) {
      // The text is checked before Enter or Tab, so that text which was cut short is not submitted.
      if (index > 0) await checkAcceptance(act, boxes, pieces.slice(0, index).join(''), label, isWholeValue);
      boxes = [];
    }
    if (isSecret && piece !== '\n' && !masked.has(focus.field.id)) {
      if (!takesText(focus.field)) throw failure('A secret can be typed only into a text field.');
      await ask(
        act,
        Promise.all([focus.document.call('showDots', focus.field.id), focus.document.markSecret(focus.field.id)]),
      );
      masked.set(focus.field.id, focus);
    }
    await run.mayInput();
    if (piece === '\n' && focus.field.isEditor) await input.breakLine(tab);
    else await (keys ? input.press(tab, keys) : input.insert(tab, piece));
  }
  await checkAcceptance(act, boxes, value, label, isWholeValue);
  const shownAs = isWholeValue && masked.size === 1 ? text.trim() : undefined;
  if (!shownAs) return;
  await askIfThere(act, first.document.markSecret(first.field.id, shownAs)).catch(ignoreError('marking a secret'));
}

function cutShort(cause: Interruption['by']): AgentComputerError {
  const { code, message } = new Interruption(cause);
  return Object.assign(failure(`Only part of the text was typed. ${message}`), { code });
}

async function press(act: ActionContext, { keys: chord }: ActionOf<'press'>): Promise<void> {
  const keys = parseChord(chord);
  const { document, field } = await readFocus(act);
  const { key, text } = keys.at(-1) as Key;
  const isShortcut = keys.some((each) => each.key === 'Control' || each.key === 'Meta');
  const isPaste = isShortcut ? /^v$/i.test(key) : key === 'Insert';
  const isCopy = isShortcut ? /^([cx]|Insert)$/i.test(key) : key === 'Delete' && keys.length > 1;
  const { kind } = act.run.actor;
  if (field.isPassword && (isPaste || (!isShortcut && text !== undefined && key !== 'Enter'))) {
    act.run.durable = { type: 'type', text: PASSWORD_PLACEHOLDER };
    if (kind === 'agent') throw needsPerson(act);
  }
  if (field.holdsSecret && isCopy && kind !== 'person')
    throw failure('This field holds a secret, which cannot be copied.');
  await ask(act, watch(act, document));
  await act.run.mayInput();
  await act.input.press(act.tab, keys);
}

export const TYPING_HANDLERS = { type: { run: type }, press: { run: press } } satisfies Partial<BrowserHandlers>;
