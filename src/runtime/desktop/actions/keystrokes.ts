import { failure } from '../../browser/interruption.ts';
import { type Key, keyFor, MODIFIER_BITS, parseChord } from '../../browser/keys.ts';
import type { GuestWindow, InputEvent } from '../link/requests.ts';

export const SHIFT = 8;

/** X keysyms of the DOM's named keys. */
// biome-ignore format: the table has one row for each group
const NAMED = new Map(
  Object.entries({
    Backspace: 0xff08, Tab: 0xff09, Enter: 0xff0d, Pause: 0xff13, Escape: 0xff1b, Delete: 0xffff,
    Home: 0xff50, ArrowLeft: 0xff51, ArrowUp: 0xff52, ArrowRight: 0xff53, ArrowDown: 0xff54,
    PageUp: 0xff55, PageDown: 0xff56, End: 0xff57, Insert: 0xff63, ContextMenu: 0xff67,
    '\n': 0xff0d,
    ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 0xffbe + index])),
  }),
);

/** Whether the guest's keyboard lacks this character. It must be pasted, as Chromium may miss a key's remapping. */
export function isMissingKey(key: string): boolean {
  return /^[^\p{C} -~]$/u.test(key);
}

/**
 * Taps a key with these modifiers, and leaves them down. The guest has a US keyboard, so the character decides whether
 * Shift is needed. Caps Lock is never passed on for the same reason.
 */
export function tap(key: string, modifiers: number): InputEvent[] {
  const keysym = /^[ -~]$/.test(key) ? key.charCodeAt(0) : NAMED.get(key);
  if (keysym === undefined) return [['modifiers', modifiers]];
  const printing = key === ' ' ? undefined : keyFor(key);
  const isShortcut = (modifiers & ~SHIFT) !== 0 && /^[a-z]$/i.test(key);
  const held = printing && !isShortcut ? (modifiers & ~SHIFT) | (printing.needsShift ? SHIFT : 0) : modifiers;
  // On some keyboards "<" has a second, unshifted key, so a character is asked for by its US key.
  const physicalKey = printing ? plainOf(printing) : keysym;
  return [
    ['modifiers', held],
    ['key', physicalKey],
    ['modifiers', modifiers],
  ];
}

function plainOf({ code }: Key): number {
  return (parseChord(code)[0] as Key).key.charCodeAt(0);
}

export function chord(keys: string): InputEvent[] {
  const parsed = parseChord(keys);
  const modifiers = parsed.reduce((bits, { key }) => bits | (MODIFIER_BITS[key] ?? 0), 0);
  const { key } = parsed.at(-1) as Key;
  if (isMissingKey(key)) throw failure(`The desktop's keyboard has no "${key}" key. Use the type action.`);
  return [...tap(key, modifiers), ['modifiers', 0]];
}

export function isTerminal(window: GuestWindow | undefined): boolean {
  return /terminal/i.test(window?.program ?? '');
}

/** A terminal copies and pastes with Control+Shift, because Control and a letter go to the program that runs in it. */
export function clipboardKeys(letter: 'C' | 'V', window: GuestWindow | undefined): InputEvent[] {
  return chord(`Control+${isTerminal(window) ? 'Shift+' : ''}${letter}`);
}
