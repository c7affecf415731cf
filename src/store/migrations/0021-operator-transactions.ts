import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table operator_transactions (
      network text not null,
      sender text not null,
      nonce integer not null,
      purpose text,
      versions json not null,
      max_cost text not null,
      expires_at timestamptz not null,
      changed_at timestamptz not null,
      is_landed boolean not null,
      is_kept boolean not null,
      receipt json,
      revision integer not null,
      primary key (network, sender, nonce),
      unique (network, sender, purpose)
    )`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table operator_transactions`.execute(db);
}
