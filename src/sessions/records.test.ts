import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { engines } from '../../test/support/databases.ts';
import { databaseWithSession } from '../../test/support/seeded-database.ts';
import { listRecords } from './records.ts';

describe.each(engines)('on %s', (engine) => {
  test('paging shows each session once, newest first, in however many ways it can be seen', async () => {
    const db = await databaseWithSession(engine);
    await sql`
      insert into sessions
        (id, account_id, payer, visibility, created_at, agent_id, agent_name, node_id, tier, driven_by, status)
      select 's' || n, case when n % 2 = 0 then 'a' end, case when n % 3 = 0 then 'w' end,
        case when n % 5 = 0 then 'public' else 'private' end, to_timestamp(n / 4),
        'g', '', 'n', 'browser', 'caller', 'live'
      from generate_series(10, 60) n`.execute(db);
    const account = { id: 'a', role: 'owner', approved: true, wallets: ['w', 'unused'] };
    const filter = { account, hirerAgentId: null, include: 'public', limit: 7 };
    const ids = [];
    let page = await listRecords(db, filter);
    while (page.length > 0) {
      ids.push(...page.map(({ id }) => id));
      page = await listRecords(db, { ...filter, cursor: ids.at(-1) });
    }
    const newestFirst = Array.from({ length: 51 }, (_, index) => 60 - index);
    expect(ids).toEqual(newestFirst.filter((n) => [2, 3, 5].some((way) => n % way === 0)).map((n) => `s${n}`));
  });
});
