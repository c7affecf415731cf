import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts';
import { beforeAll, describe, expect, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { freePort } from './support/loopback.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';
import { visit } from './support/site.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const read = (path) => readFileSync(root + path, 'utf8');
const filesIn = (folder) => readdirSync(root + folder).map((name) => `${folder}/${name}`);

/** What each example must print. */
const PRINTS = {
  'examples/brain.js': /Hello, Ada/,
  'examples/engines.js': /Nothing was paid\. No model is set up/,
  'examples/playwright.js': /Price: \$9\.25/,
  'examples/puppeteer.js': /Price: \$9\.25/,
  'examples/room.js': /In the folder: page\.txt\nNo model is set up/,
  'examples/runtime.js': /./,
  'examples/sdk.js': /Total: \$38\.00/,
  'examples/x402.js': /Price: \$9\.25/,
  'examples/mcp.js': /can watch at .*Tea things/s,
  'examples/webhook.js': /session\.ended ses_\w+ finished/,
  'examples/shell.sh': /Tea things.*Your cart is empty.*Stopped by the hirer/s,
};

test('every example is run here, and every snippet of code in the docs is part of one', () => {
  expect(filesIn('examples').sort()).toEqual([...Object.keys(PRINTS), 'examples/scene.js'].sort());
  const lines = (code) =>
    code
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  const examples = filesIn('examples').map((path) => new Set(lines(read(path))));
  for (const path of ['README.md', ...filesIn('docs').filter((name) => name.endsWith('.md'))]) {
    for (const [, snippet] of read(path).matchAll(/^```(?:js|ts)\n(.*?)^```/gms)) {
      expect(
        examples.some((example) => lines(snippet).every((line) => example.has(line))),
        `${path}:\n${snippet}`,
      ).toBe(true);
    }
  }
});

describe.skipIf(noBrowser || noChains)('the examples', () => {
  let env;
  let args;

  beforeAll(async () => {
    const PORT = String(await freePort());
    const server = await serve(['--allow-private', `127.0.0.1:${PORT}`]);
    const WALLET_KEY = generatePrivateKey();
    await server.api.post('/api/faucet', { address: privateKeyToAddress(WALLET_KEY) });
    env = {
      PATH: process.env.PATH,
      AGENT_COMPUTER_SERVER: server.url,
      AGENT_COMPUTER_API_KEY: server.apiKey,
      WALLET_KEY,
      PORT,
    };
    const { startUrl } = (await server.api.get('/api/server')).body.demo;
    args = { 'examples/mcp.js': [startUrl], 'examples/shell.sh': [startUrl, 'Cart'] };
  });

  test('examples/scene.js draws in a browser', async () => {
    const imports = { 'agent-computer/scene': `${env.AGENT_COMPUTER_SERVER}/scene/elements.js` };
    const site = await openSite();
    const page = await visit(
      site.add(`<link rel="icon" href="data:,"><main style="width: 160px; height: 90px"></main>
        <script type="importmap">${JSON.stringify({ imports })}</script>
        <script type="module">${read('examples/scene.js')}; window.stage = stage</script>`),
    );
    await page.waitForFunction(() => window.stage?.viewer.renderer.info.render.triangles > 10_000);
  });

  test.each(Object.keys(PRINTS))('%s runs', async (path) => {
    const program = path.endsWith('.sh') ? 'sh' : process.execPath;
    // Not in the checkout, whose .env may name another server.
    const { stdout } = await promisify(execFile)(program, [root + path, ...(args[path] ?? [])], {
      env,
      cwd: `${root}examples`,
    });
    expect(stdout).toMatch(PRINTS[path]);
  });
});
