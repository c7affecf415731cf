import { expect, test } from 'vitest';
import * as server from '../../protocol/file.ts';
import * as input from '../../protocol/input.ts';
import { meaningOf } from './keys.ts';
import { MAX_FILE_BYTES, MAX_PASTE_CHARS } from './takeover.ts';

const press = (key, code, held = {}) => ({ key, code, ...held, getModifierState: (name) => held[name] ?? false });

test.each([
  ['Command+A on a Mac', press('a', 'KeyA', { metaKey: true }), true, { is: 'key', key: 'a', modifiers: 2 }],
  ['Command itself', press('Meta', 'MetaLeft', { metaKey: true }), true, { is: 'key', key: 'Control' }],
  ['Option+A on a Mac', press('å', 'KeyA', { altKey: true }), true, { is: 'text' }],
  ['AltGr+Q', press('@', 'KeyQ', { ctrlKey: true, altKey: true, AltGraph: true }), false, { is: 'text' }],
  ['Control+C in Cyrillic', press('с', 'KeyC', { ctrlKey: true }), false, { is: 'copy' }],
  ['Control+J in Dvorak', press('j', 'KeyC', { ctrlKey: true }), false, { is: 'key', key: 'j' }],
  ['Control+Shift+V', press('V', 'KeyV', { ctrlKey: true, shiftKey: true }), false, { is: 'text' }],
  ['a dead key', press('Dead', 'Quote'), false, { is: 'text' }],
  ["the Enter that ends Safari's composition", press('Enter', 'Enter', { keyCode: 229 }), true, { is: 'text' }],
  ['Escape', press('Escape', 'Escape'), false, { is: 'key', key: 'Escape' }],
  ['Shift+Escape', press('Escape', 'Escape', { shiftKey: true }), false, { is: 'leave' }],
])('%s', (_, event, isMac, meaning) => {
  expect(meaningOf(event, isMac)).toMatchObject(meaning);
});

test("the client's limits are the server's", () => {
  expect([MAX_FILE_BYTES, MAX_PASTE_CHARS]).toEqual([server.MAX_FILE_BYTES, input.MAX_PASTE_CHARS]);
});
