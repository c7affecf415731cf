import { execFile } from 'node:child_process';
import { generateKeyPairSync, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { getBase58Decoder } from '@solana/kit';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { beforeAll, describe, expect, test } from 'vitest';
import { openSite } from './support/pages.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, serve } from './support/server.ts';
import { button, link, settled, signIn, visit } from './support/site.ts';

describe.skipIf(noBrowser)("the site's pages", () => {
  let server;
  let site;

  beforeAll(async () => {
    site = await openSite();
    server = await serve(['--signup', 'open', '--allow-private', site.endpoint]);
  });

  test('a first load is under 100 KB of gzipped script, all our own, under a strict policy', async () => {
    const session = await server.hire({ record: false });
    for (const path of ['/hire', `/live/${session.id}?token=${session.watchToken}`]) {
      const scripts = [];
      const prepare = (page) =>
        page.on('response', (response) => response.request().resourceType() === 'script' && scripts.push(response));
      const page = await visit(server.url + path, { prepare });
      await settled(page);
      const sizes = await Promise.all(scripts.map(async (script) => gzipSync(await script.body()).length));
      expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(100_000);
      expect(scripts.map((script) => script.url()).join()).not.toMatch(/scene|browser-wallets/);
      // Or its request for video may meet the session's end, and be refused.
      await page.close();
    }
    await session.stop();
    const policy = (await server.as().get('/live')).headers.get('content-security-policy');
    expect(policy).toContain("default-src 'none'; script-src 'self' 'wasm-unsafe-eval';");
    expect(policy).not.toContain('unsafe-inline');
  });

  test("the API reference wears the site's style, and leads back to it", async () => {
    const page = await visit(`${server.url}/computer`);
    const look = () => page.locator('.top').evaluate((top) => `${top.offsetHeight} ${getComputedStyle(top).font}`);
    const ours = await look();
    await link(page, 'API reference').first().click();
    await page.getByRole('heading', { name: 'API reference' }).waitFor();
    await expect.poll(look).toBe(ours);
    await link(page, 'Agent Computer').click();
    await page.getByRole('heading', { name: 'Live' }).waitFor();
  });

  test('a page that is not there, or cannot be loaded, says so and leads on', async () => {
    const page = await visit(`${server.url}/nowhere`, { refusals: ['404', 'ERR_FAILED'] });
    await page.getByText('There is no such page').waitFor();
    await page.goto(`${server.url}/agents/nobody`);
    await page.getByText('There is no such agent').waitFor();
    await page.route('**/api/agents?*', (route) => route.abort());
    await link(page, 'Agents').click();
    await page.getByRole('alert').getByText('Cannot reach').waitFor();
    await page.unrouteAll();
    await button(page, 'Try again').click();
    await page.getByText('Default agent').waitFor();
    await page.goBack();
    await page.getByText('There is no such agent').waitFor();
  });

  test('a visitor signs in with an Ethereum wallet, links a Solana one, and is told to add funds', async () => {
    const ethereum = privateKeyToAccount(generatePrivateKey());
    const { publicKey, privateKey } = generateKeyPairSync('ed25519');
    const solana = getBase58Decoder().decode(Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url'));
    async function prepare(page) {
      await page.exposeFunction('signOnEthereum', (raw) => ethereum.signMessage({ message: { raw } }));
      await page.exposeFunction('signOnSolana', (bytes) => [...sign(null, Buffer.from(bytes), privateKey)]);
      await page.addInitScript(
        ([evm, address]) => {
          const request = async ({ method, params }) =>
            method === 'personal_sign' ? window.signOnEthereum(params[0]) : [evm];
          const detail = { info: { name: 'Fox' }, provider: { request } };
          addEventListener('eip6963:requestProvider', () =>
            dispatchEvent(new CustomEvent('eip6963:announceProvider', { detail })),
          );
          const signMessage = async ({ message }) => [
            { signature: Uint8Array.from(await window.signOnSolana([...message])) },
          ];
          const features = {
            'standard:connect': { connect: async () => ({ accounts: [{ address }] }) },
            'solana:signMessage': { signMessage },
          };
          addEventListener('wallet-standard:app-ready', (event) => event.detail.register({ name: 'Ghost', features }));
        },
        [ethereum.address.toLowerCase(), solana],
      );
    }
    const page = await visit(`${server.url}/hire`, { prepare, refusals: ['402'] });
    await button(page, 'Sign in with a wallet').click();
    await button(page, 'Fox (Ethereum)').click();
    await page.getByText("Your wallet does not hold a minute's price").waitFor();
    await button(page, 'Hire and run the playbook').click();
    await page.getByRole('alert').getByRole('link', { name: 'Add funds' }).click();
    await link(page, 'API keys').click();
    await button(page, 'Link a wallet').click();
    await button(page, 'Ghost (Solana)').click();
    await page.getByText(solana).waitFor();
    await button(page, 'Sign out').click();
    await page.getByText('Sign in first').waitFor();
  });

  test('the owner manages the wallet, caps, keys, profiles and playbooks', async () => {
    const page = await signIn(server, '/dashboard/wallet', { refusals: ['400', '409'] });
    const onBase = async () =>
      BigInt(
        (await server.api.get('/api/wallet')).body.balances.find(({ network }) => network.startsWith('eip')).amount,
      );
    const start = await onBase();
    await page.getByRole('region', { name: 'Base' }).getByText('Get test money').click();
    await expect.poll(onBase).toBeGreaterThan(start);
    const funded = await onBase();
    await page.getByText('Withdraw', { exact: true }).click();
    await page.getByLabel('To this address').fill(` ${privateKeyToAccount(generatePrivateKey()).address} `);
    await page.getByLabel('Amount').fill('1.25');
    await button(page, 'Send').click();
    await page.getByRole('list', { name: 'Withdrawals' }).getByText('1.25 test USDC').waitFor();
    await expect.poll(onBase).toBe(funded - 1_250_000n);

    const caps = async () => (await server.api.get('/api/wallet/caps')).body;
    await page.getByLabel('Any 24 hours').fill('$5');
    await button(page, 'Save caps').click();
    await button(page, 'Freeze spending').click();
    await expect.poll(async () => [Number((await caps()).perDayUsd), (await caps()).frozen]).toEqual([5, true]);
    await button(page, 'Unfreeze').click();
    await expect.poll(async () => (await caps()).frozen).toBe(false);

    const remove = async (verb, name) => {
      await button(page, `${verb} ${name}`).click();
      await button(page, `Really ${verb.toLowerCase()} ${name}`).click();
    };
    await link(page, 'API keys').click();
    await page.getByLabel('Key name').fill('Robot');
    await button(page, 'Create key').click();
    const robot = server.as(await page.getByRole('figure', { name: 'The new key' }).locator('code').textContent());
    expect([(await robot.get('/api/wallet')).status, (await robot.get('/api/keys')).status]).toEqual([200, 403]);
    await remove('Revoke', 'Robot');
    await expect.poll(async () => (await robot.get('/api/wallet')).status).toBe(401);

    await link(page, 'Profiles').click();
    await page.getByLabel('Profile name').fill('shop');
    const buffer = Buffer.from('\ufeff{"cookies": [],\r\n"origins": []}');
    await page.getByLabel('storage state').setInputFiles({ name: 'state.json', mimeType: 'text/plain', buffer });
    await button(page, 'Import').click();
    await remove('Delete', 'shop');
    await page.getByText('No saved login yet').waitFor();

    await link(page, 'Playbooks').click();
    await button(page, 'New playbook').click();
    await page.getByLabel('Playbook name').fill('Greet');
    await page.getByLabel('Steps').fill('\nsteps:\n  - { type: dance }');
    await button(page, 'Save playbook').click();
    await page.getByRole('alert').getByText('line 3').waitFor();
    await page.getByLabel('Steps').fill('params: { who: null }\nsteps:\n  - { type: expect, text: "{{who}}" }');
    await button(page, 'Save playbook').click();
    await link(page, 'Run').click();
    await page.getByLabel('who').waitFor();
    expect((await server.api.put('/api/playbooks/Greet', { source: '[{type: back}]', replace: false })).status).toBe(
      409,
    );
    expect((await server.api.delete('/api/playbooks/Greet')).status).toBe(204);
    expect((await server.api.get('/api/playbooks/Greet')).status).toBe(404);
  });

  test('the owner creates and edits an agent, and a stranger sees neither its instructions nor its wallet', async () => {
    const page = await signIn(server, '/agents');
    await button(page, 'New agent').click();
    await page.getByLabel('Name', { exact: true }).fill('<b>Scout</b>');
    await page.getByLabel('Instructions').fill('Be brief.');
    await button(page, 'Create agent').click();
    await page.getByRole('heading', { name: '<b>Scout</b>' }).waitFor();
    await button(page, 'Edit').click();
    await page.getByLabel('Browser minute, in dollars').fill('.5');
    await button(page, 'Save').click();
    await page.getByText('0.50 test USDC a minute').waitFor();

    const stranger = await visit(page.url());
    await stranger.getByText('0.50 test USDC a minute').waitFor();
    await stranger.getByText('Not registered on a chain').waitFor();
    expect(await stranger.getByText(/Be brief|Its wallet|^Edit$/).count()).toBe(0);
    await link(page, 'Hire this agent').click();
    await page.getByText('7.50 test USDC').waitFor();
  });

  test('the snippets work when pasted', async () => {
    const session = await server.hire({
      startUrl: site.add('<h1>Hello</h1>'),
      task: 'Say hello',
      playbook: [{ type: 'reload' }],
    });
    await session.ended();
    const page = await signIn(server, '/computer');
    const snippet = (name) => page.getByRole('figure', { name }).locator('code').textContent();
    await button(page, 'Fill in a new key').click();
    await page.getByText('A new key is filled in').waitFor();

    const cwd = scratchFolder();
    const [, name, url] = /^curl -o (\S+) (\S+)$/.exec(await snippet('Command that fetches the SDK'));
    writeFileSync(join(cwd, name), await (await fetch(url)).text());
    writeFileSync(join(cwd, 'hire.mjs'), await snippet('SDK program'));
    const running = promisify(execFile)(process.execPath, ['hire.mjs'], { cwd });

    const mcp = JSON.parse(await snippet('MCP configuration')).mcpServers['agent-computer'];
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(mcp.url), { requestInit: { headers: mcp.headers } }),
    );
    const watched = await client.callTool({ name: 'session_watch', arguments: { sessionId: session.id } });
    expect(watched.structuredContent.status).toBe('completed');
    await client.close();

    await button(page, 'Make the embed code').click();
    const elsewhere = await visit(site.add(`<link rel="icon" href="data:,">${await snippet('Embed code')}`));
    await elsewhere.getByText('Reload the page').waitFor();
    expect((await running).stdout).toContain('Click button "Place order"');
  });
});
