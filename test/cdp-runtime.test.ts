import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { rawClient } from './support/cdp-client.ts';
import { AGENT, CALLER, claim, noChromium, openSite, PERSON, refusal, runtimeFor } from './support/pages.ts';
import { scratchFolder } from './support/scratch.ts';

const FORM = `<title>Form</title><button onclick="this.textContent = 'Clicked'">Press</button>
  <label>Note <input id="note"></label><input type="file" id="file">`;

describe.skipIf(noChromium)('a CDP endpoint', () => {
  let site;
  let denied;
  let runtime;
  const computers = [];

  async function open(from = runtime, options = {}) {
    const session = await claim(from, options);
    computers.push(session.computer);
    const { url } = await session.driver.openCdp();
    const summaries = () => session.events.filter(({ kind }) => kind === 'action').map(({ summary }) => summary);
    return { ...session, url, summaries };
  }

  async function pageOf(url) {
    const browser = await chromium.connectOverCDP(url);
    return { browser, page: browser.contexts()[0].pages()[0] };
  }

  beforeAll(async () => {
    [site, denied] = [await openSite(), await openSite()];
    runtime = await runtimeFor([site]);
  });

  afterEach(() => Promise.all(computers.splice(0).map((computer) => computer.close())));

  test('Playwright drives the tab that actions and frames show, and is in the log', async () => {
    const session = await open();
    const { browser, page } = await pageOf(session.url.replace('ws:', 'http:'));
    const url = site.add(FORM);
    await page.goto(url);
    await page.getByText('Press').click();
    await page.getByLabel('Note').fill('héllo 世界');
    await page.setInputFiles('#file', { name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('abc') });
    expect(await page.evaluate('file.files[0].text()')).toBe('abc');
    expect((await page.screenshot()).subarray(1, 4).toString()).toBe('PNG');
    expect(await session.text()).toMatch(/Clicked.*héllo 世界/s);
    expect(session.summaries()).toEqual(
      expect.arrayContaining([`Go to ${url} (CDP)`, expect.stringMatching(/^Click \(/), 'Use the keyboard (CDP)']),
    );
    expect(session.events.find(({ kind }) => kind === 'action').actor).toEqual(CALLER);

    const second = await browser.newPage();
    await second.goto(site.add('<title>Second</title>'));
    expect((await session.driver.observe()).title).toBe('Second');
    await page.keyboard.press('a');
    expect((await session.driver.observe()).title).toBe('Form');
    await browser.close();
    expect(await session.text()).toContain('Clicked');
  });

  test("Puppeteer drives it, uploads the session's files, and leaves the viewport as it found it", async () => {
    const session = await open();
    await session.driver.writeFile('b.txt', Buffer.from('from the session'));
    const browser = await puppeteer.connect({ browserWSEndpoint: session.url });
    const page = await browser.newPage();
    await page.goto(site.add(`${FORM}<script>onresize = () => document.title = innerWidth</script>`));
    await page.click('button');
    await page.type('#note', 'abc');
    await (await page.$('#file')).uploadFile('b.txt');
    expect(await page.evaluate('file.files[0].text()')).toBe('from the session');
    expect(await page.evaluate('[note.value, innerWidth]')).toEqual(['abc', 800]);
    expect((await page.screenshot()).length).toBeGreaterThan(1000);
    await browser.close();
    await expect.poll(() => session.text()).toMatch(/Page: 1280.*Clicked/s);
  });

  test("a client's interception and a caller's action do not wait for each other", async () => {
    const session = await open();
    const { browser } = await pageOf(session.url);
    await browser.contexts()[0].route('**/*', (route) => route.fulfill({ contentType: 'text/html', body: 'Routed' }));
    expect((await session.seen({ type: 'tab', op: 'new', url: site.add('Real') })).text).toContain('Routed');
  });

  test("cookies are the session's own, whichever CDP session asks", async () => {
    const session = await open();
    const send = await (await rawClient(session.url)).firstPage();
    await send('Storage.setCookies', { cookies: [{ name: 'a', value: '1', url: site.url }] });
    const { page } = await pageOf(session.url);
    await page.context().addCookies([{ name: 'b', value: '2', url: site.url }]);
    expect((await session.go(site.add('<body><script>document.write(document.cookie)</script>'))).text).toMatch(
      /a=1; b=2/,
    );
    expect((await send('Storage.getCookies')).cookies).toHaveLength(2);
  });

  test("a client's input waits for a caller's action, and does not mix with it", async () => {
    const session = await open();
    await session.go(site.add('<textarea autofocus aria-label="Text"></textarea>'));
    const send = await (await rawClient(session.url)).firstPage();
    const typing = session.fill('Text', 'a'.repeat(100));
    await Promise.all([typing, ...Array.from({ length: 50 }, () => send('Input.insertText', { text: 'b' }))]);
    expect(await session.text()).toContain('a'.repeat(100) + 'b'.repeat(50));
  });

  test('every context obeys the egress policy, and none has a proxy of its own', async () => {
    const session = await open();
    const { browser, page } = await pageOf(session.url);
    for (const each of [page, await browser.newPage()]) {
      expect((await each.goto(denied.add('Denied'))).status()).toBe(403);
    }
    await expect(browser.newContext({ proxy: { server: denied.url } })).rejects.toThrow(/network of its own/);
    expect(denied.connections()).toBe(0);
    expect(session.events).toContainEqual(expect.objectContaining({ kind: 'action', ok: false }));
  });

  test("with no jail, the machine's files stay out of reach, and downloads go to the session", async () => {
    const folder = scratchFolder();
    const path = join(folder, 'private.txt');
    const fileUrl = pathToFileURL(path).href;
    writeFileSync(path, 'private');
    const session = await open(await runtimeFor([site], { isolation: 'process' }));
    const download = site.add((_request, response) =>
      response.writeHead(200, { 'content-disposition': 'attachment; filename=got.txt' }).end('got'),
    );
    await session.go(site.add(`${FORM}<a href="${download}">Get</a>`));
    const client = await rawClient(session.url);
    const send = await client.firstPage();
    for (const url of [fileUrl, ` ${fileUrl}`, `view-source:${fileUrl}`, 'chrome://version']) {
      await expect(send('Page.navigate', { url })).rejects.toThrow(/Only http/);
      await expect(client.send('Target.createTarget', { url })).rejects.toThrow(/Only http/);
    }
    const { frame } = (await send('Page.getFrameTree')).frameTree;
    const world = await send('Page.createIsolatedWorld', { frameId: frame.id, grantUniveralAccess: true });
    const expression = `fetch('${fileUrl}').then((answer) => answer.text(), () => 'refused')`;
    const read = await send('Runtime.evaluate', {
      expression,
      contextId: world.executionContextId,
      awaitPromise: true,
    });
    expect(read.result.value).toBe('refused');
    const { objectId } = (await send('Runtime.evaluate', { expression: 'file' })).result;
    await expect(send('DOM.setFileInputFiles', { objectId, files: [path] })).rejects.toThrow(/private\.txt/);
    const drop = { type: 'drop', x: 1, y: 1, data: { items: [], files: [path], dragOperationsMask: 1 } };
    await expect(send('Input.dispatchDragEvent', drop)).rejects.toThrow(/cannot be dragged/);

    await client.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: folder });
    const { page } = await pageOf(session.url);
    const [seen] = await Promise.all([page.waitForEvent('download'), page.getByText('Get').click()]);
    expect(seen.suggestedFilename()).toBe('got.txt');
    expect(await session.driver.files()).toMatchObject([{ name: 'got.txt', size: 3 }]);
    expect(readdirSync(folder)).toEqual(['private.txt']);
  });

  test('bad messages get errors, and the connection goes on', async () => {
    const client = await rawClient((await open()).url);
    for (const text of ['', 'null', '{', '{"id":"1","method":"Page.enable"}']) client.socket.send(text);
    await expect(client.send('Page.enable', {}, 'unknown')).rejects.toThrow(/not found/);
    await expect(client.send('Browser.crash')).rejects.toThrow(/not available/);
    expect(client.messages.filter(({ error }) => error?.code === -32600)).toHaveLength(4);
    expect((await client.send('Browser.getVersion')).product).toMatch(/Chrom/);
  });

  test('nothing is answered without the path', async () => {
    const { origin } = new URL((await open()).url);
    expect((await fetch(`${origin.replace('ws:', 'http:')}/json/version`)).status).toBe(404);
    await expect(rawClient(`${origin}/other`)).rejects.toThrow(/404/);
  });

  test('after a takeover no input lands, held keys are let go, and a client sees nothing until the hand-back', async () => {
    const session = await open();
    await session.go(
      site.add(`<input autofocus>
        <script>keys = 0; onkeydown = () => keys++; onkeyup = (e) => { if (e.key === 'Shift') document.title = 'Up' }</script>
        <button onclick="this.textContent = 'Keys ' + keys">Count</button>`),
    );
    const client = await rawClient(session.url);
    const send = await client.firstPage();
    await send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Shift', code: 'ShiftLeft' });
    const typing = (async () => {
      for (;;) await Promise.all([1, 2, 3].map(() => send('Input.dispatchKeyEvent', { type: 'keyDown', key: 'a' })));
    })().catch((error) => error.message);
    await expect.poll(() => client.messages.length).toBeGreaterThan(20);

    const fence = await session.control.takeOver(PERSON);
    const person = session.control.person(PERSON, fence);
    const count = async () => {
      const { ref } = (await person.observe()).elements.at(-1);
      return (await person.act({ type: 'click', ref })).observation;
    };
    const first = await count();
    expect(first.title).toBe('Up');
    expect(await typing).toMatch(/A person has control/);
    await expect(rawClient(session.url)).rejects.toThrow(/409/);
    expect((await count()).text).toBe(first.text);

    await session.control.handBack(PERSON, fence);
    const { page } = await pageOf(session.url);
    expect(await page.title()).toBe('Up');
  });

  test('commands wait while the computer is held', async () => {
    const session = await open();
    const send = await (await rawClient(session.url)).firstPage();
    const resume = session.control.pause();
    const ran = send('Runtime.evaluate', { expression: 'document.title = "Ran"' });
    for (let round = 0; round < 5; round++) expect((await session.driver.observe()).title).not.toBe('Ran');
    resume();
    await ran;
    expect((await session.driver.observe()).title).toBe('Ran');
  });

  test("a turn's clients act as that actor, shut callers out, and go with the turn", async () => {
    const session = await open();
    const callers = await rawClient(session.url);
    const turn = await session.control.takeTurn(AGENT);
    expect(await callers.closed).toMatch(/The agent has control/);
    await expect(rawClient(session.url)).rejects.toThrow(/409/);
    const { url } = await turn.openCdp();
    const [{ page }, other] = [await pageOf(url), await rawClient(url)];
    await page.goto(site.add(FORM));
    expect(session.events.findLast(({ summary }) => summary?.startsWith('Go to')).actor).toEqual(AGENT);

    const fence = await session.control.takeOver(PERSON);
    await other.closed;
    await session.control.handBack(PERSON, fence);
    const again = await rawClient(url);
    turn.release();
    await again.closed;
    await expect(turn.openCdp()).rejects.toMatchObject(refusal('control_held'));
  });

  test('secrets cut clients off, and refuse new ones', async () => {
    const session = await open();
    const client = await rawClient(session.url);
    session.vault.add({ CODE: { value: 'late-secret', domains: ['*'] } });
    expect(await client.closed).toMatch(/Secrets were added/);
    await expect(rawClient(session.url)).rejects.toThrow(/403/);
    await expect(session.driver.openCdp()).rejects.toMatchObject(refusal('forbidden', /secrets/));
  });

  test('a typed password is in no event, even when the form puts it in the address', async () => {
    const session = await open();
    const { page } = await pageOf(session.url);
    await page.goto(site.add('<form><input type="password" name="pw"></form>'));
    await page.locator('input').pressSequentially('typed-by-client');
    await Promise.all([page.waitForURL(/pw=typed-by-client/), page.keyboard.press('Enter')]);
    await expect.poll(() => JSON.stringify(session.events)).toContain('pw=[hidden]');
    expect(JSON.stringify(session.events)).not.toContain('typed-by');
  });

  test('a flood of commands makes a bounded log that says what it left out', async () => {
    const session = await open();
    const client = await rawClient(session.url);
    await Promise.allSettled(Array.from({ length: 2000 }, () => client.send('Tracing.start')));
    client.socket.close();
    await expect.poll(() => session.summaries().at(-1)).toMatch(/too fast to log/);
    expect(session.summaries().length).toBeLessThan(300);
  });
});
