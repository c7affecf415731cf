import type { Focus } from '../focus.ts';
import { failure } from '../interruption.ts';
import { parseChord } from '../keys.ts';
import type { InputAcceptance } from '../page/reading.ts';
import { type ActionContext, ask, askIfThere, eventually } from './act.ts';
import { askAbout, type Subject } from './aiming.ts';
import { clearField, enterText, readFocus, reportAcceptance, splitAtSpaces } from './keying.ts';
import { revealText } from './typing-guards.ts';

/** An editor may take a paste, or draw it, only after some work of its own. */
const ANSWER_MS = 500;

/** How text reaches an editor. Keys come last, because editors answer them with indents, quotes and lists. */
type Way = 'composed' | 'paragraphs' | 'text' | 'keys';

function waysFor({ field }: Focus, text: string): [Way, ...Way[]] {
  if (field.isCodeEditor) return ['text'];
  return /[\r\n]/.test(text) ? ['paragraphs', 'text', 'keys'] : ['composed', 'paragraphs', 'text'];
}

function bestWayFor(focus: Focus, text: string): Way {
  const [first] = waysFor(focus, text);
  if (first !== 'paragraphs') return first;
  // Editors drop the line breaks around a paste, and some drop the spare spaces of pasted paragraphs.
  if (!text.trim().includes('\n')) return 'keys';
  return /^[ \t]|[ \t]$| {2}|\t/m.test(text) ? 'text' : first;
}

/** Leaves exactly the text in a code editor or a rich editor, trying one way after another, or throws. */
export async function replaceInEditor(act: ActionContext, subject: Subject, start: Focus, text: string): Promise<void> {
  let acceptance: InputAcceptance = 'refused';
  await askAbout(act, subject, start.document.call('noteEditors', start.field.id));
  for (const way of waysFor(start, text)) {
    const focus = await clearField(act, subject, start, text);
    const { document, field } = focus;
    if (field.isCodeEditor) await selectAllCode(act, focus, subject.label);
    if (field.isCodeEditor && text === '') await press(act, 'Backspace');
    const value = await give(act, focus, text, way, subject.label);
    acceptance = field.isCodeEditor
      ? await readCodeBack(act, focus, value, subject.label)
      : await awaitTaken(act, () => document.call('checkProse', field.id, value, true));
    const blocks = await markBlocks(act, focus, text, value, acceptance === 'taken');
    if (acceptance === 'taken' && !field.isCodeEditor) checkLater(act, focus, value, subject.label);
    // Once the text has spread over new blocks, another try would leave it there twice.
    if (acceptance === 'taken' || String(blocks) !== String(start.field.id)) break;
  }
  reportAcceptance(act, subject.label, acceptance);
}

/** A page may put the old text back a moment later. One that has opened another editor meanwhile is not judged. */
function checkLater(act: ActionContext, { document, field }: Focus, value: string, label: string): void {
  act.checks.push(async () => {
    const acceptance = await askIfThere(act, document.call('checkProse', field.id, value, true));
    if (acceptance === 'refused' || acceptance === 'part') reportAcceptance(act, label, acceptance);
  });
}

/** Adds text at the caret. It is given only once, because what went wrong cannot be told from what was there. */
export async function addToEditor(act: ActionContext, focus: Focus, text: string, label: string): Promise<void> {
  const { document, field } = focus;
  await ask(act, document.call('noteEditors', field.id));
  const value = await give(act, focus, text, bestWayFor(focus, text), label);
  const acceptance = await awaitTaken(act, () =>
    field.isCodeEditor
      ? document.call('checkAddedCode', field.id, value)
      : document.call('checkProse', field.id, value, false),
  );
  await markBlocks(act, focus, text, value, false);
  if (act.run.actor.kind !== 'person') reportAcceptance(act, label, acceptance);
}

async function press(act: ActionContext, chord: string): Promise<void> {
  await act.run.mayInput();
  await act.input.press(act.tab, parseChord(chord));
}

async function requireFocus(act: ActionContext, { document, field }: Focus, label: string): Promise<void> {
  const now = await readFocus(act);
  if (now.document !== document || !(await ask(act, document.call('holdsFocus', field.id)))) throw lostFocus(label);
}

function lostFocus(label: string): Error {
  return failure(`${label} lost the focus. See what the page has opened, and type the text again.`);
}

async function selectAllCode(act: ActionContext, focus: Focus, label: string): Promise<void> {
  await requireFocus(act, focus, label);
  await press(act, await ask(act, focus.document.call('selectAllChord')));
}

/** Returns the text as the editor was given it, with its secrets filled in. */
async function give(act: ActionContext, focus: Focus, text: string, way: Way, label: string): Promise<string> {
  const { document, field } = focus;
  const revealed = revealText(act, text, field);
  const value = revealed.replace(/\r\n?/g, '\n');
  if (value === '') return value;
  if (revealed !== text) {
    act.holdPictures();
    await ask(act, document.markSecret(field.id));
  }
  if (way === 'paragraphs' || way === 'text') {
    await act.run.mayInput();
    const outcome = await askIfThere(act, document.call('pasteInto', field.id, value, way));
    if (outcome === 'unfocused') throw lostFocus(label);
    if (outcome !== 'ignored') return value;
  }
  if (way === 'composed' || field.isCodeEditor) {
    for (const piece of field.isCodeEditor ? [value] : splitAtSpaces(value)) {
      await requireFocus(act, focus, label);
      await act.run.mayInput();
      await act.input.compose(act.tab, piece);
    }
    return value;
  }
  await requireFocus(act, focus, label);
  await enterText(act, focus, text, { label, isWhole: false, pace: 'at once' });
  return value;
}

async function awaitTaken(act: ActionContext, check: () => Promise<InputAcceptance>): Promise<InputAcceptance> {
  let acceptance: InputAcceptance | undefined;
  await eventually(act, ANSWER_MS, async () => {
    acceptance = await askIfThere(act, check());
    return acceptance === undefined || acceptance === 'taken';
  });
  return acceptance ?? 'taken';
}

async function readCodeBack(act: ActionContext, focus: Focus, value: string, label: string): Promise<InputAcceptance> {
  const acceptance = await awaitTaken(act, async () => {
    await selectAllCode(act, focus, label);
    return focus.document.call('checkCode', focus.field.id, value);
  });
  // This puts the caret at the end, so that the next key does not replace everything.
  if (value !== '' || acceptance !== 'taken') await press(act, 'ArrowRight');
  return acceptance;
}

/** Marks the fields that now hold a secret, or forgets the one that was replaced. Returns the fields' ids. */
async function markBlocks(act: ActionContext, focus: Focus, text: string, value: string, isWhole: boolean) {
  const { document, field } = focus;
  const ids = field.isCodeEditor ? [field.id] : ((await askIfThere(act, document.call('blockIdsOf', field.id))) ?? []);
  const shownAs = isWhole && ids.length === 1 ? text.trim() : undefined;
  if (value !== text.replace(/\r\n?/g, '\n')) {
    for (const id of ids) await askIfThere(act, document.markSecret(id, shownAs));
  } else if (isWhole && field.holdsSecret) await askIfThere(act, document.unmarkReplaced(field.id));
  return ids;
}
