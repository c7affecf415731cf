import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refOf, refusal, runtimeFor } from '../../../../test/support/pages.ts';
import { findPosition } from './page-position.ts';
import { findNewRows } from './row-collector.ts';

it('joins any overlapping windows of a list into that list, equal rows and all', () => {
  const list = fc.array(fc.constantFrom('a', 'b'), { minLength: 1, maxLength: 40 });
  const property = fc.property(list, fc.integer({ min: 2, max: 9 }), fc.nat(3), (texts, size, before) => {
    const rows = texts.map((text, at) => ({ cells: { 0: text }, top: at * 20 }));
    let known = rows.slice(0, size);
    while (known.length < rows.length) {
      known = known.concat(
        findNewRows(known, rows.slice(Math.max(0, known.length - 1 - before), known.length - 1 + size)),
      );
    }
    expect(known).toEqual(rows);
  });
  fc.assert(property, { seed: 17 });
});

it('reads the range that a pager shows, and no range of another size', () => {
  const sizes = [fc.integer({ min: 1, max: 90_000 }), fc.integer({ min: 1, max: 500 }), fc.nat(90_000)];
  const property = fc.property(...sizes, fc.constantFrom('–', ' - ', ' to '), (from, count, rest, dash) => {
    const [first, last, total] = [from, from + count - 1, from + count - 1 + rest].map((n) => n.toLocaleString('en'));
    const around = { lines: ['Orders', `Showing ${first}${dash}${last} of ${total} entries`] };
    expect(findPosition(around, count)).toEqual({ at: from, totalRows: from + count - 1 + rest });
    expect(findPosition(around, count + 1)).toEqual({});
  });
  fc.assert(property, { seed: 17 });
});

it.each([
  ['1 bis 20 von 1.170 Einträgen', { at: 1, totalRows: 1170 }],
  ["Affichage de l'élément 21 à 40 sur 1 170 éléments", { at: 21, totalRows: 1170 }],
  ['Mostrando registros del 1 al 20 de un total de 170', { at: 1, totalRows: 170 }],
  ['全170件中 １～２０件を表示', { at: 1, totalRows: 170 }],
  ['170 件中 1 から 20 まで表示', { at: 1, totalRows: 170 }],
  ['1〜20件 / 全170件', { at: 1, totalRows: 170 }],
  ['1–20 z 170', { at: 1, totalRows: 170 }],
  ['20 von 170 Artikeln', { totalRows: 170 }],
  ['Seite 2 von 9', { at: 2, totalPages: 9 }],
  ['2 / 9 ページ', { at: 2, totalPages: 9 }],
  ['Showing 41–60', { at: 41 }],
  ['2001–2020', {}],
  ['1–20 March 2031', {}],
  ['1-20-2031', {}],
  ['Schritt 1 von 3', {}],
])('reads the position in %s', (line, position) => {
  expect(findPosition({ lines: [line] }, 20)).toEqual(position);
});

