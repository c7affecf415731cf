import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { restore } from '../src/ops/backup.ts';
import { startServer } from '../src/server/index.ts';
import { verifyReceipt } from '../src/verify/receipt.ts';
import { noChains } from './support/chains.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { expectThings, FIXTURES, unpack } from './support/fixtures.ts';
import { scratchFolder } from './support/scratch.ts';
import { client, noBrowser } from './support/server.ts';
import { KEEPING } from './support/stored-things.js';

const versions = readdirSync(FIXTURES).filter((name) => /^\d/.test(name));

afterEach(() => vi.useRealTimers());

describe.each(versions)('what version %s stored', (version) => {
  const read = (name) => JSON.parse(readFileSync(join(FIXTURES, version, name), 'utf8'));

  async function expectToServe(options) {
    const { madeAt, things } = read('expected.json');
    // On the day that it was made, so that nothing in it has expired, however long ago that was.
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(madeAt), shouldAdvanceTime: true });
    const server = await startServer({ ...KEEPING, ...options, port: 0, logLevel: 'warn' });
    try {
      const { url } = JSON.parse(readFileSync(join(options.dataDir, 'running.json'), 'utf8'));
      await expectThings(url, things);
      // It still works: the credit is spent, and the sealed signing key signs.
      const api = client(url, server.apiKey);
      const { id } = (await api.post('/api/sessions', { record: false })).body;
      const receipt = await verifyReceipt((await api.post(`/api/sessions/${id}/stop`)).body, read('jwks.json'));
      expect(receipt).toMatchObject({ minutesBilled: 1, payments: [] });
      expect((await api.get('/api/ledger/check')).body).toMatchObject({ ok: true, unresolved: [] });
    } finally {
      await server.close();
    }
  }

  test('has migrations that nobody has edited since', () => {
    for (const [name, hash] of Object.entries(read('migrations.json'))) {
      const source = readFileSync(new URL(`../src/store/migrations/${name}`, import.meta.url));
      expect.soft(createHash('sha256').update(source).digest('hex'), `${name}: add a migration instead`).toBe(hash);
    }
  });

  test('has receipts and bundles that verify offline', async () => {
    const signed = [...read('receipts.json'), ...read('bundles.json')];
    expect(signed.length).toBeGreaterThanOrEqual(6);
    for (const each of signed) expect(await verifyReceipt(each, read('jwks.json'))).toEqual(each.receipt);
  });

  test.skipIf(noBrowser || noChains)('opens as a data folder', async () => {
    await expectToServe({ dataDir: unpack(version, 'data'), env: {} });
  });

  test.skipIf(noBrowser || noChains || noPostgres)('restores from its backup into Postgres', async () => {
    const options = { dataDir: scratchFolder(), env: { DATABASE_URL: await newPostgresUrl() } };
    await restore(options, unpack(version, 'backup'));
    await expectToServe(options);
  });
});
