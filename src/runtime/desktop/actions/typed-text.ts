import { failure } from '../../browser/interruption.ts';
import type { InputAcceptance, Point } from '../../browser/page/reading.ts';
import { compareValues } from '../../browser/page/same-value.ts';
import { overlap } from '../window-tree.ts';
import { TAKES_TEXT, type WindowControl, type WindowView } from '../window-view.ts';
import { type ActionContext, poll, sendInput, settle } from './act.ts';
import { chord } from './keystrokes.ts';
import { labelOf, TARGET_WAIT_MS } from './locating.ts';
import { UNDO_MS } from './ticking.ts';

/** A text area narrower than this, or away from the click, only passes keys on to a page's terminal or code editor. */
const RELAY_PX = 20;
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

interface Field {
  control: WindowControl;
  isMultiline: boolean;
}

/** Returns the field, if what is typed can be read back from it. `point` is given if a click there focused it. */
export function findReadable({ nodes }: WindowView, control: WindowControl, point?: Point): Field | undefined {
  const node = nodes.find(({ id }) => id === control.id);
  if (/^(terminal|canvas)$/.test(control.role) || (node && !node.states.includes('editable'))) return undefined;
  const isMultiline = node?.states.includes('multiline') ?? false;
  const isRelay =
    control.bounds.width < RELAY_PX || (point && !overlap(control.bounds, { ...point, width: 1, height: 1 }));
  return isMultiline && isRelay ? undefined : { control, isMultiline };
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

function compare({ control, isMultiline }: Field, held: string, text: string): InputAcceptance {
  // A rich editor gives U+FFFC in place of each paragraph, so its text is unknown.
  if (held.includes('\uFFFC')) return 'taken';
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

/** Throws unless the field holds the text, or another spelling of the same value. */
export async function requireText(act: ActionContext, field: Field, text: string, isSecret: boolean): Promise<void> {
  const { guest, observer, run } = act;
  let verdict = 'taken' as InputAcceptance;
  let hasFocus = false;
  let mayComplete = !field.isMultiline;
  const isHeld = async (): Promise<boolean> => {
    await settle(act, UNDO_MS, UNDO_MS * 2);
    const view = await observer.read(run.signal);
    const boxes = boxesOf(view, field.control);
    const texts = boxes.flatMap(({ id }) => view.nodes.find((node) => node.id === id)?.text ?? []);
    const [own] = texts;
    // A page may take the field away once it has what it wanted.
    verdict = own === undefined ? 'taken' : compare(field, own, text);
    if (PROBLEMS[verdict] && texts.length > 1) verdict = compare(field, texts.join(''), text);
    hasFocus = boxes.slice(0, 1).some(isFocused);
    if (!PROBLEMS[verdict]) return true;
    if (!mayComplete || !hasFocus || !own?.startsWith(text)) return false;
    // Delete drops what an address bar or a file dialog has completed after the caret.
    mayComplete = false;
    await sendInput(act, chord('Delete'));
    return isHeld();
  };
  if (await poll(act, TARGET_WAIT_MS * guest.patience, isHeld)) {
    const note = NOTES[verdict];
    if (note) run.notes.push(note);
    return;
  }
  // The scrubber would not know a part of a secret in the next observation.
  const isCleared = isSecret && hasFocus;
  if (isCleared) await sendInput(act, [...chord('Control+A'), ...chord('Backspace')]);
  const next = isCleared ? 'It was emptied' : 'Observe what it holds';
  throw failure(`${labelOf(act, field.control)} ${PROBLEMS[verdict]}. ${next}. No closing Enter was pressed.`);
}
