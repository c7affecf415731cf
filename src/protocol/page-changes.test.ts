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

function changeOf(before, after) {
  const pages = new ShownPages();
  const filler = 'A line that stays as it is.\n'.repeat(20);
  pages.describe({ text: filler + before });
  return pages
    .describe({ text: filler + after })
    .text.split('\n')
    .slice(1);
}

it('tells only the controls that changed in a long line', () => {
  const bar = (place, name) =>
    `[e1] button "Python 3 (ipykernel) | Idle" [e2] "Mode: Edit" ${place} [e4] button "Cell 1/1" [e5] textbox "Name"${name} [e6] "Trusted"`;
  expect(changeOf(bar('[e3] "Col 1"', ''), bar('[e9] "Col 34"', ' value="Ann"'))).toEqual([
    '- … [e3] "Col 1"',
    '+ … [e9] "Col 34" …',
    '+ … [e5] textbox "Name" value="Ann" …',
  ]);
});

it('tells once which controls were covered or uncovered, and is not misled by a name', () => {
  const before = '[e1] button "A"\n[e2] checkbox "B" (checked) [e3] "C" (covered)\n[e4] link "D"';
  const after = '[e1] button "A" (covered)\n[e2] checkbox "B" (checked, covered) [e3] "C"\n[e4] link "D (covered)"';
  expect(changeOf(before, after)).toEqual(['+ [e4] link "D (covered)"', 'Now covered: e1 e2', 'No longer covered: e3']);
});
