import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`alter table caps add column is_daily_cap_lifted boolean not null default false`.execute(db);
  // Whoever already spends real money with no daily cap goes on doing so.
  await sql`
    insert into caps (owner_id, is_daily_cap_lifted)
    select distinct spender_id, true from payments where spender_id is not null and not test_money
    on conflict (owner_id) do update set is_daily_cap_lifted = caps.per_day is null`.execute(db);

  await sql`create index bills_by_agent on bills (agent_id) where payer is not null`.execute(db);
  await sql`drop index bills_by_spender`.execute(db);
  await sql`create index bills_by_spender on bills (spender_id, closed_at) where spender_id is not null`.execute(db);

  await sql`
    alter table registrations
      add column uri text,
      add column pay_to text,
      add column is_wallet_set boolean not null default false,
      add column changed_on text,
      add column changes integer not null default 0`.execute(db);

  await sql`
    create table errands (
      network text not null,
      transaction text primary key,
      created_at timestamptz not null default now(),
      is_fee_counted boolean not null default false
    )`.execute(db);
  await sql`create index errands_uncounted on errands (network) where not is_fee_counted`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table errands`.execute(db);
  await sql`
    alter table registrations
      drop column uri, drop column pay_to, drop column is_wallet_set, drop column changed_on, drop column changes`.execute(
    db,
  );
  await sql`drop index bills_by_agent, bills_by_spender`.execute(db);
  await sql`create index bills_by_spender on bills (spender_id) where spender_id is not null`.execute(db);
  await sql`alter table caps drop column is_daily_cap_lifted`.execute(db);
}
