import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseActionWords } from './action-words.ts';

test.each([
  ['click role=button name=Buy nth=1', { type: 'click', target: { role: 'button', name: 'Buy', nth: 1 } }],
  ['select ref=e2 values=S values=007', { type: 'select', ref: 'e2', values: ['S', '007'] }],
  ['drag from=e1 to=e2', { type: 'drag', from: { ref: 'e1' }, to: { ref: 'e2' } }],
  ['dialog accept=False', { type: 'dialog', accept: false }],
  ['scroll dy=-300', { type: 'scroll', dy: -300 }],
  ['{"type":"back"}', { type: 'back' }],
])('%s', (line, action) => {
  expect(parseActionWords(line.split(' '))).toEqual(action);
});

test('text arrives as it was typed', () => {
  const arrives = fc.property(fc.string({ unit: 'binary' }), (text) => {
    expect(parseActionWords(['type', `text=${text}`])).toEqual({ type: 'type', text });
  });
  fc.assert(arrives, { seed: 1, examples: [['123'], ['a=b'], ['true']] });
});

test.each([
  ['click e3', /FIELD=VALUE/],
  ['click rf=e3', /rf: is not a known field/],
  ['scroll dy=far', /dy/],
])('%s is refused in words', (line, message) => {
  expect(() => parseActionWords(line.split(' '))).toThrow(message);
});
