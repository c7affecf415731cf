import { beforeAll, describe, expect, it } from 'vitest';
import { claimDesktop, skipWithoutDesktop } from './support/desktops.ts';
import { codeMirror5, codeMirror6On, monaco, proseMirrorOn, quill, YAML } from './support/editor-pages.ts';
import { noLibraries, openLibrarySite } from './support/libraries.ts';
import { refusal, runtimeFor } from './support/pages.ts';

describe.skipIf(skipWithoutDesktop() || noLibraries)("typing into a desktop's browser", () => {
  let site;
  let desktop;
  const CODE = YAML.trimEnd();
  const fails = (action, message) =>
    expect(desktop.act(action)).rejects.toMatchObject(refusal('action_failed', message));
  const into = (name, text) => ({ type: 'type', target: { name }, text });
  const intoEditor = (text) => ({ type: 'type', x: 200, y: 100, text });
  const told = () => JSON.parse(decodeURIComponent(site.requests.findLast((url) => /^\/held/.test(url)).slice(6)));

  async function openEditor(html) {
    await desktop.go(
      site.add(`<meta charset="utf-8"><body style="margin:0"><div id="box" style="width:700px;height:300px"></div>${html}
      <script>let last; setInterval(() => { const now = JSON.stringify(window.held?.() ?? null);
        if (now !== last) fetch('/held?' + encodeURIComponent(last = now), { method: 'POST' }) }, 50)</script>`),
    );
    await desktop.act({ type: 'wait', text: 'Ready', ms: 30_000 });
  }

  beforeAll(async () => {
    site = await openLibrarySite();
    desktop = await claimDesktop(await runtimeFor([site]));
  });

  it.each([
    ['Monaco', () => monaco({}), CODE, /only a screenshot/],
    ['CodeMirror 5', () => codeMirror5({}), CODE, /image/],
    ['CodeMirror 6', () => codeMirror6On(site), CODE, /value="services:\\n {2}web:/],
    ['Quill', quill, '- Say "hi"\n# two', /value="- Say \\"hi\\"\\n# two/],
    ['ProseMirror', () => proseMirrorOn(site), '- Say "hi"\n# two', /value="- Say/],
  ])('leaves exactly the text in %s', async (_, page, text, shown) => {
    await openEditor(await page());
    await desktop.act(intoEditor(text));
    expect((await desktop.seen({ type: 'type', text: ' (a' })).text).toMatch(shown);
    await expect.poll(told).toBe(`${text} (a`);
  });

  it("takes an empty block's prompt for no value", async () => {
    await desktop.go(
      site.add(`<style>span::after { content: 'Add title' }</style>
        <h1 contenteditable role=textbox aria-multiline=true aria-label=Title>&#xFEFF;<span></span></h1>`),
    );
    expect(await desktop.text()).toMatch(/textbox "Title"(?! value)/);
  });

  it('fails in an editor that keeps its old text', async () => {
    await openEditor(await codeMirror6On(site, 'EditorState.changeFilter.of((change) => change.newDoc.lines < 3)'));
    await fails(intoEditor(CODE), /did not take the text/);
  });

  it('checks dates, limits and typing at the focus', async () => {
    await desktop.go(
      site.add(`<input type=date aria-label=Due><input type=number aria-label=Count min=1 max=5>
        <input type=number aria-label=Free><input aria-label=Short maxlength=4>`),
    );
    await fails({ type: 'type', text: 'x = 5' }, /No field has the focus/);
    await fails(into('Month Due', '2031-03-14'), /changed the text.* as in 03/);
    await fails(into('Month Due', '02/30/2031'), /no valid value/);
    expect((await desktop.seen(into('Month Due', '03142031'))).text).toMatch(/"03".*"14".*"2031"/);
    await fails(into('Count', '9\n'), /within the field's limits/);
    await desktop.act(into('Free', '-9'));
    await desktop.act(into('Short', 'ab'));
    await desktop.act({ type: 'type', text: 'c' });
    await fails({ type: 'type', text: 'def' }, /"Short" (kept only a part|changed)/);
  });

  it('sends no value that the page changed as its field was left', async () => {
    await desktop.go(
      site.add(`<input id=f aria-label=Amount onchange="value = Math.min(value, 10)"><input aria-label=Other>
        <button onclick="fetch('/sent?' + f.value)">Send</button>`),
    );
    const send = { type: 'click', target: { name: 'Send' } };
    const sent = () => site.requests.filter((url) => url.startsWith('/sent'));
    await desktop.act(into('Amount', '50'));
    await fails(send, /now holds "10".* not delivered/);
    await desktop.act(into('Amount', '7'));
    await desktop.act(send);
    await expect.poll(sent).toEqual(['/sent?7']);
    await desktop.act(into('Amount', '60'));
    expect((await desktop.act(into('Other', 'x'))).note).toMatch(/"Amount" now holds "10"/);
  });
});
