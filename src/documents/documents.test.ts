import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { wordParts, workbookParts, zipOf } from '../../test/support/office-files.ts';
import { pdfOf, textAt } from '../../test/support/pdf-files.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { openFolderFiles } from '../files/session-files.ts';
import { SecretVault } from '../guard/secret-vault.ts';
import { Documents } from './documents.ts';
import { extractText } from './extract.ts';

const sample = (name) => readFileSync(new URL(`../../test/support/documents/${name}`, import.meta.url));
const textOf = async (bytes, name = 'file') => (await extractText({ name, bytes })).text;
const linesOf = async (name) => (await textOf(sample(name))).split('\n');

describe('a workbook', () => {
  test('shows every sheet as it is displayed, with empty and merged cells in their columns', async () => {
    expect(await linesOf('libreoffice.xlsx')).toEqual([
      '--- Sheet "Ledger", A1:D5 ---',
      '[Merged: A1:D1]',
      'March |  |  | ',
      'Date | Debit | Credit | Note',
      '4 Mar 2031 | 1,234.50 |  | Rent \\| office',
      '9 Mar 2031 |  | 310.00 | Refund\\nin part',
      'Total | 1,234.50 | 310.00 | ',
      '',
      '--- Sheet "Rates", B2:G2 ---',
      '7.5% | 00042 | ($12.00) | 123456789012 | TRUE | 36:00',
      '',
      '--- Sheet "Old", hidden, empty ---',
    ]);
  });

  test('never passes off a formula that nobody calculated as empty or as 0', async () => {
    expect(await linesOf('openpyxl.xlsx')).toContain(
      'Total | [not calculated: =SUM(B3:B4)] | [not calculated: =SUM(C3:C4)] | ',
    );
    expect(await linesOf('xlsxwriter.xlsx')).toContain('2031-03-04 | Very late | [not calculated: =1+2]');
  });

  test('marks raised and struck-out figures, in a part of a cell or the whole', async () => {
    const run = (text, font) => `<r>${font === undefined ? '' : `<rPr>${font}</rPr>`}<t>${text}</t></r>`;
    const cell = (style, runs) => `<c s="${style}" t="inlineStr"><is>${runs}</is></c>`;
    const row = `<row>${cell(0, run('10') + run('2', '<vertAlign val="superscript"/>'))}
      ${cell(0, run('$20', '<strike/>') + run(' $15'))}${cell(1, run('$30') + run(' $25', ''))}<c s="1"><v>40</v></c></row>`;
    const styles = '<fonts><font/><font><strike/></font></fonts><cellXfs><xf fontId="0"/><xf fontId="1"/></cellXfs>';
    expect(await textOf(zipOf(workbookParts(row, styles)))).toContain('10^2 | ~~$20~~ $15 | ~~$30~~ $25 | ~~40~~');
  });

  test('reads a symbol font as the signs that it draws', async () => {
    const row = `<row><c t="inlineStr"><is><r><t>5 </t></r><r><rPr><rFont val="Symbol"/></rPr><t>m</t></r><r><t>g</t></r></is></c>
      <c s="1" t="str"><v>ü</v></c><c s="1"><v>12</v></c></row>`;
    const styles = '<fonts><font/><font><name val="Wingdings"/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs>';
    expect(await textOf(zipOf(workbookParts(row, styles)))).toContain('5 μg | ✓ | 12');
  });

  test.each([
    ['0.00;[Red]0.00', -50, '-50.00'],
    ['$0.00_);[Color10]$0.00', -50, '-$50.00'],
    ['[Red][&lt;0]0%;0%', -0.5, '-50%'],
    ['0.00;[Red]0.00', -0.001, '0.00'],
    ['0;[Red](0)', -50, '(50)'],
    ['▲0;▼0', -50, '▼50'],
    ['$0', -50, '-$50'],
    ['[$€-407] #,##0', 1234, '€ 1,234'],
  ])('keeps the sign and size of a number in the format %s', async (pattern, value, shown) => {
    const styles = `<numFmts><numFmt numFmtId="164" formatCode="${pattern}"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs>`;
    const text = await textOf(zipOf(workbookParts(`<row><c><v>${value}</v></c></row>`, styles)));
    expect(text.split('\n')[1]).toBe(shown);
  });

  test('gives back any cells in their own columns', async () => {
    const cell = fc.string({ unit: fc.constantFrom('a', '7', '|', '\n', ' ', '<', 'é'), maxLength: 5 });
    const row = fc.array(cell, { minLength: 3, maxLength: 3 }).map((cells) => ['first', ...cells, 'last']);
    const toXml = (text, at) =>
      text && `<c r="${'ABCDE'[at]}1" t="inlineStr"><is><t>${text.replaceAll('<', '&lt;')}</t></is></c>`;
    const property = fc.asyncProperty(row, async (cells) => {
      const [, line] = (await textOf(zipOf(workbookParts(`<row>${cells.map(toXml).join('')}</row>`)))).split('\n');
      expect(line.split(' | ').map((each) => each.replaceAll('\\|', '|').replaceAll('\\n', '\n'))).toEqual(cells);
    });
    await fc.assert(property, { seed: 17, numRuns: 60 });
  });
});

