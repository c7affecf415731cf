import { type RawBuilder, sql } from 'kysely';
import type { Database } from './database.ts';

/** Rows are moved in batches of this size, or one by one if a row is larger. */
const BATCH_BYTES = 4 * 1024 * 1024;
const BATCH_ROWS = 5000;

export interface TableShape {
  name: string;
  columns: { name: string; type: string }[];
}

async function queryRows<Row>(db: Database, query: RawBuilder<Row>): Promise<Row[]> {
  return (await query.execute(db.withoutPlugins())).rows;
}

/** Sets up a transaction so that values are spelled alike on every server, and a slow disk does not time it out. */
export async function prepareToCopy(transaction: Database): Promise<void> {
  await sql`
    select set_config('timezone', 'UTC', true), set_config('datestyle', 'ISO, YMD', true),
      set_config('statement_timeout', '0', true), set_config('idle_in_transaction_session_timeout', '0', true)
  `.execute(transaction);
}

/** Lists every table of this schema, except the migrator's own and those of extensions. */
export function listTables(db: Database): Promise<TableShape[]> {
  const query = sql<TableShape>`
    select relname::text as name,
      json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod)) order by attnum) as columns
    from pg_class join pg_attribute on attrelid = pg_class.oid join pg_namespace on pg_namespace.oid = relnamespace
    where nspname = current_schema() and relkind = 'r' and relname not like 'kysely%'
      and attnum > 0 and not attisdropped and attgenerated = ''
      and not exists (select from pg_depend where objid = pg_class.oid and deptype = 'e')
    group by relname order by relname`;
  return queryRows(db, query);
}

/** Yields each row as a JSON array of Postgres's own text, so that no value passes through a JavaScript type. */
export async function* readRows(transaction: Database, { name, columns }: TableShape): AsyncIterable<string[]> {
  const values = sql.join(columns.map((column) => sql`${sql.id(column.name)}::text`));
  const lines = sql`select to_json(array[${values}])::text as line from ${sql.id(name)}`;
  const measure = sql<{ bytes: number | null }>`select max(octet_length(line)) as bytes from (${lines}) as lines`;
  const [widest] = await queryRows(transaction, measure);
  if (!widest?.bytes) return;
  const count = Math.min(BATCH_ROWS, Math.ceil(BATCH_BYTES / widest.bytes));
  await queryRows(transaction, sql`declare backup no scroll cursor for ${lines}`);
  for (;;) {
    const rows = await queryRows(transaction, sql<{ line: string }>`fetch ${sql.lit(count)} from backup`);
    if (rows.length === 0) break;
    yield rows.map(({ line }) => line);
  }
  await queryRows(transaction, sql`close backup`);
}

/** Takes lines as `readRows` gives them, and returns how many there were. The types must be the database's own. */
export async function writeRows(db: Database, table: TableShape, lines: AsyncIterable<string>): Promise<number> {
  const names = sql.join(table.columns.map(({ name }) => sql.id(name)));
  const values = sql.join(table.columns.map(({ type }, index) => sql`(line->>${sql.lit(index)})::${sql.raw(type)}`));
  let count = 0;
  for await (const batch of inBatches(lines)) {
    const insert = sql`
      insert into ${sql.id(table.name)} (${names}) overriding system value
      select ${values} from json_array_elements(${`[${batch.join(',')}]`}::text::json) as lines (line)`;
    await queryRows(db, insert);
    count += batch.length;
  }
  return count;
}

async function* inBatches(lines: AsyncIterable<string>): AsyncIterable<string[]> {
  let batch: string[] = [];
  let size = 0;
  for await (const line of lines) {
    batch.push(line);
    size += line.length;
    if (size < BATCH_BYTES && batch.length < BATCH_ROWS) continue;
    yield batch;
    batch = [];
    size = 0;
  }
  if (batch.length > 0) yield batch;
}

/** Lets tables be filled in any order. Putting the keys back checks every row. */
export async function withoutForeignKeys(transaction: Database, fill: () => Promise<void>): Promise<void> {
  const query = sql<{ owner: string; name: string; definition: string }>`
    select relname::text as owner, conname::text as name, pg_get_constraintdef(pg_constraint.oid) as definition
    from pg_constraint join pg_class on pg_class.oid = conrelid join pg_namespace on pg_namespace.oid = relnamespace
    where contype = 'f' and nspname = current_schema()`;
  const keys = await queryRows(transaction, query);
  for (const { owner, name } of keys) {
    await queryRows(transaction, sql`alter table ${sql.id(owner)} drop constraint ${sql.id(name)}`);
  }
  await fill();
  for (const { owner, name, definition } of keys) {
    await queryRows(
      transaction,
      sql`alter table ${sql.id(owner)} add constraint ${sql.id(name)} ${sql.raw(definition)}`,
    );
  }
}

export async function readSequences(db: Database): Promise<Record<string, string>> {
  const query = sql<{ name: string; value: string }>`
    select sequencename::text as name, last_value::text as value from pg_sequences
    where schemaname = current_schema() and last_value is not null order by sequencename`;
  return Object.fromEntries((await queryRows(db, query)).map(({ name, value }) => [name, value]));
}

export async function writeSequences(db: Database, sequences: Record<string, string>): Promise<void> {
  for (const [name, value] of Object.entries(sequences)) {
    await queryRows(db, sql`select setval(to_regclass(quote_ident(${name})), ${value}::text::bigint)`);
  }
}
