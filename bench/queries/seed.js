// Fills a database by copying the rows of one real session, so that every row has its true shape and size.
import { sql } from 'kysely';
import { Credentials } from '../../dist/accounts/credentials.js';

const BATCH = 10_000;
const ACCOUNTS = 1000;
const AGENTS = 200;
const DAYS = 90;
/** The small account has one session in this many, and the oldest ones are the rare cases. */
export const SMALL_EVERY = 5000;
export const RARE = 5;
const WALLET = `0x${'ab'.repeat(20)}`;

/** Session `n` is the nth oldest. */
export const idOf = (n) => `ses_seed${n}`;

/** Copies a table's rows that match, once for each row of `series`, with some columns changed. */
async function copy(db, table, { where, series, changes }) {
  const { rows } = await sql`
    select column_name as name from information_schema.columns
    where table_name = ${table} and table_schema = current_schema() and is_identity = 'NO' and is_generated = 'NEVER'
  `.execute(db);
  const columns = rows.map(({ name }) => sql.id(name));
  const values = rows.map(({ name }) => changes[name] ?? sql.id('original', name));
  await sql`
    insert into ${sql.table(table)} (${sql.join(columns)})
    select ${sql.join(values)} from ${sql.table(table)} original, ${series} where ${where}`.execute(db);
}

async function seedPeople(db, ownerId) {
  await sql`
    insert into accounts (id, role, approved)
    select 'acc_' || n, 'member', n % 2 = 0 from generate_series(0, ${sql.lit(ACCOUNTS)}) n
    union all values ('acc_small', 'member', true), ('acc_payer', 'member', true)`.execute(db);
  await sql`
    insert into account_wallets (address, account_id)
    values (${WALLET}, 'acc_payer'), (${`0x${'cd'.repeat(20)}`}, 'acc_small'), (${`0x${'ef'.repeat(20)}`}, ${ownerId})
  `.execute(db);
  await sql`
    insert into agents (id, account_id, name)
    select 'agt_' || n, 'acc_' || n, 'Agent ' || n from generate_series(0, ${sql.lit(AGENTS)}) n
    union all values ('agt_hirer', ${ownerId}, 'Hirer')`.execute(db);
  await sql`
    insert into usage (account_id, day, metric, unit, amount)
    select id, to_char(now() - make_interval(days => n), 'YYYY-MM-DD'), metric, unit, 10000
    from accounts, generate_series(1, 366) n,
      (values ('spend', 'USDC'), ('earnings', 'USDC'), ('tokens', 'input'), ('tokens', 'output')) kinds (metric, unit)
    where role = 'owner' or (n <= ${sql.lit(DAYS)} and metric = 'spend')`.execute(db);
}

/** The owner has half of the sessions, all with the default agent. One wallet paid for a fifth, all with one other. */
async function seedSessions(db, { ownerId, originalId, count }, from, to) {
  const isRare = sql`n <= ${sql.lit(2 * RARE)}`;
  const id = sql`'ses_seed' || n`;
  const at = sql`(now() - interval '1 hour' - make_interval(secs => (${sql.lit(count)} - n) * ${sql.lit((DAYS * 86_400) / count)}))`;
  const account = sql`case
    when n % 2 = 0 then ${ownerId} when n % ${sql.lit(SMALL_EVERY)} = 3 then 'acc_small'
    when n % 10 in (1, 5) then null else 'acc_' || n % ${sql.lit(ACCOUNTS)} end`;
  const agent = sql`case
    when n % 2 = 0 then 'default' when n % 10 in (1, 5) then 'agt_0' else 'agt_' || n % ${sql.lit(AGENTS)} end`;
  const isKept = sql`${at} > now() - interval '6 days'`;
  const series = sql`generate_series(${sql.lit(from)}, ${sql.lit(to)}) n`;
  const ofEach = (table, changes, more = {}) =>
    copy(db, table, {
      where: sql`session_id = ${originalId}`,
      series,
      changes: { session_id: id, ...changes },
      ...more,
    });

  await copy(db, 'sessions', {
    where: sql`id = ${originalId}`,
    series,
    changes: {
      id,
      account_id: account,
      agent_id: agent,
      hirer_agent_id: sql`case when ${isRare} and n % 2 = 0 then 'agt_hirer' end`,
      payer: sql`case when n % 10 in (1, 5) then ${WALLET} end`,
      room_id: sql`case when n % 100 = 0 then 'room_' || n % 1000 end`,
      task: sql`(array['Download the invoice', 'Compare the prices', 'Book a table'])[n % 3 + 1] || ' for customer '
        || left(md5(n::text), 8) || ', then report what the page says.' || case when ${isRare} then ' Zeppelin.' else '' end`,
      visibility: sql`case when n % 7 = 0 then 'public' else 'private' end`,
      status: sql`case when ${isRare} then 'killed' when n % 47 = 0 then 'failed' else 'completed' end`,
      created_at: at,
      started_at: at,
      ended_at: sql`${at} + interval '2 minutes'`,
      retained_until: sql`${at} + interval '7 days'`,
      swept_at: sql`case when not ${isKept} then now() end`,
      recording: sql`case when ${isKept} then 'kept' else 'expired' end`,
    },
  });
  const spender = { account_id: account, spender_id: account, created_at: at };
  await ofEach('bills', { ...spender, agent_id: agent, next_minute: sql`n % 3 + 1` });
  const eachMinute = { series: sql`${series}, generate_series(0, n % 3) m` };
  await ofEach('minutes', { index: sql`m`, began_at: at }, eachMinute);
  const payment = { id: sql`original.id || n || '/' || m`, minute: sql`m`, is_fee_counted: sql`true` };
  await ofEach('payments', { ...spender, ...payment }, eachMinute);
  await ofEach('events', {});
  await ofEach('receipts', {});
  await ofEach('diary', { agent_id: agent, digest: sql`md5(n::text)`, created_at: at });
  await sql`
    insert into credentials (id, hash, kind, session_id, scopes)
    select 'crd_' || n || scope, md5(n || scope), 'token', ${id}, json_build_array(scope)
    from ${series}, unnest(array['own', 'watch']) scope`.execute(db);
  await sql`
    insert into feedback (agent_id, receipt_hash, score, comment, by_owner)
    select ${agent}, md5(n::text) || md5(n::text), n % 101, 'It did the job.', false from ${series} where n % 10 = 0
  `.execute(db);
}

/** Returns the keys of those who will ask. */
export async function seed(db, { originalId, count, say }) {
  const { id: ownerId } = await db.selectFrom('accounts').select('id').where('role', '=', 'owner').executeTakeFirst();
  await seedPeople(db, ownerId);
  for (let from = 1; from <= count; from += BATCH) {
    const to = Math.min(count, from + BATCH - 1);
    await seedSessions(db, { ownerId, originalId, count }, from, to);
    say(`${to} of ${count} sessions stored`);
  }
  const keyOf = async (accountId, agentId) =>
    (await new Credentials(db).issue({ kind: 'key', for: { accountId }, agentId })).secret;
  return { small: await keyOf('acc_small'), payer: await keyOf('acc_payer'), agent: await keyOf(ownerId, 'agt_hirer') };
}