describe('a Word document', () => {
  test('keeps its headings, lists, tables and page header', async () => {
    expect(await linesOf('python-docx.docx')).toEqual([
      ...['# Terms', '1. Pay in 30 days', '2. Keep the receipt', '- No cash', ''],
      ...['Debit | Credit | Note', ' | 310 | Refund', '12 |  | a \\| b\\nc', 'Both |  | Due', ''],
      '[Page header] Acme Ltd',
    ]);
  });

  test('numbers nested lists as Word does', async () => {
    expect(await linesOf('clauses.docx')).toEqual([
      '4. Scope',
      '  a. Goods',
      '  b. Services',
      '5. Price',
      '  a. Net',
      'Between',
      'I. First',
      'II. Second',
    ]);
  });

  test('leaves out deleted and hidden text', async () => {
    const run = (text, settings = '') => `<w:r><w:rPr>${settings}</w:rPr><w:t>${text}</w:t></w:r>`;
    const body = `<w:p>${run('Pay ')}<w:del>${run('90')}</w:del><w:ins>${run('75')}</w:ins>${run('0', '<w:vanish/>')}</w:p>`;
    expect(await textOf(zipOf(wordParts(body)))).toBe('Pay 75');
  });

  test('reads a symbol font as the signs that it draws, also where a style sets it', async () => {
    const run = (text, settings = '') => `<w:r><w:rPr>${settings}</w:rPr><w:t>${text}</w:t></w:r>`;
    const font = (name) => `<w:rFonts w:ascii="${name}"/>`;
    const sign = (name, code) => `<w:r><w:sym w:font="${name}" w:char="${code}"/></w:r>`;
    const greek = '<w:rStyle w:val="Greek"/>';
    const paragraphs = {
      '5 μg': run('5 ') + run('m', font('Symbol')) + run('g'),
      '≤ 3 Ωm': run('\uF0A3 3 W', greek) + run('m', greek + font('Arial')),
      '☑☐☑\uFFFD':
        sign('Wingdings', 'F0FE') + sign('Wingdings', 'A8') + sign('Wingdings 2', 'F052') + sign('Own', 'F041'),
      mg: run('mg', font('Segoe UI Symbol')),
    };
    const body = Object.values(paragraphs).map((runs) => `<w:p>${runs}</w:p>`);
    const styles = `<w:style w:styleId="Greek"><w:rPr>${font('Symbol')}</w:rPr></w:style>`;
    expect((await textOf(zipOf(wordParts(body.join(''), styles)))).split('\n')).toEqual(Object.keys(paragraphs));
  });

  test('keeps raised, lowered and struck-out figures apart, also where a style sets them', async () => {
    const run = (text, settings = '') => `<w:r><w:rPr>${settings}</w:rPr><w:t>${text}</w:t></w:r>`;
    const [up, down] = ['superscript', 'subscript'].map((level) => `<w:vertAlign w:val="${level}"/>`);
    const paragraphs = {
      '10^2 5': run('10') + run('2', up) + run('5'),
      '10^-12': run('10') + run('-', up) + run('1', up) + run('2', up),
      '101_2, 1st, H2O':
        run('101') + run('2', down) + run(', 1') + run('st', up) + run(', H') + run('2', down) + run('O'),
      '$12^99': run('$12') + run('99', '<w:position w:val="8"/>'),
      '~~$20~~ $15': run('$2', '<w:strike/>') + run('0 ', '<w:dstrike/>') + run('$15', '<w:strike w:val="0"/>'),
      '~~$30~~$25': run('$30', '<w:rStyle w:val="Old"/>') + run('$25'),
      '2^(n+1)': `<m:sSup><m:e>${run('2')}</m:e><m:sup>${run('n+1')}</m:sup></m:sSup>`,
      '3 1/2 l': `${run('3')}<m:f><m:num>${run('1')}</m:num><m:den>${run('2')}</m:den></m:f>${run('l')}`,
    };
    const body = Object.values(paragraphs).map((runs) => `<w:p>${runs}</w:p>`);
    const styles = '<w:style w:styleId="Old"><w:rPr><w:strike/></w:rPr></w:style>';
    expect((await textOf(zipOf(wordParts(body.join(''), styles)))).split('\n')).toEqual(Object.keys(paragraphs));
  });
});

