import { failure } from './interruption.ts';

export interface Key {
  key: string;
  code: string;
  keyCode: number;
  text?: string;
  needsShift?: boolean;
}

export const MODIFIER_BITS: Record<string, number> = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };

// biome-ignore format: the table has one row for each group
const NAMED_KEY_CODES: Record<string, number> = {
  Backspace: 8, Tab: 9, Enter: 13, Shift: 16, Control: 17, Alt: 18, Pause: 19, CapsLock: 20, Escape: 27,
  PageUp: 33, PageDown: 34, End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
  Insert: 45, Delete: 46, Meta: 91, ContextMenu: 93,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};

// biome-ignore format: the table has one row for each group
const ALIASES = new Map(
  Object.entries({
    ctrl: 'Control', controlormeta: 'Control', cmd: 'Meta', command: 'Meta', super: 'Meta', option: 'Alt',
    return: 'Enter', esc: 'Escape', del: 'Delete', space: ' ', spacebar: ' ', plus: '+', minus: '-',
    up: 'ArrowUp', down: 'ArrowDown', left: 'ArrowLeft', right: 'ArrowRight', pgup: 'PageUp', pgdn: 'PageDown',
    ...Object.fromEntries(Object.keys(NAMED_KEY_CODES).map((name) => [name.toLowerCase(), name])),
  }),
);

/** A US keyboard: what each key types plain and shifted, its code and its legacy number. */
const PRINTING_KEYS: [string, string, number][] = [
  ...[...'abcdefghijklmnopqrstuvwxyz'].map((letter): [string, string, number] => {
    const upper = letter.toUpperCase();
    return [letter + upper, `Key${upper}`, upper.charCodeAt(0)];
  }),
  ...[...')!@#$%^&*('].map((shifted, digit): [string, string, number] => [
    digit + shifted,
    `Digit${digit}`,
    48 + digit,
  ]),
  ['  ', 'Space', 32],
  [';:', 'Semicolon', 186],
  ['=+', 'Equal', 187],
  [',<', 'Comma', 188],
  ['-_', 'Minus', 189],
  ['.>', 'Period', 190],
  ['/?', 'Slash', 191],
  ['`~', 'Backquote', 192],
  ['[{', 'BracketLeft', 219],
  ['\\|', 'Backslash', 220],
  [']}', 'BracketRight', 221],
  [`'"`, 'Quote', 222],
];

export function keyFor(character: string): Key | undefined {
  const found = character.length === 1 && PRINTING_KEYS.find(([characters]) => characters.includes(character));
  if (!found) return undefined;
  const [characters, code, keyCode] = found;
  return { key: character, code, keyCode, text: character, needsShift: characters[0] !== character };
}

function parseKey(given: string): Key {
  const byCode = PRINTING_KEYS.find(([, code]) => code === given)?.[0][0];
  const name = ALIASES.get(given.toLowerCase().replace(/(?<=.)_/, '')) ?? byCode ?? given;
  const keyCode = Object.hasOwn(NAMED_KEY_CODES, name) ? NAMED_KEY_CODES[name] : undefined;
  if (keyCode) {
    return {
      key: name,
      code: name in MODIFIER_BITS ? `${name}Left` : name,
      keyCode,
      ...(name === 'Enter' && { text: '\r' }),
    };
  }
  if ([...name].length === 1) return keyFor(name) ?? { key: name, code: '', keyCode: 0, text: name };
  throw failure(
    `"${given}" is not a key. Give one such as Enter, Tab, ArrowDown or Control+A; text is for the type action.`,
  );
}

/** Returns the key for a DOM keyboard event from any layout. */
export function keyOfEvent(key: string, code: string): Key {
  const isCharacter = [...key].length === 1;
  const named = Object.hasOwn(NAMED_KEY_CODES, key) ? NAMED_KEY_CODES[key] : undefined;
  // A Latin letter gets the code of what it types, as on AZERTY. Any other key gets the code of its physical position.
  const byPosition = /^[a-z]$/i.test(key)
    ? undefined
    : PRINTING_KEYS.find(([, keyPosition]) => keyPosition === code)?.[2];
  const keyCode = named ?? byPosition ?? keyFor(key)?.keyCode ?? 0;
  return { key, code, keyCode, text: isCharacter ? key : key === 'Enter' ? '\r' : undefined };
}

/** The keys of a chord such as `Control+Shift+Z`, in the order in which they go down. */
export function parseChord(chord: string): Key[] {
  const names = chord.trim().split(/(?<=[^+])\+(?=.)/);
  const keys = chord === ' ' ? [parseKey(' ')] : names.map((name) => parseKey(name.trim()));
  const last = keys.pop() as Key;
  if (keys.some(({ key }) => !(key in MODIFIER_BITS))) {
    throw failure(`In "${chord}", only Control, Shift, Alt and Meta may come before the last key.`);
  }
  const characters = keys.length > 0 && PRINTING_KEYS.find(([, code]) => code === last.code)?.[0];
  if (!characters) return [...keys, last];
  // `Control+A` means the A key, and not a capital.
  if (keys.some(({ key }) => key === 'Shift')) return [...keys, keyFor(characters.charAt(1)) as Key];
  return [...keys, last.code.startsWith('Key') ? (keyFor(characters.charAt(0)) as Key) : last];
}