describe.skipIf(noChromium)('read_rows', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const read = (fields) => session.act({ type: 'read_rows', ...fields });
  const fails = (fields, message) => expect(read(fields)).rejects.toMatchObject(refusal('action_failed', message));
  const saved = async (name) => String(await buffer((await session.files.read(name)).content));
  const numbers = (count, from = 1) => Array.from({ length: count }, (_, at) => [String(from + at)]);
  const NEXT = { next: { target: { name: 'Next' } } };

  /** A table of `total` numbers, served ten to a page. */
  const paged = (total, { failsAt = 0, pager = 'link' } = {}) =>
    site.add((request, response) => {
      const page = Number(new URL(request.url, site.url).searchParams.get('page') ?? 1);
      const rows = numbers(Math.min(10, total - (page - 1) * 10), page * 10 - 9).map(([n]) => `<tr><td>${n}`);
      const next = page * 10 < total ? page + 1 : { link: 0, wraps: 1 }[pager];
      response.writeHead(page === failsAt ? 500 : 200, { 'content-type': 'text/html' });
      response.end(`<table><tr><th>n${rows.join('')}</table>${next ? `<a href="?page=${next}">Next</a>` : ''}`);
    });

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]), { secrets: { KEY: { value: 'plum-4471-kettle' } } });
  });

  it('reads exact cells, into the answer and into files', async () => {
    await open(`<nav><ul><li>Home<li>Help</ul></nav><table>
      <thead><tr><th rowspan=2><th rowspan=2>Who<th colspan=2>Sum<tr><th>In<th>Out</thead>
      <tr><td><a href="#">Edit</a><td rowspan=2>Zoë | "Z"<td><td>-3.50
      <tr><td><a href="#">Edit</a><td>one<br>two<span hidden>no</span><td><input value="=1+1">
      <tr><td><a href="#">Edit</a><td>plum-4471-kettle<td>7<td><input type="password" value="hunter22"></table>`);
    const columns = ['Who', 'Sum In', 'Sum Out'];
    const rows = [
      ['Zoë | "Z"', '', '-3.50'],
      ['Zoë | "Z"', 'one\ntwo', '=1+1'],
      ['{{KEY}}', '7', '[hidden]'],
    ];
    expect((await read()).table).toEqual({ columns, rows, count: 3, isComplete: true });
    expect((await read({ file: 'sums.csv' })).note).toMatch(/Read 3 rows\. Saved them as sums\.csv\. In it, 1 cell/);
    expect(await saved('sums.csv')).toBe(
      `Who,Sum In,Sum Out\r\n"Zoë | ""Z""",,-3.50\r\n"Zoë | ""Z""","one\ntwo",'=1+1\r\n{{KEY}},7,[hidden]\r\n`,
    );
    await read({ file: 'sums.json', columns: ['sum out'] });
    expect(JSON.parse(await saved('sums.json'))).toEqual([
      { 'Sum Out': '-3.50' },
      { 'Sum Out': '=1+1' },
      { 'Sum Out': '[hidden]' },
    ]);
    await fails({ columns: ['Total'] }, /no column "Total". They have: "Who", "Sum In"/);
  });

  it('keeps the columns of cards that lack a part, and reads the list that is pointed at', async () => {
    const card = (name, sale, price) => `<div class="card"><h3><a href="/${name}">${name}</a></h3>
      ${sale && `<p class="sale">${sale}</p>`}<dl><dt>Price<dd>${price}</dl><button>Buy</button></div>`;
    const page = await open(
      `<div>${card('Tea', '', '4')}${card('Jam', 'Half off', '6')}</div><h2>Towns</h2><ol><li>Oslo<li>Bern</ol>`,
    );
    expect((await read()).table).toMatchObject({
      columns: ['Column 1', 'Price', 'Link', 'Column 4'],
      rows: [
        ['Tea', '4', `${site.url}/Tea`, ''],
        ['Jam', '6', `${site.url}/Jam`, 'Half off'],
      ],
    });
    expect((await read({ ref: refOf(page, 'Towns') })).table.rows).toEqual([['Oslo'], ['Bern']]);
    await open('<p>Nothing here');
    await fails({}, /no table, list or set of cards/);
  });

  it('gives groups a column, and quotes the footer', async () => {
    await open(`<table><thead><tr><th>Name<th>Qty<tbody><tr><th colspan=2>Fruit<tr><td>Apple<td>1<tr><th>Name<th>Qty
      <tbody><tr><th colspan=2>Veg<tr><td>Kale<td>2<tr><td colspan=2>Curly<tfoot><tr><td>Total<td>3</table>`);
    const { table, note } = await read();
    expect([table.columns, ...table.rows].map(String)).toEqual([
      'Group,Name,Qty',
      'Fruit,Apple,1',
      'Veg,Kale,2',
      'Veg,Curly,',
    ]);
    expect(note).toBe('Read 3 rows. The footer is not among them: "Total | 3".');
    await open('<table><tr><th>Name<th>Qty<tr><td colspan=2>No orders</table>');
    expect((await read()).table).toEqual({ columns: ['Name', 'Qty'], rows: [], count: 0, isComplete: true });
  });

  it('reads what icons stand for in cells that have no words', async () => {
    const img = (alt) =>
      `<img alt="${alt}" width=16 height=16 src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">`;
    await open(`<table><tr><th>Who<th>Via<th>Paid
      <tr><td>${img('Portrait')} Ann<td><svg role=img aria-label=Visa width=16 height=16></svg><td aria-checked=true>
      <tr><td>Bob<td>${img('Cash')}<span hidden>${img('Card')}</span><td><button aria-label=Pay></button></table>`);
    expect((await read()).table.rows.map(String)).toEqual(['Ann,Visa,checked', 'Bob,Cash,']);
    await open(`<style>.due:before{content:'Pending'} .owed:before{content:'-$'} td:before{content:attr(data-label)}</style>
      <table><tr><th>State<th>Sum<th>Qty<tr><td><i class=due></i><td><b class=owed>5.00</b><td data-label=Qty>2</table>`);
    expect((await read()).table.rows).toEqual([['Pending', '-$5.00', '2']]);
  });

  it.each([
    '<table><tr><td>Ann<td>1<td>2<tr><td>Bob<td>3<td>4</table>',
    '<style>p{display:flex} b{width:99px}</style><p><b>Ann</b><b>1</b><b>2</b><p><b>Bob</b><b>3</b><b>4</b></p>',
  ])('takes the headers from a table of their own above %s', async (rows) => {
    await open(`<header><table><tr><th>Name<th>In<th>Out</table></header><main><div>${rows}</div></main>`);
    expect((await read()).table).toMatchObject({ columns: ['Name', 'In', 'Out'], count: 2 });
  });

  it.each([
    ['Name,Town,Sum;Ann,Oslo,$4;Bob,Bern,$7', '', 'Name,Town,Sum'],
    ['Name,Sum;Ann,4;Bob,7', '', 'Name,Sum'],
    ['Name,Town,Job;Ann,Oslo,Cook;Bob,Bern,Vet', 'font-weight:bold', 'Name,Town,Job'],
    ['Eve,Rome,Poet;Ann,Oslo,Cook;Bob,Bern,Vet', '', 'Column 1,Column 2,Column 3'],
    ['Eve,Rome,n/a;Ann,Oslo,4;Bob,Bern,7', '', 'Column 1,Column 2,Column 3'],
  ])('takes an unmarked header only where it is clear: %s', async (text, style, columns) => {
    const rows = text.split(';');
    await open(`<style>p{display:flex} p:first-child{${style}} span{width:99px}</style>
      <div>${rows.map((row) => `<p><span>${row.replaceAll(',', '</span><span>')}</span></p>`).join('')}</div>`);
    const { table } = await read();
    expect([String(table.columns), table.rows.map(String)]).toEqual([columns, rows.filter((row) => row !== columns)]);
  });

  it.each([
    ['<a href="/x" rel="next">Dalej</a>', false],
    ['<a href="?page=2">Seuraava</a>', false],
    ['<button class="btn loadMore">Lisää</button>', false],
    ['<p><b>1</b> <a href="/b">2</a> <a href="/c">3</a>', false],
    ['<button>Weiter »</button>', false],
    ['<button>次へ</button>', false],
    ['<p><a href="/a">1</a> <a href="/b">2</a> <b>3</b>', false],
    ['<a href="/x" rel="prev">Edellinen</a>', false],
    ['<button>‹ Previous</button><button disabled>Next</button>', false],
    ['<button>Zurück</button><button disabled>Weiter</button>', false],
    ['<button disabled>Previous</button><button disabled>Next</button>', true],
    ['<ul><li class="prev disabled"><a href="#">Previous</a></ul>', true],
    ['<button>Previous</button> Page 1 of 1', true],
    ['<a href="/">Back</a>', true],
    ['<div class="carousel"><button class="next">Bild</button></div><button>Speichern</button>', true],
  ])('tells in any language whether %s leads to more rows', async (pager, isComplete) => {
    await open(`<table><tr><th>Name<tr><td>a<tr><td>b</table>${pager}`);
    expect((await read()).table).toMatchObject({ count: 2, isComplete });
  });

  it('is partial if it began after the first page', async () => {
    await open(`<table><tr><th>Name<tbody id="rows"><tr><td>e</table><button>Previous</button>
      <button onclick="rows.innerHTML = '<tr><td>f'; disabled = true">Next</button>`);
    expect(await read(NEXT)).toMatchObject({
      note: expect.stringMatching(/did not begin on the first page, since "Previous" leads/),
      table: { rows: [['e'], ['f']], isComplete: false },
    });
  });

  it('is partial if the markup counts columns that no scrolling brings', async () => {
    await open('<table aria-colcount="9"><tr><th>Name<tr><td>a</table>');
    expect(await read()).toMatchObject({ note: expect.stringMatching(/counts 9/), table: { isComplete: false } });
  });

  it('is partial if the markup counts more rows', async () => {
    await open('<table aria-rowcount="170"><tr><th>Name<tr><td>a</table>');
    expect((await read()).note).toMatch(/markup counts more rows/);
  });

  it('reads a grid of bare cells as a table, and one of tiles as a list', async () => {
    const grid = (texts) =>
      `<div style="display:grid;grid-template-columns:repeat(3,100px)">${texts
        .split(',')
        .map((text) => `<div>${text}</div>`)
        .join('')}</div>`;
    await open(grid('Name,Debit,Credit,Ann,,310,Bob,20,'));
    const { table } = await read();
    expect([table.columns, ...table.rows].map(String)).toEqual(['Name,Debit,Credit', 'Ann,,310', 'Bob,20,']);
    await open(grid('Oslo,Bern,Rome,Riga,Kyiv,Lima'));
    expect((await read()).table.count).toBe(6);
  });

  it.each(['link', 'wraps'])('turns pages to the end, with a pager that %s', async (pager) => {
    await session.go(paged(21, { pager }));
    const { table, note } = await read(NEXT);
    expect([table.rows, note]).toEqual([numbers(21), 'Read 21 rows on 3 pages.']);
  });

  it('turns no page unless asked, stops at maxRows, and fails on a page that does', async () => {
    await session.go(paged(50, { failsAt: 3 }));
    expect(await read()).toMatchObject({
      note: expect.stringMatching(/Read 10 rows\. These may not be all: for other pages give next/),
      table: { isComplete: false },
    });
    await fails({ next: { target: { name: 'Onward' } } }, /no .*"Onward"\. The nearest is "Next"/);
    expect((await read({ ...NEXT, maxRows: 12 })).table).toMatchObject({ rows: numbers(12), isComplete: false });
    await fails({ ...NEXT, file: 'part.csv' }, /did not load: its status is 500\. It had read 10 rows, and kept none/);
  });

  it('waits for a slow "Load more", and counts no row twice', async () => {
    const slow = site.add((_, response) => setTimeout(() => response.end(), 3300));
    await open(
      `<ul id="l"><li>1<li>2</ul><button onclick="fetch('${slow}').then(() => { l.innerHTML += '<li>3<li>4'; disabled = true })">Next</button>`,
    );
    expect((await read(NEXT)).table.rows).toEqual(numbers(4));
  });

  it('reads a list that draws only what is in view, from its top, with its equal rows', async () => {
    await open(`<div id="box" style="height:200px;overflow:auto"><div id="all" style="height:2000px;position:relative"></div></div><script>
      const draw = () => { const first = Math.floor(box.scrollTop / 20); all.innerHTML = Array.from({ length: Math.min(11, 100 - first) }, (_, at) =>
        '<div class="row" style="position:absolute;top:' + (first + at) * 20 + 'px"><b>' + Math.floor((first + at) / 4) + '</b></div>').join('') };
      box.onscroll = draw; box.scrollTop = 700; draw()</script>`);
    expect((await read()).table.rows).toEqual(Array.from({ length: 100 }, (_, at) => [String(Math.floor(at / 4))]));
  });
});
