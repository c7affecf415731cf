import { clip } from '../../../base/text.ts';
import { type ActionOf, hasPointer } from '../../../protocol/action.ts';
import type { ActionRun } from '../../gate/surface.ts';
import { failure } from '../interruption.ts';
import type { Field } from '../page/reading.ts';
import type { FileChooser } from '../tab.ts';
import { type ActionContext, ask, askIfThere, type BrowserContext, type BrowserHandlers, watch } from './act.ts';
import { aimAt, askAbout, obstacleError, reachField, type Subject } from './aiming.ts';
import { chooseInDrawnList } from './drawn-lists.ts';
import { clickOn, dropOn } from './mouse-actions.ts';
import { MAX_LISTED_OPTIONS, MAX_OPTION_CHARS, matchOptions, notesOnChoice, requireOption } from './option-matching.ts';
import { locateAndRecord } from './pointing.ts';

const CHOOSER_WAIT_MS = 1500;
const COPY_OPERATION = 1;

/** A `select` may carry 200 KB of values. A refused one is never replayed, so the log keeps only the start of them. */
export function shortenRefused({ scrub }: BrowserContext, run: ActionRun): void {
  if (run.durable.type !== 'select') return;
  const values = run.durable.values.slice(0, MAX_LISTED_OPTIONS).map((value) => clip(scrub(value), MAX_OPTION_CHARS));
  run.durable = { ...run.durable, values };
}

async function select(act: ActionContext, action: ActionOf<'select'>): Promise<void> {
  const subject = await locateAndRecord(act, action);
  const field = await askAbout(act, subject, subject.document.call('fieldAt', subject.id));
  if (!field) throw obstacleError(act, subject, { obstacle: 'gone' });
  if (field.kind === 'select') return chooseInSelect(act, subject, field, action.values);
  if (!field.mayList || action.values.length === 0) throw failure(`${subject.label} is not a list to select from.`);
  for (const value of action.values) await chooseInDrawnList(act, subject, value);
}

/** A list that is drawn in place of a `<select>` may keep its own record of the choice, so that list is the one used. */
export async function chooseInSelect(act: ActionContext, subject: Subject, field: Field, values: string[]) {
  const { document, label } = subject;
  const findList = () => (field.id === subject.id ? document.call('drawnListFor', field.id) : subject.id);
  const id = field.isHidden ? await askAbout(act, subject, Promise.resolve(findList())) : undefined;
  if (id === undefined) return choose(act, { ...subject, id: field.id }, values);
  const reading = Promise.all([document.call('isUsable', field.id), document.call('optionsOf', field.id)]);
  const [obstacle, options] = await askAbout(act, subject, reading);
  if (obstacle) throw obstacleError(act, subject, obstacle);
  if (values.length === 0)
    throw failure(`${label} is drawn by the page. To take a choice back, click its remove button.`);
  const list = id === subject.id ? subject : { document, id, label, pointer: {} };
  for (const value of values) {
    const matches = matchOptions(options, value, act.scrub);
    // A list that takes several options may stop offering those that are chosen.
    if (matches.isExact && matches.options.some(({ isTicked }) => isTicked)) continue;
    // The drawn options may not carry the values of the hidden ones.
    const byValue = matches.isExact && matches.options.find((option) => option.value === value);
    await chooseInDrawnList(act, list, byValue ? byValue.label : value);
  }
}

async function choose(act: ActionContext, subject: Subject, values: string[]): Promise<void> {
  const { document, id, label } = subject;
  await reachField(act, subject);
  const [options] = await askAbout(act, subject, Promise.all([document.call('optionsOf', id), watch(act, document)]));
  const picked = values.map((value) => requireOption(label, options, value, act.scrub));
  await act.run.mayInput();
  const outcome = await askIfThere(act, document.call('choose', id, picked));
  if (outcome && 'obstacle' in outcome) throw obstacleError(act, subject, outcome);
  if (outcome?.problem) throw failure(`${label} ${outcome.problem}.`);
  act.run.notes.push(...picked.flatMap((option, at) => notesOnChoice(option, values[at] ?? '', act.scrub)));
  if (outcome?.isReset) {
    act.run.notes.push('The list went back to its prompt. Check that the page took the choice.');
    return;
  }
  act.checks.push(async () => {
    if (await askIfThere(act, document.call('hasOtherChoice', id, picked)))
      throw failure(`${label} did not keep that choice: the page changed it.`);
  });
}

async function upload(act: ActionContext, action: ActionOf<'upload'>): Promise<void> {
  const { tab, run } = act;
  const subject = hasPointer(action) ? await locateAndRecord(act, action) : undefined;
  const files: string[] = [];
  for (const name of action.files) files.push(await stageFile(act, name));
  const chooser = subject ? await openChooser(act, subject) : (tab.fileChooser ?? (await requireOnlyFileInput(act)));
  if (!chooser) return drop(act, subject as Subject, files);
  if (files.length > 1 && !chooser.takesMany) throw failure('That field takes one file at a time.');
  await ask(act, watch(act, subject?.document ?? (await ask(act, tab.mainDocument()))));
  await run.mayInput();
  tab.fileChooser = undefined;
  const setting = chooser.session.send('DOM.setFileInputFiles', { files, backendNodeId: chooser.backendNodeId });
  await act.browser.changes.race(setting, () => tab.blockedBy() !== undefined, 15_000, run.signal);
}

async function stageFile(act: ActionContext, name: string): Promise<string> {
  try {
    return await act.transfers.stage(name, act.run.signal);
  } catch (error) {
    if ((error as { code?: string }).code !== 'not_found') throw error;
    throw failure(`This session has no file named "${name}". Put it among the session's files first.`);
  }
}

async function readChooser(act: ActionContext, subject: Subject): Promise<FileChooser> {
  const { document, id } = subject;
  const obstacle = await askAbout(act, subject, document.call('isUsable', id));
  const node = await askAbout(act, subject, document.describeNode(id));
  if (obstacle || !node) throw obstacleError(act, subject, obstacle ?? { obstacle: 'gone' });
  const takesMany = await askAbout(act, subject, document.call('takesManyFiles', id));
  return { session: document.session, backendNodeId: node.backendNodeId, takesMany };
}

async function requireOnlyFileInput(act: ActionContext): Promise<FileChooser> {
  const document = await ask(act, act.tab.mainDocument());
  const [id, ...others] = await ask(act, document.call('fileInputs'));
  if (id !== undefined && others.length === 0)
    return readChooser(act, { document, id, label: 'The file field', pointer: {} });
  throw failure('No file chooser is open. Point at the file field, or at the button that opens the chooser.');
}

async function openChooser(act: ActionContext, subject: Subject): Promise<FileChooser | undefined> {
  const { tab } = act;
  const field = await askAbout(act, subject, subject.document.call('fieldAt', subject.id));
  if (field?.kind === 'file') return readChooser(act, { ...subject, id: field.id });
  tab.fileChooser = undefined;
  await clickOn(act, subject);
  await act.browser.changes.until(() => Boolean(tab.fileChooser ?? tab.blockedBy()), CHOOSER_WAIT_MS, act.run.signal);
  return tab.fileChooser;
}

async function drop(act: ActionContext, subject: Subject, files: string[]): Promise<void> {
  const point = await aimAt(act, subject);
  if (!(await dropOn(act, subject, point, { items: [], files, dragOperationsMask: COPY_OPERATION }))) {
    throw failure(`${subject.label} opened no file chooser when clicked, and takes no dropped files.`);
  }
}

export const CHOOSING_HANDLERS = {
  select: { run: select },
  upload: { run: upload },
} satisfies Partial<BrowserHandlers>;
