import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refusal, runtimeFor, valueIn } from '../../../../test/support/pages.ts';

describe.skipIf(noChromium)('typing into fields that act by themselves', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const fails = (acting, message) => expect(acting).rejects.toMatchObject(refusal('action_failed', message));
  const values = ({ elements }) => elements.filter(({ role }) => role === 'textbox').map(({ value }) => value);

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]), { secrets: { PIN: { value: 'WWWW-0042' } } });
  });

  it.each([
    ['and loses the focus', 'draw()'],
    ['and gets the focus at its start', `draw(); list.querySelectorAll('input')[row].focus()`],
    ['on a timer', 'setTimeout(draw)'],
  ])('fills a field that is redrawn at each key %s', async (_, redraw) => {
    await open(`<div id="list"></div><script>
      const counts = ['1', '1'];
      const draw = () => (list.innerHTML = ['Mug', 'Jug'].map((name, at) =>
        '<p>' + name + ' <input aria-label="Count" data-row="' + at + '" value="' + counts[at] + '"> ' + counts[at].length).join(''));
      list.oninput = ({ target }) => { const { row } = target.dataset; counts[row] = target.value; ${redraw} };
      draw()</script>`);
    const type = (text) => session.seen({ type: 'type', target: { role: 'textbox', name: 'Count', nth: 1 }, text });
    expect(values(await type('24'))).toEqual(['1', '24']);
    expect(values(await type('{{PIN}}'))).toEqual(['1', '{{PIN}}']);
  });

  it.each(['maxlength="1"', 'size="1"'])('fills boxes with %s that pass the focus on after 20 ms', async (limit) => {
    const boxes = [...'FGHIJK'].map((name) => `<input ${limit} aria-label="${name}">`).join('');
    await open(
      `<div oninput="const box = event.target; box.value && setTimeout(() => box.nextSibling?.focus(), 20)">${boxes}</div>`,
    );
    expect(values(await session.fill('F', '123456'))).toEqual([...'123456']);
    expect(values(await session.fill('F', '987650'))).toEqual([...'987650']);
  });

  it.each([
    ['setSelectionRange(0, 0)', /something other than/],
    [`setTimeout(() => { value = 'old' }, 100)`, /only part|did not take/],
    [`value = (value.replace(/\\D/g, '') / 100).toFixed(2)`, /something other than/],
  ])('fails when the page answers each key with %s', async (handler, message) => {
    await open(`<input aria-label="F" oninput="${handler}">`);
    await fails(session.fill('F', '1234'), message);
  });

  it('takes away what a field or a text area adds to the text', async () => {
    await open(`<input aria-label="City" oninput="const { length } = value;
        if (event.data && 'Berlin'.startsWith(value)) { value = 'Berlin'; setSelectionRange(length, 6) }">
      <textarea aria-label="Code" onkeydown="if (event.key === '(') setRangeText(')')"></textarea>`);
    expect(valueIn(await session.fill('City', 'Ber'), 'City')).toBe('Ber');
    expect(valueIn(await session.fill('Code', 'f(a)\n  b'), 'Code')).toBe('f(a)\n  b');
  });

  it('keeps the spaces of a plain editor, and fails if the page joins its lines', async () => {
    await open(`<div contenteditable aria-label="F">old</div>
      <div contenteditable aria-label="G" oninput="querySelector('br')?.remove(); normalize()"></div>`);
    expect(valueIn(await session.fill('F', 'a  b\n  c'), 'F')).toBe('a  b\n  c');
    expect(valueIn(await session.fill('F', ' d  e\tf'), 'F')).toBe(' d  e\tf');
    await fails(session.fill('G', 'a\nb'), /only part|something other/);
  });

  describe('a value that the page changes when the field is left', () => {
    const CLAMP = 'value = Math.min(10, value)';
    const form = (attributes, more = '') =>
      open(`<form onsubmit="document.title = 'sent ' + f.value; reset(); return false">
        <input id="f" aria-label="F" ${attributes}><input aria-label="G"><button>Send</button></form>${more}`);
    const click = (name) => session.act({ type: 'click', target: { role: 'button', name } });
    const title = async () => (await session.driver.observe()).title;

    it.each([
      ['onblur', CLAMP, '50', '10'],
      ['onchange', 'value = value.slice(0, 3)', 'Berlin', 'Ber'],
      ['onblur', `value = ''`, 'Berlin', ''],
    ])('stops the first click after %s="%s"', async (event, script, text, kept) => {
      await form(`${event}="${script}"`);
      await session.fill('F', text);
      await fails(click('Send'), new RegExp(`"F" now holds "${kept}".* not delivered`));
      expect(await title()).not.toMatch(/sent/);
      expect((await click('Send')).observation.title).toBe(`sent ${kept}`.trim());
    });

    const LATE = `onblur="setTimeout(() => { ${CLAMP} }, 100)"`;

    it('stops a click that comes before the change', async () => {
      await form(LATE);
      await session.fill('F', '50');
      await fails(click('Send'), /now holds "10".* not delivered/);
      expect(await title()).not.toMatch(/sent/);
    });

    it('clicks a button once that a late message has moved', async () => {
      await form(`onblur="setTimeout(() => { form.style.marginTop = '90px' }, 50)"`);
      await session.fill('F', '5');
      expect((await click('Send')).observation.title).toBe('sent 5');
    });

    it.each(['a bare div', '127.0.0.1', 'localhost'])('stops a click on a sender in %s', async (where) => {
      const sender = `<div id="go">Go</div><script>go.addEventListener('click', () => top.postMessage('', '*'))</script>`;
      await form(
        `onblur="${CLAMP}"`,
        `${where === 'a bare div' ? sender : `<iframe src="${site.add(sender, where)}"></iframe>`}
        <script>onmessage = () => { document.title += 'sent ' + f.value + ';' }</script>`,
      );
      const go = () => session.act({ type: 'click', target: { name: 'Go' } });
      await session.fill('F', '50');
      await fails(go(), /now holds "10".* not delivered/);
      await go();
      await expect.poll(title).toBe('sent 10;');
      await session.fill('F', '7');
      await go();
      await expect.poll(title).toBe('sent 10;sent 7;');
    });

    it('stops a closing Enter', async () => {
      await form(`onchange="${CLAMP}"`);
      await fails(session.fill('F', '50\n'), /now holds "10".* not delivered/);
      expect(await title()).not.toMatch(/sent/);
      expect((await session.fill('F', '7\n')).title).toBe('sent 7');
    });

    it.each([
      { type: 'press', keys: 'Tab' },
      { type: 'type', target: { role: 'textbox', name: 'G' }, text: 'a' },
    ])('is noted by $type', async (action) => {
      await form(`onblur="setTimeout(() => { ${CLAMP} }, 20)"`);
      await session.fill('F', '50');
      expect((await session.act(action)).note).toMatch(/"F" now holds "10"/);
      expect((await click('Send')).observation.title).toBe('sent 10');
    });

    it('is not given if it comes from a secret', async () => {
      await form('onblur="value = value.slice(2)"');
      await session.fill('F', '{{PIN}}');
      await fails(click('Send'), /"F" now holds another value/);
    });

    it.each([
      ['keeps it', '', 'sent 50'],
      ['formats it', 'onblur="value = Number(value).toFixed(2)"', 'sent 50.00'],
      ['makes a tag of it', `onblur="form.append(value); value = ''"`, 'sent'],
    ])('lets the click through if the page %s', async (_, attributes, sent) => {
      await form(attributes);
      await session.fill('F', '50');
      const { observation, note } = await click('Send');
      expect([observation.title, note]).toEqual([sent, undefined]);
    });

    it('lets a suggestion be clicked', async () => {
      const suggestion = `<button id="hint" hidden onclick="document.title = f.value = 'Berlin'">Berlin</button>`;
      await form(`oninput="hint.hidden = false" onblur="value = ''"`, suggestion);
      await session.fill('F', 'Ber');
      expect((await click('Berlin')).observation.title).toBe('Berlin');
    });

    it.each(['type="number" min="1" max="10"', 'role="spinbutton" aria-valuemin="1" aria-valuemax="10"'])(
      'fails at once outside the limits of %s',
      async (attributes) => {
        await form(attributes);
        const type = (text) => session.seen({ type: 'type', target: { role: 'spinbutton', name: 'F' }, text });
        for (const text of ['50', '0\n']) await fails(type(text), /takes a number from 1 to 10/);
        expect((await type('10\n')).title).toBe('sent 10');
      },
    );
  });

  describe('an ARIA slider', () => {
    const slide = (text) => session.seen({ type: 'type', target: { role: 'slider', name: 'S' }, text });
    const slider = (
      script,
      max = 100,
    ) => `<div id="track" style="position:relative;margin:20px;width:400px;height:20px">
      <div id="s" role="slider" tabindex="0" aria-label="S" aria-valuemin="0" aria-valuemax="${max}" style="position:absolute;width:20px;height:20px"></div></div>
      <script>let now; const set = (to) => { s.ariaValueNow = now = Math.max(0, Math.min(${max}, to)); s.style.left = now / ${max} * 400 - 10 + 'px' };
      set(20); ${script}</script>`;
    const keys = (step) =>
      `s.onkeydown = ({ key }) => set(now + ({ ArrowRight: ${step}, ArrowLeft: -(${step}) }[key] ?? 0));`;
    const mouse = (max) =>
      `onpointermove = ({ buttons, x }) => buttons && set(Math.round((x - track.offsetLeft) / 400 * ${max}));`;

    it.each([
      ['keys', slider(keys(1)), '70'],
      ['keys, downwards', slider(keys(1)), '3'],
      ['reversed keys', slider(keys(-5)), '70'],
      ['the mouse alone', slider(mouse(100)), '70'],
      ['a click alone', slider('onclick = ({ x }) => set(Math.round((x - track.offsetLeft) / 4))'), '70'],
      ['both, over a long way', slider(keys(1) + mouse(10_000), 10_000), '7013'],
    ])('is set with %s', async (_, html, text) => {
      await open(html);
      expect(valueIn(await slide(text), 'S')).toBe(text);
    });

    it('fails where it cannot get', async () => {
      await open(slider(keys(10)));
      await fails(slide('75'), /is at 80, and not 75/);
      await fails(slide('101'), /from 0 to 100/);
      await fails(slide('loud'), /takes a number/);
      await open(slider(''));
      await fails(slide('70'), /is at 20/);
    });
  });
});
