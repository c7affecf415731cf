import { type ActionOf, hasPointer } from '../../../protocol/action.ts';
import { failure } from '../../browser/interruption.ts';
import type { GuestChooser } from '../link/requests.ts';
import { type ActionContext, type DesktopHandlers, poll, sendInput, settle } from './act.ts';
import { aimAction } from './aiming.ts';
import { READABLE_MS } from './launching.ts';
import { labelOf } from './locating.ts';
import { BUTTONS, clicks, moveTo } from './pointing.ts';

const CHOOSER_WAIT_MS = 3000;
const MISMATCHES = {
  open: 'That field takes one file at a time. Its chooser is still open: upload one with no ref, or cancel it.',
  save: 'The open chooser asks for a name to save as. Type it.',
  folder: 'The open chooser asks for a folder. Type it.',
};

async function findChooser({ guest, run }: ActionContext): Promise<GuestChooser | undefined> {
  return (await guest.ask('choosers', {}, { signal: run.signal })).value.at(-1);
}

/** A chooser is a program of its own, whose window comes some time after the click that asked for it. */
export async function awaitChooserWindow(act: ActionContext): Promise<void> {
  const { guest, observer, run } = act;
  let hasWaited = false;
  await poll(act, READABLE_MS * guest.patience, async () => {
    const chooser = await findChooser(act);
    const isShown = !chooser || (await observer.windows(run.signal)).some(({ pid }) => pid === chooser.pid);
    hasWaited ||= !isShown;
    return isShown;
  });
  if (hasWaited) await settle(act, 200);
}

async function upload(act: ActionContext, action: ActionOf<'upload'>): Promise<void> {
  const { guest, observer, run } = act;
  const names = action.files;
  const [missing] = (await guest.ask('missingFiles', { names }, { signal: run.signal })).value;
  if (missing !== undefined) throw failure(`The home folder has no file named "${names[missing]}".`);
  const open = await findChooser(act);
  // The open chooser may belong to another field than the one that is pointed at.
  if (open && hasPointer(action)) throw failure('A file chooser is already open. Upload with no ref, or cancel it.');
  const chooser = open ?? (await openChooser(act, action));
  const { pid, takesMany } = chooser;
  if (chooser.action !== 'open' || (names.length > 1 && !takesMany)) {
    // The error speaks of the chooser, so the next observation must show it.
    await awaitChooserWindow(act);
    throw failure(MISMATCHES[chooser.action]);
  }
  await run.mayInput();
  await guest.ask('giveFiles', { pid, names });
  await poll(act, CHOOSER_WAIT_MS * guest.patience, async () => {
    const windows = await observer.windows(run.signal);
    return windows.some(({ active }) => active) && windows.every((window) => window.pid !== pid);
  });
}

async function openChooser(act: ActionContext, action: ActionOf<'upload'>): Promise<GuestChooser> {
  if (!hasPointer(action)) {
    throw failure('No file chooser is open. Point at the file field, or at the button that opens the chooser.');
  }
  const { point, control } = await aimAction(act, action);
  await sendInput(act, [moveTo(point), ...clicks(BUTTONS.left)]);
  await settle(act);
  const chooser = await poll(act, CHOOSER_WAIT_MS * act.guest.patience, () => findChooser(act));
  if (!chooser) throw failure(`${control ? labelOf(act, control) : 'That point'} opened no file chooser when clicked.`);
  return chooser;
}

export const UPLOADING_HANDLERS = {
  upload: { run: upload, mayLoadPage: true, skipsComparison: true },
} satisfies Partial<DesktopHandlers>;
