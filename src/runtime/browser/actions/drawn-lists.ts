import { failure } from '../interruption.ts';
import { parseChord } from '../keys.ts';
import { comparable } from '../observation/wording.ts';
import type { Choice, DrawnList, ListOption } from '../page/reading.ts';
import { type ActionContext, askIfThere, eventually, waitForFrames } from './act.ts';
import { askAbout, obstacleError, type Subject } from './aiming.ts';
import { clearField, enterText } from './keying.ts';
import { clickOn } from './mouse-actions.ts';
import { matchOptions, notesOnChoice, quoteOption, requireOption } from './option-matching.ts';
import { waitForReaction } from './settling.ts';

/** Options, and the sign that one was chosen, may come a moment after the page has gone still. */
const LATE_MS = 600;
const MAX_BOXFULS = 100;

/** Uses a list that the page draws itself as a person would: opens it, searches or scrolls it, and clicks the option. */
export async function chooseInDrawnList(act: ActionContext, subject: Subject, wanted: string): Promise<void> {
  const list = await openList(act, subject);
  try {
    const { option, searched } = await findOption(act, subject, list, wanted);
    if (!option.isTicked) await clickOption(act, subject, option, searched);
    act.run.notes.push(...notesOnChoice(option, wanted, act.scrub));
  } finally {
    if (!act.run.signal.aborted) await closeIfInTheWay(act, subject);
  }
}

function readList(act: ActionContext, subject: Subject): Promise<DrawnList> {
  return askAbout(act, subject, subject.document.call('readList', subject.id));
}

async function withReaction(act: ActionContext, input: () => Promise<unknown>): Promise<void> {
  const since = performance.now();
  await input();
  await waitForReaction(act, since);
}

async function openerOf(act: ActionContext, subject: Subject): Promise<Subject> {
  const { document, label } = subject;
  const current = await askAbout(act, subject, document.call('currentId', subject.id));
  if (current === undefined) throw obstacleError(act, subject, { obstacle: 'gone' });
  // Aiming brings the control into view, and only there can we see what lies over it.
  await act.run.mayInput();
  const aimed = subject.point ?? (await askAbout(act, subject, document.call('aim', current, 'if-needed', true)));
  const isDisabled = 'obstacle' in aimed && aimed.obstacle === 'disabled';
  const id = isDisabled || subject.point ? current : await askAbout(act, subject, document.call('openerOf', current));
  return id === subject.id ? subject : { document, id, label, pointer: {} };
}

async function openList(act: ActionContext, subject: Subject): Promise<DrawnList> {
  const { document, id } = subject;
  let list: DrawnList = { options: [] };
  const isOpen = async (): Promise<boolean> => {
    list = await readList(act, subject);
    return list.options.length > 0 || list.search !== undefined;
  };
  await askAbout(act, subject, document.call('noteList', id));
  await isOpen();
  if (list.options.length > 0) return list;
  for (let clicks = 1; ; clicks++) {
    await withReaction(act, async () => clickOn(act, await openerOf(act, subject)));
    if (await eventually(act, LATE_MS, isOpen)) return list;
    // A plain list that was open already has just been closed.
    const hasClosed = clicks === 1 && (await askAbout(act, subject, document.call('hasListClosed')));
    if (!hasClosed) throw failure(`${subject.label} was clicked, and showed no options.`);
    await askAbout(act, subject, document.call('noteList', id));
  }
}

async function findOption(act: ActionContext, subject: Subject, list: DrawnList, wanted: string) {
  const { scrub } = act;
  const first = matchOptions(list.options, wanted, scrub);
  const pick = (options: ListOption[], label = wanted): ListOption =>
    requireOption(subject.label, options, label, scrub);
  if (first.isExact) return { option: pick(list.options), searched: null };
  if (!list.search) return { option: await findByScrolling(act, subject, list, wanted), searched: null };
  try {
    const found = await search(act, subject, list, wanted);
    if (found.length > 0) return { option: pick(found), searched: wanted };
    // A search may match only the start of a label.
    const { options: offered } = await readList(act, subject);
    const near = offered.filter(({ label }) => comparable(scrub(label)).startsWith(comparable(wanted)));
    const { label } = pick(first.options.length === 0 && near.length > 0 ? near : list.options);
    return { option: pick(await search(act, subject, list, label), label), searched: label };
  } catch (error) {
    if (!act.run.signal.aborted) await typeInSearchBox(act, subject, list, list.searched ?? '');
    throw error;
  }
}

