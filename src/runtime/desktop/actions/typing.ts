import { type ActionOf, hasPointer } from '../../../protocol/action.ts';
import { PASSWORD_PLACEHOLDER } from '../../browser/actions/typing-guards.ts';
import { failure } from '../../browser/interruption.ts';
import type { Guest } from '../link/guest.ts';
import type { GuestWindow } from '../link/requests.ts';
import { descendantsOf, treeOf } from '../window-tree.ts';
import { isInPage, TAKES_TEXT, type WindowControl, type WindowView } from '../window-view.ts';
import { type ActionContext, type DesktopHandlers, poll, sendInput, settle } from './act.ts';
import { aimAction } from './aiming.ts';
import { chord, clipboardKeys, isTerminal, tap } from './keystrokes.ts';
import { BUTTONS, clicks, moveTo } from './pointing.ts';
import { UNDO_MS } from './ticking.ts';
import { findReadable, requireText } from './typed-text.ts';

const MAX_KEYED_CHARS = 500;
/** A takeover waits for at most this many keys. */
const KEYS_AT_ONCE = 25;

/**
 * Types at the focus. Short text that a US keyboard can produce is typed key by key. Other text is pasted, because
 * remapping keys loses characters, and the clipboard is then restored. A final newline is always the Enter key.
 */
export async function typeText(
  guest: Guest,
  given: string,
  window: GuestWindow | undefined,
  mayInput: () => Promise<void>,
  mustPaste = false,
): Promise<void> {
  const text = given.replaceAll('\r\n', '\n').toWellFormed();
  const isKeyed = !mustPaste && text.length <= MAX_KEYED_CHARS && /^[ -~\n]*$/.test(text);
  const words = text.endsWith('\n') ? text.slice(0, -1) : text;
  if (!isKeyed) {
    await mayInput();
    await guest.ask('paste', { keys: clipboardKeys('V', window), keep: false }, { body: Buffer.from(words) });
  }
  for (let at = 0; isKeyed && at < words.length; at += KEYS_AT_ONCE) {
    await mayInput();
    await guest.ask('input', { events: [...words.slice(at, at + KEYS_AT_ONCE)].flatMap((key) => tap(key, 0)) });
  }
  if (words === text) return;
  // A dialog enables its default button only a moment after its field has changed.
  if (words && !isTerminal(window)) await guest.ask('settle', { quietMs: 250, maxMs: 1000 });
  await mayInput();
  await guest.ask('input', { events: chord('Enter') });
}

/** A page takes keys that reach no field as its shortcuts, and one of those may delete something. */
function isAdrift({ nodes, controls, page }: WindowView): boolean {
  const root = treeOf(nodes)
    .flatMap(descendantsOf)
    .find(({ id }) => id === page?.id);
  const focus = root && [root, ...descendantsOf(root)].findLast(({ states }) => states.includes('focused'));
  const takesKeys = ({ role, states }: WindowControl): boolean =>
    role === 'canvas' || (TAKES_TEXT.test(role) && states?.includes('focused') === true);
  if (!focus || controls.some(takesKeys) || focus.role === 'table cell') return false;
  const holdsField = descendantsOf(focus).some(({ states }) => states.includes('editable'));
  return focus === root || holdsField || /button|link/.test(focus.role);
}

async function type(act: ActionContext, action: ActionOf<'type'>): Promise<void> {
  const { guest, observer, vault, run } = act;
  const withhold = (): void => {
    if (!vault.isOnlySecrets(action.text.trim()))
      run.durable = { ...(run.durable as typeof action), text: PASSWORD_PLACEHOLDER };
  };
  if (/pass(word|code|phrase)/i.test(action.target?.name ?? observer.refs.findElement(action.ref ?? '')?.name ?? ''))
    withhold();
  const text = vault.reveal(action.text, '');
  const aimed = hasPointer(action) ? await aimAction(act, action, TAKES_TEXT) : undefined;
  if (aimed?.control?.states?.includes('password')) withhold();
  if (aimed?.control && (!TAKES_TEXT.test(aimed.control.role) || aimed.control.states?.includes('readonly'))) {
    throw failure(`That ${aimed.control.role} takes no text. Type into a textbox, or with no pointer at the focus.`);
  }
  if (aimed?.control?.choices.length) throw failure('That is a list of options. Use the select action.');
  if (aimed) {
    await sendInput(act, [moveTo(aimed.point), ...clicks(BUTTONS.left)]);
    await settle(act, 40, 400);
  }
  const view = await observer.read(run.signal);
  const { active, controls } = view;
  if (!active) throw failure('No window has the focus. Open one with launch, or switch to one with tab.');
  const isStillAdrift = async (): Promise<boolean> =>
    !(await poll(act, UNDO_MS * guest.patience, async () => !isAdrift(await observer.read(run.signal))));
  if (!aimed && run.actor.kind !== 'person' && text.trim() !== '' && isAdrift(view) && (await isStillAdrift()))
    throw failure(
      'No field has the focus, so the text would go nowhere. Point at a field, or use press for single keys.',
    );
  const focused = controls.filter(({ states }) => states?.includes('focused'));
  if (focused.some(({ states }) => states?.includes('password'))) withhold();
  const control = aimed?.control ?? focused.at(-1);
  const field = control && findReadable(view, control, !aimed);
  if (aimed && control && /^(textbox|combobox|spinbutton)$/.test(control.role))
    await sendInput(act, [...(field?.isPart ? [] : chord('Control+A')), ...chord('Backspace')]);
  const send = (part: string, mustPaste = false): Promise<void> =>
    typeText(guest, part, active, () => run.mayInput(), mustPaste);
  if (!field || run.actor.kind === 'person') return send(text);
  // The field is read back before any Enter, which might submit a wrong value.
  const lines = text.replaceAll('\r\n', '\n').toWellFormed();
  const value = lines.replace(field.isMultiline ? /\n$/ : /\n.*/s, '');
  const isSecret = vault.namedIn(action.text).length > 0;
  // At a key, an editor may add an indent, a bracket or a list, and a chat may send the message.
  const isAtRisk = field.isEditor || (field.isMultiline && isInPage(field.control) && /[\n([{"']/.test(value));
  if (value !== '') await send(value, isAtRisk);
  const held = value !== '' || aimed ? await requireText(act, field, value, isSecret) : undefined;
  const isFollowed = aimed && isInPage(field.control) && !field.isMultiline && !field.isPart;
  if (isFollowed && held !== undefined && !field.control.states?.includes('password'))
    act.typed.field = { control: field.control, text: held, earlier: field.control.value ?? '', isSecret };
  else if (!aimed && value !== '') act.typed.field = undefined;
  for (const line of lines.slice(value.length).split(/(?<=\n)/)) await send(line);
}

export const TYPING_HANDLERS = {
  type: { run: type, mayLoadPage: true },
  press: { run: (act, { keys }) => sendInput(act, chord(keys)), mayLoadPage: true },
} satisfies Partial<DesktopHandlers>;
