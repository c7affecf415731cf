import { type Kysely, sql } from 'kysely';

const UP = [
  sql`
    create table channels (
      id text primary key,
      account_id text not null references accounts,
      kind text not null check (kind in ('webhook', 'email')),
      sealed_target text not null,
      events json,
      failures_only boolean not null,
      code_digest text,
      created_at timestamptz not null
    )`,
  sql`create index channels_by_account on channels (account_id)`,
  sql`
    create table codes_sent (
      account_id text not null references accounts,
      mailbox_digest text not null,
      sent_at timestamptz not null
    )`,
  sql`
    alter table deliveries
      alter column session_id drop not null,
      add column channel_id text references channels on delete cascade`,
  sql`create index deliveries_by_channel on deliveries (channel_id, created_at) where channel_id is not null`,
  sql`create index deliveries_to_sweep on deliveries (created_at) where channel_id is not null`,
  sql`alter table sessions add column part_of text`,
  sql`create index sessions_by_part_of on sessions (part_of) where part_of is not null`,
];

const DOWN = [
  sql`alter table sessions drop column part_of`,
  sql`delete from deliveries where channel_id is not null`,
  sql`alter table deliveries drop column channel_id, alter column session_id set not null`,
  sql`drop table codes_sent, channels`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of UP) await statement.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  for (const statement of DOWN) await statement.execute(db);
}
