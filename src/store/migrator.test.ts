import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { engines, newDatabase } from '../../test/support/databases.ts';
import { isUniqueViolation } from './database.ts';
import { migrateDown, migrateUp, migrateWithin, migrationStatus } from './migrator.ts';

async function tableNames(db) {
  const tables = await db.introspection.getTables();
  return tables.map((table) => table.name).sort();
}

describe.each(engines)('the store on %s', (engine) => {
  test('every migration can be undone and applied again', async () => {
    const db = await newDatabase(engine, { migrated: false });
    const names = await migrateUp(db);
    const tables = await tableNames(db);
    expect(tables).toEqual(expect.arrayContaining(['accounts', 'agents', 'sessions', 'events']));
    expect(await migrateUp(db)).toEqual([]);

    for (const name of names.toReversed()) expect(await migrateDown(db)).toEqual([name]);
    expect(await tableNames(db)).toEqual([]);
    expect(await migrationStatus(db)).toEqual(names.map((name) => ({ name, appliedAt: null })));

    await migrateUp(db);
    expect(await tableNames(db)).toEqual(tables);
  });

  test('a database from a newer version is refused in words', async () => {
    const db = await newDatabase(engine);
    await sql`insert into kysely_migration values ('9999-future', '2999-01-01T00:00:00.000Z')`.execute(db);
    await expect(migrateUp(db)).rejects.toThrow(/written by a newer version/);
  });

  test('an upgrade waits until no server of the last version uses the database', async () => {
    const db = await newDatabase(engine, { migrated: false });
    await migrateWithin(db, '0009-nodes');
    await sql`insert into nodes values ('old', '{}', now())`.execute(db);
    await expect(migrateUp(db)).rejects.toThrow(/unchanged: A server of version 0.1.0 used this database/);

    await sql`update nodes set heartbeat_at = now() - interval '1 minute'`.execute(db);
    expect(await migrateUp(db)).toContain('0010-own-facts');
  });

  test('both engines answer in the same types', async () => {
    const db = await newDatabase(engine);
    const json = JSON.stringify({ snake_case: ['\0'] });
    const { rows } = await sql`
      select 9007199254740993::int8 as big, 1e30::numeric as amount, ${json}::json as doc, ${new Date(5)}::timestamptz as at
    `.execute(db);
    expect(rows).toEqual([
      { big: '9007199254740993', amount: `1${'0'.repeat(30)}`, doc: { snake_case: ['\0'] }, at: new Date(5) },
    ]);
  });

  test('a failed transaction leaves nothing, and does not disturb one beside it', async () => {
    const db = await newDatabase(engine);
    const insert = (...ids) =>
      db.transaction().execute(async (trx) => {
        for (const id of ids) await trx.insertInto('accounts').values({ id, role: 'member' }).execute();
      });
    const [failed] = await Promise.allSettled([insert('a', 'b', 'a'), insert('c', 'd')]);
    expect(isUniqueViolation(failed.reason)).toBe(true);
    expect(await db.selectFrom('accounts').select('id').orderBy('id').execute()).toEqual([{ id: 'c' }, { id: 'd' }]);
    expect((await db.deleteFrom('accounts').executeTakeFirst()).numDeletedRows).toBe(2n);
  });
});
