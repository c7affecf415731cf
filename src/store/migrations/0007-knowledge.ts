import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table memories (
      account_id text not null references accounts,
      agent_id text not null references agents,
      id text not null,
      sealed_note text not null,
      updated_at timestamptz not null,
      primary key (account_id, agent_id, id)
    )`.execute(db);
  await sql`
    create table skills (
      agent_id text not null references agents,
      key text not null,
      listing json not null,
      sealed_skill text not null,
      primary key (agent_id, key)
    )`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table skills, memories`.execute(db);
}
