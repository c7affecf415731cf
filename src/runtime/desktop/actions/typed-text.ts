import { failure } from '../../browser/interruption.ts';
import type { InputAcceptance } from '../../browser/page/reading.ts';
import { compareValues } from '../../browser/page/same-value.ts';
import type { GuestNode } from '../link/requests.ts';
import { overlap } from '../window-tree.ts';
import { isInPage, RELAY_PX, TAKES_TEXT, type WindowControl, type WindowView } from '../window-view.ts';
import { type ActionContext, poll, sendInput, settle } from './act.ts';
import { checkEditor } from './editor-text.ts';
import { chord } from './keystrokes.ts';
import { labelOf, TARGET_WAIT_MS } from './locating.ts';
import { UNDO_MS } from './ticking.ts';
import { compareParts, isInvalidDate, isOutOfRange } from './typed-limits.ts';

/** The tree holds no more of a field's text than this. */
const MAX_TEXT_CHARS = 200_000;
/** None of these quotes the field, which may hold a part of a secret. */
const PROBLEMS: Partial<Record<InputAcceptance, string>> = {
  refused: 'did not take the text',
  part: 'kept only a part of the text',
  different: 'changed the text into something else',
};
const NOTES: Partial<Record<InputAcceptance, string>> = {
  reformatted: 'The field shows the text in its own format.',
  emptied: 'The field emptied itself at a separator, as one for tags does.',
};

export interface Field {
  control: WindowControl;
  isMultiline: boolean;
  /** Whether it is known to be a page's rich or code editor. Any other text area of a page may still be one. */
  isEditor: boolean;
  /** Whether it is a part of a date or a time, which passes further keys on to the next part. */
  isPart: boolean;
  /** What it held, if the text is added at the caret. */
  addedTo: string | undefined;
}

/** Returns the field, if what is typed can be read back from it. */
export function findReadable({ nodes }: WindowView, control: WindowControl, isAdding: boolean): Field | undefined {
  const { role, name, bounds } = control;
  const node = nodes.find(({ id }) => id === control.id);
  const [isEditable = true, isMultiline = false] = ['editable', 'multiline'].map((each) => node?.states.includes(each));
  const isPart = role === 'spinbutton' && !isEditable && isInPage(control);
  const isRelay = isMultiline && bounds.width < RELAY_PX;
  const isTerminal = /^(terminal|canvas)$/.test(role) || (isRelay && /terminal/i.test(name));
  if (!TAKES_TEXT.test(role) || isTerminal || !(isEditable || isPart)) return undefined;
  const isEditor =
    isMultiline && isInPage(control) && (isRelay || node?.role !== 'entry' || !!node.text?.includes('\uFFFC'));
  return { control, isMultiline, isEditor, isPart, addedTo: isAdding ? (node?.text ?? '') : undefined };
}

function isFocused({ states }: WindowControl): boolean {
  return states?.includes('focused') ?? false;
}

/** Returns the field or its redrawn successor, and the further boxes of a split code to which it passed the focus. */
function boxesOf(
  { controls }: WindowView,
  { id, name, bounds, ancestors, documentId }: WindowControl,
): WindowControl[] {
  const fields = controls.filter(
    (each) => TAKES_TEXT.test(each.role) && each.ancestors[0] === ancestors[0] && each.documentId === documentId,
  );
  const own =
    fields.find((each) => each.id === id) ??
    fields.find((each) => each.name === name && (isFocused(each) || overlap(each.bounds, bounds)));
  if (!own) return [];
  const row = fields.filter((each) => each.bounds.y === own.bounds.y);
  return own.value ? [own, ...row.slice(row.indexOf(own) + 1, row.findIndex(isFocused) + 1)] : [own];
}

