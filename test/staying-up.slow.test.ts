import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { noChains, startChains } from './support/chains.ts';
import { listen } from './support/loopback.ts';
import { LATE_OPTIMISING } from './support/node-flags.js';
import { startRoughNetwork } from './support/rough-network/index.ts';
import { scratchFolder } from './support/scratch.ts';
import { newDataDir, noBrowser, serve } from './support/server.ts';

test.skipIf(noBrowser || noChains)('a node that fails leaves the server up', async () => {
  const { evm } = await startChains();
  let refusals;
  const node = await listen(async (request, response) => {
    const body = await text(request);
    if (refusals !== undefined) {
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
  expect((await server.api.post('/api/sessions', {})).status).toBe(503);
  expect(refusals).toBeGreaterThan(0);
  refusals = undefined;
  await expect.poll(async () => (await server.api.get('/readyz')).body.networks[0].obstacle).toBeNull();
  expect((await (await server.hire()).stop()).receipt.charged).toBe('20000');
  expect(String((await server.api.get('/metrics')).body)).toContain('stray_rejections_total 0');
});

test.skipIf(noBrowser || noChains)('gas that runs low is named in the log, the metrics and /readyz', async () => {
  const { evm } = await startRoughNetwork();
  await evm.setGas('0.0004');
  const flags = ['--desktop', 'off', '--warm', '0', '--evm-network', 'base-sepolia', '--evm-rpc-url', evm.url];
  const server = await serve(flags, { env: { AGENT_COMPUTER_EVM_OPERATOR_KEY: evm.settings.operatorKey } });
  const network = async () => (await server.api.get('/readyz')).body.networks[0];
  await expect.poll(network).toEqual({ network: evm.network, obstacle: null, isGasLow: true });
  expect(server.logs()).toMatch(/enough for about \d+ payments: send 0.005 ETH/);

  await evm.setGas('0');
  await expect.poll(network, { timeout: 60_000 }).toMatchObject({ obstacle: { cause: 'out_of_gas' } });
  const metrics = String((await server.api.get('/metrics')).body);
  expect(metrics).toContain('network_obstacle{network="eip155:84532",cause="out_of_gas"} 1');
  expect(server.logs()).toContain('has run out of ETH');
});

test.skipIf(noBrowser)(
  "inside a program, a server takes its own stray rejections and leaves the program's",
  async () => {
    const host = join(scratchFolder(), 'host.mjs');
    writeFileSync(
      host,
      `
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
    Promise.reject(new Error('from the program'));`,
    );
    const options = { env: { PATH: process.env.PATH, HOME: scratchFolder() } };
    const ended = await promisify(execFile)(
      process.execPath,
      [...LATE_OPTIMISING, host, await newDataDir({ migrated: true })],
      options,
    ).catch((error) => error);
    expect(ended.stdout).toContain('agent_computer_stray_rejections_total 1');
    expect(ended.stderr).toMatch(/^\{"level":50.*from the server/m);
    expect(ended.stderr).toMatch(/^Error: from the program/m);
    expect(ended.code).toBe(1);
  },
);
