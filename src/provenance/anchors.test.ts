import { describe, expect, test } from 'vitest';
import { engines } from '../../test/support/databases.ts';
import { databaseWithSession } from '../../test/support/seeded-database.ts';
import { silentLogger } from '../base/logger.ts';
import { queueAnchor, readAnchors, writeAnchors } from './anchors.ts';

async function anchoring(engine, failures) {
  const db = await databaseWithSession(engine);
  const tried = [];
  const notary = {
    network: 'eip155:1',
    async write(text) {
      tried.push(text.split(':')[2]);
      if (tried.length <= failures) throw new Error('The node is down.');
      return `tx${tried.length}`;
    },
  };
  await queueAnchor(db, notary, 's');
  await queueAnchor(db, notary, 's');
  await queueAnchor(db, notary, 's', 'hash');
  const at = (now) =>
    writeAnchors(
      { db, notary, clock: { now: () => now }, logger: silentLogger, retryMs: 10 },
      new AbortController().signal,
    );
  return { tried, at, anchors: async () => (await readAnchors(db, ['s'])).get('s') };
}

describe.each(engines)('anchors on %s', (engine) => {
  test('a failed write is retried after a wait, by one worker, and the close waits for the open', async () => {
    const { tried, at, anchors } = await anchoring(engine, 1);
    await at(0);
    await at(9);
    expect(tried).toEqual(['open']);
    await Promise.all([at(10), at(10)]);
    expect(tried).toEqual(['open', 'open', 'close']);
    expect(await anchors()).toMatchObject([
      { phase: 'open', state: 'written', transaction: 'tx2' },
      { phase: 'close', state: 'written', transaction: 'tx3' },
    ]);
  });

  test('one that keeps failing becomes a gap, and does not hold up the next', async () => {
    const { tried, at, anchors } = await anchoring(engine, 5);
    for (let now = 0; now < 10_000; now += 1000) await at(now);
    expect(tried).toHaveLength(6);
    expect(await anchors()).toMatchObject([{ state: 'gap', transaction: null }, { state: 'written' }]);
  });
});
