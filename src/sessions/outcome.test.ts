import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { engines, newDatabase } from '../../test/support/databases.ts';
import { ensureOwner } from '../accounts/accounts.ts';
import { migrateUp, migrateWithin } from '../store/migrator.ts';
import { judgeOutcome } from './outcome.ts';
import { readResults } from './results.ts';

// Postgres cannot read these characters out of JSON, and a page may put them into any result.
const summary = 'a \0 b \ud800 c \\u0000';
const result = (status) => ({ output: { status: 'succeeded', topic: 'instruction' }, summary, status });
const answer = (status, answers) => ({ kind: 'log', topic: 'result', result: result(status), answers });
const followUp = { kind: 'log', topic: 'instruction', message: summary };

const CASES = [
  ['succeeded', true, 'completed', 'finished', [answer('succeeded', 0)]],
  ['failed', true, 'completed', 'finished', [answer('failed', 0)]],
  ['failed', true, 'completed', 'finished', [answer('incomplete', 0)]],
  ['failed', true, 'completed', 'budget', [answer('incomplete', 0)]],
  ['failed', true, 'completed', 'stopped', [answer('failed', 0)]],
  ['failed', true, 'failed', 'start_failed', []],
  ['stopped', true, 'completed', 'stopped', [answer('incomplete', 0)]],
  ['succeeded', true, 'failed', 'node_lost', [answer('succeeded', 0)]],
  ['failed', true, 'failed', 'node_lost', [answer('succeeded', 0), followUp]],
  ['failed', true, 'failed', 'node_lost', [followUp, answer('succeeded', 0)]],
  ['succeeded', true, 'completed', 'idle', [answer('failed'), followUp, answer('succeeded')]],
  ['none', false, 'completed', 'stopped', []],
  ['failed', false, 'failed', 'computer_lost', []],
];

describe.each(engines)('outcomes on %s', (engine) => {
  test('sessions of the last release get the outcome that a session gets today', async () => {
    const db = await newDatabase(engine, { migrated: false });
    await migrateWithin(db, '0014-profile-sites');
    await sql`alter table sessions drop constraint sessions_agent_id_fkey`.execute(db);
    const common = { accountId: await ensureOwner(db), agentId: 'a', agentName: 'A', nodeId: 'n', tier: 'browser' };
    const rest = { drivenBy: 'model', visibility: 'private', createdAt: new Date(), endedAt: new Date() };
    for (const [index, [, hasJob, status, endReason, events]] of CASES.entries()) {
      const id = `ses_${100 + index}`;
      const newest = JSON.stringify(events.findLast((event) => event.result)?.result) ?? null;
      const row = { id, ...common, ...rest, hasJob, status, endReason, result: newest };
      await db.insertInto('sessions').values(row).execute();
      for (const [at, event] of events.entries()) {
        const body = JSON.stringify({ ...event, seq: at + 1 });
        await sql`insert into events (session_id, seq, body) values (${id}, ${at + 1}, ${body})`.execute(db);
      }
    }
    await migrateUp(db);

    const records = await db.selectFrom('sessions').selectAll().orderBy('id').execute();
    const expected = CASES.map(([outcome]) => outcome);
    expect(records.map(({ outcome }) => outcome)).toEqual(expected);
    const judged = records.map(async (record) => judgeOutcome(record, await readResults(db, record)));
    expect(await Promise.all(judged)).toEqual(expected);
  });
});
