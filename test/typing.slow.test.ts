import { beforeAll, describe, expect, it } from 'vitest';
import { noLibraries, openLibrarySite } from './support/libraries.ts';
import { claim, noChromium, refusal, runtimeFor } from './support/pages.ts';

const YAML = 'services:\n  web:\n    ports: ["80:80"]\n    env: {A: \'b\'}\n\n  db:\n    image: (pg\n';
const LONG = Array.from({ length: 900 }, (_, line) => `${' '.repeat((line % 3) * 2)}key${line}:\t[${line}`).join('\n');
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
  const READY = `document.body.append('Ready')`;
  /** A long text does not fit in an address, so it is compared in the page. */
  const short = (expression) =>
    `window.held = () => (${expression}) === ${JSON.stringify(LONG)} ? 'LONG' : (${expression})`;

  const monaco = (options) => `<script src="/lib/monaco-editor/min/vs/loader.js"></script><script>
    require.config({ paths: { vs: '/lib/monaco-editor/min/vs' } });
    require(['vs/editor/editor.main'], () => {
      const editor = monaco.editor.create(box, { value: 'old: 1\\nolder: 2', language: 'yaml', ariaLabel: 'Code', ...${JSON.stringify(options)} });
      ${short('editor.getValue()')}; ${READY};
    })</script>`;
  const codeMirror5 = (options) => `<link rel="stylesheet" href="/lib/codemirror5/lib/codemirror.css">
    ${['lib/codemirror', 'mode/python/python', 'addon/edit/closebrackets'].map((name) => `<script src="/lib/codemirror5/${name}.js"></script>`).join('')}
    <script>const editor = CodeMirror(box, { value: 'old: 1\\nolder: 2', mode: 'python', autoCloseBrackets: true, screenReaderLabel: 'Code', ...${JSON.stringify(options)} });
    ${short('editor.getValue()')}; ${READY}</script>`;
  const codeMirror6 = (extension = '[]') =>
    site.script(`import { basicSetup, EditorView } from 'codemirror'; import { python } from '@codemirror/lang-python';
      import { EditorState } from '@codemirror/state';
      const view = new EditorView({ doc: 'old: 1\\nolder: 2', parent: box, extensions: [basicSetup, python(), ${extension},
        EditorView.contentAttributes.of({ 'aria-label': 'Code' }), EditorView.theme({ '&': { height: '300px' } })] });
      ${short('view.state.doc.toString()')}; ${READY}`);
  const quill =
    () => `<link rel="stylesheet" href="/lib/quill/dist/quill.core.css"><script src="/lib/quill/dist/quill.js"></script>
    <script>box.innerHTML = '<p>Old <b>text</b></p><p>two</p>'; const quill = new Quill(box);
    box.addEventListener('keydown', ({ key }) => key === 'Enter' && (document.title = 'sent'), true);
    window.held = () => quill.getText().slice(0, -1); ${READY}</script>`;
  const proseMirror =
    async () => `<link rel="stylesheet" href="/lib/prosemirror-view/style/prosemirror.css"><style>p { margin: 0; line-height: 40px }</style>
    ${await site.script(`import { exampleSetup } from 'prosemirror-example-setup'; import { schema } from 'prosemirror-schema-basic';
      import { EditorState } from 'prosemirror-state'; import { EditorView } from 'prosemirror-view';
      const doc = schema.node('doc', null, ['Old', 'two'].map((text) => schema.node('paragraph', null, schema.text(text))));
      const view = new EditorView(box, { state: EditorState.create({ doc, plugins: exampleSetup({ schema, menuBar: false }) }),
        handleKeyDown: (_, { key }) => void (key === 'Enter' && (document.title = 'sent')) });
      window.held = () => view.state.doc.textBetween(0, view.state.doc.content.size, '\\n', '\\n'); ${READY}`)}`;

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
