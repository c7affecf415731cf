/* Pages with real editors in `box`. Each defines `held`, which asks the library itself what it holds. */

export const YAML = 'services:\n  web:\n    ports: ["80:80"]\n    env: {A: \'b\'}\n\n  db:\n    image: (pg\n';
export const LONG = Array.from({ length: 900 }, (_, line) => `${' '.repeat((line % 3) * 2)}key${line}:\t[${line}`).join(
  '\n',
);
export const READY = `document.body.append('Ready')`;
/** A long text does not fit in an address, so it is compared in the page. */
const short = (expression) =>
  `window.held = () => (${expression}) === ${JSON.stringify(LONG)} ? 'LONG' : (${expression})`;

export const monaco = (options) => `<script src="/lib/monaco-editor/min/vs/loader.js"></script><script>
  require.config({ paths: { vs: '/lib/monaco-editor/min/vs' } });
  require(['vs/editor/editor.main'], () => {
    const editor = monaco.editor.create(box, { value: 'old: 1\\nolder: 2', language: 'yaml', ariaLabel: 'Code', ...${JSON.stringify(options)} });
    ${short('editor.getValue()')}; ${READY};
  })</script>`;
export const codeMirror5 = (options) => `<link rel="stylesheet" href="/lib/codemirror5/lib/codemirror.css">
  ${['lib/codemirror', 'mode/python/python', 'addon/edit/closebrackets'].map((name) => `<script src="/lib/codemirror5/${name}.js"></script>`).join('')}
  <script>const editor = CodeMirror(box, { value: 'old: 1\\nolder: 2', mode: 'python', autoCloseBrackets: true, screenReaderLabel: 'Code', ...${JSON.stringify(options)} });
  ${short('editor.getValue()')}; ${READY}</script>`;
export const codeMirror6On = (site, extension = '[]') =>
  site.script(`import { basicSetup, EditorView } from 'codemirror'; import { python } from '@codemirror/lang-python';
    import { EditorState } from '@codemirror/state';
    const view = new EditorView({ doc: 'old: 1\\nolder: 2', parent: box, extensions: [basicSetup, python(), ${extension},
      EditorView.contentAttributes.of({ 'aria-label': 'Code' }), EditorView.theme({ '&': { height: '300px' } })] });
    ${short('view.state.doc.toString()')}; ${READY}`);
export const quill =
  () => `<link rel="stylesheet" href="/lib/quill/dist/quill.core.css"><script src="/lib/quill/dist/quill.js"></script>
  <script>box.innerHTML = '<p>Old <b>text</b></p><p>two</p>'; const quill = new Quill(box);
  box.addEventListener('keydown', ({ key }) => key === 'Enter' && (document.title = 'sent'), true);
  window.held = () => quill.getText().slice(0, -1); ${READY}</script>`;
export const proseMirrorOn = async (
  site,
) => `<link rel="stylesheet" href="/lib/prosemirror-view/style/prosemirror.css"><style>p { margin: 0; line-height: 40px }</style>
  ${await site.script(`import { exampleSetup } from 'prosemirror-example-setup'; import { schema } from 'prosemirror-schema-basic';
    import { EditorState } from 'prosemirror-state'; import { EditorView } from 'prosemirror-view';
    const doc = schema.node('doc', null, ['Old', 'two'].map((text) => schema.node('paragraph', null, schema.text(text))));
    const view = new EditorView(box, { state: EditorState.create({ doc, plugins: exampleSetup({ schema, menuBar: false }) }),
      handleKeyDown: (_, { key }) => void (key === 'Enter' && (document.title = 'sent')) });
    window.held = () => view.state.doc.textBetween(0, view.state.doc.content.size, '\\n', '\\n'); ${READY}`)}`;
