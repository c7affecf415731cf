import { writeFileSync } from 'node:fs';
import puppeteer from 'puppeteer-core';
import { findOnPath } from '../../src/runtime/sandbox/machine/executables.ts';
import { startDaemon } from './daemons.ts';
import { freePort } from './loopback.ts';
import { scratchFolder } from './scratch.ts';

// Browsers that a person may watch in, each behind the same few calls. Clicks and keys are real input.

export const firefoxPath = findOnPath('firefox-esr') ?? findOnPath('firefox');
export const webkitPath = findOnPath('xvfb-run') && findOnPath('WebKitWebDriver');

export async function openFirefox() {
  // Whatever Firefox asks of its maker goes to a closed port. Loopback bypasses the proxy.
  const closed = await freePort();
  const extraPrefsFirefox = {
    'network.proxy.type': 1,
    ...Object.fromEntries(
      ['http', 'ssl'].flatMap((kind) => [
        [`network.proxy.${kind}`, '127.0.0.1'],
        [`network.proxy.${kind}_port`, closed],
      ]),
    ),
  };
  const env = { PATH: process.env.PATH, HOME: scratchFolder() };
  const options = { executablePath: firefoxPath, extraPrefsFirefox, env, timeout: 120_000 };
  const browser = await puppeteer.launch({ browser: 'firefox', ...options });
  const [page] = await browser.pages();
  await page.setViewport({ width: 1280, height: 900 });
  return {
    goto: (url) => page.goto(url, { timeout: 120_000 }),
    evaluate: (script, ...args) => page.evaluate(script, ...args),
    click: (x, y) => page.mouse.click(x, y),
    type: (text) => page.keyboard.type(text),
    async pressWithControl(key) {
      await page.keyboard.down('Control');
      await page.keyboard.press(key);
      await page.keyboard.up('Control');
    },
    screenshot: (path) => page.screenshot({ path }),
    close: () => browser.close(),
  };
}

export async function openWebKit() {
  const port = await freePort();
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), TMPDIR: scratchFolder(), NO_AT_BRIDGE: '1' };
  await startDaemon('xvfb-run', ['-a', '-s', '-screen 0 1400x1100x24', webkitPath, `--port=${port}`], port, { env });
  async function call(method, path, body?) {
    const response = await fetch(`http://127.0.0.1:${port}/session${path}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }
  const { sessionId } = await call('POST', '', { capabilities: {} });
  const post = (path, body) => call('POST', `/${sessionId}${path}`, body);
  await post('/window/rect', { width: 1280, height: 1000 });
  const perform = (type, actions) => post('/actions', { actions: [{ type, id: type, actions }] });
  const stroke = (value, between = []) => [{ type: 'keyDown', value }, ...between, { type: 'keyUp', value }];
  return {
    goto: (url) => post('/url', { url }),
    evaluate: (script, ...args) => post('/execute/sync', { script: `return (${script})(...arguments)`, args }),
    click: (x, y) =>
      perform('pointer', [
        { type: 'pointerMove', x: Math.round(x), y: Math.round(y) },
        { type: 'pointerDown', button: 0 },
        { type: 'pointerUp', button: 0 },
      ]),
    type: (text) =>
      perform(
        'key',
        [...text].flatMap((key) => stroke(key)),
      ),
    pressWithControl: (key) => perform('key', stroke('\uE009', stroke(key))),
    screenshot: async (path) => writeFileSync(path, await call('GET', `/${sessionId}/screenshot`), 'base64'),
    close: () => call('DELETE', `/${sessionId}`),
  };
}
