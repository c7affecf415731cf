import { systemClock } from '../../../base/clock.ts';
import type { AgentComputerError } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { type Focus, findFocus } from '../focus.ts';
import { failure, Interruption } from '../interruption.ts';
import { type Key, keyFor, parseChord } from '../keys.ts';
import type { Field, InputAcceptance } from '../page/reading.ts';
import { type ActionContext, ask, askIfThere, eventually } from './act.ts';
import { askAbout, obstacleError, type Subject } from './aiming.ts';
import { followTyped, requireWithinLimits } from './typed-values.ts';
import { guardTyping, revealText } from './typing-guards.ts';

/** Text up to this length is typed key by key, for pages that listen to keys. Longer text is inserted in pieces. */
const KEYED_CHARS = 200;
const PIECE_CHARS = 2000;
/** Masks and redraws that wait for a timer or a frame have had their turn after this long. */
const PAUSE_MS = 40;
const SLOW_PAUSE_MS = 80;
const PASS_ON_MS = { surely: 600, perhaps: 80 };

const NOTES: Partial<Record<InputAcceptance, string>> = {
  reformatted: 'The field shows the same value in its own format.',
  emptied: 'The field emptied itself after a separator. Check that the page took the text.',
};
const DIFFERENT = 'holds something other than the text: the page changed it. See what it holds, and what it expects.';
const PROBLEMS: Partial<Record<InputAcceptance, string>> = {
  part: 'kept only part of the text. It may limit the length, or accept only some characters.',
  refused: 'did not take that text. It may accept only some characters, or only clicks.',
  different: DIFFERENT,
  suggesting: DIFFERENT,
};

/** `slow` lets the page's timers run after each key. `at once` sends no keys, for a page that adds to them. */
type Pace = 'quick' | 'slow' | 'at once';

interface Entry {
  label: string;
  /** Whether the text is the field's whole value, and is not added to its content. */
  isWhole: boolean;
  pace: Pace;
}

interface Typed {
  acceptance: InputAcceptance;
  /** Set if the text did not arrive whole, nothing was submitted, and another pace may do better. */
  retry?: { focus: Focus; pace: Pace };
}

export function readFocus(act: ActionContext): Promise<Focus> {
  return ask(act, findFocus(act.tab));
}

export function takesText({ kind }: Field): boolean {
  return kind === 'line' || kind === 'lines';
}

/** Throws if the field does not hold the text. */
export function reportAcceptance({ run }: ActionContext, label: string, acceptance: InputAcceptance): void {
  const [problem, note] = [PROBLEMS[acceptance], NOTES[acceptance]];
  if (problem) throw failure(`${label} ${problem}`);
  if (note && !run.notes.includes(note)) run.notes.push(note);
}

/** Focuses a field, and empties it or leaves its content selected. Returns the field that then has the focus. */
export async function clearField(act: ActionContext, subject: Subject, focus: Focus, text: string): Promise<Focus> {
  const { document } = focus;
  const select = async (id: number, scheduled: number) => {
    await act.run.mayInput();
    const selecting = Promise.all([document.call('selectContent', id), document.call('countScheduled')]);
    let [selected, scheduledNow] = await askAbout(act, subject, selecting);
    if (!('obstacle' in selected) && scheduledNow > scheduled) {
      // A mask is often put in, and the caret moved, a moment after the focus.
      await systemClock.sleep(PAUSE_MS, act.run.signal);
      await act.run.mayInput();
      selected = await askAbout(act, subject, document.call('selectContent', selected.field.id));
    }
    if ('obstacle' in selected) throw obstacleError(act, subject, selected);
    return { ...selected, scheduled: scheduledNow };
  };
  const first = await select(focus.field.id, await askAbout(act, subject, document.call('countScheduled')));
  const { isEmpty } = first;
  let { field } = first;
  if (field.isCodeEditor) return { document, field };
  const { holdsSecret } = field;
  if (!isEmpty && (text === '' || holdsSecret || field.kind === 'line')) {
    await act.run.mayInput();
    await act.input.press(act.tab, parseChord('Backspace'));
    // The page may have drawn the field anew, or put a default in it.
    const id = await askIfThere(act, document.call('currentId', field.id));
    if (id !== undefined && text !== '') ({ field } = await select(id, first.scheduled));
  }
  if (holdsSecret || isEmpty) await ask(act, document.unmarkIfEmpty(field.id));
  return { document, field };
}

