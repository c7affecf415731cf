import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table accounts (
      id text primary key,
      role text not null check (role in ('owner', 'member')),
      approved boolean not null default false,
      created_at timestamptz not null default now()
    )`.execute(db);
  await sql`create unique index accounts_one_owner on accounts (role) where role = 'owner'`.execute(db);
  await sql`
    create table credentials (
      id text primary key,
      hash text not null unique,
      kind text not null check (kind in ('key', 'cookie', 'token', 'ticket')),
      account_id text references accounts,
      session_id text,
      agent_id text,
      scopes json not null,
      name text,
      created_at timestamptz not null default now(),
      expires_at timestamptz,
      check ((account_id is null) <> (session_id is null))
    )`.execute(db);
  await sql`create index credentials_by_account on credentials (account_id) where account_id is not null`.execute(db);
  await sql`create index credentials_by_session on credentials (session_id) where session_id is not null`.execute(db);
  await sql`create index credentials_by_expiry on credentials (expires_at) where expires_at is not null`.execute(db);
  await sql`
    create table agents (
      id text primary key,
      position bigint generated always as identity unique,
      account_id text not null references accounts,
      name text not null,
      description text,
      instructions text,
      avatar text,
      prices json,
      pay_to json,
      created_at timestamptz not null default now()
    )`.execute(db);
  await sql`create index agents_by_account on agents (account_id)`.execute(db);
  await sql`create table account_wallets (address text primary key, account_id text not null references accounts)`.execute(
    db,
  );
  await sql`create index account_wallets_by_account on account_wallets (account_id)`.execute(db);
  await sql`create table nonces (nonce text primary key, expires_at timestamptz not null)`.execute(db);
  await sql`
    create table registrations (
      agent_id text not null references agents,
      registry text not null,
      token_id text not null,
      transaction text not null,
      primary key (agent_id, registry)
    )`.execute(db);
  await sql`
    create table feedback (
      id bigint generated always as identity primary key,
      agent_id text not null references agents,
      receipt_hash text not null unique,
      score integer not null check (score between 0 and 100),
      comment text,
      by_owner boolean not null,
      file text,
      created_at timestamptz not null default now()
    )`.execute(db);
  await sql`create index feedback_by_agent on feedback (agent_id, id) include (score, by_owner)`.execute(db);
  await sql`
    create table profiles (
      account_id text not null references accounts,
      name text not null,
      sealed_state text not null,
      updated_at timestamptz not null,
      primary key (account_id, name)
    )`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table profiles, feedback, registrations, nonces, account_wallets, agents, credentials, accounts`.execute(
    db,
  );
}
