import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { findPrograms } from '../src/runtime/sandbox/programs.ts';
import { claim, noChromium, openSite, PERSON, runtimeFor } from './support/pages.ts';
import { skipWithout } from './support/programs.ts';

const PDF = readFileSync(new URL('support/documents/statement.pdf', import.meta.url));
const TABLE = `<table cellpadding=4><tr><th>Item<th>Debit<th>Credit<tr><td>Office rent<td align=right>1,200.00<td>
  <tr><td>Refund<td><td align=right>310.00</table>`;
const noFullChromium = skipWithout('full Chromium', findPrograms({ chromiumPath: 'chromium' }).chromium);

describe.skipIf(noChromium).each([
  ['the usual browser', {}, false],
  ['full Chromium', { chromiumPath: 'chromium' }, noFullChromium],
])('PDFs of pages and in pages, in %s', (_browser, options, isMissing) => {
  let site;
  let other;
  let runtime;
  let session;

  beforeAll(async () => {
    [site, other] = await Promise.all([openSite(), openSite()]);
    if (!isMissing) runtime = await runtimeFor([site, { endpoint: `localhost:${other.port}` }], options);
  });
  beforeEach(async ({ skip }) => {
    skip(isMissing);
    session = await claim(runtime);
    return () => session.computer.close();
  });

  const open = (html) => session.act({ type: 'navigate', url: site.add(html) });
  const press = (name = 'Print') => session.act({ type: 'click', target: { role: 'button', name } });
  const names = async () => (await session.driver.files()).map(({ name }) => name);
  const textOf = async (name) => (await session.driver.readText(name)).text;
  const sendPdf = (_request, response) => response.writeHead(200, { 'content-type': 'application/pdf' }).end(PDF);
  const forMembers = (send) => (request, response) =>
    request.headers.cookie?.includes('in=1') ? send(request, response) : response.writeHead(403).end();
  const SIGN_IN = `<script>document.cookie = 'in=1; SameSite=Strict'</script>`;

  test('save_pdf saves the whole page with its frames, and its table reads back in columns', async () => {
    await open(`<title>March/April</title>${TABLE}<iframe src="${other.add('In a frame', 'localhost')}"></iframe>
      <p style="margin-top: 1500px">The end`);
    expect((await session.act({ type: 'save_pdf' })).note).toMatch(
      /^Saved the page as "March_April.pdf" \(\d+ bytes\)\.$/,
    );
    await session.act({ type: 'save_pdf', name: 'bill' });
    const text = await textOf('bill.pdf');
    expect(text).toContain('Item | Debit | Credit\nOffice rent | 1,200.00 | \nRefund |  | 310.00');
    expect(text).toMatch(/In a frame.*Page 2 of 2.*The end/s);
  });

  test('print() saves the page as it was at the call, with its print styles and what its fields hold', async () => {
    const style = site.add(
      forMembers((_request, response) =>
        response.writeHead(200, { 'content-type': 'text/css' }).end('@media print { button { display: none } }'),
      ),
    );
    await open(`<title>Receipt</title>${SIGN_IN}<link rel=stylesheet href="${style}"><input aria-label=Name><p id=line>Screen
      <div id=host></div><script>host.attachShadow({ mode: 'open' }).append('In a shadow');
      onafterprint = () => document.body.append('After')</script>
      <button onclick="line.textContent = 'Paper'; print(); line.textContent = 'Screen'">Print</button>`);
    await session.fill('Name', 'Ada');
    const { observation } = await press();
    expect(observation.text).toContain('After');
    expect(observation.tabs).toHaveLength(1);
    expect(await names()).toEqual(['Receipt.pdf']);
    expect((await textOf('Receipt.pdf')).split(/\s*\n\s*/).slice(1)).toEqual(['Ada', 'Paper', 'In a shadow']);
    expect((await session.act({ type: 'wait', ms: 0 })).observation.tabs).toHaveLength(1);
  });

  test.each([
    [
      'a popup that closes at once',
      `const w = open(''); w.document.write('<p>Ticket 7'); w.document.close(); w.print(); w.close()`,
    ],
    [
      'a frame that is removed at once',
      `const f = document.body.appendChild(document.createElement('iframe'));
      f.contentDocument.write('<p>Ticket 7'); f.contentWindow.print(); f.remove()`,
    ],
  ])('print() in %s saves that document alone', async (_where, script) => {
    await open(
      `<script>function go() { ${script.replace('open(', 'window.open(')} }</script><button onclick="go()">Print</button>`,
    );
    await press();
    await expect.poll(names).toEqual(['page.pdf']);
    expect(await textOf('page.pdf')).toBe('--- Page 1 of 1 ---\nTicket 7');
  });

  test("print() in another site's frame is saved, and a note names the file", async () => {
    await open(
      `<iframe src="${other.add('<title>Label</title><button onclick="print()">Print</button>', 'localhost')}"></iframe>`,
    );
    expect((await press()).note).toContain('"Label.pdf"');
    expect(await names()).toEqual(['Label.pdf']);
  });

  test('a page that prints in a loop gives few files, and can still be used', async () => {
    await open(`<button onclick="for (let n = 0; n < 5000; n++) print()">Print</button>`);
    await press();
    expect(await names()).toEqual(['page.pdf']);
    await open(`<button onclick="for (let n = 0; n < 5000; n++) { document.title = n; print() }">Print</button>`);
    await press();
    expect(await names()).toHaveLength(6);
  });

  test.each(['save_pdf', 'print()'])('%s leaves no secret in the file', async (way) => {
    const secret = 'tulip-7781-gate';
    session.vault.add({ CODE: { value: secret, domains: ['*'] } });
    await open(`<title>For ${secret}</title><p>Your code is ${secret}. <a href="/?c=${secret}">Use it</a>
      <p style="width: 60px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis">${secret}
      <p><b>tulip-77</b>81-gate<p><input aria-label=Code onblur="value = [...value].reverse().join('')">
      <iframe src="${other.add(`Framed ${secret} here`, 'localhost')}"></iframe><button onclick="print()">Print</button>`);
    await session.fill('Code', '{{CODE}}');
    await session.act({ type: 'press', keys: 'Tab' });
    await (way === 'save_pdf' ? session.act({ type: 'save_pdf' }) : press());
    expect(await names()).toEqual(['For {{CODE}}.pdf']);

    const bytes = await buffer((await session.files.read('For {{CODE}}.pdf')).content);
    const { extractText } = await import('../src/documents/extract.ts');
    const { text } = await extractText({ name: 'a.pdf', bytes });
    expect(text).toMatch(/Your code is \{\{CODE\}\}\..*Framed.*here/s);
    expect(text + bytes.toString('latin1')).not.toMatch(/tulip|7781-g|81-gate|pilut/);
  });

  test("a person's print is private", async () => {
    await open(`<title>Diagnosis</title><button onclick="print()">Print</button>`);
    const person = session.control.person(PERSON, await session.control.takeOver(PERSON));
    await person.act({ type: 'click', target: { role: 'button', name: 'Print' } });
    await expect.poll(() => session.events.filter(({ kind }) => kind === 'download')).toHaveLength(1);
    expect(await session.files.list()).toMatchObject([{ name: 'Diagnosis.pdf', private: true }]);
    expect(JSON.stringify(session.events)).not.toContain('Diagnosis');
  });

  const policy = (rules) => `<meta http-equiv=content-security-policy content="${rules}">`;
  const fromBlob = (tag) => (url) =>
    `<body><script>fetch('${url}').then((answer) => answer.blob()).then((blob) => {
    const url = URL.createObjectURL(blob);
    document.body.append(Object.assign(document.createElement('${tag}'), { type: 'application/pdf', src: url }), 'Shown');
  })</script>`;
  test.each([
    ['an embed', (url) => `<embed src="${url}?bill.pdf#page=1" type="application/pdf">Shown`],
    ['an embed with no type', (url) => `<embed src="${url}">Shown`],
    ['an object', (url) => `<object data="${url}" type="application/pdf"></object>Shown`],
    ['a frame', (url) => `<iframe src="${url}"></iframe>Shown`],
    ['an embed in a frame', (url) => `<iframe srcdoc="<embed src='${url}' type='application/pdf'>"></iframe>Shown`],
    ['an embed of a blob', fromBlob('embed')],
    ['a frame of a blob', fromBlob('iframe')],
    ['an embed of data', () => `<embed src="data:application/pdf;base64,${PDF.toString('base64')}">Shown`],
    [
      "an embed of another site's",
      () => `<embed src="${other.add(sendPdf, 'localhost')}" type="application/pdf">Shown`,
    ],
    ["a frame of another site's", () => `<iframe src="${other.add(sendPdf, 'localhost')}"></iframe>Shown`],
    ['a blob under a strict policy', (url) => policy("connect-src 'self'") + fromBlob('embed')(url)],
  ])('the PDF in %s becomes one file', async (_where, page) => {
    await open(SIGN_IN + page(site.add(forMembers(sendPdf))));
    const afterWaiting = () => session.act({ type: 'wait', text: 'Shown' }).then(names);
    await expect.poll(afterWaiting).toHaveLength(1);
    const [name, ...others] = await afterWaiting();
    expect(others).toEqual([]);
    expect(await textOf(name)).toContain('Refund |  | 310.00');
  });

  test.each([
    ['its own site', () => `'${site.add(sendPdf)}'`],
    ['another site', () => `'${other.add(sendPdf, 'localhost')}'`],
    ['a blob', () => `URL.createObjectURL(await (await fetch('${site.add(sendPdf)}')).blob())`],
  ])('a page that asks for a viewer first embeds a PDF of %s, and the frame says where it is', async (_what, url) => {
    await open(`<iframe id=frame></iframe><button onclick="frame.src = '${site.add('Next')}'">Next</button>
      <script type=module>if (navigator.pdfViewerEnabled) frame.src = ${url()}</script>`);
    const look = async () => (await session.act({ type: 'wait', ms: 0 })).observation.text;
    await expect.poll(look).toContain('its PDF goes to the files');
    await expect.poll(() => look().then(names)).toHaveLength(1);
    await press('Next');
    await expect.poll(look).not.toContain('PDF');
  });

  test('an embedded PDF is named in the note, is kept once, and says why if it cannot be had', async () => {
    const url = site.add(sendPdf);
    const page = `<embed src="${url}" type="application/pdf">`;
    for (let visit = 0; visit < 2; visit++)
      expect((await open(page)).note).toMatch(/^The embedded PDF is the file "p\d+\.pdf"/);
    expect(await names()).toHaveLength(1);
    expect((await open('<embed src="gone.pdf">')).note).toBe(
      'The download of "gone.pdf" failed: the site answered 404.',
    );
    expect((await open(policy("connect-src 'none'") + page)).note).toContain('Navigate to its address');
    const { observation, note } = await session.act({ type: 'navigate', url });
    expect(note).toContain('Downloaded');
    expect(observation.url).not.toBe(url);
  });

  test('an embed is no way round the address policy', async () => {
    const closed = await openSite(sendPdf);
    expect((await open(`<embed src="${closed.url}/bill.pdf">`)).note).toContain('failed');
    expect(closed.requests).toEqual([]);
  });
});
