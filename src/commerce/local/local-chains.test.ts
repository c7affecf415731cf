import { randomBytes } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { movableClock, noChains } from '../../../test/support/chains.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { LOCAL_EVM } from '../chains/networks.ts';
import { startEvmNode } from './evm-node.ts';
import { openJournal } from './journal.ts';
import { openLocalEvm } from './local-evm.ts';
import { openLocalSolana } from './local-solana.ts';

test('a journal drops a line that a crash cut short or left zeros in, and refuses other damage in words', async () => {
  const path = join(scratchFolder(), 'journal');
  writeFileSync(path, '{"n":1}\n');
  appendFileSync(path, '{"n":');
  const { journal } = await openJournal(path);
  await journal.append({ n: 2 });
  await journal.close();
  appendFileSync(path, '\0\0\0\0:3}\n');
  const reopened = await openJournal(path);
  await reopened.journal.close();
  expect(reopened.entries).toEqual([{ n: 1 }, { n: 2 }]);
  writeFileSync(path, 'rubbish\n{"n":1}\n');
  await expect(openJournal(path)).rejects.toThrow(/is damaged/);
});

test.skipIf(noChains)('reads that reach an idle local EVM chain together all see a fresh block', async () => {
  const clock = movableClock();
  const node = await startEvmNode(join(scratchFolder(), 'journal'), LOCAL_EVM, clock);
  onTestFinished(node.close);
  const readTimeS = async () => Number((await node.call('eth_getBlockByNumber', ['latest', false])).timestamp);
  for (let round = 0; round < 100; round++) {
    clock.skip(700_000);
    const skippedToS = Math.floor(clock.now() / 1000);
    const first = readTimeS();
    await new Promise(setImmediate);
    expect(Math.min(...(await Promise.all([first, readTimeS(), readTimeS()])))).toBeGreaterThanOrEqual(skippedToS);
  }
});

describe.skipIf(noChains).each([
  ['EVM', openLocalEvm, 'eth_sendRawTransaction'],
  ['Solana', openLocalSolana, 'sendTransaction'],
])('the local %s chain', (_name, open, send) => {
  const seed = randomBytes(32).toString('hex');

  test('has its payments again after a restart, long after they expired, whatever else it was sent', async () => {
    const [folder, clock] = [scratchFolder(), movableClock()];
    const { chain, mint, rpcUrl, close } = await open(folder, seed, clock);
    const [payer, payee] = [await chain.newKey(), await chain.newKey()];
    const { asset } = chain.tokens[0];
    for (const { address } of [payer, payee]) await chain.canReceive(address, asset, { open: true });
    await mint(payer.address, asset, 10n);
    for (const body of ['{', JSON.stringify({ id: 1, method: send, params: ['0x00', { encoding: 'base64' }] })]) {
      expect(await (await fetch(rpcUrl, { method: 'POST', body })).json()).toHaveProperty('error.message');
    }
    const terms = { network: chain.network, asset, amount: '3', payTo: payee.address, extra: await chain.extra() };
    const payload = await chain.sign(payer.secret, { ...terms, scheme: 'exact', maxTimeoutSeconds: 120 });
    const position = await chain.position();
    const sent = await chain.send(payload);
    expect(sent.state).toBe('settled');
    await close();

    clock.skip(86_400_000);
    const again = await open(folder, seed, clock);
    onTestFinished(again.close);
    expect(await again.chain.lookUp(payload, position)).toEqual(sent);
    expect(await again.chain.verify(payload)).not.toBeNull();
    await again.mint(payee.address, asset, 1n);
    expect(await again.chain.balanceOf(payee.address, asset)).toBe(4n);
  });

  test('reads no payment out of arbitrary input, and answers no web page', async () => {
    const { chain, rpcUrl, close } = await open(scratchFolder(), seed, movableClock());
    onTestFinished(close);
    const value = fc.oneof(fc.jsonValue(), fc.base64String({ maxLength: 400 }));
    const payload = fc.record({ transaction: value, authorization: value, signature: value }, { requiredKeys: [] });
    fc.assert(
      fc.property(payload, (fields) => chain.read({ payload: fields }) === null),
      { seed: 1, numRuns: 300 },
    );
    const fromPage = await fetch(rpcUrl, { method: 'POST', body: '{}', headers: { origin: 'http://page.test' } });
    expect(fromPage.status).toBe(400);
  });
});
