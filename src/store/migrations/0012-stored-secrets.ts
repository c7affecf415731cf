import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table stored_secrets (
      account_id text not null references accounts,
      name text not null,
      sealed_secret text not null,
      updated_at timestamptz not null,
      primary key (account_id, name)
    )`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table stored_secrets`.execute(db);
}
