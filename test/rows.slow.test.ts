import { beforeAll, describe, expect, it } from 'vitest';
import { noLibraries, openLibrarySite } from './support/libraries.ts';
import { claim, noChromium, refusal, runtimeFor } from './support/pages.ts';

describe.skipIf(noChromium || noLibraries)('reading rows to their end', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const read = (fields) => session.act({ type: 'read_rows', ...fields });
  const NEXT = { next: { target: { name: 'Next' } } };
  const ITEMS = ['a', 'b', 'c', 'd', 'e', 'f'];
  const outcome = ({ table }) => [table.rows.map(([name]) => name), table.isComplete];

  /** A table that shows `names` two to a page. `onClick` may use `page`, `draw`, `body`, `next` and `info`. */
  const pager = (onClick, names = ITEMS) =>
    open(`<table><thead><tr><th>Name<th>Qty<tbody id="body"></table><p id="info"></p><button id="next">Next</button><script>
      let page = 0; const names = ${JSON.stringify(names)};
      const draw = () => { body.innerHTML = names.slice(page * 2, page * 2 + 2).map((name) => '<tr><td>' + name + '<td>1').join('');
        next.disabled = page * 2 + 2 >= names.length };
      draw(); next.onclick = () => { ${onClick} }</script>`);

  beforeAll(async () => {
    site = await openLibrarySite();
    session = await claim(await runtimeFor([site]));
  });

  it.each(['<td colspan=2>Loading…', '<td colspan=2>Wird geladen', '<td><td><tr><td><td>'])(
    'waits for the rows that replace %s',
    async (placeholder) => {
      await pager(`page++; body.innerHTML = '<tr>${placeholder}'; setTimeout(draw, 1200)`);
      expect(outcome(await read(NEXT))).toEqual([ITEMS, true]);
    },
  );

  it('waits for the rows that a timer adds after a scroll', async () => {
    await open(`<ul id="list"></ul><script>let count = 0, busy;
      const add = () => { for (let at = 0; at < 40; at++) list.innerHTML += '<li style="height:40px">Row ' + count++; busy = false };
      add(); onscroll = () => { if (!busy && count < 120 && innerHeight + scrollY > document.body.offsetHeight - 50) busy = setTimeout(add, 1500) }</script>`);
    expect((await read()).table).toMatchObject({ count: 120, isComplete: true });
  });

  const longList = (script) =>
    open(`<ul id="list">${'<li style="height:40px">Row'.repeat(40)}</ul><p id="end" style="height:20px"></p>
      <script>const add = () => { list.innerHTML += '<li>Late' }; let timer; ${script}</script>`);

  it('waits for a long timer that an observer of the scroll set, and leaves the page its own functions', async () => {
    await longList(`const own = setTimeout; onclick = () => { document.title = own === setTimeout };
      new IntersectionObserver(([{ isIntersecting }]) => { if (isIntersecting) timer ??= setTimeout(add, 6000) }).observe(end)`);
    expect((await read()).table).toMatchObject({ count: 41, isComplete: true });
    expect((await session.seen({ type: 'click', x: 300, y: 300 })).title).toBe('true');
  });

  it.each([
    ['onscroll = () => { timer ??= setTimeout(add, 90_000) }', false],
    ['onscroll = () => { timer ??= setTimeout(() => setTimeout(add, 90_000), 200) }', false],
    ['(onscroll = () => { clearTimeout(timer); timer = setTimeout(add, 90_000) })()', true],
    ['(function poll() { setTimeout(poll, 50) })(); setInterval(() => {}, 50)', true],
  ])('tells whether rows may follow from %s', async (script, isComplete) => {
    await longList(script);
    expect((await read()).table).toMatchObject({ count: 40, isComplete });
  });

  it.each([
    ['a timer from before the reading', 'setTimeout(add, 2500)'],
    ['a copy of setTimeout', 'const later = setTimeout.bind(window); onscroll = () => { timer ??= later(add, 5000) }'],
  ])('waits for rows that come by %s', async (_, script) => {
    await longList(script);
    expect((await read({ maxRows: 40 })).note).toContain('Read 40 rows, and there are more');
  });

  it.each([
    ['<button>Näytä lisää</button>', false],
    ['<p><a href="?from=x">Ladda fler</a></p>', false],
    ['<p>Tulokset</p><div><button>Tulosta</button><button>Näytä lisää</button><button>Save</button></div>', false],
    ['<button>Export as CSV</button>', true],
    ['<button disabled>Näytä lisää</button>', true],
    ['<a href="/about">Tietoja</a>', true],
  ])('tells whether %s under the rows may bring more', async (control, isComplete) => {
    await open(`<ul>${'<li>Row'.repeat(7)}</ul>${control}`);
    expect((await read()).table).toMatchObject({ count: 7, isComplete });
  });

  it('knows that it began on a later page, where the pager shows no earlier one', async () => {
    await pager('page++; draw()');
    await session.act({ type: 'click', target: { name: 'Next' } });
    expect((await read(NEXT)).note).toContain('a page was turned before it');
    await pager('page++; draw()');
    expect(outcome(await read(NEXT))).toEqual([ITEMS, true]);
    expect(outcome(await read(NEXT))).toEqual([['e', 'f'], false]);
    await session.go(`${site.add('<ul><li>a<li>b<li>c</ul>')}?offset=20`);
    expect((await read()).note).toContain('the address is that of a later one');
    await open('<ul><li>a<li>b<li>c</ul><nav><button>Edellinen</button><button disabled>Seuraava</button></nav>');
    expect((await read({ next: { target: { name: 'Seuraava' } } })).note).toContain('"Edellinen" leads to an earlier');
  });

  it('waits for a pager that a timer brings back', async () => {
    await pager('page++; draw(); if (page === 1) { next.disabled = true; setTimeout(draw, 2000) }');
    expect(outcome(await read(NEXT))).toEqual([ITEMS, true]);
  });

  it.each(['Ładowanie…', '<progress></progress> Hetki'])('waits while the page shows %s', async (sign) => {
    await open(`<ul id="list"><li>a<li>b</ul><p id="sign">${sign}</p>
      <script>setTimeout(() => { list.innerHTML += '<li>c'; sign.remove() }, 1500)</script>`);
    expect(outcome(await read())).toEqual([['a', 'b', 'c'], true]);
  });

  it('fails when the page says that the next rows did not load', async () => {
    await pager(`if (page === 1) info.append('Could not load the page'); else { page++; draw() }`);
    await expect(read(NEXT)).rejects.toMatchObject(
      refusal('action_failed', /says "Could not load the page"\. It had read 4/),
    );
  });

  it('keeps pages that are equal', async () => {
    const names = ['fee', 'fee', 'fee', 'fee', 'fee', 'fee', 'tax'];
    await pager('page++; draw()', names);
    expect(outcome(await read(NEXT))).toEqual([names, true]);
  });

  it('is complete behind a dead control only if something shows the end', async () => {
    await pager('if (page < 1) { page++; draw() }');
    expect(outcome(await read(NEXT))).toEqual([ITEMS.slice(0, 4), false]);
    await pager('if (page < 2) { page++; draw(); next.disabled = false }', ITEMS.slice(0, 5));
    expect(outcome(await read(NEXT))).toEqual([ITEMS.slice(0, 5), true]);
    await open('<table><tr><th>Name<tr><td>a</table>');
    expect(outcome(await read(NEXT))).toEqual([['a'], false]);
  });

  const cells = (rows, columns) =>
    Array.from({ length: rows }, (_, row) =>
      Array.from({ length: columns }, (_, at) => (at === 5 ? '' : `${row >> 1}.${at}`)),
    );
  const TITLES = [...'ABCDEFGHIJKL'];
  const handsontable = (options) =>
    open(`<link rel="stylesheet" href="/lib/handsontable/dist/handsontable.full.css">
      <script src="/lib/handsontable/dist/handsontable.full.js"></script><div id="g" style="overflow:hidden;width:600px;height:300px"></div>
      <script>const grid = new Handsontable(g, { colWidths: 100, ...${JSON.stringify(options)} })</script>`);

  it('reads every column of a Handsontable that was left scrolled, with the names of its rows', async () => {
    const data = cells(30, 12);
    const rowHeaders = data.map((_, at) => `R${at}`);
    await handsontable({ data, colHeaders: true, rowHeaders });
    await session.act({ type: 'scroll', x: 300, y: 150, dx: 500 });
    const rows = data.map((row, at) => [rowHeaders[at], ...row]);
    expect((await read()).table).toEqual({ columns: ['Column 1', ...TITLES], rows, count: 30, isComplete: true });
  });

  it('takes the headers that a Handsontable draws over its rows', async () => {
    const columns = ['Name', 'Debit', 'Credit'];
    const rows = cells(3, 3);
    await handsontable({ data: rows, colHeaders: columns, rowHeaders: true });
    expect((await read()).table).toEqual({ columns, rows, count: 3, isComplete: true });
    expect((await read({ x: 150, y: 20 })).table).toMatchObject({ columns, rows });
  });

  it.each([1200, 3000])('is complete without the hidden column of an AG Grid that is %i px wide', async (width) => {
    const rows = cells(4, 12);
    await open(`<script src="/lib/ag-grid-community/dist/ag-grid-community.js"></script><div id="g" style="height:400px;width:${width}px"></div>
      <script>agGrid.createGrid(g, { rowData: ${JSON.stringify(rows)}, columnDefs: ${JSON.stringify(TITLES)}.map((headerName, at) =>
        ({ headerName, valueGetter: ({ data }) => data[at], hide: at === 2 })) })</script>`);
    await session.act({ type: 'wait', text: '1.1' });
    expect((await read()).table).toMatchObject({ rows: rows.map((row) => row.toSpliced(2, 1)), isComplete: true });
  });

  /** Draws five of twelve columns between two blank cells. `text` may use `row`, `at` and `first`. */
  const spacedGrid = (text) =>
    open(`<style>td, th { padding: 0 }</style><div id="box" style="width:400px;overflow:auto">
      <table id="t" style="width:1200px;table-layout:fixed;border-spacing:0"></table></div><script>
      (box.onscroll = () => { const first = Math.min(7, Math.floor(box.scrollLeft / 100));
        const line = (tag, textAt) => '<tr><' + tag + ' style="width:' + first * 100 + 'px">' + [0, 1, 2, 3, 4].map((each) =>
          '<' + tag + ' style="width:100px">' + textAt(first + each)).join('') + '<' + tag + '>';
        t.innerHTML = line('th', (at) => 'ABCDEFGHIJKL'[at]) + [0, 1, 2].map((row) => line('td', (at) => ${text})).join('') })()</script>`);

  it('reads the columns that blank cells stand in for, and is partial if they do not fit their rows', async () => {
    await spacedGrid(`at === 5 ? '' : (row >> 1) + '.' + at`);
    expect((await read()).table).toEqual({ columns: TITLES, rows: cells(3, 12), count: 3, isComplete: true });
    await spacedGrid(`(row + first) + '.' + at`);
    expect(await read()).toMatchObject({
      note: expect.stringMatching(/Columns may be missing: .* could not be matched/),
      table: { columns: TITLES.slice(0, 5), isComplete: false },
    });
  });

  it.each(['', 'scrollY: 200', 'scrollX: true'])(
    'finds a small DataTables table and its headers {%s}',
    async (options) => {
      const rows = Array.from({ length: 25 }, (_, at) => [`P${at}`, at % 2 ? '' : String(at)]);
      await open(`<link rel="stylesheet" href="/lib/datatables.net-dt/css/dataTables.dataTables.css">
      <script src="/lib/jquery/dist/jquery.js"></script><script src="/lib/datatables.net/js/dataTables.js"></script><table id="t"></table><script>
      new DataTable('#t', { order: [], data: ${JSON.stringify(rows)}, columns: [{ title: 'Name' }, { title: 'Q' }], ${options} })</script>`);
      const columns = ['Name', 'Q'];
      expect((await read()).table).toMatchObject({ columns, count: 10, isComplete: false });
      expect((await read(NEXT)).table).toMatchObject({ columns, rows, isComplete: true });
      expect((await read(NEXT)).note).toMatch(/did not begin on the first page/);
    },
  );
});