async function typeInSearchBox(act: ActionContext, subject: Subject, { search }: DrawnList, text: string) {
  if (!search) return;
  const { document, label } = subject;
  const focus = { document, field: search };
  // What the box holds is typed over, because some lists drop their value when it is emptied.
  const field =
    text === '' ? (await clearField(act, subject, focus, text)).field : await selectContent(act, subject, search.id);
  await enterText({ ...act, checks: [] }, { document, field }, text, { label, isWhole: true, pace: 'quick' });
}

async function selectContent(act: ActionContext, subject: Subject, id: number) {
  await act.run.mayInput();
  const selected = await askAbout(act, subject, subject.document.call('selectContent', id));
  if ('obstacle' in selected) throw obstacleError(act, subject, selected);
  return selected.field;
}

/** Returns the options that match, once the list has answered the search. */
async function search(act: ActionContext, subject: Subject, list: DrawnList, text: string): Promise<ListOption[]> {
  await withReaction(act, () => typeInSearchBox(act, subject, list, text.replace(/\s+/g, ' ').trim()));
  let matches: ListOption[] = [];
  await eventually(act, LATE_MS, async () => {
    matches = matchOptions((await readList(act, subject)).options, text, act.scrub).options;
    return matches.length > 0;
  });
  return matches;
}

/** Reads a list that draws only the rows in sight from its start, one boxful at a time. */
async function* boxfulsOf(act: ActionContext, subject: Subject): AsyncGenerator<ListOption[]> {
  for (let boxful = 0; boxful < MAX_BOXFULS; boxful++) {
    await act.run.mayInput();
    const hasMoved = await askAbout(act, subject, subject.document.call('scrollList', boxful === 0 ? 'start' : 'next'));
    if (!hasMoved && boxful > 0) return;
    if (hasMoved) await waitForFrames(act, subject.document, 2);
    yield (await readList(act, subject)).options;
  }
  throw failure(`${subject.label} is too long to search by scrolling. Scroll it to the option, and select again.`);
}

async function findByScrolling(
  act: ActionContext,
  subject: Subject,
  list: DrawnList,
  wanted: string,
): Promise<ListOption> {
  const seen = new Map(list.options.map((option) => [option.label, option]));
  for await (const options of boxfulsOf(act, subject)) {
    if (matchOptions(options, wanted, act.scrub).isExact)
      return requireOption(subject.label, options, wanted, act.scrub);
    for (const option of options) seen.set(option.label, option);
  }
  const { label } = requireOption(subject.label, [...seen.values()], wanted, act.scrub);
  for await (const options of boxfulsOf(act, subject)) {
    const option = options.find((each) => each.label === label);
    if (option) return option;
  }
  throw failure(`${subject.label} no longer shows the option ${quoteOption(label, act.scrub)}.`);
}

async function clickOption(act: ActionContext, subject: Subject, option: ListOption, searched: string | null) {
  const { document, id, label } = subject;
  const quoted = quoteOption(option.label, act.scrub);
  const since = performance.now();
  await askAbout(act, subject, document.call('noteChoice'));
  await withReaction(act, () => clickOn(act, { document, id: option.id, label: `option ${quoted}`, pointer: {} }));
  const read = async (): Promise<Choice> =>
    (await askIfThere(act, document.call('checkChoice', id, option, searched))) ?? 'shown';
  if (await eventually(act, LATE_MS, async () => (await read()) === 'shown')) return;
  const choice = await read();
  if (choice === 'other' || (choice === 'ignored' && act.tab.loading.lastSentAt < since))
    throw failure(
      `${label} did not take the option ${quoted}: it was clicked, and the list does not show it as chosen.`,
    );
  act.run.notes.push(`The page answered the click on ${quoted}, but the list does not show what is chosen.`);
}

/** Some lists stay open behind a backdrop that covers the page. Escape is not pressed otherwise, as it may close a dialog. */
async function closeIfInTheWay(act: ActionContext, { document, id }: Subject): Promise<void> {
  if (!(await askIfThere(act, document.call('isListInTheWay', id)))) return;
  await act.run.mayInput();
  await withReaction(act, () => act.input.press(act.tab, parseChord('Escape')));
}