function compare(field: Field, held: string, text: string): InputAcceptance {
  const { addedTo } = field;
  if (addedTo === undefined) return compareWhole(field, held, text);
  const plain = (each: string): string => each.replaceAll('\u00A0', ' ').trimEnd();
  const isThere = plain(held).includes(plain(text)) && (held !== addedTo || held === text);
  if (isThere || held.length >= MAX_TEXT_CHARS) return 'taken';
  // The text may have replaced a selection, or been added to a value that a mask keeps in shape.
  const verdict = compareWhole(field, held, addedTo + text);
  return PROBLEMS[verdict] ? compareWhole(field, held, text) : verdict;
}

function compareWhole({ control, isMultiline }: Field, held: string, text: string): InputAcceptance {
  if (control.states?.includes('password')) {
    return held.length < [...new Intl.Segmenter().segment(text)].length ? 'part' : 'taken';
  }
  if (isMultiline && /[\n\t]|^ /.test(text)) {
    const plain = (each: string): string => each.replaceAll('\u00A0', ' ').trimEnd();
    return plain(held) === plain(text) ? 'taken' : 'different';
  }
  const verdict = compareValues(held, text);
  return verdict === 'emptied' && control.role === 'spinbutton' ? 'refused' : verdict;
}

/** Throws unless the field holds the text, or another spelling of the same value. Returns what it holds. */
export async function requireText(
  act: ActionContext,
  field: Field,
  text: string,
  isSecret: boolean,
): Promise<string | undefined> {
  const { guest, observer, run } = act;
  let verdict = 'taken' as InputAcceptance;
  let hasFocus = false;
  let mayComplete = !field.isMultiline && !field.isPart;
  let ownNode: GuestNode | undefined;
  let isOutside = false;
  const pageId = field.control.documentId;
  const isHeld = async (): Promise<boolean> => {
    await settle(act, UNDO_MS, UNDO_MS * 2);
    const view = await observer.read(run.signal);
    const boxes = boxesOf(view, field.control);
    const texts = boxes.flatMap(({ id }) => view.nodes.find((node) => node.id === id)?.text ?? []);
    const [own] = texts;
    // A page may take the field away once it has what it wanted.
    verdict = own === undefined ? 'taken' : compare(field, own, text);
    if (PROBLEMS[verdict] && texts.length > 1) verdict = compare(field, texts.join(''), text);
    if (field.isPart) verdict = compareParts(view, field.control, text);
    const mayBeEditor = field.isMultiline && isInPage(field.control);
    if (mayBeEditor && (PROBLEMS[verdict] || (own === undefined && view.page?.id === pageId)))
      verdict = await checkEditor(act, view, text, field.addedTo !== undefined);
    hasFocus = boxes.slice(0, 1).some(isFocused);
    ownNode = view.nodes.find(({ id }) => id === boxes[0]?.id);
    isOutside = field.isPart ? isInvalidDate(view, field.control) : ownNode !== undefined && isOutOfRange(ownNode);
    if (!PROBLEMS[verdict]) return true;
    if (!mayComplete || !hasFocus || !own?.startsWith(text)) return false;
    // Delete drops what an address bar or a file dialog has completed after the caret.
    mayComplete = false;
    await sendInput(act, chord('Delete'));
    return isHeld();
  };
  if (await poll(act, TARGET_WAIT_MS * guest.patience, isHeld)) {
    if (isOutside)
      throw failure(
        `${labelOf(act, field.control)} holds the text, but that is no valid value within the field's limits. No closing Enter was pressed.`,
      );
    const note = NOTES[verdict];
    if (note) run.notes.push(note);
    return ownNode?.text;
  }
  // The scrubber would not know a part of a secret in the next observation.
  const isCleared = isSecret && hasFocus && !(field.isMultiline && field.addedTo);
  if (isCleared) await sendInput(act, [...chord('Control+A'), ...chord('Backspace')]);
  const next = isCleared
    ? 'It was emptied'
    : field.isPart
      ? 'Type its parts in the order and form shown, as in 03/14/2031 or 01:05 PM'
      : 'Observe what it holds';
  throw failure(`${labelOf(act, field.control)} ${PROBLEMS[verdict]}. ${next}. No closing Enter was pressed.`);
}
