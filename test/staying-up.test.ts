import { readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { usdcBalance } from './support/main-job.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';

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
