import type { InputAcceptance } from '../../browser/page/reading.ts';
import { isInPage, type WindowControl, type WindowView } from '../window-view.ts';
import { type ActionContext, sendInput } from './act.ts';
import { chord } from './keystrokes.ts';

/** Editors differ in how many breaks they put between paragraphs, and in which kind of space they keep. */
function linesOf(text: string): string {
  const lines = text
    .replaceAll('\u00A0', ' ')
    .replace(/[\u200B\uFEFF]/g, '')
    .split('\n');
  return lines.flatMap((line) => line.trimEnd() || []).join('\n');
}

/** An editor of blocks makes a field of each paragraph. `end` counts the fields up to the last of those. */
function blocksHold(blocks: WindowControl[], end: number, text: string, isAdded: boolean): boolean {
  let held = '';
  for (let at = end - 1; at >= 0 && held.length < text.length; at--)
    held = linesOf(`${blocks[at]?.value ?? ''}\n${held}`);
  return isAdded ? held.endsWith(text) : held === text;
}

/**
 * Checks what a page's editor holds by copying it, since the tree has little or none of its text. With `isAdded`, the
 * text need only stand before the caret.
 */
export async function checkEditor(
  act: ActionContext,
  view: WindowView,
  typed: string,
  isAdded: boolean,
): Promise<InputAcceptance> {
  const text = linesOf(typed);
  const blocks = view.controls.filter((each) => each.role === 'textbox' && isInPage(each));
  const end = blocks.findIndex(({ states }) => states?.includes('focused')) + 1;
  // With the focus on no field, there is nothing to copy from.
  if (end === 0)
    return text === '' || blocks.some((_, at) => blocksHold(blocks, at + 1, text, isAdded)) ? 'taken' : 'different';
  if (text.includes('\n') && blocksHold(blocks, end, text, isAdded)) return 'taken';
  await sendInput(act, chord(isAdded ? 'Control+Shift+Home' : 'Control+A'));
  await act.run.mayInput();
  // Control+C would interrupt the program in a terminal that passes for an editor.
  const { body } = await act.guest.ask('copy', { keys: chord('Control+Insert'), keep: false });
  const held = linesOf(body.toString());
  if (body.length > 0) await sendInput(act, chord('ArrowRight'));
  if (isAdded ? held.endsWith(text) : held === text) return 'taken';
  return held === '' ? 'refused' : 'different';
}
