import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refOf, refusal, runtimeFor, valueIn } from '../../../../test/support/pages.ts';

describe.skipIf(noChromium)('observing', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const say = (words) => `document.title = '${words}'`;

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  it('lists controls with their names, values and states, among the text', async () => {
    const { text, elements } = await open(`<title>Form</title><h1>Order</h1><p>Read the <a href="/terms">terms</a>.</p>
      <label>Name <input value="Ann" required></label><input placeholder="City"><span id="l">Note</span>
      <textarea aria-labelledby="l">hi</textarea><label><input type="checkbox" checked> Gift</label>
      <select aria-label="Size"><option>S<option selected>M</select><button disabled>Pay</button>
      <button aria-label="Cart">3 items</button><table><tr><td>Tea<td>4.50</table>
      <div style="display:flex"><p style="margin:0">Total</p><b>9.00</b></div>
      <p hidden>Unseen</p><p style="visibility:hidden">Unseen</p><details><summary>More</summary>Unseen</details>
      <div style="height:0;overflow:hidden"><button>Unseen</button></div><script>'Unseen'</script>`);
    expect(elements.map(({ role, name, value }) => [role, name, value])).toEqual([
      ['heading', 'Order', undefined],
      ['link', 'terms', undefined],
      ['textbox', 'Name', 'Ann'],
      ['textbox', 'City', ''],
      ['textbox', 'Note', 'hi'],
      ['checkbox', 'Gift', 'checked'],
      ['combobox', 'Size', 'M'],
      ['button', 'Pay', undefined],
      ['button', 'Cart', undefined],
      ['button', 'More', undefined],
    ]);
    for (const part of [
      'Page: Form',
      '-> /terms',
      '(required)',
      '(disabled)',
      'text="3 items"',
      'Tea | 4.50',
      'Total 9.00',
    ]) {
      expect(text).toContain(part);
    }
    expect(text).not.toContain('Unseen');
  });

  it.each(['open', 'closed'])('reaches a button three %s shadow roots deep', async (mode) => {
    const observation = await open(`<div id="host"></div><script>
      let root = host.attachShadow({ mode: '${mode}' });
      for (const tag of ['x-inner', 'span']) root = root.appendChild(document.createElement(tag)).attachShadow({ mode: '${mode}' });
      root.innerHTML = '<button>Deep</button><input aria-label="Inner">';
      root.firstChild.onclick = () => ${say('reached')};
    </script>`);
    expect((await session.seen({ type: 'click', ref: refOf(observation, 'Deep') })).title).toBe('reached');
    expect(valueIn(await session.fill('Inner', 'typed'), 'Inner')).toBe('typed');
  });

  it('reads declared closed roots and slotted text, off the screen too', async () => {
    await open(`<div style="height:3000px"></div><x-button onclick="${say('slotted')}">
      <template shadowrootmode="closed"><button><slot></slot></button></template>Save</x-button>`);
    expect((await session.click('button', 'Save')).title).toBe('slotted');
  });

  it('gives each kind of frame its own refs, which take text and clicks', async () => {
    const field = (name) =>
      `<input aria-label='${name}'><button onclick='this.textContent=&quot;${name} done&quot;'>${name} go</button>`;
    const page = (name, more = '') => field(name).replaceAll('&quot;', '"') + more;
    const innermost = site.add(page('nested'), 'c.localhost');
    const crossSite = site.add(
      page('cross', `<div style="height:400px"></div><iframe src="${innermost}"></iframe>`),
      'b.localhost',
    );
    const observation =
      await open(`<iframe src="${site.add(page('same'))}"></iframe><iframe srcdoc="${field('srcdoc')}"></iframe>
      <iframe sandbox="allow-scripts" srcdoc="${field('sandboxed')}"></iframe><iframe sandbox srcdoc="${field('scriptless')}"></iframe>
      <div style="height:1500px"></div><iframe src="${crossSite}" style="border:9px solid;padding:7px;width:500px;scale:0.8"></iframe>`);
    for (const name of ['same', 'srcdoc', 'sandboxed', 'scriptless', 'cross', 'nested']) {
      const typed = await session.seen({ type: 'type', ref: refOf(observation, name), text: `in ${name}` });
      expect(valueIn(typed, name)).toBe(`in ${name}`);
      const clicked = await session.seen({ type: 'click', ref: refOf(observation, `${name} go`) });
      if (name !== 'scriptless') expect(clicked.text).toContain(`${name} done`);
    }
  });

  it('is not held up by a frame that never loads or never answers', async () => {
    const stuck = site.add(
      '<body onload="setTimeout(() => { const end = Date.now() + 6000; while (Date.now() < end); })">',
      'stuck.localhost',
    );
    const { text } = await open(
      `<button>Ready</button><iframe src="${site.add(() => {})}"></iframe><iframe src="${stuck}"></iframe>`,
    );
    expect(text).toContain('button "Ready"');
    expect(text).toContain('empty or still loading');
  });

  it('lists what can be clicked though it has no role', async () => {
    const observation = await open(`<div id="a">Listener</div><span onclick="${say('Attribute')}">Attribute</span>
      <div style="cursor:pointer" data-say="Pointer"><b>Pointer</b></div><ul id="list" style="width:200px"><li>First<li>Second</ul>
      <i class="icon-trash" style="display:inline-block;width:16px;height:16px" onclick="${say('trash')}"></i><p>Plain words</p>
      <script>
        a.addEventListener('mousedown', () => ${say('Listener')});
        list.addEventListener('click', (event) => { document.title = event.target.textContent.trim() });
        document.addEventListener('click', (event) => { if (event.target.closest('[data-say]')) ${say('Pointer')} });
      </script>`);
    const names = observation.elements.map(({ name }) => name);
    expect(names).toEqual(['Listener', 'Attribute', 'Pointer', 'First', 'Second', 'trash']);
    for (const name of names)
      expect((await session.seen({ type: 'click', ref: refOf(observation, name) })).title).toBe(name);
  });

  it('stays within budget on 5,000 rows, and finds the last link', async () => {
    const rows = Array.from({ length: 5000 }, (_, row) => `<tr><td>Row ${row}<td><a href="#r${row}">Open ${row}</a>`);
    const first = await open(
      `<table>${rows.join('')}</table><div style="position:fixed;top:0;right:0"><button>Chat</button></div>`,
    );
    expect(first.text.length).toBeLessThanOrEqual(12_000);
    expect(first.text).toContain('button "Chat"');
    const second = await session.driver.observe({ cursor: first.next });
    expect(second.text.length).toBeLessThanOrEqual(12_000);
    expect(Number(second.elements[0].name.slice(5))).toBe(Number(first.elements.at(-1).name.slice(5)) + 1);
    const found = await session.driver.observe({ find: 'open 4999' });
    const after = await session.seen({ type: 'click', ref: refOf(found, 'Open 4999') });
    expect(after.url).toMatch(/#r4999$/);
    expect(after.text.indexOf('Open 4999')).toBeLessThan(after.text.indexOf('Above the screen'));
    const waited = await session.seen({ type: 'wait', ms: 1 });
    expect(waited.text.length).toBeLessThanOrEqual(12_000);
  });

  it('loses nothing of a list so long that its first part only skims it', async () => {
    const first = await open(`<ul><li><button>Twin</button>${'<li>x'.repeat(6500)}<li><button>Twin</button> last</ul>`);
    expect(first.next).toBeDefined();
    expect(await session.text({ cursor: first.next })).toContain('button "Twin" last');
    await session.driver.observe();
    await session.act({ type: 'click', ref: first.elements[0].ref });
    expect(session.events.at(-1).action.target).toEqual({ role: 'button', name: 'Twin', nth: 0 });
  });

  it('pages through everything once, whatever the budget and however the text is laid out', async () => {
    const words = Array.from({ length: 900 }, (_, index) => `w${index}x`);
    await open(`<title>${'T'.repeat(5000)}</title><p>${words.slice(0, 600).join(' ')}</p><pre>${words.slice(600).join('\n')}</pre>
      <p>${'😀'.repeat(900)}</p><button>${'long '.repeat(900)}</button>`);
    for (const query of [{}, { mode: 'text' }, { find: 'x' }]) {
      let all = '';
      for (let page = await session.driver.observe({ ...query, maxChars: 900 }); ; ) {
        expect(page.text.length).toBeLessThanOrEqual(900);
        expect(page.text.isWellFormed()).toBe(true);
        all += `${page.text}\n`;
        if (!page.next) break;
        page = await session.driver.observe({ cursor: page.next, maxChars: 900 });
      }
      expect(all.match(/w\d+x/g)).toEqual(words);
    }
    await expect(session.driver.observe({ cursor: 'next' })).rejects.toMatchObject(
      refusal('invalid_request', /cursor/),
    );
  });

  it('sees a menu that reaches out of a collapsed box, and tells wordless buttons apart', async () => {
    const { elements } = await open(`<div style="height:0;overflow:hidden"><button>Shut in</button>
      <button style="position:fixed;top:99px">Modal</button></div><div>Director</div><input>
      <button class="ui-button ui-widget ui-spinner-up"></button><button class="ui-button ui-state-hover ui-spinner-down"></button>`);
    expect(elements.map(({ name }) => name)).toEqual(['Modal', 'Director', 'spinner up', 'spinner down']);
  });

  it('reads an article without its menus', async () => {
    await open(`<nav><a href="/">Home</a></nav><article><h1>Tides</h1><p>The <a href="/m">moon</a> pulls.</p></article>
      <footer>Imprint</footer>`);
    expect((await session.text({ mode: 'text' })).split('\n\n')[1]).toBe('# Tides\nThe moon pulls.');
  });

  it('takes the button in a modal, and not its twin behind', async () => {
    const { text } = await open(`<button>OK</button><div style="position:fixed;inset:0;background:#0008">
      <button style="margin:99px" onclick="${say('modal')}">OK</button></div>`);
    expect(text.match(/button "OK"/g)).toHaveLength(1);
    expect((await session.click('button', 'OK')).title).toBe('modal');
  });

  it('reads pages that break built-ins, forbid scripts, or are not HTML', async () => {
    const hostile = await open(`<form><input name="parentNode"><input name="matches"><input name="getAttribute">
      <input name="firstChild"><button>Send</button></form><img name="body"><img name="documentElement"><p id="kit">x</p>
      <script>JSON.stringify = Array.prototype.map = Element.prototype.getBoundingClientRect = null</script>`);
    expect(hostile.text).toContain('button "Send"');
    const typed = (type, body, headers) =>
      site.add((_, response) => response.writeHead(200, { 'content-type': type, ...headers }).end(body));
    const strict = typed('text/html', '<button>Strict</button>', {
      'content-security-policy': "default-src 'none'; sandbox",
    });
    expect((await session.go(strict)).text).toContain('button "Strict"');
    expect((await session.go(typed('text/plain', 'one\ntwo'))).text).toContain('one\ntwo');
    expect((await session.go(typed('application/json', '{"a":1}'))).text).toContain('{"a":1}');
    const drawing = typed('image/svg+xml', '<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Drawn</text></svg>');
    expect((await session.go(drawing)).text).toContain('Drawn');
  });
});
