import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { newDatabase } from '../../test/support/databases.ts';
import { vacuumPglite } from './pglite-vacuum.ts';

test('a table that has changed much gets statistics, and one that has not is left alone', async () => {
  const db = await newDatabase('pglite');
  await sql`insert into nonces select n, now() from generate_series(1, 2000) n`.execute(db);
  await sql`insert into accounts (id, role) values ('a', 'owner')`.execute(db);
  const estimatesAfterUpkeep = async () => {
    await vacuumPglite(db);
    const { rows } = await sql`
      select reltuples from pg_class where relname in ('accounts', 'nonces') order by relname`.execute(db);
    return rows.map(({ reltuples }) => reltuples);
  };
  await expect.poll(estimatesAfterUpkeep, { timeout: 30_000 }).toEqual([-1, 2000]);
});
