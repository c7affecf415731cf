import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create domain amount as numeric(78, 0) check (value >= 0)`.execute(db);
  await sql`
    create table wallets (
      owner_id text not null,
      family text not null check (family in ('evm', 'solana')),
      address text not null unique,
      sealed_key text not null,
      funded_at timestamptz,
      primary key (owner_id, family)
    )`.execute(db);
  await sql`
    create table caps (
      owner_id text primary key,
      per_payment amount,
      per_day amount,
      per_session amount,
      frozen boolean not null default false
    )`.execute(db);
  // No key to sessions: a bill is opened before its session exists.
  await sql`
    create table bills (
      session_id text primary key,
      agent_id text not null,
      account_id text,
      spender_id text,
      source text not null check (source in ('free', 'wallet', 'x402')),
      payer text,
      offer json,
      minute_usd amount not null,
      max_spend_usd amount,
      balance amount not null default 0,
      next_minute integer not null default 0,
      created_at timestamptz not null,
      closed_at timestamptz,
      check ((source = 'free') = (payer is null) and (source = 'free') = (offer is null)),
      check (closed_at is null or balance = 0)
    )`.execute(db);
  await sql`create index bills_open on bills (created_at) where closed_at is null`.execute(db);
  await sql`create index bills_by_spender on bills (spender_id) where spender_id is not null`.execute(db);
  await sql`
    create table payments (
      id text primary key,
      state text not null check (state in ('held', 'pending', 'refused', 'settled', 'released')),
      session_id text references bills,
      minute integer,
      withdrawal_key text,
      spender_id text,
      network text not null,
      asset text not null,
      payer text not null,
      pay_to text not null,
      amount amount not null check (amount > 0),
      usd amount not null,
      sealed_payload text not null,
      search_from text not null,
      expires_at timestamptz not null,
      transaction text,
      reason text,
      created_at timestamptz not null,
      check ((session_id is null) = (minute is null) and (session_id is null) <> (withdrawal_key is null)),
      check ((state = 'settled') = (transaction is not null))
    )`.execute(db);
  await sql`
    create unique index payments_one_per_minute on payments (session_id, minute)
    where state <> 'released'`.execute(db);
  await sql`
    create unique index payments_one_per_withdrawal on payments (spender_id, withdrawal_key)
    where withdrawal_key is not null`.execute(db);
  await sql`create index payments_by_spender on payments (spender_id, created_at) include (state, usd)`.execute(db);
  await sql`create index payments_unresolved on payments (id) where state in ('pending', 'refused')`.execute(db);
  await sql`
    create table minutes (
      session_id text not null references bills,
      index integer not null check (index >= 0),
      amount amount not null,
      began_at timestamptz not null,
      refunded_at timestamptz,
      primary key (session_id, index)
    )`.execute(db);
  await sql`
    create table credits (
      payer text not null,
      pay_to text not null,
      network text not null,
      asset text not null,
      amount amount not null,
      primary key (payer, pay_to, network, asset)
    )`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table credits, minutes, payments, bills, caps, wallets`.execute(db);
  await sql`drop domain amount`.execute(db);
}
