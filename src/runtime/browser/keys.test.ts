import fc from 'fast-check';
import { expect, it } from 'vitest';
import { AgentComputerError } from '../../base/errors.ts';
import { parseChord } from './keys.ts';

it.each([
  ['Control+A', ['Control', 'a']],
  [' ctrl + shift + z ', ['Control', 'Shift', 'Z']],
  ['Control++', ['Control', '+']],
  ['+', ['+']],
  ['page_down', ['PageDown']],
  ['Space', [' ']],
  ['KeyQ', ['q']],
  ['é', ['é']],
])('reads %j', (chord, keys) => {
  expect(parseChord(chord).map(({ key }) => key)).toEqual(keys);
});

it('gives keys or a reason in words, for any text', () => {
  const part = fc.oneof(
    fc.constantFrom('Control', 'shift', '+', ' ', 'constructor', '__proto__'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const check = (parts) => {
    let keys;
    try {
      keys = parseChord(parts.join('+'));
    } catch (error) {
      return error instanceof AgentComputerError;
    }
    return keys.every(({ key, keyCode }) => typeof key === 'string' && Number.isInteger(keyCode));
  };
  fc.assert(fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), check), { seed: 5, numRuns: 500 });
});
