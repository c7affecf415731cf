import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { workbookParts, zipOf } from '../../../test/support/office-files.ts';
import { readTable } from './read-table.ts';

const read = (content, names = ['name', 'code'], sheet?) =>
  readTable({ name: 'rows', bytes: Buffer.from(content), query: { names, sheet } });
const cellsOf = async (...given) => (await read(...given)).rows.map(({ cells }) => cells);

describe('a CSV file', () => {
  test.each([
    ['a mark and semicolons', '\uFEFFNAME;Code\r\nZoë;007\r\nBo;1.10\r\n'],
    ['a title and empty rows', 'Name list, March\n\n,\nName,Code\nZoë,007\n,\n\nBo,1.10\n,\n'],
    ['a separator line', 'sep=|\nName|Code\nZoë|007\nBo|1.10'],
    ['tabs in UTF-16', Buffer.from('\uFEFFName\tCode\rZoë\t007\rBo\t1.10', 'utf16le')],
    ['Windows-1252', Buffer.from('Name,Code\nZoë,007\nBo,1.10', 'latin1')],
    ['spaces after commas', 'Name, Code\nZoë, 007\nBo, "1.10"'],
    ['empty columns and a repeated header', ',Name,Code,\n,Zoë,007,\n,Name,Code,\n,Bo,1.10,'],
  ])('with %s keeps its values as typed', async (_, content) => {
    expect(await cellsOf(content)).toEqual([
      ['Zoë', '007'],
      ['Bo', '1.10'],
    ]);
  });

  test('is numbered as a spreadsheet numbers it', async () => {
    const { rows } = await read('Title\n\nname,code\n"two\nlines",1\n\n27" screen,2');
    expect(rows).toEqual([
      { line: 4, cells: ['two\nlines', '1'] },
      { line: 6, cells: ['27" screen', '2'] },
    ]);
  });

  test('of one column keeps each line whole', async () => {
    expect(await cellsOf('name\nLee, Ann\n1;5\n"a ""b"""', ['name'])).toEqual([['Lee, Ann'], ['1;5'], ['a "b"']]);
  });

  test.each([
    ['name,code\nLee, Ann,7', 'row 2 has a value beyond'],
    ['name,code\nAnn,1\nBo', "row 3 has 1 of the header's 2 cells"],
    ['name,code\nAnn,1\n"Bo,2\nCy,3', 'row 3 opens a quote'],
    ['name,code\n"Ann,1\n"Bo",2', 'row 2 opens a quote'],
    ['name,code,city\nAnn,1,Rome\nBo,2,Oslo\nTotal,3,', 'row 4 looks like a total'],
    ['name,code\n,EUR\nAnn,1', "row 2 looks like the columns' units"],
    ['name,code\nAnn,1\n,\nExported on Monday,', 'row 4 looks like a note'],
    ['who,what\nAnn,1', 'no row names a column name or code. Row 1 has: who, what'],
    ['name,code\n', 'no rows below its header'],
    [Buffer.from('name,code\n\xc8\xe2\xe0\xed,1', 'latin1'), 'Save it as "CSV UTF-8"'],
    ['name,code\nA\0,1', 'NUL characters'],
    [`name,code\n${'a,1\n'.repeat(10_001)}`, 'more than 10000 rows'],
  ])('that is ambiguous gets a message (%#)', (content, message) => expect(read(content)).rejects.toThrow(message));

  test('gives back whatever a spreadsheet wrote into it', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'a0 ,;\t|"\n=é{') });
    const row = fc.tuple(cell, cell).map((cells) => cells.map((text) => `${text}x`));
    const dialect = fc.record({ delimiter: fc.constantFrom(...',;\t|'), bom: fc.boolean(), quoted: fc.boolean() });
    const property = fc.asyncProperty(fc.array(row, { minLength: 1 }), dialect, async (rows, options) => {
      expect(await cellsOf(stringify([['Name', 'CODE'], ...rows], options))).toEqual(rows);
    });
    await fc.assert(property, { seed: 19, numRuns: 300 });
  });
});

describe('a workbook', () => {
  const text = (value) => `<c t="inlineStr"><is><t>${value}</t></is></c>`;
  const HEADER = `<row r="3">${text('Name')}${text('Code')}</row>`;
  const STYLES =
    '<numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts><cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="2"/></cellXfs>';
  const workbook = (rows) => zipOf(workbookParts(HEADER + rows, STYLES));

  test('gives its cells as they are shown', async () => {
    const rows = `<row>${text('Ann')}<c s="1"><v>7</v></c></row><row>${text('Bo')}<c s="2"><v>1.1</v></c></row>`;
    expect((await read(workbook(rows))).rows).toEqual([
      { line: 4, cells: ['Ann', '007'] },
      { line: 5, cells: ['Bo', '1.10'] },
    ]);
  });

  test.each([
    [`<row hidden="1">${text('Ann')}</row>`, 'is in a hidden row'],
    [`<row>${text('Ann')}<c t="e"><v>#N/A</v></c></row>`, 'holds the error #N/A'],
    [`<row>${text('Ann')}<c><f>A1</f></c></row>`, 'a formula with no result'],
    [
      `<row>${text('Ann')}${text('1')}</row><row>${text('Bo')}</row><mergeCell ref="B4:B5"/>`,
      'row 5, the cell under "Code" is merged',
    ],
  ])('whose cell is in doubt gets a message (%#)', (rows, message) =>
    expect(read(workbook(rows))).rejects.toThrow(message),
  );

  test('with two sheets that have the columns needs one to be named', async () => {
    const parts = workbookParts(`${HEADER}<row>${text('Ann')}${text('1')}</row>`);
    parts['xl/workbook.xml'] = parts['xl/workbook.xml'].replace('</sheets>', '<sheet name="May" r:id="r1"/></sheets>');
    await expect(read(zipOf(parts))).rejects.toThrow('the sheets "S", "May" all have the columns');
    expect(await cellsOf(zipOf(parts), undefined, 'may')).toEqual([['Ann', '1']]);
  });
});
