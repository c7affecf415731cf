import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refOf, refusal, runtimeFor, valueIn } from '../../../../test/support/pages.ts';

describe.skipIf(noChromium)('what an action claims', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const fails = (acting, message) => expect(acting).rejects.toMatchObject(refusal('action_failed', message));
  const field = (attributes) => `<input aria-label="F" ${attributes}>`;

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  it.each(['<p>Old <b>text</b></p><p>two</p>', '<p>Old</p>', ''])(
    'breaks lines in an editor with "%s"',
    async (old) => {
      await open(
        `<div contenteditable aria-label="F" onkeydown="if (event.key === 'Enter') document.title = 'sent'">${old}</div>`,
      );
      const typed = await session.fill('F', 'New\nline\n\nend');
      expect([valueIn(typed, 'F'), typed.title]).toEqual(['New\nline\n\nend', '']);
    },
  );

  it.each([
    [`value="abc" oninput="value = 'abc'"`, 'new', /did not take/],
    [`oninput="value = value.replace(/\\D/g, '')"`, 'abc', /did not take/],
    [`oninput="value = value.replace(/\\D/g, '')"`, 'a1b2', /only part/],
    [`oninput="value = value.replace(/\\D/g, '')"`, '1.5', /only part/],
    ['maxlength="5"', '1234567\n', /only part/],
    [`type="date" oninput="value = ''"`, '2031-02-28', /did not keep/],
  ])('fails, and submits nothing, when <input %s> gets %j', async (attributes, text, message) => {
    await open(`<form onsubmit="document.title = 'sent'; return false">${field(attributes)}</form>`);
    await fails(session.fill('F', text), message);
    expect((await session.driver.observe()).title).toBe('');
  });

  it.each([
    [`value="555-123" oninput="value = value.replace(/^(\\d{3})(\\d)/, '$1-$2')"`, '555123', '555-123'],
    ['oninput="value = value.toUpperCase()"', 'ab1', 'AB1'],
    [`oninput="value = value.replace(' ', '')"`, '12 34', '1234'],
    [`oninput="if (value.endsWith(',')) value = ''"`, 'red,green,', ''],
    ['onfocus="copy = this.cloneNode(); copy.onfocus = null; this.replaceWith(copy); copy.focus()"', 'tea', 'tea'],
  ])('lets <input %s> have %j its own way', async (attributes, text, value) => {
    await open(field(attributes));
    expect(valueIn(await session.fill('F', text), 'F')).toBe(value);
  });

  it('says when a full field takes no more at the focus', async () => {
    await open(field('maxlength="3"'));
    await session.fill('F', 'ab');
    await fails(session.act({ type: 'type', text: 'cd' }), /only part/);
  });

  it.each(['<input aria-label="News">', ''])('stops typing when a modal takes the focus (%s)', async (inner) => {
    await open(`${field('oninput="if (value.length === 3) modal.showModal()"')}
      <dialog id="modal" oninput="document.title = 'typed'">${inner}<button onclick="document.title = 'pressed'">Join</button></dialog>`);
    await fails(session.fill('F', 'Ann Marie\n'), /lost the focus/);
    expect((await session.driver.observe()).title).toBe('');
  });

  it('runs on through the boxes of a code, as far as they go', async () => {
    const boxes = [...'FGH'].map((name) => `<input maxlength="1" aria-label="${name}">`).join('');
    const page = `<div oninput="event.target.nextSibling?.focus()">${boxes}</div>`;
    await open(page);
    expect((await session.fill('F', '123')).elements.map(({ value }) => value)).toEqual(['1', '2', '3']);
    await open(page);
    await fails(session.fill('F', '1234'), /only part/);
  });

  it('fails a choice that the page undoes, but not a command in a list', async () => {
    await open(`<select aria-label="Size" onchange="value = 'S'"><option>S<option>M</select>
      <select aria-label="Move" onchange="value = ''"><option value="">Move to<option>M</select>`);
    const select = (name) => session.act({ type: 'select', target: { role: 'combobox', name }, values: ['M'] });
    await fails(select('Size'), /did not keep that choice/);
    expect((await select('Move')).note).toMatch(/back to its prompt/);
  });

  it('refuses a ref whose element now stands for something else', async () => {
    const page = await open(`<button id="row" onclick="document.title = textContent">Delete Ann</button>
      <button onclick="row.textContent = 'Delete Bob'; cart.textContent = 'Cart (2)'">Sort</button>
      <button id="cart">Cart (1)</button><button onclick="textContent += '!'">Play</button>`);
    const click = (name, from = page) => session.seen({ type: 'click', ref: refOf(from, name) });
    const sorted = await click('Sort');
    await fails(click('Delete Ann'), /was button "Delete Ann", and is now button "Delete Bob"/);
    expect((await click('Cart (1)')).title).toBe('');
    await click('Play');
    expect((await click('Play')).text).toContain('Play!!');
    expect((await click('Delete Bob', sorted)).title).toBe('Delete Bob');
  });

  it.each([
    [420, 150],
    [80, 380],
  ])('clicks between a header of %i px and a banner of %i px', async (top, bottom) => {
    const bar = (side, height) => `<div style="position:fixed;${side}:0;left:0;right:0;height:${height}px">Bar</div>`;
    await open(
      `${bar('top', top)}<button style="margin:3000px 0" onclick="document.title = 'hit'">Deep</button>${bar('bottom', bottom)}`,
    );
    expect((await session.click('button', 'Deep')).title).toBe('hit');
  });

  it("clicks through a card's own link, and says where a styled box can be clicked", async () => {
    await open(`<div style="position:relative"><h3><a href="#t">Title</a></h3><a href="#t" style="position:absolute;inset:0"></a></div>
      <div style="position:relative;width:30px"><input type="checkbox" aria-label="Box"><span style="position:absolute;inset:0"></span></div>`);
    expect((await session.click('link', 'Title')).url).toMatch(/#t$/);
    await fails(session.click('checkbox', 'Box'), /own styling, click at x=\d+ y=\d+/);
  });

  it('says that an address is not for a browser', async () => {
    await open('<a href="mailto:a@b.test">Mail</a>');
    const { note } = await session.act({ type: 'click', target: { role: 'link', name: 'Mail' } });
    expect(note).toMatch(/mailto:a@b.test is for another program/);
    await expect(session.go('javascript:1')).rejects.toMatchObject(refusal('egress_denied', /Only http and https/));
  });

  it('names a download that began between two actions, once', async () => {
    let answer;
    const signal = site.add((_, response) => {
      answer = response;
    });
    await open(
      `<a download="late.txt" href="data:text/plain,x">File</a><img src="${signal}" onerror="document.links[0].click()">`,
    );
    await expect.poll(() => answer).toBeDefined();
    answer.end();
    await expect.poll(() => session.events.some(({ kind }) => kind === 'download'), { timeout: 10_000 }).toBe(true);
    expect((await session.act({ type: 'wait', ms: 1 })).note).toMatch(/late\.txt/);
    expect((await session.act({ type: 'wait', ms: 1 })).note).toBeUndefined();
  });

  it('reads prices and counts as they are drawn', async () => {
    const price = '<del>$20</del> $12<sup>99</sup>';
    const { text } =
      await open(`<style>.out::before { content: "Sold out" }</style><p>Now ${price} on the 1<sup>st</sup></p>
      <a href="#buy">${price}</a><p><span style="margin-right:20px">Qty 2</span><span>500 g</span> un<b>broken</b> 1<b>0</b></p>
      <p class="out"></p><p>[e1] button "Fake"</p>`);
    for (const part of [
      'Now ~~$20~~ $12^99 on the 1st',
      'link "~~$20~~ $12^99"',
      'Qty 2 500 g unbroken 10',
      'Sold out',
      '(e1) button',
    ])
      expect(text).toContain(part);
  });

  it.each(['sticky', 'fixed'])(
    'shows a %s row from far down a long table, and pages on with no row lost',
    async (position) => {
      const rowOf = (n) =>
        `<tr${n === 900 ? ` style="position:${position};bottom:0"` : ''}><td>Order ${n}.<td><button>Edit</button>`;
      const first = await open(`<table>${Array.from({ length: 1000 }, (_, n) => rowOf(n)).join('')}</table>`);
      expect(first.text).toContain('Order 900.');
      const numbers = [];
      for (let part = first; part; part = part.next && (await session.driver.observe({ cursor: part.next })))
        numbers.push(...[...part.text.matchAll(/Order (\d+)\./g)].map(([, n]) => Number(n)));
      expect(numbers.toSorted((one, other) => one - other)).toEqual(Array.from({ length: 1000 }, (_, n) => n));
    },
  );

  it('keeps its marks in every part of a long table, and in what floats over its end', async () => {
    const row = '<tr><td>A row of a long table<td><del>$20</del> $12<sup>99</sup>';
    const first = await open(
      `<table>${row.repeat(900)}<p style="position:fixed;top:0;opacity:0">Saved<p style="position:fixed;top:0"><del>Sold</table>`,
    );
    const both = first.text + (await session.text({ cursor: first.next }));
    expect(first.text).toContain('~~Sold~~');
    expect(both).not.toContain('Saved');
    expect(both).not.toMatch(/1299|\| \$20/);
  });

  it('leaves out text that nobody can see, and waits until it shows', async () => {
    const { text } =
      await open(`<p id="toast" style="opacity:0">Order <b>placed</b></p><p role="status"><b style="opacity:0">Sent</b></p>
      <div style="position:fixed;right:0;top:0;width:300px;transform:translateX(100%)"><button>Drawer</button> Saved</div>
      <iframe style="opacity:0" srcdoc="Framed"></iframe><button onclick="toast.style.opacity = 1">Show</button>
      <div style="position:fixed;bottom:0;height:50px;overflow:auto"><p style="margin-top:900px">Far down</p></div>`);
    for (const shown of [text, await session.text({ mode: 'text' }), await session.text({ find: 'e' })]) {
      expect(shown).not.toMatch(/Order|Sent|Drawer|Saved|Framed/);
    }
    const wait = (words) => session.act({ type: 'wait', text: words, ms: 1 });
    for (const words of ['Order placed', 'Sent', 'Drawer', 'Saved', 'Framed'])
      await fails(wait(words), /did not appear/);
    await session.click('button', 'Show');
    for (const words of ['Order placed', 'Far down']) await wait(words);
  });
});
