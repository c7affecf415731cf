import { type Kysely, sql } from 'kysely';

const UP = [
  sql`
    create table jobs (
      id text primary key,
      account_id text not null references accounts,
      key_id text,
      name text not null,
      sealed_summary text not null,
      sealed_hook_secret text,
      tier text not null,
      windowed boolean not null,
      cron text,
      time_zone text not null,
      max_late_s integer not null,
      max_failures integer not null,
      next_run_at timestamptz,
      planned_at timestamptz not null,
      paused json,
      failure_streak integer not null default 0,
      last_run_number integer not null default 0,
      created_at timestamptz not null,
      unique (account_id, name)
    )`,
  sql`create index jobs_due on jobs (next_run_at) where next_run_at is not null`,
  sql`create index jobs_planned on jobs (planned_at) where next_run_at is not null`,
  sql`create table job_work (job_id text primary key references jobs on delete cascade, sealed_work text not null)`,
  sql`
    create table job_runs (
      id text primary key,
      job_id text not null references jobs on delete cascade,
      number integer not null,
      trigger text not null,
      once_key text,
      status text not null check (status in ('waiting', 'running', 'succeeded', 'failed', 'stopped', 'missed')),
      count integer not null default 1,
      reason text,
      sealed_input text,
      node_id text,
      session_id text,
      seq integer,
      batch_id text,
      minute_usd numeric not null default 0,
      minutes_billed integer not null default 0,
      spent_usd numeric not null default 0,
      test_money boolean not null default false,
      due_at timestamptz not null,
      start_by timestamptz not null,
      retry_at timestamptz,
      started_at timestamptz,
      ended_at timestamptz,
      unique (job_id, number),
      unique (job_id, once_key)
    )`,
  sql`create unique index one_running_run on job_runs (job_id) where status = 'running'`,
  sql`create index waiting_runs on job_runs (job_id, number) where status = 'waiting'`,
  sql`create index runs_by_batch on job_runs (batch_id) where batch_id is not null`,
  sql`
    create table batch_reports (
      batch_id text not null references batches on delete cascade,
      ended_at timestamptz not null,
      primary key (batch_id, ended_at)
    )`,
  sql`create index batches_by_end on batches (ended_at)`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of UP) await statement.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop index batches_by_end`.execute(db);
  await sql`drop table batch_reports, job_runs, job_work, jobs`.execute(db);
}
