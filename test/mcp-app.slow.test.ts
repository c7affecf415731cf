import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { build } from 'vite';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findPrograms } from '../src/runtime/sandbox/programs.ts';
import { listen } from './support/loopback.ts';
import { connectHost, dataOf, httpTransport, textOf } from './support/mcp.ts';
import { noBrowser, serve } from './support/server.ts';

const capabilities = { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } } };
const LOGIN = `<title>Sign in</title><h1>Sign in</h1><input autofocus type="password" aria-label="Password"
  oninput="said.textContent = this.value.length + ' characters'"><p id="said"></p>`;

/** The policy that the MCP Apps specification has a host build from what a resource declares. */
function policyOf({ connectDomains = [], resourceDomains = [] }) {
  const [connect, resources] = [connectDomains.join(' '), resourceDomains.join(' ')];
  const inline = ['script-src', 'style-src'].map((name) => `${name} 'self' 'unsafe-inline' ${resources}`);
  const media = ['img-src', 'media-src'].map((name) => `${name} 'self' data: ${resources}`);
  return ["default-src 'none'", `connect-src 'self' ${connect}`, ...inline, ...media].join('; ');
}

describe.skipIf(noBrowser)('the MCP App, under the official host bridge', () => {
  let server;
  let site;
  let browser;
  let hostScript;

  beforeAll(async () => {
    site = await listen((_, response) => response.setHeader('content-type', 'text/html').end(LOGIN));
    const entry = fileURLToPath(new URL('support/mcp-app-host.js', import.meta.url));
    const options = { write: false, minify: false, lib: { entry, formats: ['iife'], name: 'host' } };
    [server, browser, hostScript] = await Promise.all([
      serve(['--price', '0', '--allow-private', site.endpoint]),
      chromium.launch({ executablePath: findPrograms().chromium }),
      build({ configFile: false, logLevel: 'error', build: options }).then(([{ output }]) => output[0].code),
    ]);
  });
  afterAll(() => Promise.all([site.close(), browser.close()]));

  const connect = () => connectHost(httpTransport(`${server.url}/mcp`, server.apiKey), { capabilities });

  async function render(host, tool, result, { isOffline = false } = {}) {
    const { resourceUri } = (await host.listTools()).tools.find(({ name }) => name === tool)._meta.ui;
    const [{ text, mimeType, _meta }] = (await host.readResource({ uri: resourceUri })).contents;
    expect(mimeType).toBe('text/html;profile=mcp-app');
    const headers = { 'content-type': 'text/html', 'content-security-policy': policyOf(isOffline ? {} : _meta.ui.csp) };
    const sandbox = await listen((_, response) => response.writeHead(200, headers).end(text));
    const chat = await listen((_, response) => response.setHeader('content-type', 'text/html').end('<body>'));
    const page = await browser.newPage({ viewport: { width: 760, height: 900 } });
    onTestFinished(() => Promise.all([page.close(), sandbox.close(), chat.close()]));
    page.setDefaultTimeout(60_000);
    await page.goto(chat.url);
    await page.addScriptTag({ content: hostScript });
    await page.exposeFunction('callTool', host.use);
    const capabilities = isOffline ? {} : { serverTools: {}, downloadFile: {} };
    await page.evaluate((given) => window.showApp(...given), [sandbox.url, result, capabilities]);
    const picture = (name) =>
      process.env.SITE_SHOTS && page.screenshot({ path: `${process.env.SITE_SHOTS}/${name}.png` });
    return { page, app: page.frameLocator('iframe'), picture };
  }

  test('a person watches, takes over when asked, and hands back, all inside the chat', async () => {
    const host = await connect();
    const started = await host.use('session_start', { startUrl: site.url });
    const { token } = started._meta['agent-computer/live-view'];
    expect(JSON.stringify([started.content, started.structuredContent])).not.toContain(token);
    const { page, app, picture } = await render(host, 'session_start', started);
    const viewer = app.locator('agent-session');
    await expect.poll(() => viewer.evaluate(({ view }) => view?.state.hasPicture)).toBe(true);

    await host.use('computer_do', { action: { type: 'ask_human', reason: 'Type your password' } });
    await app.locator('[part~=help]').getByText('Type your password').waitFor();
    await picture('mcp-app-asking');
    await app.getByRole('button', { name: 'Take over' }).click();
    await app.getByRole('button', { name: 'Hand back' }).waitFor();
    await expect.poll(() => viewer.evaluate(({ view }) => view.takeover.status)).toBe('holding');
    await page.keyboard.type('hunter2');
    expect(textOf(await host.use('session_watch', { waitS: 0 }))).toContain('A person has control now');
    await picture('mcp-app-holding');
    await app.getByRole('button', { name: 'Hand back' }).click();
    const after = await host.use('session_watch');
    expect(textOf(after)).toContain('7 characters');
    expect(JSON.stringify(after)).not.toContain('hunter2');

    await app.getByRole('button', { name: 'Open in the browser' }).click();
    await expect.poll(() => page.evaluate('openedLinks.length')).toBe(1);
    const opened = await browser.newPage();
    await opened.goto(await page.evaluate('openedLinks[0]'));
    await opened.getByRole('button', { name: 'Take over' }).waitFor();
    await opened.close();
    await page.evaluate("bridge.setHostContext({ theme: 'dark' })");
    await expect.poll(() => viewer.getAttribute('theme')).toBe('dark');
    await app.getByRole('button', { name: 'Expand' }).click();
    await app.getByRole('button', { name: 'Shrink' }).waitFor();
    await picture('mcp-app-dark');
    await host.use('session_stop');
    await expect.poll(() => viewer.evaluate(({ view }) => view?.state.replay?.status)).toBe('ready');
    await picture('mcp-app-ended');
    await app.getByRole('button', { name: 'Download receipt' }).click();
    await expect.poll(() => page.evaluate('savedFiles.length')).toBe(1);
    expect(JSON.parse(await page.evaluate('savedFiles[0].text')).receipt.sessionId).toBe(dataOf(started).sessionId);
  });

  test('a start that failed shows its error, and no buttons', async () => {
    const host = await connect();
    const { app, picture } = await render(host, 'session_start', await host.use('session_start', { startUrl: 7 }));
    await app.getByText('invalid_request').waitFor();
    expect(await app.getByRole('button').count()).toBe(0);
    await picture('mcp-app-error');
  });

  test('a host that lets it reach nothing still gets a way to the browser', async () => {
    const { id: sessionId, stop } = await server.hire({ record: false });
    onTestFinished(stop);
    const host = await connect();
    const shown = await host.use('session_view', { sessionId });
    const { page, app, picture } = await render(host, 'session_view', shown, { isOffline: true });
    await app.getByText('This chat cannot reach the server').waitFor();
    await app.getByRole('button', { name: 'Open in the browser' }).click();
    await expect.poll(() => page.evaluate('openedLinks[0]')).toContain(`/live/${sessionId}?token=`);
    await picture('mcp-app-offline');
  });
});