function piecesOf(text: string, pace: Pace): string[] {
  if (text.length > KEYED_CHARS || pace === 'at once')
    return text.match(new RegExp(`[^\\n]{1,${PIECE_CHARS}}|\\n`, 'gu')) ?? [];
  return Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

/** In a rich editor, the browser draws a tab or a run of spaces as one space, unless each is inserted by itself. */
export function splitAtSpaces(text: string): string[] {
  return text.split(/(?<= )(?= )|(?<=\t)|(?=\t)/);
}

function keysFor(piece: string, { kind }: Field, pace: Pace): Key[] | undefined {
  // In a chat box Enter would send half a message, so there a line break is inserted.
  if (piece === '\n') return kind === 'lines' ? undefined : parseChord('Enter');
  const key = pace === 'at once' ? undefined : keyFor(piece);
  return key && [key];
}

/** Returns where the next key would go, once the page has redrawn the field or passed the focus to a code's next box. */
async function focusForNextKey(act: ActionContext, { document, field }: Focus, isText: boolean): Promise<Focus> {
  await act.run.mayInput();
  const passing = () => askIfThere(act, document.call('willPassFocusOn', field.id));
  const following = askIfThere(act, document.call('followRedraw', field.id));
  const [, likelihood, focus] = await Promise.all([following, passing(), readFocus(act)]);
  // A redraw that waits for a timer may have come between the calls above.
  if (!takesText(focus.field) && takesText(field)) {
    await askIfThere(act, document.call('followRedraw', field.id));
    return readFocus(act);
  }
  if (!likelihood || !isText) return focus;
  await eventually(act, PASS_ON_MS[likelihood], async () => !(await passing()));
  return readFocus(act);
}

/** Returns the fields that hold the text after the page has moved the focus. Throws if an unrelated element took it. */
async function followFocus(act: ActionContext, boxes: Focus[], to: Focus, entry: Entry): Promise<Focus[]> {
  const from = boxes.at(-1);
  if (!from || !takesText(from.field)) return boxes;
  const isSameDocument = from.document === to.document;
  const relation = isSameDocument && (await ask(act, to.document.call('findRelation', from.field.id, to.field.id)));
  if (!relation) {
    throw failure(
      `${entry.label} lost the focus, so only part of the text was typed. See what the page has opened, and type it again.`,
    );
  }
  if (relation === 'successor') return [...boxes.slice(0, -1), to];
  // The box may still hold its part of an earlier code.
  if (entry.isWhole) await ask(act, to.document.call('selectAll', to.field.id));
  return [...boxes, to];
}

async function readAcceptance(act: ActionContext, boxes: Focus[], typed: string, isWhole: boolean) {
  const [first] = boxes;
  // An editor is checked by whoever types into it, because it is read in another way.
  if (!first || !takesText(first.field) || first.field.isEditor || first.field.isCodeEditor) return 'taken';
  if (act.run.actor.kind === 'person' && !isWhole) return 'taken';
  const ids = boxes.map(({ field }) => field.id);
  return (await askIfThere(act, first.document.call('checkAcceptance', ids, typed, isWhole))) ?? 'taken';
}

/** `scheduled` is how many timers and frames the page had asked for before the text. */
async function judge(
  act: ActionContext,
  boxes: Focus[],
  typed: string,
  entry: Entry,
  scheduled: number,
): Promise<Typed> {
  const read = (): Promise<InputAcceptance> => readAcceptance(act, boxes, typed, entry.isWhole);
  let acceptance = await read();
  if (acceptance === 'suggesting') {
    await act.run.mayInput();
    await act.input.press(act.tab, parseChord('Delete'));
    acceptance = await read();
  }
  const [focus, ...others] = boxes;
  if (!focus || !PROBLEMS[acceptance]) return { acceptance };
  const isTimed = ((await askIfThere(act, focus.document.call('countScheduled'))) ?? 0) > scheduled;
  if (isTimed) {
    await systemClock.sleep(SLOW_PAUSE_MS, act.run.signal);
    acceptance = await read();
  }
  if (others.length > 0 || (acceptance !== 'part' && acceptance !== 'different')) return { acceptance };
  if (acceptance === 'different' && focus.field.kind === 'lines')
    return { acceptance, retry: { focus, pace: 'at once' } };
  return isTimed ? { acceptance, retry: { focus, pace: 'slow' } } : { acceptance };
}

/** Looks at the field again once the page has reacted, because a page may undo or scramble the text a moment later. */
function checkLater(act: ActionContext, boxes: Focus[], typed: string, entry: Entry, since: number): void {
  const { label, isWhole } = entry;
  act.checks.push(async () => {
    const acceptance = await readAcceptance(act, boxes, typed, isWhole);
    // A page may submit a complete code by itself, and empty the field for the next.
    if (acceptance === 'refused' && (boxes.length > 1 || act.tab.loading.lastSentAt > since))
      act.run.notes.push('The field took the text, and the page has since reset it.');
    else if (acceptance !== 'suggesting') reportAcceptance(act, label, acceptance);
    await guardValue(act, boxes, entry);
  });
}

/** A page may still change or refuse a value that its field has taken, once the field is left. */
async function guardValue(act: ActionContext, [focus, ...others]: Focus[], { label, isWhole }: Entry): Promise<void> {
  if (!focus || others.length > 0 || !takesText(focus.field) || act.run.actor.kind === 'person') return;
  await followTyped(act, focus, label);
  if (isWhole) await requireWithinLimits(act, focus, label);
}

/** Types text into the focused field, and follows the focus where the page passes it on. */
export async function enterText(act: ActionContext, first: Focus, text: string, entry: Entry): Promise<Typed> {
  const { tab, run, input } = act;
  const revealed = revealText(act, text, first.field);
  const isSecret = revealed !== text;
  const isPerson = run.actor.kind === 'person';
  if (isSecret || (first.field.isPassword && !isPerson)) act.holdPictures();
  const value = revealed.replace(/\r\n?/g, '\n');
  const pieces = piecesOf(value, entry.pace).flatMap((piece) => (first.field.isEditor ? splitAtSpaces(piece) : piece));
  const [since, masked] = [performance.now(), new Set<number>()];
  const scheduled = isPerson ? 0 : await ask(act, first.document.call('countScheduled'));
  let isSlow = entry.pace === 'slow';
  let focus = first;
  let boxes = [first];
  let beforeEnter: Typed | undefined;
  for (const [index, piece] of pieces.entries()) {
    const blocked = tab.blockedBy();
    if (blocked) throw index > 0 ? cutShort(blocked) : new Interruption(blocked);
    // A page may move the focus between keys: to the next box of a code, or to a field that must not have this text.
    const last = focus;
    if (!isPerson && index > 0) focus = await focusForNextKey(act, last, piece !== '\n');
    else if (isSecret) focus = await readFocus(act);
    const hasMoved = focus.field.id !== last.field.id || focus.document !== last.document;
    if (hasMoved) guardTyping(act, text, focus.field);
    const keys = keysFor(piece, focus.field, entry.pace);
    const isLeaving = piece === '\n' && keys !== undefined;
    // A page may move the focus to its button once a code is complete. The closing Enter is then meant for that button.
    const isNextOnPurpose = isLeaving && boxes.length > 1;
    if (hasMoved && !isNextOnPurpose) boxes = await followFocus(act, boxes, focus, entry);
    // A key that is sent just as the field is redrawn would go to the page instead.
    isSlow ||= hasMoved && boxes.length === 1;
    if (isLeaving) {
      // The text is checked before Enter, so that text which was cut short is not submitted.
      if (index > 0) beforeEnter ??= await judge(act, boxes, pieces.slice(0, index).join(''), entry, scheduled);
      if (beforeEnter && PROBLEMS[beforeEnter.acceptance]) return beforeEnter;
      if (index > 0) await guardValue(act, boxes, entry);
      boxes = [];
    }
    if (isSecret && piece !== '\n' && !masked.has(focus.field.id)) {
      if (!takesText(focus.field)) throw failure('A secret can be typed only into a text field.');
      await maskField(act, focus);
      masked.add(focus.field.id);
    }
    await run.mayInput();
    if (piece === '\n' && focus.field.isEditor) await input.breakLine(tab);
    else await (keys ? input.press(tab, keys) : input.insert(tab, piece));
    if (isSlow) await systemClock.sleep(SLOW_PAUSE_MS, run.signal);
  }
  if (!isPerson && boxes.length > 0) {
    await run.mayInput();
    await askIfThere(act, focus.document.call('followRedraw', focus.field.id));
  }
  if (isSecret && masked.size > 0) {
    const isAlone = entry.isWhole && (boxes.length === 1 || masked.size === 1);
    await markTyped(act, boxes.at(-1) ?? first, isAlone && boxes.length === 0 ? text.trim() : undefined);
  }
  const typed = beforeEnter ?? (await judge(act, boxes, value, entry, scheduled));
  if (PROBLEMS[typed.acceptance] || boxes.length === 0) return typed;
  if (isSecret && entry.isWhole && boxes.length === 1) await markTyped(act, focus, text.trim());
  checkLater(act, boxes, value, entry, since);
  return typed;
}

function maskField(act: ActionContext, { document, field }: Focus): Promise<unknown> {
  return ask(act, Promise.all([document.call('showDots', field.id), document.markSecret(field.id)]));
}

/** Marks the field that holds a secret now, which is a new element if the page drew it anew after the last key. */
async function markTyped(act: ActionContext, { document, field }: Focus, shownAs: string | undefined): Promise<void> {
  const marking = document.call('currentId', field.id).then((id) => document.markSecret(id ?? field.id, shownAs));
  await askIfThere(act, marking).catch(ignoreError('marking a secret'));
}

function cutShort(cause: Interruption['by']): AgentComputerError {
  const { code, message } = new Interruption(cause);
  return Object.assign(failure(`Only part of the text was typed. ${message}`), { code });
}