describe('a PDF', () => {
  test('keeps figures under their headings', async () => {
    expect((await linesOf('statement.pdf')).slice(1)).toEqual([
      'Date | Item | Debit | Credit',
      '4 Mar | Office rent | 1,234.50 | ',
      '9 Mar | Refund |  | 310.00',
    ]);
    expect(await linesOf('libreoffice.pdf')).toEqual(
      expect.arrayContaining(['1. Pay in 30 days', '• No cash', 'Debit | Credit | Note', ' | 310 | Refund']),
    );
  });

  const pagesOf = async (pages, form?) => (await textOf(pdfOf(pages, form))).split(/\n*--- Page .* ---\n/).slice(1);

  test('reads a symbol font as the signs that it draws', async () => {
    const signs = ['Symbol (m\\264)', 'StandardSymbolsPS (m)', 'Wingdings (\\376)', 'ZapfDingbats (4)'];
    const pages = signs.map((each) => `BT 50 700 Td /${each.replace(' ', ' 12 Tf ')} Tj ET`);
    expect(await pagesOf(pages)).toEqual(['µ×', 'μ', '☑', '✔']);
  });

  test('leaves out text that is painted over, and no other', async () => {
    const [old, box] = [textAt(50, 700, 'Total 100.00'), '45 690 200 30 re'];
    const white = (path) => `q 1 g ${path} f Q`;
    const label = textAt(50, 700, 'Total');
    const corrected = [
      old + white(box) + textAt(50, 700, 'Total 250.00'),
      old + white('79 695 60 16 re') + textAt(80, 700, ' 250.00'),
      label + textAt(80, 700, '100.00') + white(box) + label + textAt(77, 700, ' 250.00'),
      `${old} /Form Do ${textAt(50, 700, 'Total 250.00')}`,
    ];
    const intact = [
      white(box) + old,
      old + white('45 703 200 1 re'),
      `${old} ${box} S`,
      `${old} /Faint gs ${box} f`,
      `${old} /Multiply gs 1 1 0 rg ${box} f`,
      `${old} /Faint gs /Form Do`,
      `${old} 0 0 9 9 re W n ${box} f`,
      `${old} 40 680 220 50 re ${box} f*`,
    ];
    const pages = await pagesOf([...corrected, ...intact], white(box));
    expect(pages.map((page) => page.replace(' | ', ' '))).toEqual([
      ...corrected.map(() => '[Text that is painted over is left out.]\nTotal 250.00'),
      ...intact.map(() => 'Total 100.00'),
    ]);
  });

  test('leaves out text under a picture, a marker, a group or an annotation, but not the words of a scan', async () => {
    const [old, kept] = [textAt(50, 700, 'Total 100.00'), textAt(50, 600, 'Due')];
    const picture = (place) => `q ${place} cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q`;
    const annotation = (subtype, more) => `<< /Subtype /${subtype} /Rect [45 690 245 720] ${more} >>`;
    const cases = [
      [picture('200 0 0 30 45 690'), '', false],
      ['/Multiply gs 45 690 200 30 re f', '', false],
      ['q 20 w 45 704 m 245 704 l S Q', '', false],
      ['q 1 0 0 1 0 600 cm /Form Do Q', '', false],
      ['', annotation('Square', '/IC [0 0 0] /C [0 0 0]'), false],
      ['', annotation('Highlight', '/C [1 1 0] /QuadPoints [45 720 245 720 45 690 245 690]'), true],
      ['', annotation('Square', '/C [1 0 0]'), true],
      ['', annotation('Square', '/IC [0 0 0] /F 2'), true],
      ['q /Faint gs 1 0 0 1 0 600 cm /Form Do Q', '', true],
      [`/Faint gs ${picture('200 0 0 30 45 690')}`, '', true],
      [picture('612 0 0 792 0 0'), '', true],
    ];
    const pages = cases.map(([drawing]) => old + kept + drawing);
    const options = { group: '/Group << /S /Transparency /I true >>', annotations: cases.map(([, each]) => each) };
    const text = await textOf(pdfOf(pages, '45 90 200 30 re f', options));
    const shown = text.split('--- Page').slice(1);
    expect(shown.map((page) => [page.includes('Total 100.00'), page.includes('Due')])).toEqual(
      cases.map(([, , isKept]) => [isKept, true]),
    );
  });

  test('marks words that an annotation strikes out', async () => {
    const annotations = ['<< /Subtype /StrikeOut /Rect [78 697 116 711] >>'];
    const text = await textOf(pdfOf([textAt(50, 700, 'Total 100.00')], '', { annotations }));
    expect(text).toMatch(/Total 100.00 \[struck out\]/);
  });

  test('says that a page has a picture, unless it is as small as a logo', async () => {
    const picture = (size) => `q ${size} 0 0 ${size} 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q`;
    const text = textAt(50, 700, 'Due');
    expect(await pagesOf([text + picture(200), `${text} 0.2 0 0 0.2 0 0 cm /Form Do`], picture(200))).toEqual([
      '[This page has a picture, which is not in this text. To see it, read the file with page 1.]\nDue',
      'Due',
    ]);
  });

  test("keeps a table's columns from page to page, where one of them is empty", async () => {
    const page = (places, ...rows) =>
      rows.flatMap((row, at) => row.map((text, column) => textAt(places[column], 700 - 14 * at, text))).join('');
    const credits = page([50, 190, 260], ...Array(3).fill(['Refund', '77', '900']));
    const debits = page([50, 140, 260], ...Array(3).fill(['Rent for May', '55', '800']));
    const headed = page([50, 140, 190, 260], ['Item', 'Debit', 'Credit', 'Balance']);
    expect((await pagesOf([headed, credits]))[1]).toContain('Refund |  | 77 | 900');

    const [first, second] = await pagesOf([debits, credits]);
    expect(second.indexOf('77')).toBeGreaterThan(first.indexOf('55') + 2);
    expect(second.indexOf('900')).toBe(first.indexOf('800'));
  });

  test('shows filled fields beside their labels, and text that is turned', async () => {
    expect(await linesOf('form.pdf')).toEqual([
      ...['--- Page 1 of 2 ---', 'Name | [Ada Lovelace]', 'Insured | [x]', 'Smoker | [ ]', 'Country | [France]', ''],
      ...['--- Page 2 of 2 ---', 'Turned on its side', 'over two lines'],
    ]);
  });
});

