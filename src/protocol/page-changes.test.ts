import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ShownPages } from './page-changes.ts';

it('never keeps a new line from the model, nor hides that an old one has gone', () => {
  const page = fc.uniqueArray(fc.nat(60), { minLength: 20, maxLength: 50 });
  const property = fc.property(page, fc.nat(49), fc.nat(3), fc.nat(3), (before, at, removed, added) => {
    const after = before.toSpliced(at, removed, ...Array.from({ length: added }, (_, n) => 100 + n));
    const textOf = (lines) => lines.map((n) => `Line number ${n} of the page.`).join('\n');
    const pages = new ShownPages();
    pages.describe({ text: textOf(before) });
    const { text, isWhole } = pages.describe({ text: textOf(after) });
    for (const line of after.filter((n) => !before.includes(n))) expect(text).toContain(`+ ${textOf([line])}`);
    const gone = before.filter((n) => !after.includes(n));
    for (const line of [gone[0], gone.at(-1)].filter((n) => n !== undefined)) expect(text).toContain(textOf([line]));
    expect(isWhole).toBe(false);
  });
  fc.assert(property, { seed: 17 });
});

it('gives the whole page when most of it changed', () => {
  const pages = new ShownPages();
  pages.describe({ text: 'One\nTwo\nThree' });
  expect(pages.describe({ text: 'One\nFour\nFive' })).toEqual({
    text: 'View 2. The page now:\nOne\nFour\nFive',
    isWhole: true,
  });
});
