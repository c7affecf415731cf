import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table accounts (
      id text primary key,
      role text not null check (role in ('owner', 'member')),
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
      account_id text not null references accounts,
      name text not null,
      instructions text not null,
      prices json not null,
      pay_to json not null,
      created_at timestamptz not null default now()
    )`.execute(db);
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
  await sql`drop table profiles, agents, credentials, accounts`.execute(db);
}
