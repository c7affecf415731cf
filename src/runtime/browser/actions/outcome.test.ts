import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refOf, refusal, runtimeFor, valueIn } from '../../../../test/support/pages.ts';

describe.skipIf(noChromium)('what a click led to', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const fails = (acting, message) => expect(acting).rejects.toMatchObject(refusal('action_failed', message));
  const click = (role, name, more) => session.act({ type: 'click', target: { role, name }, ...more });

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  it('tells of a request that failed, without its query, and not of a picture or a lookup that is missing', async () => {
    const [broken, missing] = [500, 404].map((status) => site.add((_, response) => response.writeHead(status).end()));
    await open(`<button onclick="fetch('${broken}?key=1', { method: 'POST' })">Save</button>
      <button onclick="fetch('${missing}'); new Image().src = '${broken}'">Look</button>`);
    const notesOf = async (name) =>
      [await click('button', name), await session.act({ type: 'wait', ms: 300 })].map(({ note }) => note).join('');
    expect(await notesOf('Save')).toContain(
      `A request of the page failed: POST ${new URL(broken).pathname} (status 500).`,
    );
    expect(await notesOf('Look')).not.toContain('failed');
  });

  it('tells of no request that was sent while a secret was typed, since it may hold a part of it', async () => {
    const failing = await openSite((_, response) => response.writeHead(500).end());
    const guarded = await claim(await runtimeFor([failing]), { secrets: { KEY: { value: 'WWWW-iiii-0042' } } });
    await guarded.go(failing.add(`<input aria-label="Key" oninput="fetch('/check/' + value.slice(0, -1))">`));
    const typed = await guarded.act({ type: 'type', target: { name: 'Key' }, text: '{{KEY}}' });
    await expect.poll(() => failing.requests).toContain('/check/WWWW-iiii-004');
    expect(JSON.stringify([typed, await guarded.act({ type: 'wait', ms: 100 })])).not.toContain('WW');
  });

  it('tells a model what appeared outside its brief view, once', async () => {
    const memo = 'Ship to the warehouse at 1200 Industrial Parkway, Springfield, attention Ann, quantity 5';
    await open(`<button onclick="out.textContent = 'Card declined'; zip.ariaInvalid = true; cell.append('0')">Pay</button>
      <table><tr><td>1<td id="cell">${memo}<tr><td>2<td>None</table>
      ${'<p>The terms of the sale, at length.</p>'.repeat(200)}<input id="zip" aria-label="Postcode"><p id="out"></p>`);
    const act = (action) => session.driver.act(action, undefined, { mode: 'brief' });
    await act({ type: 'wait', ms: 1 });
    expect((await act({ type: 'click', target: { name: 'Pay' } })).note).toBe(
      `New on the page, but not shown here: "${memo}0", "Postcode" (invalid), "Card declined".`,
    );
    expect((await act({ type: 'wait', ms: 1 })).note).toBeUndefined();
  });

  it('does not call a row new that only moved up in a long table', async () => {
    const rows = Array.from({ length: 1500 }, (_, index) => `<tr><td>Order ${index}<td>Open`);
    await open(`<button onclick="list.deleteRow(0)">Drop</button><table id="list">${rows.join('')}</table>`);
    const act = (action) => session.driver.act(action, undefined, { mode: 'brief' });
    await act({ type: 'wait', ms: 1 });
    const { note, observation } = await act({ type: 'click', target: { name: 'Drop' } });
    expect([note, observation.text.includes('Order 0 '), typeof observation.next]).toEqual([
      undefined,
      false,
      'string',
    ]);
  });

  it('answers a navigation with what a short timer then draws', async () => {
    const html = `<button>Next</button><p id="rows"></p><script>onload = () => setTimeout(() => rows.append('Ann'), 100)</script>`;
    expect((await open(html)).text).toContain('Ann');
  });

  describe('a tick', () => {
    const box = (attributes) => `<label><input type="checkbox" ${attributes}> <b>Agree</b></label>`;
    const drawn = (role, attributes = '') =>
      `<div role="${role}" aria-checked="false" tabindex="0" ${attributes}>Agree</div>`;

    it.each([
      ['checkbox', box('onclick="return false"')],
      ['checkbox', box('hidden onclick="return false"')],
      ['text', box('onclick="return false"')],
      ['checkbox', box('onchange="setTimeout(() => { checked = false }, 100)"')],
      ['checkbox', `<p onchange="innerHTML = innerHTML">${box('')}</p>`],
      ['radio', '<label><input type="radio" onclick="return false"> Agree</label>'],
      ...['checkbox', 'switch', 'radio'].map((role) => [role, drawn(role)]),
    ])('fails on the %s of %s', async (role, html) => {
      await open(html);
      await fails(click(role, 'Agree'), /^\w+ "Agree" is still unchecked/);
      expect(session.events.at(-1)).toMatchObject({ kind: 'action', ok: false });
    });

    it('fails by the space bar too', async () => {
      await open(box('onclick="return false"'));
      await session.act({ type: 'press', keys: 'Tab' });
      await fails(session.act({ type: 'press', keys: 'Space' }), /still unchecked/);
    });

    it.each([
      ['checkbox', box('onclick="setTimeout(() => { checked = true }, 800); return false"')],
      [
        'checkbox',
        `<p onclick="innerHTML = innerHTML.replace('<input', '<input checked'); return false">${box('')}</p>`,
      ],
      ['switch', drawn('switch', 'onclick="requestAnimationFrame(() => { ariaChecked = true })"')],
      ['radio', '<label><input type="radio" checked> Agree</label>'],
    ])('takes on the %s of %s', async (role, html) => {
      await open(html);
      expect(valueIn((await click(role, 'Agree')).observation, 'Agree')).toBe('checked');
    });

    it('is not demanded of a row that moves on, or before a question is answered', async () => {
      await open(`<p><input type="checkbox" aria-label="Done" onclick="task.textContent = 'Iron'; return false"><b id="task">Wash</b></p>
        ${box('onclick="ask.showModal(); return false"')}<dialog id="ask"><button>Yes</button></dialog>
        <input type="checkbox" aria-label="Sure" onclick="return confirm('Sure?')">`);
      expect((await click('checkbox', 'Done')).note).toBeUndefined();
      expect((await click('checkbox', 'Sure')).note).toMatch(/dialog opened/);
      await session.act({ type: 'dialog', accept: false });
      expect((await click('checkbox', 'Agree')).note).toMatch(/still unchecked: the page asks/);
    });
  });

  describe('that nothing changed', () => {
    const page = (handler) => `<style>#tip { display: none } .opens:focus ~ #tip { display: block }</style>
      <input id="field" type="password" value="a"><input id="tick" type="checkbox"><p id="words">Words</p><div id="host"></div>
      <iframe srcdoc="<p>Framed"></iframe><canvas id="flat"></canvas><canvas id="deep"></canvas><a id="link" href="#there"></a>
      <div id="box" style="height:20px;overflow:hidden"><p style="height:99px"></div><div id="pop" popover>Popped</div>
      <button onclick="${handler}">Go</button><button class="opens">Tip</button><p id="tip">Shown</p>
      <script>host.attachShadow({ mode: 'open' }).innerHTML = '<p>Shadow'; const gl = deep.getContext('webgl')</script>`;

    it.each(['', `className = 'busy'; removeAttribute('class')`])(
      'is said of a button that runs %j',
      async (handler) => {
        await open(`<div style="height:2000px"></div>${page(handler)}`);
        expect((await click('button', 'Go')).note).toBe('Nothing changed on the page, and no request was sent.');
        expect((await session.act({ type: 'press', keys: 'F7' })).note).toMatch(/Nothing changed/);
      },
    );

    it.each([
      `field.value = 'b'`,
      'tick.checked = true',
      'tick.focus()',
      `words.className = 'focused'`,
      'getSelection().selectAllChildren(words)',
      `host.shadowRoot.firstChild.style.color = 'red'`,
      `frames[0].document.body.style.color = 'red'`,
      `flat.getContext('2d').fillRect(5, 5, 1, 1)`,
      'gl.clearColor(1, 0, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT)',
      'box.scrollTop = 9',
      'pop.showPopover()',
      'link.click()',
      `navigator.sendBeacon('/seen')`,
      `setTimeout(() => words.append('!'), 200)`,
    ])('is not said after %s', async (handler) => {
      await open(page(handler));
      expect((await click('button', 'Go')).note).toBeUndefined();
    });

    it('is said of a dead Submit, though the field that was filled loses the focus', async () => {
      await open(
        `<form onsubmit="return false"><input aria-label="Name" onblur="className = 'touched'"><button>Submit</button></form>`,
      );
      await session.fill('Name', 'Ann');
      expect((await click('button', 'Submit')).note).toMatch(/Nothing changed/);
      expect((await click('textbox', 'Name')).note).toBeUndefined();
    });

    it('is not said when only a style sheet shows something, or the focus moves', async () => {
      await open(page(''));
      expect((await click('button', 'Tip')).note).toBeUndefined();
      expect((await session.act({ type: 'press', keys: 'Shift+Tab' })).note).toBeUndefined();
    });
  });

  describe('aiming', () => {
    const big = (style) =>
      `<button style="width:900px;height:500px;${style}" onclick="document.title = 'hit'">Big</button>`;

    it.each([
      `<div style="width:30px;height:14px;overflow:clip">${big('margin:-90px -250px')}</div>`,
      big('clip-path:inset(100px 610px 390px 280px)'),
      big('clip-path:circle(6px at 31% 120px)'),
      big('clip-path:polygon(280px 100px, 300px 100px, 290px 115px)'),
      big('position:absolute;clip:rect(100px, 290px, 110px, 280px)'),
      `<div style="height:50px;overflow:hidden" onwheel="scrollTop += event.deltaY"><p style="height:600px"></p>${big('height:20px')}</div>`,
    ])('finds the visible part of %s', async (html) => {
      await open(html);
      expect((await click('button', 'Big')).observation.title).toBe('hit');
    });

    it.each([
      ['position:relative;left:-9999em', 'position:static'],
      ['visibility:hidden', 'visibility:visible'],
      ['display:none', 'display:block'],
      ['opacity:0;pointer-events:none', 'opacity:1;pointer-events:auto'],
    ])('hovers over a row whose buttons have %s', async (hidden, shown) => {
      const row = (name) =>
        `<tr><td><b>${name}</b><div class="actions"><button onclick="document.title = '${name}'">Trash ${name}</button></div>`;
      await open(
        `<style>.actions { ${hidden} } tr:hover .actions { ${shown} }</style><h1>Posts</h1><table>${row('One')}${row('Two')}</table>`,
      );
      expect((await click('button', 'Trash Two')).observation.title).toBe('Two');
      expect((await click('button', 'Trash One')).observation.title).toBe('One');
    });

    it.each(['hidden', 'clip'])('refuses a suggestion beyond a box with overflow: %s', async (overflow) => {
      const first = await open(`<div id="list"><p style="height:90px">Ann</p><p role="option">Bob</p></div>
        <button onclick="list.style = 'height:60px;overflow:${overflow}'">Shrink</button>`);
      await click('button', 'Shrink');
      await fails(session.act({ type: 'click', ref: refOf(first, 'Bob') }), /cannot be scrolled.*type more.*ArrowDown/);
    });

    it('says when the whole app has scrolled', async () => {
      await open(`<body style="margin:0"><div style="height:100vh;overflow:hidden"><div style="height:900px"></div>
        <button onclick="document.title = 'hit'">Low</button></div>`);
      expect((await click('button', 'Low')).note).toMatch(/whole app was scrolled down by \d+ px/);
      await open(
        `<button onclick="window.scrollTo({ top: 500, behavior: 'smooth' })">Jump</button><div style="height:3000px"></div>`,
      );
      expect((await click('button', 'Jump')).note).toMatch(/scrolled the page down by \d+ px/);
    });

    it('holds modifiers for the click alone, and opens a link in a tab', async () => {
      await open(`<button onclick="document.title = [event.shiftKey, event.altKey, event.ctrlKey]">Keys</button>
        <a href="${site.add('<title>Other</title>')}">Link</a>`);
      const titleAfter = async (modifiers) => (await click('button', 'Keys', { modifiers })).observation.title;
      expect(await titleAfter(['Shift', 'Alt', 'Shift'])).toBe('true,true,false');
      expect(await titleAfter([])).toBe('false,false,false');
      const { note, observation } = await click('link', 'Link', { modifiers: ['Control'] });
      expect([note, observation.tabs.length]).toEqual([expect.stringMatching(/A new tab/), 2]);
    });
  });
});
