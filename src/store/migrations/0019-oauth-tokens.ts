import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table oauth_tokens (
      hash text primary key,
      kind text not null check (kind in ('code', 'access', 'refresh')),
      key_id text not null references credentials on delete cascade,
      sealed_key text not null,
      client_id text not null,
      redirect_uri text,
      code_challenge text,
      used_at timestamptz,
      expires_at timestamptz not null
    )`.execute(db);
  await sql`create index oauth_tokens_by_key on oauth_tokens (key_id)`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table oauth_tokens`.execute(db);
}
