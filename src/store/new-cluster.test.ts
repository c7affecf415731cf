import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { listTables } from './backup-rows.ts';
import { openDatabase } from './database.ts';
import { migrateUp, migrationStatus } from './migrator.ts';

test('the cluster that every first start shares has had every migration, and holds no row of its own', async () => {
  const startedAt = Date.now();
  const db = await openDatabase({ kind: 'pglite', folder: join(scratchFolder(), 'db') }, 'migrated');
  onTestFinished(() => db.destroy());
  expect(await migrateUp(db)).toEqual([]);
  expect((await migrationStatus(db)).filter(({ appliedAt }) => appliedAt < startedAt)).toEqual([]);
  const names = (await listTables(db)).map(({ name }) => name);
  expect(names).toContain('signing_keys');
  for (const name of names) expect((await sql`select from ${sql.table(name)}`.execute(db)).rows, name).toEqual([]);
});
