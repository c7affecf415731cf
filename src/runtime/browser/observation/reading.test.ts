import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refOf, runtimeFor } from '../../../../test/support/pages.ts';

/** An observation's own lines, with refs that do not depend on the tests before. */
const linesOf = ({ text }) =>
  text
    .slice(text.indexOf('\n\n') + 2)
    .replace(/\[e\d+\]/g, '[e]')
    .split('\n');

describe.skipIf(noChromium)('reading', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const read = async (html) => linesOf(await open(html));
  const asText = async () => linesOf(await session.driver.observe({ mode: 'text' }));
  const find = async (words) => linesOf(await session.driver.observe({ find: words }));
  const ICON = 'display:inline-block;width:16px;height:16px';

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  describe('tables', () => {
    it('keeps the text of cells that take clicks, and starts none with a line break', async () => {
      const cell = (text) =>
        `<td onclick="edit()" style="cursor:pointer"><div style="white-space:pre-wrap">${text}</div>`;
      const row = `<tr>${['12', 'Ada Okafor', 'one<br>two'].map(cell).join('')}`;
      const lines = await read(`<table><tr><th>Id<th>Name<th>Note${row}</table>`);
      expect(lines[1].replace(/\[e\] clickable \(group\) /g, '')).toBe('12 | Ada Okafor | one\\ntwo');
    });

    it.each([
      ['empty cells', '<tr><td><td>310<td>Refund<tr><td>5<td><td>', [' | 310 | Refund', '5 | |']],
      ['bars and breaks', '<tr><td>a|b<td>one<br>two<td><p>C:\\new<p>x', ['a\\|b | one\\ntwo | C:\\\\new\\nx']],
      ['cells across columns', '<tr><td colspan=2>Total<td>9', ['Total | | 9']],
      [
        'cells across rows',
        '<tr><td rowspan=2>May<td>1<td rowspan=2>Paid<tr><td>2<tr><td>June<td>3<td>Due',
        ['May | 1 | Paid', 'May | 2 | Paid', 'June | 3 | Due'],
      ],
      [
        'a table in a cell',
        '<tr><td>1<td><table><tr><td>a<td>b<tr><td>c<td>d</table><td>3',
        ['1 | a \\| b\\nc \\| d | 3'],
      ],
      ['a tall row', '<tr style="height:300px"><td><td>310<td><p>Long<p>note', [' | 310 | Long\\nnote']],
      ['a hidden cell', '<tr><td style="visibility:hidden">x<td hidden>y<td>2<td>3', [' | 2 | 3']],
    ])('keeps the columns with %s', async (_name, rows, expected) => {
      const lines = await read(`<table><tr><th>Debit<th>Credit<th>Note${rows}</table>`);
      const single = (line) => line.replace(/\| {2}(?=\|)/g, '| ');
      expect(lines).toEqual(['Debit | Credit | Note', ...expected]);
      expect((await asText()).map(single)).toEqual(lines);
    });

    it.each([
      [
        'roles',
        (cells) => `<div role="row" style="display:flex">${cells.replaceAll('<div', '<div role="cell"')}</div>`,
      ],
      [
        'styles alone',
        (cells) => `<div style="display:grid;grid-template-columns:1fr 1fr 1fr;height:40px">${cells}</div>`,
      ],
    ])('keeps the columns of a table made with %s', async (_name, row) => {
      const rows = [
        ['Debit', 'Credit', 'Note'],
        ['', '310', 'Refund'],
        ['5', '', 'Fee'],
      ];
      const html = rows.map((cells) => row(cells.map((cell) => `<div>${cell}</div>`).join('')));
      expect(await read(html.join(''))).toEqual(['Debit | Credit | Note', ' | 310 | Refund', '5 | | Fee']);
    });

    it('keeps the columns of a row that is clicked as a whole, and invents no text for a cell', async () => {
      const lines = await read(`<table><tr style="cursor:pointer"><td><td>310<td>Refund
        <tr><td class="amount overdue" onclick="0" style="width:50px"></td><td>7<td>Fee</table>`);
      expect(lines).toEqual(['[e] clickable (group) | 310 | Refund', '[e] clickable | 7 | Fee']);
      expect(await asText()).toEqual([' | 310 | Refund', ' | 7 | Fee']);
    });

    it('does not join what a table only lays out', async () => {
      const lines = await read('<table><tr><td><h2>Menu</h2><td style="height:400px"><p>One<p>Two</table>');
      expect(lines).toEqual(['[e] heading "Menu"', 'One', 'Two']);
    });
  });

  it('keeps indentation, empty lines in code, and list numbers', async () => {
    const lines = await read(`<pre><b>def</b> f():\n    <b>if</b> a:\n\n        return  1</pre>
      <ol start=3><li>Mix<ol type=a><li>Flour<li><p>Eggs</ol><li value=9>Bake</ol><ol reversed type=I><li>Two<li>One</ol>
      <ul><li>Fruit<ul><li>Pear</ul></ul>`);
    const code = ['def f():', '    if a:', '', '        return  1'];
    expect(lines).toEqual([
      ...code,
      '3. Mix',
      '  a. Flour',
      '  b. Eggs',
      '9. Bake',
      'II. Two',
      'I. One',
      'Fruit',
      '  Pear',
    ]);
    expect(await asText()).toEqual(lines);
  });

  it('sets tags apart', async () => {
    const tags = ['new york', 'late fee', 'urgent'].map((tag) => `<span class="tag" style="margin:4px">${tag}</span>`);
    expect(await read(`<p>${tags.join('')}<p><b>In</b><b>voice</b>`)).toEqual([
      'new york · late fee · urgent',
      'Invoice',
    ]);
  });

  it('names a field by its row, and never by its class', async () => {
    const { elements } = await open(`<table><tr><th>Column<th>Type<th>Value
      <tr><td>amount<td><span>decimal(10,2)</span><td><span><input class="textfield"></span></table>
      <table><tr><th>Item<th>Count<th>Price<tr><td>Tea<td><input><td><input></table><hr><input class="textfield">`);
    expect(elements.map(({ name }) => name)).toEqual(['amount', 'Tea Count', 'Tea Price', '']);
  });

  it('gives a button one ref, whatever wraps it or is in it, and says its label once', async () => {
    const lines = await read(`<div class="toolbar-item" onmousedown="0" style="display:inline-block;cursor:pointer">
      <button title="Save"><span class="icon-wrap" style="cursor:pointer;${ICON}" onclick="0"><i class="icon-disk"></i></span></button></div>
      <div><div id="l">Town</div><input aria-labelledby="l"></div><button><img alt="Edit"> Edit</button>`);
    expect(lines).toEqual(['[e] button "Save"', '[e] textbox "Town"', '[e] button "Edit"']);
  });

  it('gives a card the ref of the part that takes its clicks', async () => {
    const card = (name) => `<div style="cursor:pointer;width:90px"><div style="height:30px;background:teal"
      onclick="document.title='${name}'"></div><div style="height:50px">${name}</div></div>`;
    const page = await open(card('Ocean') + card('Forest'));
    expect(page.elements.map(({ name }) => name)).toEqual(['Ocean', 'Forest']);
    expect((await session.seen({ type: 'click', ref: refOf(page, 'Forest') })).title).toBe('Forest');
  });

  it('gives a ref to the one cell that opens a record', async () => {
    const page = await open(`<table><tr style="cursor:pointer"><td data-action="open">INV-7<td width=400>Ann</table>
      <script>document.onclick = ({ target }) => { if (target.dataset.action) document.title = target.textContent }</script>`);
    expect((await session.seen({ type: 'click', ref: refOf(page, 'INV-7') })).title).toBe('INV-7');
  });

  it('marks the states that only styling shows', async () => {
    const lines =
      await read(`<style>.b { background: blue } .must::after { content: '*' } .checkbox { ${ICON}; cursor: pointer }</style>
      <p><button>Day</button><button class="b">Week</button><button>Month</button></p>
      <p><button>Back</button><button>Draft</button><button class="b primary">Send</button></p>
      <p><span class="checkbox is-checked"></span> Gift</p><p><span class="checkbox"></span> Rush</p>
      <ul style="list-style:none"><li class="active"><a href="#a">Home</a><li class="not-active"><a href="#b">Help</a></ul>
      <input aria-label="City" aria-activedescendant="o" autofocus><div role="option" id="o">Oslo</div>
      <p><label class="must" for="n">Name</label><input id="n"></p><button style="cursor:not-allowed">Pay</button>`);
    for (const line of [
      '[e] button "Day" [e] button "Week" (highlighted) [e] button "Month"',
      '[e] button "Back" [e] button "Draft" [e] button "Send"',
      '[e] link "Home" (current) -> #a',
      '[e] link "Help" -> #b',
      '[e] option "Oslo" (highlighted)',
      '[e] textbox "Name" (required)',
      '[e] button "Pay" (disabled)',
    ])
      expect(lines).toContain(line);
    expect(lines.join('\n')).toMatch(/"Gift" \(checked\).*\n.*"Rush" \(unchecked\)/);
  });

  it.each(['row', 'column'])('marks the other slides of a carousel that runs in a %s', async (direction) => {
    const slide = (text) => `<div style="flex:none;width:300px;height:120px"><h2>${text}</h2>${text} price</div>`;
    await session.go(
      site.add(`<div style="width:300px;height:120px;overflow:hidden"><div style="display:flex;flex-direction:${direction}">
        ${slide('Lamp')}${slide('Chair')}</div></div>
        <div style="height:40px;overflow:hidden"><p>Terms</p><p>More</p><p>Small print</p></div>`),
    );
    expect(await session.text()).not.toContain('Chair');
    const text = await session.text({ mode: 'text' });
    expect(text).toContain('Lamp price\n⟦unseen: Chair⟧\n⟦unseen: Chair price⟧');
    expect(text).toContain('\nSmall print');
  });

  it('names an icon only by those of its classes that say what it does, and lists no tick drawn over a box', async () => {
    const icon = (classes) => `<button class="${classes}" style="width:20px;height:20px"></button>`;
    const lines = await read(`${icon('ui-dialog-titlebar-close')} ${icon('jp-Collapser')} ${icon('coldrop')}
      <p style="position:relative"><input type="checkbox" aria-label="Stick" style="width:20px;height:20px;margin:0">
      <svg width="20" height="20" style="position:absolute;left:0;top:0;cursor:pointer;pointer-events:none"></svg></p>`);
    expect(lines).toEqual(['[e] button "close" [e] button "collapse" [e] button', '[e] checkbox "Stick" (unchecked)']);
  });

  it('shows a list that a library draws as one control, with its choice', async () => {
    const list = (
      name,
      shown,
    ) => `<div class="ui-select" style="cursor:pointer" onclick=""><div class="ui-select-selector">
      <input role="combobox" aria-label="${name}" readonly>${shown}</div><span aria-hidden="true"><span role="img" aria-label="down">v</span></span></div>`;
    expect(
      await read(list('City', '<span>Oslo</span>') + list('Port', '<span class="ui-placeholder">Choose</span>')),
    ).toEqual(['[e] combobox "City" value="Oslo"', '[e] combobox "Port" text="Choose"']);
  });

  it('shows that an upload has failed, and the reason that shows on hover', async () => {
    const lines = await read(`<style>.error-message { opacity: 0 } .file:hover .error-message { opacity: 1 }</style>
      <div class="item-error"><span style="cursor:pointer">a.png</span></div>
      <div class="file">b.csv <div class="error-message">Wrong type</div></div>`);
    expect(lines).toEqual(['[e] clickable "a.png" (failed)', 'b.csv', '[e] alert value="Wrong type" (on hover)']);
  });

  it('marks a suggestion that is clipped away', async () => {
    const lines = await read(`<div style="height:20px;overflow:hidden;position:relative"><div style="position:absolute">
      <div role="option" style="height:20px">Oslo</div><div role="option">Paris</div></div></div>`);
    expect(lines).toEqual(['[e] option "Oslo"', '[e] option "Paris" (clipped)']);
  });

  it('lists the controls that show on hover for the first row, and finds those of the others', async () => {
    const row = (name) =>
      `<tr><td>${name}<div class="actions"><a href="#e">Edit</a> | <a href="#t">Trash</a></div><td>2026`;
    const lines =
      await read(`<style>.actions { position: relative; left: -9999em } tr:hover .actions { position: static }</style>
      <table style="margin-left:400px">${['A', 'B', 'C', 'D', 'Last'].map(row).join('')}</table><p hidden><button>Never</button>`);
    expect(lines[0]).toBe('A [e] link "Edit" (on hover) -> #e [e] link "Trash" (on hover) -> #t | 2026');
    expect(lines.slice(2)).toEqual(['B | 2026', 'C | 2026', 'D | 2026', 'Last | 2026']);
    expect((await find('Last'))[1]).toContain('link "Trash" (on hover)');
  });

  it.each([
    [
      'a dialog element',
      (box) => `<dialog>${box}</dialog><script>document.querySelector('dialog').showModal()</script>`,
    ],
    [
      'a box in its backdrop',
      (box) => `<div style="position:fixed;inset:0;padding:200px;background:#0008">${box}</div>`,
    ],
    [
      'a box beside its backdrop',
      (box) =>
        `<div style="position:fixed;inset:0"></div><div style="position:fixed;top:0;left:0;height:60px;overflow:auto;background:#fff">${box}</div>`,
    ],
  ])('shows %s alone, and still searches what it covers', async (_name, modal) => {
    const page = Array.from({ length: 130 }, (_, line) => `<p>Line ${line} <button>Open</button></p>`).join('');
    const boxes =
      '<iframe srcdoc="Framed"></iframe><div style="height:50px;overflow:auto"><p style="height:99px">Boxed</div>';
    const lines = await read(
      boxes + page + modal('<p tabindex=-1 autofocus>Delete it?</p><p>It is gone for good.</p><button>Yes</button>'),
    );
    expect(lines.filter((line) => !/dialog|scrolled=0\/(?!8)/.test(line))).toEqual([
      'Delete it?',
      'It is gone for good.',
      '[e] button "Yes"',
      '-- The rest of the page is covered until this is closed --',
    ]);
    expect(await find('Line 129')).toContain('Line 129 [e] button "Open" (covered)');
  });

  it("takes neither an app's fixed frame nor a fixed background for a modal", async () => {
    const lines =
      await read(`<div style="position:fixed;inset:0;background:tan"></div><p style="position:relative">Above</p>
      <main style="position:fixed;inset:60px 0 0 200px"><p>Main</p></main>`);
    expect(lines).toEqual(['Above', 'Main']);
  });

  it('finds a whole card with its controls, and a row with its header', async () => {
    const card = (name) => `<div class="card"><div class="top"><button>Actions</button></div><h3>${name}</h3>
      <p>Admin</p><p>Oslo</p><p>Since May</p><button>Mail</button></div>`;
    await open(
      `${['Ann', 'Bob', 'Cy'].map(card).join('')}<table><tr><th>Item<th>Price<tr><td>Tea<td>4<tr><td>Jam<td>6</table>`,
    );
    const whole = ['[e] button "Actions"', '[e] heading "Bob"', 'Admin', 'Oslo', 'Since May', '[e] button "Mail"'];
    expect(await find('bob')).toEqual(['1 line matches:', ...whole]);
    expect(await find('jam')).toEqual(['1 line matches:', 'Item | Price', 'Jam | 6']);
  });

  it('finds the whole addresses of links and images', async () => {
    const long = `/report?${'part=1&'.repeat(30)}end`;
    await open(
      `<p><a href="${long}">Report</a></p><p><img alt="Chart" src="/chart.png"></p><p><img src="/cat.png" width=50 height=50></p>`,
    );
    expect((await session.driver.observe({ find: 'Report' })).elements[0].href).toBe(long);
    expect(await find('Report')).toContain(`[e] link "Report" -> ${long}`);
    expect(await find('Chart')).toContain('[e] img "Chart" -> /chart.png');
    expect(await find('cat.png')).toContain('[e] img -> /cat.png');
  });

  it('is brief on request: no addresses, one ref for what rows repeat, and little beyond the screen', async () => {
    const row = (at) =>
      `<tr><td><a href="/item/${at}">Item ${at}</a><td>${'word '.repeat(20)}end<td><button>Edit</button>`;
    const page = await open(`<h1>Stock</h1><table>${Array.from({ length: 60 }, (_, at) => row(at)).join('')}</table>`);
    const brief = await session.driver.observe({ mode: 'brief' });
    const [heading, first, second] = linesOf(brief);
    expect(heading).toBe('# Stock');
    expect(first).toMatch(/^\[e\] link "Item 0" \| (word ){12}wor… \| \[e\] button "Edit"$/);
    expect(second).toMatch(/\| \[Edit\]$/);
    expect(brief.text.length).toBeLessThan(page.text.length / 2);
    expect(await session.text({ cursor: brief.next })).toContain('Item 59');
    expect(await session.text({ mode: 'brief', find: 'Item 7' })).toMatch(/-> \/item\/7 .*word end/);
  });

  it('lists an embedded document', async () => {
    expect(await read('<embed src="/files/bill.pdf" width=300 height=200>')).toEqual([
      '[e] document "bill.pdf" -> /files/bill.pdf',
    ]);
  });

  it('leaves out text that is scaled, clipped or turned away, or that has no ink', async () => {
    const card = 'backface-visibility:hidden';
    const lines = await read(`<p style="transform:scale(0)">no</p><p style="clip-path:inset(100%)">no</p>
      <p style="font-size:0">no <b style="font-size:12px">Sized</b></p><p style="color:transparent">no</p>
      <p style="color:transparent;background:linear-gradient(red,blue) text"><b>Gradient</b></p>
      <div style="transform:rotateY(180deg);transform-style:preserve-3d">
        <p style="${card}">no</p><p style="${card};transform:rotateY(180deg)">Back</p></div>`);
    expect(lines).toEqual(['Sized', 'Gradient', 'Back']);
  });

  it('reads the signs and words that a style sheet adds, but not its tooltips', async () => {
    const lines = await read(`<style>.owed::before { content: '-$' } .late::after { content: ' overdue' }
      .yes::before { content: '✓' } .tip::after { content: 'Help'; opacity: 0 }</style>
      <p class="owed">5.00</p><p class="late">Invoice 7</p><p>Paid <i class="yes"></i></p><p class="tip">Total</p>`);
    expect(lines).toEqual(['-$5.00', 'Invoice 7 overdue', 'Paid ✓', 'Total']);
  });

  it("names a control by its words or its tooltip, and not by an icon's shape or a shortcut", async () => {
    const icon = '<span role="img" aria-label="right"><svg width="9" height="9"></svg></span>';
    const lines = await read(`<p><button>More ${icon}</button></p><p title="Next page"><button>${icon}</button></p>
      <p><input title="[F]" placeholder="Search"></p>`);
    expect(lines).toEqual(['[e] button "More"', '[e] button "Next page"', '[e] textbox "Search"']);
  });

  it("gives one ref to a component's button, and none to a menu's dividers", async () => {
    const lines =
      await read(`<x-button style="display:block;cursor:pointer;width:30px" aria-label="Cut"><template shadowrootmode="open">
      <button aria-label="Cut" style="width:30px;height:20px"></button></template></x-button>
      <ul role="menu" style="display:table"><li role="presentation" style="display:table-row;height:9px" onclick="0"></li>
      <li style="display:table-row" onclick="0"><div style="display:table-cell">Recent</div><div style="display:table-cell"></div></ul>`);
    expect(lines).toEqual(['[e] button "Cut"', '[e] clickable "Recent"']);
  });

  it('says where text is nested too deeply to be read', async () => {
    const lines = await read(`<p>Top</p><script>let box = document.body;
      for (let depth = 0; depth < 700; depth++) box = box.appendChild(document.createElement('span'));
      box.textContent = 'Bottom'</script>`);
    expect(lines).toEqual(['Top', '(a part of the page is nested too deeply, and was cut)']);
  });
});
