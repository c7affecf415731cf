import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { claim, coloursIn, noChromium, noWindowed, openSite, PERSON, runtimeFor } from './support/pages.ts';

/** The page reports, to its site, what it holds and where the buttons of an open picker are. */
const REPORTER = `<script>
  const heard = [];
  for (const type of ['change', 'submit', 'click']) addEventListener(type, (event) => heard.push(type), true);
  addEventListener('submit', (event) => event.preventDefault());
  let isTelling = false;
  setInterval(async () => {
    const controls = document.querySelector('field-picker')?.shadowRoot.querySelectorAll('button:enabled, input') ?? [];
    const spots = [...controls].map((each) => {
      const { x, y, width, height } = each.getBoundingClientRect();
      return [each.ariaLabel ?? each.textContent, { x: x + width / 2, y: y + height / 2 }];
    });
    const state = JSON.stringify({ value: field.value, heard, spots: Object.fromEntries(spots) });
    if (isTelling || state === window.told) return;
    isTelling = true;
    await fetch('/state' + location.pathname, { method: 'POST', body: (window.told = state) });
    isTelling = false;
  }, 20);
</script>`;
const PLACED =
  'id="field" aria-label="Field" style="position:fixed;left:0;top:0;width:240px;height:30px;box-sizing:border-box"';
const ICON = { x: 228, y: 15 };

