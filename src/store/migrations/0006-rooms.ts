import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table rooms (
      id text primary key,
      account_id text not null references accounts,
      name text not null,
      lead_id text references agents,
      sealed_settings text not null,
      node_id text not null,
      heartbeat_at timestamptz not null,
      created_at timestamptz not null
    )`.execute(db);
  await sql`create index rooms_by_account on rooms (account_id, created_at desc)`.execute(db);
  await sql`
    create table room_members (
      room_id text not null references rooms on delete cascade,
      agent_id text not null references agents,
      outside boolean not null,
      position bigint generated always as identity,
      primary key (room_id, agent_id)
    )`.execute(db);
  await sql`
    create table room_messages (
      room_id text not null references rooms on delete cascade,
      seq integer not null,
      body json not null,
      primary key (room_id, seq)
    )`.execute(db);
  await sql`
    create table room_turns (
      id text primary key,
      room_id text not null references rooms on delete cascade,
      agent_id text not null references agents,
      message_seq integer not null,
      origin_seq integer not null,
      has_begun boolean not null default false,
      position bigint generated always as identity
    )`.execute(db);
  await sql`create index room_turns_by_room on room_turns (room_id, position)`.execute(db);
  await sql`alter table sessions add column room_id text`.execute(db);
  await sql`create index sessions_by_room on sessions (room_id, created_at desc, id desc) where room_id is not null`.execute(
    db,
  );
  await sql`
    alter table credentials
      add column room_id text references rooms on delete cascade,
      drop constraint credentials_check,
      add constraint credentials_check check ((account_id is null) <> (session_id is null and room_id is null))
    `.execute(db);
  await sql`create index credentials_by_room on credentials (room_id) where room_id is not null`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`delete from credentials where room_id is not null`.execute(db);
  await sql`
    alter table credentials
      drop constraint credentials_check,
      drop column room_id,
      add constraint credentials_check check ((account_id is null) <> (session_id is null))
    `.execute(db);
  await sql`alter table sessions drop column room_id`.execute(db);
  await sql`drop table room_turns, room_messages, room_members, rooms`.execute(db);
}
