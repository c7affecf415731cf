import { beforeAll, describe, expect, it } from 'vitest';
import { claimDesktop, skipWithoutDesktop } from './support/desktops.ts';
import { openSite, refusal, runtimeFor } from './support/pages.ts';

describe.skipIf(skipWithoutDesktop())('reading a desktop', () => {
  let site;
  let desktop;
  const open = (html) => desktop.go(site.add(html));
  const linesOf = async (query?) => (await desktop.text(query)).replace(/\[e\d+\] /g, '').split('\n');

  beforeAll(async () => {
    site = await openSite();
    desktop = await claimDesktop(await runtimeFor([site]));
  });

  it("keeps a table's columns through empty, merged and nested cells", async () => {
    await open(`<table><tr><th>Debit<th>Credit<th>Note
      <tr><td><td>310<td>Re<strong>fund</strong>
      <tr><td>a|b<td>one<br>two<td><p>three<p>four <button>Edit</button>
      <tr><td colspan=2>wide<td rowspan=2>tall
      <tr><td>5<td>
      <tr><td><table><tr><td>x<td>y</table><td>6</table>`);
    expect(await linesOf()).toEqual(
      expect.arrayContaining([
        'Debit | Credit | Note',
        ' | 310 | Refund',
        'a\\|b | one\\ntwo | three\\nfour button "Edit"',
        'wide | | tall',
        '5 | | tall',
        'x \\| y | 6 |',
      ]),
    );
  });

  it('keeps those of a table with no headers, and of a grid made of roles', async () => {
    await open(`<table><tr><td>a<td><td>c<tr><td colspan=2>d<td>e<tr><td><td>f<td></table>
      <div role=grid><div role=row><div role=gridcell></div><div role=gridcell>g</div></div></div>`);
    expect(await linesOf()).toEqual(expect.arrayContaining(['a | | c', 'd | | e', ' | f |', ' | g']));
  });

  describe('within', () => {
    const button = (id) => `<button id=${id}>Delete</button>`;
    const LOG = `<body onclick="document.title = 'Hit ' + event.target.id + '.'">`;
    const click = (within) => desktop.seen({ type: 'click', target: { role: 'button', name: 'Delete', within } });
    const row = (name) => `<tr><td>${name}<td>Paid<td>${button(name)}`;
    const card = (name) => `<div><div>${name}</div><p>Paid</p><div>${button(name)}</div></div>`;
    const both = (make) => make('Ann') + make('Bob');

    it.each([
      ['a row', `<table><tr><th>Name<th>State<th>${both(row)}<tr><td>Cy<td>Paid<td></table>`],
      ['a list item', `<ul>${both((name) => `<li>${name} ${button(name)}`)}<li>Cy</ul>`],
      ['a card of plain boxes', `<h1>People</h1>${both(card)}<p>Cy`],
      ['a section under a heading', `<h2>Ann</h2><p>More</p>${button('Ann')}<h2>Bob</h2>${button('Bob')}<h2>Cy</h2>`],
      ['a dialog', `${button('Ann')}<dialog open><p>Remove Bob for good?</p>${button('Bob')}</dialog><p>Cy`],
    ])('finds the control of %s, and never that of another', async (_, html) => {
      await open(LOG + html);
      expect((await click('Bob')).title).toContain('Hit Bob.');
      await expect(click('Cy')).rejects.toMatchObject(refusal('action_failed', /no button "Delete" in "Cy"/));
    });

    it.each([
      ['rows', (people) => `<table><tr><th>Name<th>State<th>${people.map(row).join('')}</table>`],
      ['cards', (people) => `<h1>People</h1>${people.map(card).join('')}`],
    ])('follows a ref through a redraw of %s, and refuses one whose record has gone', async (_, draw) => {
      const { elements } = await open(`${LOG}<template id=next>${draw(['Cy', 'Dee', 'Bob'])}</template>
        <button onclick="list.innerHTML = next.innerHTML">Change</button><main id=list>${draw(['Ann', 'Bob'])}</main>`);
      const [ann, bob] = elements.filter(({ name }) => name === 'Delete');
      await desktop.click('button', 'Change');
      await expect(desktop.act({ type: 'click', ref: ann.ref })).rejects.toMatchObject(
        refusal('action_failed', /no longer/),
      );
      expect((await desktop.seen({ type: 'click', ref: bob.ref })).title).toContain('Hit Bob.');
    });

    it.each([
      ['a row', `<ul><li><span id=who>Ann</span> ${button('first')}<li>Bob ${button('second')}</ul>`],
      ['a pane', `<section><h2 id=who>Ann</h2><p>Member</p>${button('first')}</section>`],
    ])('refuses a ref in %s that is reused for another record', async (_, html) => {
      const { elements } = await open(
        `${LOG}<nav><button onclick="who.textContent = 'Cy'">Change</button></nav>${html}`,
      );
      await desktop.click('button', 'Change');
      const { ref } = elements.find(({ name }) => name === 'Delete');
      await expect(desktop.act({ type: 'click', ref })).rejects.toMatchObject(
        refusal('action_failed', /something else/),
      );
    });

    it('refuses words that several rows have, and cards that can be cut apart in two ways', async () => {
      await open(`${LOG}<table><tr><th>Name<th>State<th>${both(row)}</table>`);
      await expect(click('Paid')).rejects.toMatchObject(refusal('action_failed', /2 elements/));
      await open(
        `${LOG}<div>Ann</div><div>${button('first')}</div><div>Bob</div><div>${button('second')}</div><div>Cy</div>`,
      );
      await expect(click('Bob')).rejects.toMatchObject(refusal('action_failed', /no button/));
    });
  });

  it("keeps the columns of a program's own table, and finds a cell by its row", async () => {
    for (const name of ['a.txt', 'b.txt', 'sub/c.txt']) await desktop.driver.writeFile(name, Buffer.from('abc'));
    await open('<input type=file aria-label=Report>');
    await desktop.click('button', 'Report: No file chosen');
    const cellsOf = async (name) => (await linesOf()).find((line) => line.startsWith(`cell "${name}"`)).split('|');
    // A folder has no size and no type.
    expect((await cellsOf('sub')).map((cell) => cell.trim() !== '')).toEqual([true, false, false, true]);
    await desktop.act({ type: 'click', target: { role: 'cell', name: '3 bytes', within: 'b.txt' } });
    expect((await cellsOf('b.txt'))[0]).toContain('selected');
    await desktop.click('button', 'Cancel');
  });

  it("describes a program's main window without its dialog, and the dialog alone", async () => {
    const { tabs } = await desktop.launch('files');
    await desktop.click('cell', 'a.txt');
    await desktop.act({ type: 'press', keys: 'Alt+Enter' });
    expect((await desktop.seen({ type: 'wait', text: 'Permissions' })).text).not.toContain('b.txt');
    const { text } = await desktop.seen({ type: 'tab', op: 'switch', id: tabs.at(-1).id });
    expect([text.includes('b.txt'), text.includes('Permissions')]).toEqual([true, false]);
  });
});
