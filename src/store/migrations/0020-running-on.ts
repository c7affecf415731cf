import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`alter table payments add column sent_transaction text`.execute(db);
  await sql`alter table bills add column ran_on_at timestamptz`.execute(db);
  await sql`create index bills_running_on on bills (payer, ran_on_at) where ran_on_at is not null`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`alter table bills drop column ran_on_at`.execute(db);
  await sql`alter table payments drop column sent_transaction`.execute(db);
}
