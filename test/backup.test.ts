import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { beforeAll, describe, expect, test } from 'vitest';
import { backUp, restore } from '../src/ops/backup.ts';
import { openSigningKeys } from '../src/provenance/signing-keys.ts';
import { createSealer, withDatabase } from '../src/server/config/storage.ts';
import { listTables } from '../src/store/backup-rows.ts';
import { migrateWithin, migrationStatus } from '../src/store/migrator.ts';
import { copyEmptyPglite, newPostgresUrl, noPostgres } from './support/databases.ts';
import { scratchFolder } from './support/scratch.ts';

const MASTER_KEY = 'ab'.repeat(32);
const JSON_TEXT = '{"b": 1.10,  "a": "\\u0000 \\ud800", "a": 12345678901234567890123}';
const TEXT = '\uFEFF"q" \\ \r\n \u2028 🙂 NULL';
const AMOUNT = '9'.repeat(78);

async function newPlace(engine = 'postgres') {
  const place = { dataDir: scratchFolder(), env: { AGENT_COMPUTER_MASTER_KEY: MASTER_KEY } };
  if (engine === 'postgres') place.env.DATABASE_URL = await newPostgresUrl();
  else await copyEmptyPglite(join(place.dataDir, 'db'));
  return place;
}

const rowsAt = (place, query) => withDatabase(place, async (db) => (await query.execute(db)).rows);

function put(folder, path, text) {
  mkdirSync(join(folder, path, '..'), { recursive: true });
  writeFileSync(join(folder, path), text);
}

async function backupOf(place) {
  const folder = scratchFolder();
  await backUp(place, folder);
  return folder;
}

/** As a version that knew only the migrations up to `level` would have left it. */
async function filledPlace(level?) {
  const place = await newPlace();
  await withDatabase(place, async (db) => {
    await migrateWithin(db, level);
    await openSigningKeys(db, createSealer(MASTER_KEY));
    await sql`insert into accounts values ('a', 'owner', true, '2031-02-03 04:05:06.789012+05:30')`.execute(db);
    await sql`
      insert into agents (id, account_id, name, description, instructions, prices)
      values ('odd', 'a', ${TEXT}, '', ${'é'.repeat(300_000)}, ${JSON_TEXT})`.execute(db);
    await sql`insert into agents (id, account_id, name) select n, 'a', n from generate_series(1, 50) as n`.execute(db);
    await sql`insert into nonces select n, now() from generate_series(1, 12000) as n`.execute(db);
    await sql`insert into credits values ('p', 't', 'n', 'a', ${AMOUNT})`.execute(db);
    await sql`select setval('agents_position_seq', 9007199254740993)`.execute(db);
  });
  put(place.dataDir, 'files/ses_1/abc', 'a file');
  put(place.dataDir, 'chains/evm.jsonl', '{"block":1}\n');
  return place;
}

function editManifest(folder, edit) {
  const manifest = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
  edit(manifest);
  put(folder, 'manifest.json', JSON.stringify(manifest));
}

