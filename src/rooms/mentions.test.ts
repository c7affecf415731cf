import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mentionsIn } from './mentions.ts';

const members = ['Ann', 'Ann Lee', 'Zoë', 'C++ (dev)'].map((name, index) => ({ agentId: `agt_${index}`, name }));
const named = (text) => mentionsIn(text, members).map(({ name }) => name);

test.each([
  ['@ann lee, then @Ann.', ['Ann Lee', 'Ann']],
  ['(@ZOË) and @zoe\u0308 again', ['Zoë']],
  ['ask @C++ (dev) or @agt_0', ['C++ (dev)', 'Ann']],
  ['mail bob@ann.example, see example.com/@ann, greet @Anna', []],
])('%s', (text, names) => {
  expect(named(text)).toEqual(names);
});

test('finds a member of any name', () => {
  const name = fc.string({ unit: 'grapheme', minLength: 1 });
  const isFound = (each) => mentionsIn(`Hello @${each} !`, [{ agentId: 'agt_1', name: each }]).length === 1;
  fc.assert(fc.property(name, isFound), { seed: 3 });
});
