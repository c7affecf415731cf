import { execFile } from 'node:child_process';
import { readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { noChains, startChains } from './support/chains.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { listen } from './support/loopback.ts';
import { usdcBalance } from './support/main-job.ts';
import { scratchFolder } from './support/scratch.ts';
import { newDataDir, noBrowser, runCli, serve } from './support/server.ts';

const REJECT_ON_SIGNAL = "process.on('SIGUSR2', () => { Promise.reject(new Error('nobody awaits this')); });";
const strayCount = async ({ api }) =>
  Number(/^agent_computer_stray_rejections_total (\d+)$/m.exec((await api.get('/metrics')).body)[1]);

function script(source) {
  const path = join(scratchFolder(), 'script.mjs');
  writeFileSync(path, source);
  return path;
}

describe.skipIf(noBrowser || noChains)('a server', () => {
  let server;
  let session;
  beforeAll(async () => {
    server = await serve(['--desktop', 'off'], { env: { NODE_OPTIONS: `--import ${script(REJECT_ON_SIGNAL)}` } });
    session = await server.hire({ network: server.chain.network });
  });

  test('logs and counts a stray rejection, and its sessions go on', async () => {
    expect(await strayCount(server)).toBe(0);
    process.kill(server.pid, 'SIGUSR2');
    await expect.poll(() => strayCount(server)).toBe(1);
    await expect.poll(server.logs).toContain('nobody awaits this');
    expect((await session.act({ type: 'press', keys: 'Tab' })).status).toBe(200);
  });

  test('keeps its data folder however long it is suspended', async () => {
    process.kill(server.pid, 'SIGSTOP');
    try {
      // In place of waiting for an hour.
      const then = new Date(Date.now() - 3_600_000);
      for (const name of readdirSync(server.dataDir)) utimesSync(join(server.dataDir, name), then, then);
      const backup = await runCli(['db', 'backup', 'out', '--data-dir', server.dataDir]);
      expect(backup).toMatchObject({ code: 4, stderr: expect.stringContaining(`in use by process ${server.pid}`) });
    } finally {
      process.kill(server.pid, 'SIGCONT');
    }
    expect((await session.info()).status).toBe('live');
  });

  test('starts a killed local chain again, at the same address and with its history', async () => {
    const { chain } = server;
    async function killChain() {
      const anvils = descendantsOf(server.pid).filter(({ name }) => name.endsWith('anvil'));
      expect(anvils).toHaveLength(1);
      process.kill(anvils[0].pid, 'SIGKILL');
      await expect.poll(() => stillRunning(anvils)).toEqual([]);
    }
    await killChain();
    expect(await usdcBalance(chain, chain.payTo)).toBe(20_000n);
    await killChain();
    await (await server.hire({ network: chain.network })).stop();
    expect(await usdcBalance(chain, chain.payTo)).toBe(40_000n);
    expect((await server.api.get('/api/ledger/check')).body).toMatchObject({ ok: true, payments: 2 });
  });
});

test.skipIf(noBrowser || noChains)('a node that fails eth_getCode leaves the server up', async () => {
  const { evm } = await startChains();
  let refusals;
  const node = await listen(async (request, response) => {
    const body = await text(request);
    if (refusals !== undefined && body.includes('eth_getCode')) {
      refusals += 1;
      return response.writeHead(503).end();
    }
    const answer = await fetch(evm.rpcUrl, { method: 'POST', body });
    response.setHeader('content-type', 'application/json').end(await answer.text());
  });
  onTestFinished(node.close);
  const server = await serve(['--desktop', 'off', '--evm-network', 'base-sepolia', '--evm-rpc-url', node.url], {
    env: { AGENT_COMPUTER_EVM_OPERATOR_KEY: evm.settings.operatorKey },
  });
  await evm.give((await server.api.get('/api/wallet')).body.balances[0].address, 1_000_000);

  refusals = 0;
  expect([402, 503]).toContain((await server.api.post('/api/sessions', {})).status);
  expect(refusals).toBeGreaterThan(0);
  refusals = undefined;
  expect((await (await server.hire()).stop()).receipt.charged).toBe('20000');
  expect(await strayCount(server)).toBe(0);
});

test.skipIf(noBrowser)(
  "inside a program, a server takes its own stray rejections and leaves the program's",
  async () => {
    const host = script(`
    import { startServer } from '${new URL('../dist/server/index.js', import.meta.url)}';
    const { url, apiKey } = await startServer({ port: 0, price: 0, warm: 0, desktop: 'off', dataDir: process.argv[2] });
    // The server calls this while it answers an unknown route.
    const { json } = Response;
    Response.json = (...parameters) => {
      Promise.reject(new Error('from the server'));
      return json(...parameters);
    };
    await fetch(url + '/api/nothing');
    console.log(await (await fetch(url + '/metrics', { headers: { authorization: 'Bearer ' + apiKey } })).text());
    Promise.reject(new Error('from the program'));`);
    const options = { env: { PATH: process.env.PATH, HOME: scratchFolder() } };
    const ended = await promisify(execFile)(process.execPath, [host, await newDataDir()], options).catch(
      (error) => error,
    );
    expect(ended.stdout).toContain('agent_computer_stray_rejections_total 1');
    expect(ended.stderr).toMatch(/^\{"level":50.*from the server/m);
    expect(ended.stderr).toMatch(/^Error: from the program/m);
    expect(ended.code).toBe(1);
  },
);
