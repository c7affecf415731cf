import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { engines, newDatabase } from '../../../test/support/databases.ts';
import { ensureOwner } from '../../accounts/accounts.ts';
import { systemClock } from '../../base/clock.ts';
import { Sealer } from '../../guard/sealer.ts';
import { releaseBatch, stopRestoredBatches } from './ending.ts';
import { readTerms, seal } from './records.ts';
import { sweepBatches } from './retention.ts';
import { claimRow, endRow, noteSubmit, recoverRows } from './row-states.ts';

const AT = { sessionId: 'ses_1', seq: 1 };

describe.each(engines)('on %s', (engine) => {
  async function storeBatch(rowCount) {
    const db = await newDatabase(engine);
    const logger = { info() {} };
    const deps = {
      db,
      logger,
      clock: systemClock,
      nodeId: 'one',
      sealer: new Sealer(randomBytes(32)),
      retentionMs: 1000,
    };
    const batch = {
      id: 'bat',
      accountId: await ensureOwner(db),
      name: 'Rows',
      digest: '',
      sealedColumns: '',
      nodeId: 'one',
    };
    const terms = {
      sealedTerms: seal(deps, 'bat', { task: 'Enter' }),
      holdsSecrets: true,
      tier: 'browser',
      windowed: false,
    };
    const open = { parallel: 1, status: 'running', createdAt: new Date() };
    await db
      .insertInto('batches')
      .values({ ...batch, ...terms, ...open })
      .execute();
    const rows = Array.from({ length: rowCount }, (_, at) => ({
      batchId: 'bat',
      line: at + 1,
      sealedCells: seal(deps, 'bat', []),
    }));
    await db.insertInto('batchRows').values(rows).execute();
    const states = async () =>
      (await db.selectFrom('batchRows').select('state').orderBy('line').execute()).map(({ state }) => state);
    return { db, deps, states };
  }

  test('each row has one runner, and one that lost its rows can neither submit nor end them', async () => {
    const { db, deps, states } = await storeBatch(8);
    const claims = (await Promise.all(Array.from({ length: 12 }, () => claimRow(deps, 'bat', AT)))).filter(Boolean);
    claims.sort((one, other) => one.line - other.line);
    expect(claims.map(({ line }) => line)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    await noteSubmit(db, claims[0]);

    await db.updateTable('batches').set({ nodeId: 'two' }).execute();
    await recoverRows(db, 'bat');
    expect(await claimRow(deps, 'bat', AT)).toBeUndefined();
    expect((await claimRow({ ...deps, nodeId: 'two' }, 'bat', AT)).line).toBe(2);
    await expect(noteSubmit(db, claims[1])).rejects.toMatchObject({ code: 'stale_fence' });
    await endRow(deps, claims[1], 'failed', {}, 2);
    await releaseBatch(deps, 'bat');
    expect((await states()).slice(0, 3)).toEqual(['unknown', 'running', 'waiting']);
  });

  test('a restored batch runs no row that the old server may have entered, and goes when its time is over', async () => {
    const { db, deps, states } = await storeBatch(2);
    await endRow(deps, await claimRow(deps, 'bat', AT), 'succeeded', {}, 2);
    await stopRestoredBatches(db);
    await db.updateTable('batches').set({ nodeId: 'one' }).execute();
    await releaseBatch({ ...deps, logRetentionMs: 60_000 }, 'bat');
    expect(await states()).toEqual(['succeeded', 'unknown']);

    const sweepAfter = (ms) => sweepBatches({ db, clock: { now: () => Date.now() + ms } });
    await sweepAfter(-60_000);
    expect(await readTerms(deps, 'bat')).toEqual({ task: 'Enter' });
    await sweepAfter(1000);
    await expect(readTerms(deps, 'bat')).rejects.toMatchObject({ code: 'file_expired' });
    await sweepAfter(60_000);
    expect(await states()).toEqual([]);
  });
});
