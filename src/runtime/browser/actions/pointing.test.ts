import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refOf, refusal, runtimeFor } from '../../../../test/support/pages.ts';

const refsOf = ({ elements }, name) => elements.filter((each) => each.name === name).map(({ ref }) => ref);

describe.skipIf(noChromium)('pointing', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const click = async (pointer) => (await session.seen({ type: 'click', ...pointer })).title;
  const fails = (pointer, message) =>
    expect(session.act({ type: 'click', ...pointer })).rejects.toMatchObject(refusal('action_failed', message));

  /** A page that draws its list anew from `people`, and has a button that runs `change` first. */
  const listPage = (
    row,
    people,
    change = '',
  ) => `<div id="list"></div><button onclick="${change}; draw()">Change</button><script>
    let people = ${JSON.stringify(people)};
    const draw = () => { list.innerHTML = people.map((who) => \`${row}\`).join('') };
    draw()</script>`;
  const DELETE = `<button onclick="document.title = '$\{who}'">Delete</button>`;
  const ROWS = {
    'list items': `<li>$\{who} <i>admin</i> ${DELETE}</li>`,
    cards: `<div class="card"><h3>$\{who}</h3><p>admin</p><div class="tools"><button>Edit</button>${DELETE}</div></div>`,
  };

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  describe.each(Object.entries(ROWS))('among %s', (_name, row) => {
    it('follows a ref through the redraws of a timer', async () => {
      const page = await open(`${listPage(row, ['Ann', 'Bob', 'Cy'])}<script>setInterval(draw, 400)</script>`);
      await session.act({ type: 'wait', ms: 450 });
      expect(await click({ ref: refsOf(page, 'Delete')[1] })).toBe('Bob');
    });

    it('keeps each ref with its record when the order changes, and refuses one whose record has gone', async () => {
      const page = await open(listPage(row, ['Ann', 'Bob', 'Cy'], "people = ['Cy', 'Dee', 'Ann']"));
      const [ann, bob, cy] = refsOf(page, 'Delete');
      const after = await session.click('button', 'Change');
      expect(refsOf(after, 'Delete')).toEqual([cy, expect.not.stringMatching(`^${bob}$`), ann]);
      await fails({ ref: bob }, /no longer on the page/);
      expect(await click({ ref: ann })).toBe('Ann');
    });

    it('refuses a ref that one of two twins could stand for', async () => {
      const page = await open(listPage(row, ['Ann', 'Ann', 'Bob']));
      await session.click('button', 'Change');
      await fails({ ref: refsOf(page, 'Delete')[0] }, /several now look like it/);
    });

    it('points within a record, and never at the one beside it', async () => {
      await open(
        `${listPage(row, ['Ann Lee', 'Ann Smith', 'Bob', 'Bobby'])}<script>list.querySelectorAll('[onclick]')[3].remove()</script>`,
      );
      const target = (within) => ({ target: { role: 'button', name: 'Delete', within } });
      expect(await click(target('ann smith'))).toBe('Ann Smith');
      expect(await click(target('Bob'))).toBe('Bob');
      await fails(target('Ann'), /2 elements match.*in "Ann Lee.*in "Ann Smith/);
      await fails(target('Bobby'), /has no button "Delete" in "Bobby"/);
    });
  });

  it('refuses a ref whose row is reused for another record, and follows its record if that only moved', async () => {
    const row = (who) =>
      `<tr><td>${who}<td>Open<td><button onclick="document.title = closest('tr').cells[0].textContent">Delete</button>`;
    const page = await open(`<table id="t">${['Ann', 'Bob', 'Cy'].map(row).join('')}</table><button onclick="
      ['Bob', 'Cy', 'Dee'].forEach((who, at) => { t.rows[at].cells[0].textContent = who; t.rows[at].cells[1].textContent = 'Done' })">Next</button>`);
    const [ann, bob] = refsOf(page, 'Delete');
    await session.click('button', 'Next');
    await fails({ ref: ann }, /now shows something else, so nothing was done/);
    expect(await click({ ref: bob })).toBe('Bob');
  });

  it('does not delete twice with a ref whose row moves up', async () => {
    const page =
      await open(`<ul id="l"><li><b>Ann</b> <button>Delete</button><li><b>Bob</b> <button>Delete</button></ul><script>
      l.onclick = () => { l.firstChild.firstChild.textContent = l.lastChild.firstChild.textContent; l.lastChild.remove() }</script>`);
    await click({ ref: refOf(page, 'Delete') });
    await fails({ ref: refOf(page, 'Delete') }, /nothing was done/);
  });

  it('keeps a ref whose own action changes its row', async () => {
    const row = (item) =>
      `<li><p>${item}</p><b>1</b> <button onclick="document.title = ++previousElementSibling.textContent">More</button>`;
    const [tea] = refsOf(await open(`<ul>${['Tea', 'Jam'].map(row).join('')}</ul>`), 'More');
    await click({ ref: tea });
    expect(await click({ ref: tea })).toBe('3');
  });

  it('does not follow a button to the pane of another record', async () => {
    const pane = `<div><div class="bar"><button>Reply</button>${DELETE}</div><h2>$\{who}</h2><p>Hello</p></div>`;
    const page = await open(listPage(pane, ['Ann'], "people = ['Bob']"));
    await session.click('button', 'Change');
    await fails({ ref: refOf(page, 'Delete') }, /no longer on the page/);
  });

  it.each([
    ['a pane', '<section><h2>@</h2><p>Member</p><div>#</div></section>', ['Ann'], ['Bob']],
    ['a pane under its buttons', '<div><div><button>Reply</button>#</div><h2>@</h2></div>', ['Ann'], ['Bob']],
    ['a pane with no heading', '<div><p>@</p><p>Member</p>#</div>', ['Ann'], ['Bob']],
    ['a pane of labelled values', '<h1>People</h1><div><dl><dt>Name<dd>@</dl><p>Actions #</p></div>', ['Ann'], ['Bob']],
    ['a pane that a number names', '<div><p>Invoice @</p>#</div>', ['1001'], ['1002']],
    ['a dialog', '<div role="dialog"><p>Delete @?</p><p>It is final. #</p></div>', ['Ann'], ['Bob']],
    ['a flat grid', '<span>@</span>#', ['Ann', 'Bob', 'Cy'], ['Cy', 'Bob', 'Ann']],
    ['records of two lines', '<p>@</p><p>#</p>', ['Ann', 'Bob', 'Cy'], ['Cy', 'Bob', 'Ann']],
    ['numbered copies', '<li>report (@) #</li>', ['1', '2', '3'], ['2', '3', '4']],
  ])('refuses a ref that is reused for another record in %s', async (_name, template, before, after) => {
    const html = before.map((who) => template.replace('@', `<i>${who}</i>`).replace('#', '<button>Delete</button>'));
    const page = await open(`<nav><button onclick='${JSON.stringify(after)}.forEach((who, at) => {
      document.querySelectorAll("i")[at].textContent = who })'>Change</button></nav><div>${html.join('')}</div>`);
    await session.click('button', 'Change');
    await fails({ ref: refsOf(page, 'Delete')[0] }, /nothing was done/);
  });

  it("refuses the ref of a picture that is another record's button on the next page", async () => {
    const row = (who) =>
      `<ul><li>${who} <img alt="Delete" width="30" height="30" onclick="document.title = '${who}'"></ul>`;
    const page = await open(row('Ann'));
    await open(row('Bob'));
    await fails({ ref: refOf(page, 'Delete') }, /no longer on the page/);
  });

  it('refuses a ref in a form that is filled with another record', async () => {
    const page = await open(`<nav><button onclick="who.value = 'Bob'; mail.value = 'bob@x.test'">Change</button></nav>
      <form><label>Name <input id="who" value="Ann"></label><label>Mail <input id="mail" value="ann@x.test"></label>
      <button type="button">Delete</button></form>`);
    await session.click('button', 'Change');
    await fails({ ref: refOf(page, 'Delete') }, /nothing was done/);
  });

  it('keeps a ref whose pane only counts on, or is changed by its own controls', async () => {
    const page = await open(`<nav><button onclick="left.textContent = '1 file left, 80%, 0:59'">Change</button></nav>
      <div><p id="left">12 files left, 7%, 1:30</p><button onclick="document.title = 'Stopped'">Stop</button></div>
      <section><p id="step">Address</p><button onclick="step.textContent = 'Payment'">Next</button>
      <button onclick="document.title = step.textContent">Help</button></section>`);
    await session.click('button', 'Change');
    expect(await click({ ref: refOf(page, 'Stop') })).toBe('Stopped');
    await click({ ref: refOf(page, 'Next') });
    expect(await click({ ref: refOf(page, 'Help') })).toBe('Payment');
  });

  it('keeps a ref whose heading is changed by the control itself or by a field, or whose dialog gains a line', async () => {
    const page = await open(`<div role="dialog"><p id="error"></p><h2 id="month">May</h2><p>Pick a day</p>
      <input aria-label="Title" oninput="month.textContent = value"><button onclick="month.textContent += '!'">Next</button>
      <button onclick="error.textContent = 'Too late'; document.title = month.textContent">Save</button></div>`);
    await session.act({ type: 'type', ref: refOf(page, 'Title'), text: 'June' });
    expect(await click({ ref: refOf(page, 'Save') })).toBe('June');
    await click({ ref: refOf(page, 'Next') });
    const after = await session.seen({ type: 'click', ref: refOf(page, 'Next') });
    expect(after.text).toContain('June!!');
  });

  it('does not take a longer id or address for the words of a row', async () => {
    await open(listPage(ROWS['list items'], ['INV-10-2', 'jo.ann@example.com']));
    await fails({ target: { name: 'Delete', within: 'INV-10' } }, /has no/);
    await fails({ target: { name: 'Delete', within: 'ann@example.com' } }, /has no/);
  });

  it("keeps the refs of a site's menu from page to page, and of nothing that acts", async () => {
    const html = '<nav><a href="/a">Home</a></nav><button>Delete</button>';
    const [first, second] = [await open(html), await open(html)];
    expect(refOf(second, 'Home')).toBe(refOf(first, 'Home'));
    expect(refOf(second, 'Delete')).not.toBe(refOf(first, 'Delete'));
  });

  it('points within a dialog, a section under a heading, and a tag', async () => {
    const button = (name, says) => `<button onclick="document.title = '${says}'">${name}</button>`;
    await open(`<h2>Billing</h2><p>${button('Save', 'billing')}</p><h2>Shipping</h2><p>${button('Save', 'shipping')}</p>
      <div role="dialog" aria-label="Rename">${button('Save', 'dialog')}</div>
      <p><span class="t">red ${button('x', 'red')}</span><span class="t">blue ${button('x', 'blue')}</span></p>`);
    for (const [name, within, says] of [
      ['Save', 'Billing', 'billing'],
      ['Save', 'Shipping', 'shipping'],
      ['Save', 'Rename', 'dialog'],
      ['x', 'blue', 'blue'],
    ]) {
      expect(await click({ target: { name, within } })).toBe(says);
    }
  });

  it('takes a name with no role for the item that a menu has just shown, or else for whole words', async () => {
    await open(`<button onclick="document.title = 'bar'">Archive</button><button onclick="menu.hidden = false">More</button>
      <div id="menu" hidden><div role="menuitem" onclick="document.title = 'menu'">⚑ Archive</div></div><p>Delete all</p>
      <ul><li>Ann<p>Open</p><li>Bob<p>Open</p></ul><script>document.onclick = ({ target }) => {
        if (target.matches('li p')) document.title = target.previousSibling.data }</script>`);
    await click({ target: { name: 'More' } });
    expect(await click({ target: { name: 'Archive' } })).toBe('menu');
    await fails({ target: { name: 'Delete' } }, /has no "Delete"/);
    await fails({ target: { name: 'Open' } }, /2 lines/);
    expect(await click({ target: { name: 'Open', within: 'Bob' } })).toBe('Bob');
  });

  it("takes a row's button and not its dialog's, and an option by its first line", async () => {
    const row = (who) => `<li>${who} <button onclick="document.title = '${who}'">×</button>`;
    await open(`<div role="dialog"><h2>Share</h2><button>×</button><p>People who can see this page</p><ul>${row('Ann')}${row('Bob')}</ul></div>
      <div role="option" onclick="document.title = 'option'"><div>Oslo</div><div>Capital of Norway</div></div>`);
    expect(await click({ target: { name: '×', within: 'Bob' } })).toBe('Bob');
    expect(await click({ target: { name: 'Oslo' } })).toBe('option');
  });

  it('keeps the refs of one pane when an app redraws itself for another', async () => {
    const app = `<div style="display:flex;height:600px"><div style="width:200px"><button>Add</button><button>Sort</button></div>
      <div style="width:600px"><p>$\{who}</p><p>Details</p></div></div>`;
    const page = await open(listPage(app, ['Ann'], "people = ['Bob']"));
    expect(refOf(await session.click('button', 'Change'), 'Add')).toBe(refOf(page, 'Add'));
  });

  it('answers with the view that a change of the address brings', async () => {
    await open(`<button onclick="location.hash = ++count">Go</button><p id="view"></p>
      <script>let count = 0; onhashchange = () => { view.textContent = 'View ' + count }</script>`);
    for (const count of [1, 2, 3]) expect((await session.click('button', 'Go')).text).toContain(`View ${count}`);
  });

  it('logs the words of a row in place of its number', async () => {
    const page = await open(listPage(ROWS.cards, ['Ann', 'Bob']));
    await click({ ref: refsOf(page, 'Delete')[1] });
    expect(session.events.at(-1).action.target).toEqual({ role: 'button', name: 'Delete', within: 'Bob' });
  });

  it('cannot be used to guess a secret in a record', async () => {
    const guarded = await claim(await runtimeFor([site]), { secrets: { PIN: { value: 'plum-4471' } } });
    await guarded.go(site.add('<ul><li>plum-4471 <button>Use</button><li>other <button>Use</button></ul>'));
    const use = (within) => guarded.act({ type: 'click', target: { name: 'Use', within } });
    await expect(use('plum')).rejects.toMatchObject(refusal('action_failed', /has no/));
    await use('{{PIN}}');
  });
});
