import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refOf, refusal, runtimeFor, valueIn } from '../../../../test/support/pages.ts';

describe.skipIf(noChromium)('acting', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const fails = (action, message) =>
    expect(session.act(action)).rejects.toMatchObject(refusal('action_failed', message));
  const target = (role, name) => ({ target: { role, name } });

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  describe('click', () => {
    it('scrolls to a link 3,000 px down, from under a sticky header', async () => {
      const next = site.add('<title>Arrived</title>');
      await open(`<style>html{scroll-behavior:smooth}</style><div style="position:fixed;inset:0 0 40% 0;background:red"></div>
        <div style="height:3000px"></div><a href="${next}">Far</a><div style="height:3000px"></div>`);
      expect((await session.click('link', 'Far')).title).toBe('Arrived');
    });

    it('names the cover, and clicks neither', async () => {
      await open(`<body onclick="document.title='clicked'"><button>Buy</button>
        <div style="position:fixed;inset:0;background:#fff">We use cookies</div>`);
      await fails({ type: 'click', ...target('button', 'Buy') }, /button "Buy" is covered by div "We use cookies"/);
      expect((await session.driver.observe()).title).toBe('');
      expect(session.events.at(-1)).toMatchObject({
        kind: 'action',
        ok: false,
        error: expect.stringContaining('covered'),
      });
    });

    it('does not click what slides under the mouse at the last moment', async () => {
      await open(`<button onmouseover="trap.hidden=false">Keep</button>
        <button id="trap" hidden style="position:fixed;inset:0;width:100%;height:100%" onclick="document.title='wrong'">Delete</button>`);
      await fails({ type: 'click', ...target('button', 'Keep') }, /covered by button "Delete"/);
      expect((await session.driver.observe()).title).toBe('');
    });

    it('does not claim a click on something that slips from under the mouse', async () => {
      await open(
        `<style>button:active { translate: 300px }</style><button onclick="document.title='clicked'">Shy</button>`,
      );
      await fails({ type: 'click', ...target('button', 'Shy') }, /moves away/);
    });

    it('says when an element is disabled, hidden, gone, unknown or ambiguous', async () => {
      const page = await open(`<button disabled>Off</button><button id="a">A</button><button id="b">B</button>
        <button onclick="a.remove(); b.hidden = true">Change</button><button>Delete all</button><button>Twin</button><button>Twin</button>`);
      await session.click('button', 'Change');
      await fails({ type: 'click', ref: refOf(page, 'Off') }, /is disabled/);
      await fails({ type: 'click', ref: refOf(page, 'A') }, /no longer on the page/);
      await fails({ type: 'click', ref: refOf(page, 'B') }, /not visible/);
      await fails({ type: 'click', ref: 'e999999' }, /No element has the ref/);
      await fails(
        { type: 'click', ...target('button', 'Delete') },
        /no button "Delete".*nearest are \[e\d+\] button "Delete all"/,
      );
      await fails({ type: 'click', ...target('button', 'Twin') }, /2 elements match/);
      await fails({ type: 'click', x: 5000, y: 1 }, /outside the screen/);
      await session.act({ type: 'reload' });
      await fails({ type: 'click', ref: refOf(page, 'Change') }, /no longer on the page/);
    });

    it('logs a target that finds the same element on a fresh load', async () => {
      const page = await open(
        [1, 2, 3].map((n) => `<p>Item ${n} <button onclick="document.title=${n}">Add</button>`).join(''),
      );
      await session.act({ type: 'click', ref: page.elements[1].ref });
      const { action } = session.events.at(-1);
      expect(action).toEqual({ type: 'click', target: { role: 'button', name: 'Add', within: 'Item 2' } });
      await session.act({ type: 'reload' });
      expect((await session.seen(action)).title).toBe('2');
    });

    it('follows the links of an image map', async () => {
      await open(`<div style="height:2000px"></div><map name="m"><area shape="circle" coords="150,50,20" href="#east" alt="East"></map>
        <img usemap="#m" width="200" height="100" src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">`);
      expect((await session.click('link', 'East')).url).toMatch(/#east$/);
    });

    it('ticks boxes that are drawn by their labels', async () => {
      await open(`<input type="checkbox" id="a" hidden><label for="a">Hidden</label>
        <label><input type="checkbox" style="position:absolute;opacity:0;width:0;height:0"><span>Tiny</span></label>
        <label style="position:relative"><input type="radio"><span style="position:absolute;inset:0;background:red"></span>Under</label>`);
      await session.click('checkbox', 'Hidden');
      await session.click('checkbox', 'Tiny');
      const { elements } = await session.click('radio', 'Under');
      expect(elements.map(({ value }) => value)).toEqual(['checked', 'checked', 'checked']);
    });

    it('gives double clicks, right clicks, hovers, words in a text and points on a canvas', async () => {
      await open(`<style>#m a{display:none} #m:hover a{display:block}</style><canvas style="position:fixed;left:300px;top:200px"
        onclick="document.title=event.offsetX+','+event.offsetY"></canvas><div id="m"><button>Menu</button><a href="#x">Inner</a></div>
        <button ondblclick="document.title='double'" oncontextmenu="document.title='right';return false">Both</button>
        <p>one <u>two</u> three</p><script>document.addEventListener('click', (e) => { if (e.target.matches('u')) document.title = 'word' })</script>`);
      expect((await session.seen({ type: 'click', count: 2, ...target('button', 'Both') })).title).toBe('double');
      expect((await session.seen({ type: 'click', button: 'right', ...target('button', 'Both') })).title).toBe('right');
      expect((await session.click('text', 'two')).title).toBe('word');
      expect((await session.seen({ type: 'hover', ...target('button', 'Menu') })).text).toContain('link "Inner"');
      const clicked = await session.seen({ type: 'click', x: 340, y: 225 });
      expect(clicked.title).toBe('40,25');
      expect(clicked.text).toMatch(/canvas at x=300 y=200 w=300 h=150/);
    });
  });

  describe('waiting for the effect', () => {
    it('waits for a request, a timer and a slow page that a click starts', async () => {
      const late = (body) =>
        site.add((_, response) => setTimeout(() => response.setHeader('content-type', 'text/html').end(body), 250));
      await open(`<button onclick="fetch('${late('Fetched')}').then((r) => r.text()).then((t) => out.append(t))">Fetch</button>
        <button onclick="setTimeout(() => out.append('Timed'), 150)">Timer</button><a href="${late('Slow page')}">Slow</a><p id="out">`);
      expect((await session.click('button', 'Fetch')).text).toContain('Fetched');
      expect((await session.click('button', 'Timer')).text).toContain('Timed');
      expect((await session.click('link', 'Slow')).text).toContain('Slow page');
    });

    it('comes back from a page that is never still', async () => {
      await open(`<button onclick="fetch('${site.add(() => {})}')">Go</button><p id="out"></p>
        <script>(function tick() { out.textContent = Math.random(); setTimeout(tick, 10) })()</script>`);
      expect((await session.click('button', 'Go')).text).toContain('button "Go"');
    });

    it('waits for text, and says when it never comes', async () => {
      await open(
        `<body onload="setTimeout(() => document.body.innerHTML = 'Order <a href=#>12</a> <b>placed</b>', 700)">Please hold on for a moment`,
      );
      expect((await session.seen({ type: 'wait', text: 'order 12 placed' })).text).toContain('placed');
      await fails({ type: 'wait', text: 'Refunded', ms: 50 }, /"Refunded" did not appear/);
    });
  });

  describe('type', () => {
    it('keeps every code point, short or long', async () => {
      await open('<input aria-label="Line" value="old"><textarea aria-label="Area">old</textarea>');
      const text = '你好 مرحبا café é 👩‍👩‍👧 "a+b" <&> {{name}}';
      expect(valueIn(await session.fill('Line', text), 'Line')).toBe(text);
      const long = `${text}\n\tnext `.repeat(12);
      expect(valueIn(await session.fill('Area', long), 'Area')).toBe(long);
      expect(valueIn(await session.fill('Line', ''), 'Line')).toBe('');
    });

    it('types once into editors, and then at the focus', async () => {
      await open(`<div contenteditable aria-label="Editor"><p>old</p><p>text</p></div>
        <iframe srcdoc="<body aria-label=Framed onload=&quot;document.designMode='on'&quot;>old"></iframe>`);
      expect(valueIn(await session.fill('Editor', 'Hello'), 'Editor')).toBe('Hello');
      expect(valueIn(await session.seen({ type: 'type', text: ' there' }), 'Editor')).toBe('Hello there');
      expect(valueIn(await session.fill('Framed', 'Inside'), 'Framed')).toBe('Inside');
    });

    it('sends real keys, shortcuts and Enter', async () => {
      await open(
        `<form action="${site.add('Searched')}"><input name="q" aria-label="Q" onkeyup="document.title += event.key"></form>`,
      );
      expect((await session.fill('Q', 'aB1')).title).toBe('aB1');
      for (const keys of ['ctrl+a', 'Control+C', 'End', 'Meta+V', 'Backspace', 'Shift+x'])
        await session.act({ type: 'press', keys });
      await fails({ type: 'press', keys: 'hello' }, /not a key/);
      expect((await session.seen({ type: 'press', keys: 'Enter' })).url).toMatch(/\?q=aB1aBX$/);
    });

    it('sets dates, colours and ranges, and names the format that it wants', async () => {
      await open(`<body onchange="document.title=event.target.value"><input type="date" aria-label="Day" max="2031-06-01"><input type="time" aria-label="At">
        <input type="color" aria-label="Ink"><input type="range" aria-label="Level" max="10">`);
      for (const [name, text] of Object.entries({ Day: '2031-02-28', At: '17:05', Ink: '#12ab34' })) {
        expect((await session.fill(name, text)).title).toBe(text);
      }
      expect((await session.seen({ type: 'type', ...target('slider', 'Level'), text: '7' })).title).toBe('7');
      await fails({ type: 'type', ...target('textbox', 'Day'), text: '28 February' }, /takes YYYY-MM-DD/);
      await fails({ type: 'type', ...target('textbox', 'Day'), text: '2031-06-02' }, /nothing after 2031-06-01/);
      await fails({ type: 'type', ...target('slider', 'Level'), text: '70' }, /from 0 to 10/);
    });

    it('fills a field under its own placeholder, and not one under a banner', async () => {
      const field = (name, cover) =>
        `<p style="position:relative"><input aria-label="${name}"><span style="${cover}">Cover</span></p>`;
      await open(field('Dressed', 'position:absolute;inset:0'));
      expect(valueIn(await session.fill('Dressed', 'in'), 'Dressed')).toBe('in');
      await open(field('Behind', 'position:fixed;inset:0'));
      await fails({ type: 'type', ...target('textbox', 'Behind'), text: 'x' }, /covered by span "Cover"/);
    });

    it("types nothing into a notebook's cell that is only selected, where letters are commands", async () => {
      await open('<div tabindex="0" autofocus><textarea></textarea></div>');
      await fails({ type: 'type', text: 'x = 5' }, /No field has the focus/);
    });

    it('does not claim text that went nowhere', async () => {
      await open(`<input aria-label="Fixed" readonly><input type="number" aria-label="Count"><input aria-label="Short" maxlength="2">
        <button onclick="document.title='clicked'">Send</button>`);
      await fails({ type: 'type', text: 'lost' }, /No field has the focus/);
      await fails({ type: 'type', ...target('textbox', 'Fixed'), text: 'x' }, /read-only/);
      await fails({ type: 'type', ...target('spinbutton', 'Count'), text: 'abc' }, /did not take that text/);
      await fails({ type: 'type', ...target('button', 'Send'), text: 'x' }, /does not take text/);
      await fails({ type: 'type', ...target('textbox', 'Short'), text: 'long' }, /kept only part/);
      expect((await session.driver.observe()).title).toBe('');
    });
  });

  it('selects by label or value, in native lists and drawn ones', async () => {
    await open(`<select aria-label="One" onchange="document.title=value"><option>Red<option value="g">Green<option disabled>Blue</select>
      <select aria-label="Many" multiple><option>A<option>B<option>C</select>
      <div role="combobox" aria-label="Drawn" aria-expanded="false" onclick="options.hidden=false">Pick</div>
      <div role="listbox" id="options" hidden onclick="document.title=event.target.textContent"><p role="option">Oak<p role="option">Elm</div>`);
    const select = (role, name, values) => ({ type: 'select', ...target(role, name), values });
    expect((await session.seen(select('combobox', 'One', ['g']))).title).toBe('g');
    expect(valueIn(await session.seen(select('listbox', 'Many', ['a', 'C'])), 'Many')).toBe('A, C');
    await fails(select('combobox', 'One', ['Pink']), /no option "Pink". Its options are "Red", "Green"/);
    await fails(select('combobox', 'One', ['Blue']), /disabled/);
    expect((await session.seen(select('combobox', 'Drawn', ['Elm']))).title).toBe('Elm');
  });

  it('scrolls the page, a box in it, and a page whose body does not scroll', async () => {
    await open(
      `<div aria-label="Box" style="height:100px;overflow:auto"><div style="height:900px">In</div></div><div style="height:5000px"></div>`,
    );
    expect((await session.seen({ type: 'scroll', ...target('scrollable', 'Box'), dy: 300 })).text).toContain(
      'scrolled=300/800',
    );
    expect((await session.seen({ type: 'scroll', dy: 1000 })).text).toContain('showing 1000-1720');
    await session.act({ type: 'scroll', dy: -9999 });
    await open(
      `<body style="margin:0;overflow:hidden"><main style="height:100vh;overflow:auto"><div style="height:2720px">App</div></main>`,
    );
    expect((await session.seen({ type: 'scroll', dy: 9999 })).text).toContain('scrolled=2000/2000');
    expect((await session.act({ type: 'scroll' })).note).toMatch(/no more to scroll/);
  });

  it("drags with the page's own drag and drop, and with the plain mouse", async () => {
    await open(`<div draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div><div style="height:1500px"></div>
      <div ondragover="return false" ondrop="document.title = event.dataTransfer.getData('text')" style="height:60px">Done</div>`);
    expect(
      (await session.seen({ type: 'drag', from: target('clickable', 'Card'), to: target('clickable', 'Done') })).title,
    ).toBe('card');
    await open(
      `<canvas onpointerdown="from = event.x" onpointermove="held = event.buttons" onpointerup="document.title = [from, held, event.x]">`,
    );
    expect((await session.seen({ type: 'drag', from: { x: 20, y: 20 }, to: { x: 200, y: 90 } })).title).toBe(
      '20,1,200',
    );
  });

  it('calls off a drop that the page would not take', async () => {
    const { url } = await open(`<a href="${site.add('Opened')}">Link</a><h1>Nowhere</h1>`);
    await fails(
      { type: 'drag', from: target('link', 'Link'), to: target('heading', 'Nowhere') },
      /does not take that drop/,
    );
    expect((await session.driver.observe()).tabs).toMatchObject([{ url }]);
  });

  it('goes back and forward, follows redirects of every kind, and reports an error status', async () => {
    const last = site.add('<title>Last</title>');
    const scripted = site.add(`<script>location.replace('${last}')</script>`);
    await open('<title>First</title>');
    expect(
      (await session.go(site.add((_, response) => response.writeHead(302, { location: scripted }).end()))).title,
    ).toBe('Last');
    expect((await session.seen({ type: 'back' })).title).toBe('First');
    expect((await session.seen({ type: 'forward' })).title).toBe('Last');
    await fails({ type: 'forward' }, /no page to go forward to/);
    expect((await session.go(`${last}#part`)).url).toBe(`${last}#part`);
    expect((await session.seen({ type: 'back' })).url).toBe(last);
    expect((await session.go(`${site.endpoint}/missing`)).text).toContain('status 404');
    await fails({ type: 'navigate', url: site.add((request) => request.destroy()) }, /No connection could be made/);
    await expect(session.act({ type: 'click' })).rejects.toMatchObject(refusal('invalid_request', /ref/));
  });
});
