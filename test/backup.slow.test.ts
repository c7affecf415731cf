import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { expectThings } from './support/fixtures.ts';
import { scratchFolder } from './support/scratch.ts';
import { newDataDir, noBrowser, runCli, serve } from './support/server.ts';
import { noS3, startS3 } from './support/services.ts';
import { fillServer, KEEPING_FLAGS } from './support/stored-things.js';

const start = (flags, options) => serve([...KEEPING_FLAGS, ...flags], { isBehindProxy: true, ...options });

async function succeed(args, env) {
  const result = await runCli(args, { env });
  expect(result.code, result.stderr).toBe(0);
  return result;
}

describe.skipIf(noBrowser || noChains || noPostgres || noS3)('db backup and db restore', () => {
  test('move a used server to Postgres and a bucket, and back from beside a live one', async () => {
    const [first, s3, databaseUrl] = await Promise.all([start([]), startS3(), newPostgresUrl()]);
    const things = await fillServer(first);
    const backup = join(scratchFolder(), 'backup');
    const tooEarly = await runCli(['db', 'backup', backup, '--data-dir', first.dataDir]);
    expect(tooEarly).toMatchObject({ code: 4, stderr: expect.stringContaining('is in use by process') });
    await first.stop();
    const { stderr } = await succeed(['db', 'backup', backup, '--data-dir', first.dataDir]);
    expect(stderr).toContain('THE MASTER KEY IS NOT IN THIS BACKUP');
    expect(existsSync(join(backup, 'master.key'))).toBe(false);

    const masterKey = readFileSync(join(first.dataDir, 'master.key'), 'utf8');
    const env = { ...s3.env, DATABASE_URL: databaseUrl, AGENT_COMPUTER_MASTER_KEY: masterKey };
    const dataDir = scratchFolder();
    await succeed(['db', 'restore', backup, '--data-dir', dataDir, ...s3.flags], env);
    const second = await start(s3.flags, { dataDir, env });
    await expectThings(second.url, things);

    // One session is open during the backup, and another is paid for after it.
    const open = await second.hire({ record: false });
    await open.put('/files/draft.txt', 'unfinished');
    const live = join(scratchFolder(), 'live');
    await succeed(['db', 'backup', live, '--with-master-key', '--data-dir', dataDir, ...s3.flags], env);
    const booksOf = async ({ api }) => (await api.get('/api/ledger/check')).body;
    const { payments } = await booksOf(second);
    const later = await second.hire({ record: false, network: second.solana.network });
    expect((await booksOf(second)).payments).toBe(payments + 1);
    await second.stop();

    const lastDir = await newDataDir();
    await succeed(['db', 'restore', live, '--data-dir', lastDir]);
    const third = await start([], { dataDir: lastDir });
    expect((await third.api.get(later.path)).status).toBe(404);
    expect((await third.api.get(`${open.path}/files/draft.txt`)).body.toString()).toBe('unfinished');
    const endReason = async () => (await third.api.get(open.path)).body.endReason;
    await expect.poll(endReason, { timeout: 90_000, interval: 500 }).toBe('node_lost');
    expect((await third.api.get(`${open.path}/receipt`)).body.receipt.charged).toBe('0');
    // A room, too, waits until its last server has been silent for long enough.
    const room = things.find(({ what }) => what === 'a room');
    await expect.poll(async () => (await third.api.get(room.path)).status, { interval: 500 }).toBe(200);
    const isPast = ({ path }) => /^\/api\/(sessions\/|rooms\/|profiles)/.test(path);
    await expectThings(third.url, things.filter(isPast));
    await third.stop();
    const { stdout } = await succeed(['ledger', 'check', '--json', '--data-dir', lastDir]);
    expect(JSON.parse(stdout)).toMatchObject({ ok: true, payments, unresolved: [] });
  });
});