describe.skipIf(noPostgres)('a backup', () => {
  let source;
  let backup;
  let empty;
  beforeAll(async () => {
    source = await filledPlace();
    backup = await backupOf(source);
    empty = await newPlace();
  });

  test('with another store than the one that has the files is refused', async () => {
    await expect(backUp({ ...source, store: scratchFolder() }, scratchFolder())).rejects.toThrow(/has no files/);
  });

  test('keeps every value exactly, from Postgres to PGlite and back', async () => {
    const [pglite, postgres] = [await newPlace('pglite'), await newPlace()];
    await restore(pglite, backup);
    await restore(postgres, await backupOf(pglite));
    const values = sql`
      select name, description, avatar, length(instructions), prices::text, amount,
        accounts.created_at = '2031-02-02 22:35:06.789012Z' as is_on_time,
        (select count(*) from nonces), nextval('agents_position_seq')
      from agents, accounts, credits where agents.id = 'odd'`;
    const [row] = await rowsAt(postgres, values);
    expect(row).toMatchObject({ name: TEXT, description: '', avatar: null, length: 300_000, prices: JSON_TEXT });
    expect(row).toMatchObject({ amount: AMOUNT, isOnTime: true, count: '12000', nextval: '9007199254740994' });
    const constraints = sql`
      select conname, pg_get_constraintdef(oid) from pg_constraint
      where connamespace = 'public'::regnamespace order by conname`;
    expect(await rowsAt(postgres, constraints)).toEqual(await rowsAt(source, constraints));
    expect(readFileSync(join(postgres.dataDir, 'files/ses_1/abc'), 'utf8')).toBe('a file');
  });

  test('is of one moment, while a server writes', async () => {
    const place = await filledPlace();
    let folder;
    // The first table and one of the last, in one statement.
    const write = sql`
      with account as (insert into accounts values (gen_random_uuid(), 'member') returning id)
      insert into usage select id, 'day', 'metric', 'unit', 1 from account`;
    await withDatabase(place, async (db) => {
      await write.execute(db);
      const saving = backupOf(place).then((saved) => {
        folder = saved;
      });
      const writing = async () => {
        while (!folder) await write.execute(db);
      };
      await Promise.all([saving, writing()]);
    });
    const { tables } = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
    const count = (table) => tables.find(({ name }) => name === table).rows;
    expect(count('usage')).toBe(count('accounts') - 1);
  });

  test('of older migrations is restored at its own level, and then migrated up', async () => {
    const old = await filledPlace('0004-ledger');
    await rowsAt(old, sql`create table not_ours (id integer)`);
    const place = await newPlace();
    const { migrated, leftOut } = await restore(place, await backupOf(old));
    expect(migrated[0]).toBe('0005-dashboard');
    expect(leftOut).toEqual(['not_ours']);
    expect((await withDatabase(place, migrationStatus)).filter(({ appliedAt }) => !appliedAt)).toEqual([]);
    expect(await rowsAt(place, sql`select amount from credits`)).toEqual([{ amount: AMOUNT }]);
  });

  test('moves a database while its data folder stays, with what that has gained since', async () => {
    const place = await newPlace();
    put(place.dataDir, 'chains/evm.jsonl', '{"block":1}\n{"block":2}\n');
    await restore(place, backup);
    expect(readFileSync(join(place.dataDir, 'chains/evm.jsonl'), 'utf8')).toContain('"block":2');
  });

  const manifestWith = (edit) => (folder) => editManifest(folder, edit);
  test.each([
    ['no manifest', (folder) => rmSync(join(folder, 'manifest.json')), /did not finish/],
    ['half a manifest', (folder) => put(folder, 'manifest.json', '{"format'), /manifest.json is not JSON/],
    ['a longer table', (folder) => appendFileSync(join(folder, 'tables/agents.jsonl'), '\n'), /agents.jsonl has \d+/],
    ['a changed file', (folder) => put(folder, 'files/ses_1/abc', 'A file'), /abc does not match its hash/],
    ['a missing file', (folder) => rmSync(join(folder, 'files/ses_1/abc')), /abc is missing/],
    ['a path that leaves it', manifestWith((it) => Object.assign(it.objects, { path: '../x' })), /objects.path/],
    ['a table too few', manifestWith((it) => it.tables.pop()), /lacks the table/],
    ['a column too few', manifestWith((it) => it.tables.at(-1).columns.pop()), /the columns of/],
    ['a wrong count', manifestWith((it) => it.tables.at(-1).rows++), /has 0 rows, not 1/],
    ['a newer format', manifestWith((it) => it.format++), /newer version \(format 2\)/],
    ['a newer migration', manifestWith((it) => it.migrations.push('9999-next')), /newer version.*9999-next/],
  ])('with %s is refused, and leaves nothing', async (_, damage, message) => {
    const folder = scratchFolder();
    cpSync(backup, folder, { recursive: true });
    damage(folder);
    await expect(restore(empty, folder)).rejects.toThrow(message);
    expect(await withDatabase(empty, listTables)).toEqual([]);
    expect(readdirSync(empty.dataDir).filter((name) => name !== 'lock.json')).toEqual([]);
  });

  test("needs its own master key, an empty database, and no other chain's history", async () => {
    const withKey = (key) => ({ ...empty, env: { ...empty.env, AGENT_COMPUTER_MASTER_KEY: key } });
    await expect(restore(withKey('cd'.repeat(32)), backup)).rejects.toThrow(/master key does not open/);
    await expect(restore(withKey(''), backup)).rejects.toThrow(/There is no master key/);
    await expect(restore(source, backup)).rejects.toThrow(/database is not empty/);
    const dataDir = scratchFolder();
    put(dataDir, 'chains/evm.jsonl', '{"block":7}\n');
    await expect(restore({ ...empty, dataDir }, backup)).rejects.toThrow(/another test chain's history/);
    expect(await withDatabase(empty, listTables)).toEqual([]);
  });

  test('is not made of nothing, over another, or with a key that would not open it', async () => {
    await expect(backupOf(empty)).rejects.toThrow(/nothing to back up/);
    await expect(backupOf({ dataDir: scratchFolder(), env: {} })).rejects.toThrow(/nothing to back up/);
    await expect(backUp(source, backup)).rejects.toThrow(/is not empty/);
    const env = { ...source.env, AGENT_COMPUTER_MASTER_KEY: 'cd'.repeat(32) };
    await expect(backUp({ ...source, env }, scratchFolder(), { withMasterKey: true })).rejects.toThrow(
      /master key does not open/,
    );
  });
});
