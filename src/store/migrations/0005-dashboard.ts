import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table usage (
      account_id text not null references accounts,
      day text not null,
      metric text not null,
      unit text not null,
      amount amount not null,
      primary key (account_id, day, metric, unit)
    )`.execute(db);
  await sql`
    create table playbooks (
      account_id text not null references accounts,
      name text not null,
      sealed_source text not null,
      sealed_params text not null,
      steps integer not null,
      updated_at timestamptz not null,
      primary key (account_id, name)
    )`.execute(db);
  await sql`alter table payments add column is_fee_counted boolean not null default false`.execute(db);
  await sql`create index fees_to_count on payments (created_at) where state = 'settled' and not is_fee_counted`.execute(
    db,
  );
  await sql`create index sessions_public on sessions (created_at desc, id desc) where visibility = 'public'`.execute(
    db,
  );
  await sql`create index sessions_by_agent on sessions (agent_id, created_at desc, id desc)`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop index sessions_public, sessions_by_agent`.execute(db);
  await sql`alter table payments drop column is_fee_counted`.execute(db);
  await sql`drop table usage, playbooks`.execute(db);
}
