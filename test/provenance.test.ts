import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { auditOnChain } from '../src/ops/chain-audit.ts';
import { verifyReceipt } from '../src/sdk/index.ts';
import { noChains } from './support/chains.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve, watch } from './support/server.ts';

describe.skipIf(noBrowser || noChains).each(['evm', 'solana'])(
  'a receipt of a job paid and anchored on %s',
  (family) => {
    let server;
    let chain;
    let session;
    let bundle;
    let checkpoints;
    let jwks;

    beforeAll(async () => {
      server = await serve(['--anchor', family, '--minute-ms', '2000']);
      chain = family === 'evm' ? server.chain : server.solana;
      const playbook = [{ type: 'ask_human', reason: 'Help' }];
      session = await server.hire({ network: chain.network, task: 'A private task', playbook, keepAlive: true });
      const stream = await watch(`${session.streamUrl}&frames=0`);
      const until = (holds) => vi.waitUntil(async () => holds(await session.info()), { timeout: 30_000 });
      await until(({ needsHuman }) => needsHuman);
      await session.delete(`/control?fence=${(await session.post('/control')).body.fence}`);
      await until(({ result, anchors }) => result && anchors[0]?.state === 'written' && stream.checkpoint.length > 0);
      checkpoints = [stream.checkpoint[0], (await session.get('/checkpoint')).body];
      await session.stop();
      await until(({ anchors }) => anchors[1].state === 'written');
      bundle = (await server.as(session.watchToken).get(`${session.path}/bundle`)).body;
      jwks = (await server.as().get('/.well-known/jwks.json')).body;
    });

    function verify(file, ...flags) {
      const cwd = scratchFolder();
      const files = { file, jwks, checkpoints };
      for (const [name, value] of Object.entries(files))
        writeFileSync(join(cwd, `${name}.json`), JSON.stringify(value));
      return runCli(['verify', 'file.json', '--jwks', 'jwks.json', ...flags], { cwd });
    }

    test('binds each change of control', () => {
      expect(bundle.receipt.control.map(({ holder }) => holder?.kind)).toEqual(['agent', 'person', 'agent', undefined]);
      for (const change of bundle.receipt.control) expect(bundle.events[change.seq - 1]).toMatchObject(change);
    });

    test('verifies with its log, the kept checkpoints, and its payments and anchors on chain', async () => {
      const { code, stdout } = await verify(bundle, '--checkpoints', 'checkpoints.json', '--rpc', chain.rpcUrl);
      expect(code).toBe(0);
      expect(stdout).toContain(`all ${bundle.events.length} events match, as do 2 checkpoints`);
      expect(stdout).toContain(`found ${bundle.receipt.payments.length} payments and 2 anchors`);
      const otherNode = (family === 'evm' ? server.solana : server.chain).rpcUrl;
      expect(await verify(bundle, '--rpc', otherNode)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('no --rpc serves'),
      });
      expect((await verify({ ...bundle, events: bundle.events.with(1, bundle.events[2]) })).code).toBe(1);
    });

    test('is caught on chain if its operator signs for money that did not move, or for another ending', async () => {
      const { receipt, anchors } = bundle;
      const [payment] = receipt.payments;
      const audit = (changes) => auditOnChain({ ...receipt, ...changes }, anchors, [chain.rpcUrl]);
      await expect(audit({ payments: [{ ...payment, amount: '20001' }] })).rejects.toThrow(/does not show/);
      await expect(audit({ payments: [payment, payment] })).rejects.toThrow(/does not show/);
      await expect(audit({ endReason: 'finished' })).rejects.toThrow(/does not close this job/);
    });

    test('proves one event without showing the rest', async () => {
      const proved = (await session.get('/events/2/proof')).body;
      expect(Object.keys(proved).sort()).toEqual(['jws', 'proof', 'receipt']);
      expect((await verify(proved)).stdout).toContain('Event 2 is in the log');
      const forged = { ...proved.proof, event: { ...proved.proof.event, ts: 1 } };
      await expect(verifyReceipt({ ...proved, proof: forged }, jwks)).rejects.toThrow(/not in the log/);
      expect((await session.get('/events/9999/proof')).status).toBe(404);
    });

    test('still verifies after the key is rotated', async () => {
      expect((await runCli(['keys', 'rotate', '--data-dir', server.dataDir])).code).toBe(0);
      const rotated = (await server.as().get('/.well-known/jwks.json')).body;
      const later = await (await server.hire({ network: chain.network })).stop();
      expect(await verifyReceipt(bundle, rotated)).toEqual(bundle.receipt);
      expect(await verifyReceipt(later, rotated)).toEqual(later.receipt);
      await expect(verifyReceipt(later, jwks)).rejects.toThrow(/not in this key set/);
    });
  },
);