for (const kind of ['headless', 'windowed']) {
  const windowed = kind === 'windowed';

  describe.skipIf(windowed ? noWindowed : noChromium)(`pickers in a ${kind} browser`, () => {
    const states = new Map();
    let site;
    let session;
    let fence;
    let raw;
    let path;
    const state = () => states.get(`/state${path}`) ?? { spots: {} };
    const names = () => expect.poll(() => Object.keys(state().spots));
    const holds = (value) => expect.poll(() => state().value).toBe(value);

    async function open(html, { asPerson = true } = {}) {
      if (fence && session.control.renew(PERSON, fence)) await session.control.handBack(PERSON, fence);
      fence = undefined;
      const url = site.add(`<body style="background:#f00">${html}${REPORTER}`);
      path = new URL(url).pathname;
      await session.go(url);
      fence = asPerson && (await session.control.takeOver(PERSON));
      raw = fence && session.control.openRawInput(PERSON, fence);
    }
    async function click(point) {
      for (const type of ['move', 'down', 'up']) await raw.send({ type, ...point });
    }
    async function press(...keys) {
      for (const key of keys) for (const down of [true, false]) await raw.send({ type: 'key', key, down });
    }
    async function choose(name) {
      await names().toContain(name);
      const picture = process.env.EMBED_SHOTS && (await session.control.person(PERSON, fence).screenshot());
      if (picture) writeFileSync(join(process.env.EMBED_SHOTS, `${kind}-${name}.jpg`), picture.bytes);
      await click(state().spots[name]);
    }

    beforeAll(async () => {
      site = await openSite(async (request, response) => {
        const body = Buffer.concat(await request.toArray());
        if (body.length > 0) states.set(request.url, JSON.parse(body));
        response.end();
      });
      const settings = { windowed, viewport: { width: 720, height: 400 } };
      session = await claim(await runtimeFor([site]), { settings });
    });
    afterAll(() => session.computer.close());

    it('shows a calendar in the picture, which takes no typing and sets nothing at Enter', async () => {
      await open(`<form><input type="date" ${PLACED}><button hidden></button></form>`);
      await click(ICON);
      await names().toContain('Today');
      const picture = await session.control.person(PERSON, fence).screenshot();
      await press('Enter');
      await names().toEqual([]);
      expect(state()).toMatchObject({ value: '', heard: ['click'] });
      await press(' ');
      await names().toContain('Today');
      await press('Escape');
      await names().toEqual([]);
      await click(ICON);
      await names().toContain('Today');
      await press(...'03092031');
      await holds('2031-03-09');
      await names().toContain('March 20, 2031');
      await open('<input id="field">', { asPerson: false });
      const [[, green]] = (await coloursIn(session, site, picture, [{ x: 4, y: 150 }])).colours;
      expect(green).toBeGreaterThan(200);
    });

    it.each([
      ['type="date" value="2030-01-31"', ['Next month', 'February 14, 2030'], '2030-02-14'],
      ['type="month" value="2030-01"', ['Next year', 'May 2031'], '2031-05'],
      ['type="week" value="2030-W02"', ['January 24, 2030'], '2030-W04'],
      ['type="time" min="09:15" step="900"', ['Hour 14', 'Minute 45', 'Done'], '14:45'],
      ['type="time" step="1" value="01:02:03"', ['Second 59', 'Done'], '01:02:59'],
      ['type="datetime-local" min="2030-01-10T08:30"', ['January 10, 2030', 'Hour 17', 'Done'], '2030-01-10T17:30'],
      ['type="color"', ['#ff8800'], '#ff8800'],
    ])('picks in a field of %s, and the page hears no click of it', async (attributes, choices, value) => {
      await open(`<input ${attributes} ${PLACED}>`);
      await click(ICON);
      for (const name of choices) {
        await names().toContain(name);
        const before = state();
        await choose(name);
        await expect.poll(state).not.toBe(before);
      }
      await holds(value);
      await names().toEqual([]);
      expect(state().heard.filter((type) => type !== 'change')).toEqual(['click']);
      expect(state().heard).toContain('change');
    });

    it("offers no day outside a field's limits, and closes at Escape before the dialog does", async () => {
      await open(`<dialog id="box"><input type="date" min="2030-01-10" max="2030-01-14" step="2" ${PLACED}></dialog>
        <script>box.showModal()</script>`);
      await click(ICON);
      await names().toContain('January 10, 2030');
      const days = Object.keys(state().spots).filter((name) => name.endsWith('2030'));
      expect(days).toEqual(['January 10, 2030', 'January 12, 2030', 'January 14, 2030']);
      await press('Escape');
      await names().toEqual([]);
      await click(ICON);
      await names().toContain('January 12, 2030');
      const [before, after] = ['January 10, 2030', 'January 12, 2030'].map((name) => state().spots[name]);
      await click({ x: (before.x + after.x) / 2, y: before.y });
      await choose('January 12, 2030');
      await holds('2030-01-12');
    });

    it('opens for a script, also for a hidden field, and takes a typed colour', async () => {
      const opener = (call) =>
        `<button style="position:fixed;inset:0;width:100px;height:30px" onclick="field.${call}()">Open</button>`;
      await open(
        `${opener('showPicker')}<input id="field" type="date" value="2030-01-01" style="opacity:0;pointer-events:none">`,
      );
      await click({ x: 20, y: 15 });
      await choose('January 20, 2030');
      await holds('2030-01-20');
      await open(`${opener('click')}<input id="field" type="color" hidden>`);
      await click({ x: 20, y: 15 });
      await choose('Hex code');
      await press('End', ...Array(6).fill('Backspace'), ...'12ab34', 'Enter');
      await holds('#12ab34');
      await names().toEqual([]);
    });

    /** The root is made during the takeover, so that no observation has found it. */
    async function openInClosedRoot(html) {
      await open(`<div id="host"></div><script>
        field = {};
        onpointermove = () => {
          onpointermove = null;
          const root = host.attachShadow({ mode: 'closed' });
          root.innerHTML = '${html}';
          requestAnimationFrame(() => requestAnimationFrame(() => (field = root.firstChild)));
        };
        setInterval(() => field.matches?.('select:open') && field.style.appearance && (heard[0] = 'drawn'), 20);
      </script>`);
      await raw.send({ type: 'move', x: 300, y: 300 });
      await expect.poll(() => state().value).toBeDefined();
    }

    it('works in a closed shadow root', async () => {
      await openInClosedRoot(`<input type="date" value="2030-01-01" ${PLACED}>`);
      await click(ICON);
      await choose('January 20, 2030');
      await holds('2030-01-20');
      await click(ICON);
      await names().toContain('Today');
      await press(...'03092031', 'Enter');
      await holds('2031-03-09');
      await names().toEqual([]);

      await openInClosedRoot(`<select ${PLACED}><option>One<option>Two<option>Three</select>`);
      await click(ICON);
      await expect.poll(() => state().heard).toContain('drawn');
      await click({ x: 60, y: 95 });
      await holds('Three');
    });

    it.each([
      ['color', 'click', '#ff8800', '#ff8800'],
      ['date', 'showPicker', 'January 20, 2030', '2030-01-20'],
    ])('opens for a %s field outside the document, and takes no keys afterwards', async (type, call, name, value) => {
      await open(`<script>field = Object.assign(document.createElement('input'), { type: '${type}', value: '2030-01-01' })</script>
        <input ${PLACED.replace('id="field"', '')} onclick="field.${call}()" oninput="field = this">`);
      await click({ x: 20, y: 15 });
      await choose(name);
      await holds(value);
      await press(...'ok');
      await holds('ok');
    });

    it('leaves a field alone whose page has a picker of its own', async () => {
      await open(
        `<input type="color" ${PLACED} onclick="event.preventDefault(); setTimeout(() => value = '#010203', 50)">`,
      );
      await click(ICON);
      await holds('#010203');
      expect(state().spots).toEqual({});
    });

    const LIST = `<form><input list="towns" ${PLACED}></form><datalist id="towns"><option>Bergen<option>Bern<option>Oslo</datalist>`;

    it('suggests to a person, by mouse and by keys', async () => {
      await open(LIST);
      await click({ x: 20, y: 15 });
      await choose('Oslo');
      await holds('Oslo');
      await press(...Array(4).fill('Backspace'), ...'ber');
      await names().toEqual(['Bergen', 'Bern']);
      // The browser's own list, where it has one, opens a moment after the typing.
      await new Promise((resolve) => setTimeout(resolve, 700));
      await press('ArrowDown', 'ArrowDown', 'Enter');
      await holds('Bern');
      expect(state().heard).not.toContain('submit');
      await press('Enter');
      await expect.poll(() => state().heard).toContain('submit');
    });

    it('shows an agent the picker that it opens, and no suggestions', async () => {
      await open(`<input type="date" value="2030-01-01" ${PLACED} onclick="showPicker()">`, { asPerson: false });
      await session.act({ type: 'click', x: 120, y: 15 });
      await names().toContain('Today');
      await session.click('button', 'January 9, 2030');
      await holds('2030-01-09');
      await session.act({ type: 'click', ...ICON });
      await names().toContain('Today');
      await session.act({ type: 'type', target: { name: 'Field' }, text: '2031-05-06' });
      await holds('2031-05-06');
      await names().toEqual([]);
      await open(LIST, { asPerson: false });
      const { observation } = await session.act({ type: 'type', target: { name: 'Field' }, text: 'Ber' });
      expect(observation.elements).toHaveLength(1);
      await session.act({ type: 'press', keys: 'ArrowDown' });
      await session.act({ type: 'press', keys: 'Enter' });
      await expect.poll(state).toMatchObject({ value: 'Ber', heard: expect.arrayContaining(['submit']) });
    });
  });
}
