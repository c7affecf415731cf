import { type Kysely, sql } from 'kysely';

/** Postgres refuses to look into JSON that escapes a NUL or half a surrogate pair, so those escapes are defused. */
const field = (column: string, name: string) =>
  sql`(replace(${sql.ref(column)}::text, chr(92) || 'u', chr(92) || 'n')::json ->> ${sql.lit(name)})`;

const OF_SESSION = sql`
  events.session_id = sessions.id and (body like '%"topic":"instruction"%' or body like '%"topic":"result"%')`;

const HAS_UNANSWERED_INSTRUCTION = sql`exists (
  select from events where ${OF_SESSION} and ${field('body', 'topic')} = 'instruction' and seq > (
    select coalesce(max(coalesce(${field('body', 'answers')}::integer, seq)), 0)
    from events where ${OF_SESSION} and ${field('body', 'topic')} = 'result'))`;

/** Ended sessions get the outcome that they would get today. An erased one no longer says what it did. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`alter table sessions add column outcome text`.execute(db);
  const cutShort = sql`case when end_reason = 'stopped' then 'stopped' else 'failed' end`;
  await sql`
    update sessions set outcome = case
      when ${HAS_UNANSWERED_INSTRUCTION} then ${cutShort}
      when ${field('result', 'status')} in ('succeeded', 'failed') then ${field('result', 'status')}
      when has_job or ${field('result', 'status')} is not null then ${cutShort}
      when status = 'completed' then 'none'
      else 'failed' end
    where ended_at is not null and erased_at is null`.execute(db);
  await sql`
    create index sessions_failed on sessions (account_id, created_at desc, id desc) where outcome = 'failed'`.execute(
    db,
  );
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`alter table sessions drop column outcome`.execute(db);
}
