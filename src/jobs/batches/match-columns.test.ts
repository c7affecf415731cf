import { expect, test } from 'vitest';
import { matchColumns } from './match-columns.ts';

const match = (columns, parameters, ignored?) =>
  matchColumns(
    columns,
    Object.entries(parameters).map(([name, otherwise]) => ({ name, otherwise })),
    ignored,
  ).map(({ param }) => param);

test('a column matches its parameter whatever its case, spacing and accents', () => {
  const parameters = { first_name: 'nothing', email: 'default', prenom: 'nothing' };
  expect(match(['FIRST NAME', 'E-Mail', 'Prénom', 'Remark'], parameters)).toEqual([
    'first_name',
    'email',
    'prenom',
    null,
  ]);
});

test('a misspelt column does not leave its parameter at the recorded default', () => {
  const parameters = { name: 'default', city: 'default' };
  expect(() => match(['Name', 'Town'], parameters)).toThrow('column "Town", while "city" would keep its default');
  expect(match(['Name', 'Town'], parameters, ['town'])).toEqual(['name', null]);
  expect(match(['Name'], parameters)).toEqual(['name']);
});

test.each([
  [['name', 'Name'], { name: 'nothing' }, 'all mean name'],
  [['Id'], { id: 'default', ID: 'default' }, 'could mean any of'],
  [['name'], { name: 'given' }, 'both a column and a parameter'],
  [['name'], { name: 'nothing', code: 'nothing' }, 'nothing gives a value for "code"'],
])('%j for %j is refused', (columns, parameters, message) => {
  expect(() => match(columns, parameters)).toThrow(message);
});