describe('reading a stored file', () => {
  const documents = new Documents();
  const vault = new SecretVault();
  vault.add({ CODE: { value: 'tulip-7781-gate', domains: ['*'] }, BAR: { value: 'left|right', domains: ['*'] } });
  const stored = { files: openFolderFiles(scratchFolder()), vault };
  afterAll(() => documents.close());

  async function read(name, bytes, query = {}) {
    await stored.files.put(name, Buffer.from(bytes), { ifExists: 'replace' });
    return documents.readText(stored, name, query);
  }

  const CSV = 'Name;Preis\r\n"Müller; Söhne";1.234,50 €\r\n';
  test.each([
    ['UTF-8 with a mark', `\ufeff${CSV}`],
    ['UTF-16', Buffer.from(`\ufeff${CSV}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${CSV}`, 'utf16le').swap16()],
    ['Windows-1252', Buffer.from(CSV.replace('€', '\x80'), 'latin1')],
  ])('gives the exact text of a CSV file in %s', async (_encoding, bytes) => {
    expect((await read('prices.csv', bytes)).text).toBe(CSV);
  });

  test('scrubs a secret wherever a part begins or ends, and in a cell', async () => {
    const whole = `${'x '.repeat(48)}tulip-7781-gate and more`;
    const first = await read('long.txt', whole, { maxChars: 100 });
    const second = await read('long.txt', whole, { from: first.next });
    expect(first.text + second.text).toBe(`${'x '.repeat(48)}{{CODE}} and more`);
    expect((await read('long.txt', whole, { from: 98 })).text).toBe('{{CODE}} and more');
    const book = zipOf(workbookParts('<row><c t="str"><v>left|right</v></c></row>'));
    expect((await read('book', book)).text).toMatch(/\n\{\{BAR\}\}$/);
  });

  test('names the scanned pages, and paints over a secret in the picture of a page', async () => {
    const reading = await read('scan.pdf', sample('scan.pdf'));
    expect(reading).toMatchObject({ pages: 2, scannedPages: [2], text: expect.stringContaining('is {{CODE}}.') });
    const { decode } = await import('jpeg-js');
    const blackShare = async (from) => {
      const { data, width } = decode((await documents.drawPage(from, 'scan.pdf', 1)).bytes);
      const row = Array.from({ length: 110 }, (_, x) => data[(256 * width + 570 + x) * 4]);
      return row.filter((red) => red < 40).length / row.length;
    };
    expect(await blackShare(stored)).toBe(1);
    expect(await blackShare({ ...stored, vault: new SecretVault() })).toBeLessThan(0.5);
    await expect(documents.drawPage(stored, 'scan.pdf', 3)).rejects.toThrow('it has 2 pages, and no page 3');
  });

  test('scrubs a secret that is wrapped inside a cell, and keeps a footnote mark apart from its figure', async () => {
    const { text } = await read('wrapped.pdf', sample('wrapped.pdf'));
    expect(text.split('\n').slice(1)).toEqual(['Code | {{CODE}} | 2.08^3', ' | {{CODE}} | ', 'Sum | 12 | 4']);
  });

  test('scrubs what shows of a secret that is partly painted over', async () => {
    const { text } = await read('part.pdf', pdfOf([`${textAt(50, 700, 'tulip-7781-gate')} 45 690 14 30 re f`]));
    expect(text.split('\n').slice(1)).toEqual(['[Text that is painted over is left out.]', '{{CODE}}']);
  });

  const compound = (stream) => Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex'), Buffer.from(stream, 'utf16le')]);
  const wide = `<row><c r="A1"><v>1</v></c><c r="XFD1"><v>1</v></c></row>`;
  const claiming = (size) =>
    zipOf(workbookParts(wide.repeat(50)), (path) => (path === 'xl/sheet.xml' ? size : undefined));
  test.each([
    ['an encrypted PDF', sample('encrypted.pdf'), 'invalid_request', 'it is encrypted'],
    ['an encrypted workbook', compound('EncryptedPackage'), 'invalid_request', 'it is encrypted'],
    ['an XLS file', compound('Workbook'), 'invalid_request', 'Save it as XLSX'],
    ['half a PDF', sample('libreoffice.pdf').subarray(0, 900), 'invalid_request', 'damaged'],
    ['half a workbook', sample('openpyxl.xlsx').subarray(0, 3000), 'invalid_request', 'damaged'],
    ['broken XML', zipOf(wordParts('<w:p><w:r>')), 'invalid_request', 'damaged'],
    ['another archive', zipOf({ 'a.txt': 'a' }), 'invalid_request', 'ZIP archive'],
    ['a picture', Buffer.from('89504e470d0a1a0a0000000d', 'hex'), 'invalid_request', 'not text'],
    ['deep nesting', zipOf(wordParts(`${'<w:p>'.repeat(300)}${'</w:p>'.repeat(300)}`)), 'invalid_request', 'nested'],
    ['a zip bomb', claiming(2 ** 31), 'too_large', 'unzips to over 250 MB'],
    ['a zip bomb that hides its size', claiming(10), 'invalid_request', 'damaged'],
    ['too many cells', zipOf(workbookParts(wide.repeat(200))), 'too_large', '2000000 cells'],
  ])('refuses %s, and says why', async (_what, bytes, code, words) => {
    await expect(read('bad', bytes)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  });

  test('says so when a page has been saved under the name of a document', async () => {
    expect((await read('bill.pdf', '<h1>Sign in</h1>')).note).toBe(
      'It is plain text, and not the PDF that its name says.',
    );
  });
});
