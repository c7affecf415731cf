import { beforeAll, describe, expect, it } from 'vitest';
import { codeMirror5, codeMirror6On, LONG, monaco, proseMirrorOn, quill, READY, YAML } from './support/editor-pages.ts';
import { noLibraries, openLibrarySite } from './support/libraries.ts';
import { claim, noChromium, refusal, runtimeFor } from './support/pages.ts';

const PROSE = '1. Say "hello" -- twice...\n\n  # indented  *text* <b>&amp;\nlast';

describe.skipIf(noChromium || noLibraries)('typing into real editors and widgets', () => {
  let site;
  let session;
  const fails = (acting, message) => expect(acting).rejects.toMatchObject(refusal('action_failed', message));
  /** Every page has its widget at the top left, and defines `held`, which asks the library itself what it holds. */
  const type = (text) => session.act({ type: 'type', x: 200, y: 20, text });
  async function open(html) {
    await session.go(
      site.add(`<meta charset="utf-8"><body style="margin:0"><div id="box" style="width:700px;height:300px"></div>${html}
      <button style="position:fixed;right:0;bottom:0" onmousedown="return false"
        onclick="fetch('/held?' + encodeURIComponent(JSON.stringify(held())).slice(0, 15000), { method: 'POST' })">Tell</button>`),
    );
    await session.act({ type: 'wait', text: 'Ready', ms: 30_000 });
  }
  async function held() {
    const asked = site.requests.length;
    await session.click('button', 'Tell');
    const told = () => site.requests.slice(asked).find((url) => url.startsWith('/held?'));
    await expect.poll(told).toBeDefined();
    return JSON.parse(decodeURIComponent(told().slice('/held?'.length)));
  }
  const codeMirror6 = (extension?) => codeMirror6On(site, extension);
  const proseMirror = () => proseMirrorOn(site);

  beforeAll(async () => {
    site = await openLibrarySite();
    session = await claim(await runtimeFor([site]), { secrets: { TOKEN: { value: 'WWWW-iiii-0042' } } });
  });

  it.each([
    ['Monaco with EditContext', () => monaco({ editContext: true })],
    ['Monaco with a text area', () => monaco({ editContext: false })],
    ['CodeMirror 5', () => codeMirror5({})],
    ['CodeMirror 5 as contenteditable', () => codeMirror5({ inputStyle: 'contenteditable' })],
    ['CodeMirror 6', () => codeMirror6()],
  ])('leaves exactly the text in %s', async (_, page) => {
    await open(await page());
    const { elements } = await session.seen({ type: 'type', target: { role: 'textbox', name: 'Code' }, text: YAML });
    expect(await held()).toBe(YAML);
    expect(elements.filter(({ role }) => role === 'textbox')).toMatchObject([{ value: YAML }]);
    await session.act({ type: 'type', text: 'if (a):\n  b = "' });
    expect(await held()).toBe(`${YAML}if (a):\n  b = "`);
    expect((await type(LONG)).observation.text).toContain('value="⟦more lines');
    expect(await held()).toBe('LONG');
    const { observation } = await type('key: {{TOKEN}}');
    expect([await held(), observation.text.includes('WWWW')]).toEqual(['key: WWWW-iiii-0042', false]);
    await type('');
    expect(await held()).toBe('');
  });

  it.each([
    ['a read-only Monaco', () => monaco({ readOnly: true }), /read-only|did not take/],
    ['a read-only CodeMirror 5', () => codeMirror5({ readOnly: true }), /read-only|did not take/],
    [
      'a CodeMirror 6 that takes one line',
      () => codeMirror6('EditorState.changeFilter.of((change) => change.newDoc.lines < 3)'),
      /did not take/,
    ],
  ])('fails in %s', async (_, page, message) => {
    await open(await page());
    await fails(type(YAML), message);
    expect(await held()).toBe('old: 1\nolder: 2');
  });

  it.each([
    ['Quill', quill],
    ['ProseMirror', proseMirror],
  ])('leaves exactly the text in %s, and presses no Enter', async (_, page) => {
    await open(await page());
    for (const text of ['First\nSecond', PROSE, 'She said "no"', '- a', '']) {
      const { observation } = await type(text);
      expect([await held(), observation.title]).toEqual([text, '']);
      expect(observation.elements.find(({ role }) => role === 'textbox').value).toBe(text);
    }
    for (const text of ['One', ' more\nTwo']) await session.act({ type: 'type', text });
    expect(await held()).toBe('One more\nTwo');
  });

  const masked = (scripts, setUp) => `<script>box.innerHTML = '<input id="f" style="width:600px;height:40px">'</script>
    ${scripts.map((path) => `<script src="/lib/${path}"></script>`).join('')}<script>${setUp}; window.held = () => f.value; ${READY}</script>`;
  const MASKS = {
    'jquery.maskedinput': (mask) =>
      masked(['jquery/dist/jquery.js', 'jquery.maskedinput/src/jquery.maskedinput.js'], `$(f).mask('${mask}')`),
    inputmask: (mask) => masked(['inputmask/dist/inputmask.js'], `Inputmask('${mask}').mask(f)`),
    imask: (mask) => masked(['imask/dist/imask.js'], `IMask(f, { mask: '${mask.replaceAll('9', '0')}' })`),
  };

  it.each(Object.keys(MASKS))('fills a field of %s in order, every time', async (library) => {
    for (let round = 0; round < 4; round++) {
      await open(MASKS[library]('(999) 999-9999'));
      expect((await type('2025550147')).note).toMatch(/same value/);
      expect(await held()).toBe('(202) 555-0147');
    }
    await type('(303) 555-0199');
    expect(await held()).toBe('(303) 555-0199');
    await fails(type('120255501479'), /only part/);
    await open(MASKS[library]('99/99/9999'));
    await fails(type('2031-02-28'), /something other than the text/);
  });

  it("sets Material UI's slider", async () => {
    await open(
      await site.script(`import { createElement } from 'react'; import { createRoot } from 'react-dom/client';
        import Slider from '@mui/material/Slider'; let value = 20; window.held = () => value;
        createRoot(box).render(createElement(Slider, { 'aria-label': 'Volume', defaultValue: 20, step: 5, onChange: (_, to) => { value = to } }));
        ${READY}`),
    );
    const slide = (text) => session.act({ type: 'type', target: { role: 'slider', name: 'Volume' }, text });
    await slide('70');
    expect(await held()).toBe(70);
    await fails(slide('72'), /in steps of 5/);
  });
});
