import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { counted, squeeze } from '../base/text.ts';
import { parseInput } from '../protocol/fields.ts';
import { MAX_GIVEN_BYTES } from '../protocol/given-file.ts';
import { RunStatus, type SavedJob } from '../protocol/job.ts';
import { callRoute } from '../sdk/call-route.ts';
import { toGivenFile } from '../sdk/given-file.ts';
import type { Job, Run } from '../sdk/index.ts';
import { attach, findServer, withServer } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import { badFlags, readNumber, readOnOff } from './flag-values.ts';
import { readHireRequest, readParams } from './hire-request.ts';
import type { Invocation } from './invocation.ts';
import { openFiles } from './local-files.ts';
import { formatTable, say } from './terminal.ts';
import { badFile } from './user-file.ts';

const POLL_MS = 500;

const nameOf = ({ args: [name = ''] }: Invocation): string => name;

async function readRows({ options: { each, sheet } }: Invocation) {
  if (each === undefined && sheet !== undefined) throw badFlags('--sheet needs --each FILE.');
  const [file] = each === undefined ? [] : await openFiles([each]);
  if (file && file.content.size > MAX_GIVEN_BYTES)
    throw badFile(file.name, `it is larger than ${MAX_GIVEN_BYTES / 2 ** 20} MB`);
  return file && { ...(await toGivenFile(file)), sheet };
}

async function readSchedule(invocation: Invocation) {
  const { cron, timeZone, savedPlaybook } = invocation.options;
  const limits = { maxLateS: readNumber(invocation, 'maxLate'), maxFailures: readNumber(invocation, 'maxFailures') };
  const table = {
    rows: await readRows(invocation),
    ignoreColumns: invocation.lists.ignoreColumn,
    parallel: readNumber(invocation, 'parallel'),
  };
  return { cron: cron?.trim().toLowerCase() === 'off' ? null : cron, timeZone, savedPlaybook, ...limits, ...table };
}

export async function create(invocation: Invocation): Promise<void> {
  const { args, options, switches } = invocation;
  if (args.length > 2) throw badFlags('Put quotes around the task, and around the cron line.');
  const { files, ...given } = await readHireRequest({ ...invocation, args: args.slice(1) });
  const hire = {
    ...given,
    timeZone: options.browserTimeZone,
    files: files && (await Promise.all(files.map(toGivenFile))),
  };
  const request = { name: nameOf(invocation), hire, hook: switches.hook, ...(await readSchedule(invocation)) };
  await report(invocation, 'Saved', await withServer(invocation, (computer) => computer.createJob(request)));
}

export async function update(invocation: Invocation): Promise<void> {
  const changes = { hook: readOnOff(invocation, 'hook'), ...(await readSchedule(invocation)) };
  if (Object.values(changes).every((value) => value === undefined)) throw badFlags('Give a flag to say what changes.');
  const job = await withServer(invocation, (computer) => computer.getJob(nameOf(invocation)).update(changes));
  await report(invocation, 'Changed', job);
}

export async function pause(invocation: Invocation): Promise<void> {
  const job = await withServer(invocation, (computer) => computer.getJob(nameOf(invocation)).pause());
  invocation.answer(job, `Paused ${job.name}.${job.lastRun?.status === 'running' ? ' Its current run goes on.' : ''}`);
}

export async function resume(invocation: Invocation): Promise<void> {
  await report(
    invocation,
    'Resumed',
    await withServer(invocation, (computer) => computer.getJob(nameOf(invocation)).resume()),
  );
}

export async function remove(invocation: Invocation): Promise<void> {
  const name = nameOf(invocation);
  await withServer(invocation, (computer) => computer.getJob(name).delete());
  invocation.answer({ deleted: name }, `Deleted ${name}.`);
}

export async function list(invocation: Invocation): Promise<void> {
  const jobs = await withServer(invocation, (computer) => computer.listJobs());
  const rows = jobs.map((job) => [
    job.name,
    [job.cron && `${job.cron} ${job.timeZone}`, job.hookUrl && 'hook'].filter(Boolean).join(', ') || 'by hand',
    job.paused ? 'paused' : (job.nextRunAt ?? '-'),
    job.lastRun?.status ?? '-',
    `${job.recent.succeeded} succeeded, ${job.recent.failed} failed, ${job.recent.missed} missed`,
    describeSpend(job.recent),
    job.paused?.reason,
  ]);
  if (jobs.length === 0) say('There are no jobs. Make one with "agent-computer jobs create".');
  const head = ['NAME', 'STARTS', 'NEXT', 'LAST', '30 DAYS', 'COST', ''];
  invocation.answer({ jobs }, jobs.length > 0 ? formatTable([head, ...rows]) : '');
}

export async function runs(invocation: Invocation): Promise<void> {
  const { status, cursor } = invocation.options;
  const flags = parseInput(z.object({ '--status': RunStatus.optional() }), { '--status': status });
  const filter = { status: flags['--status'], cursor };
  const page = await withServer(invocation, (computer) => computer.getJob(nameOf(invocation)).runs(filter));
  if (page.runs.length === 0) say('There are no runs.');
  if (page.next) say(`For older ones, add --cursor ${page.next}`);
  invocation.answer(page, page.runs.length > 0 ? describeRuns(page.runs) : '');
}

/** Ctrl+C stops the waiting, and not the run. */
export async function run(invocation: Invocation): Promise<number> {
  const json = { params: readParams(invocation), rows: await readRows(invocation) };
  const computer = await attach(invocation);
  let latest = await computer.getJob(nameOf(invocation)).run(json);
  say(`Run ${latest.number}: ${computer.connection.url}/jobs/${latest.jobId}`);
  while (!latest.endedAt && !invocation.switches.detach) {
    await sleep(POLL_MS);
    latest = await callRoute(computer, 'GET /api/jobs/:id/runs/:runId', { id: latest.jobId, runId: latest.id });
  }
  invocation.answer(latest, describeRuns([latest]));
  return !latest.endedAt || latest.status === 'succeeded' ? EXIT.ok : EXIT.failed;
}

function describeSpend({ spentUsd, minutesBilled, testMoney }: Job['recent'] | Run): string {
  return `${counted(minutesBilled, 'minute')}, $${spentUsd}${testMoney ? ' test' : ''}`;
}

function describeRuns(all: Run[]): string {
  const rows = all.map((each) => [
    String(each.number),
    each.count > 1 ? `${each.status} (${each.count} times)` : each.status,
    each.trigger,
    each.dueAt,
    each.endedAt && each.startedAt ? describeSpend(each) : '-',
    each.sessionId ?? each.batchId ?? '-',
    squeeze(each.reason ?? ''),
  ]);
  return formatTable([['RUN', 'STATUS', 'BY', 'DUE', 'COST', 'WORK', 'REASON'], ...rows]);
}

async function report(invocation: Invocation, verb: string, job: SavedJob): Promise<void> {
  const { name, nextRunAt, timeZone, paused, hookUrl, hookSecret } = job;
  const local =
    nextRunAt && new Date(nextRunAt).toLocaleString('en-GB', { timeZone, dateStyle: 'full', timeStyle: 'medium' });
  const lines = [
    `${verb} ${name}.`,
    paused && `It is paused: ${paused.reason}`,
    local && `Next run: ${local}, ${timeZone}`,
    hookSecret && `Hook: ${hookUrl}\nIts secret, which is shown only now: ${hookSecret}`,
  ];
  invocation.answer(job, lines.filter(Boolean).join('\n'));
  if (!(await findServer(invocation))) say('No server is running. Jobs run only while "agent-computer serve" does.');
}
