import { once } from 'node:events';
import { getAccount } from '../../accounts/accounts.ts';
import type { Parent } from '../../accounts/credentials.ts';
import { toAtomic } from '../../base/amounts.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { REFUSED_SIGN_IN } from '../../brain/playbook/failure.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import type { RunRequest } from '../../protocol/job.ts';
import type { Failure } from '../../protocol/result.ts';
import { readResultEvents } from '../../provenance/results.ts';
import { startHire, verifyHire } from '../../sessions/hire.ts';
import type { Hirer } from '../../sessions/plan-hire.ts';
import { describeRows } from '../batch-notices.ts';
import { describeBatch } from '../batches/describe.ts';
import { STOPPED_BY_HIRER, stopBatch } from '../batches/ending.ts';
import { type BatchRecord, selectBatches } from '../batches/records.ts';
import { startBatch } from '../batches/start.ts';
import type { JobDependencies } from './dependencies.ts';
import { quoteSession } from './describe.ts';
import { type JobRecord, type RunRecord, updateRun, withJob } from './records.ts';
import { hasUsedOwnValue } from './run-params.ts';
import { holdsClaim, type RunEnding } from './runs.ts';
import { openPart, readWork, toBatchRequest, toHireRequest } from './work.ts';

// What a run does in the layers below: it hires one session or starts one batch, and learns from that how it went.

/** What only the process that ran a session knows of it. */
export interface Witnessed {
  wasSignedOut: boolean;
}

/** Hires the run's session, and resolves when it has ended. A batch is only started, since it outlives this process. */
export async function doWork(deps: JobDependencies, job: JobRecord, run: RunRecord): Promise<Witnessed | undefined> {
  const hirer = await findHirer(deps, job);
  const work = await readWork(deps, job.id);
  const input = run.sealedInput ? openPart<RunRequest>(deps, job.id, 'input', run.sealedInput) : {};
  if (work.rows ? input.params : input.rows)
    throw new AgentComputerError(
      'conflict',
      "The job was changed while this run waited, and no longer takes the run's input.",
    );
  const isStillOurs = (): Promise<boolean | undefined> =>
    withJob(deps, job.id, async (locked) => {
      if (!(await holdsClaim(locked, run))) return false;
      await updateRun(locked, run.id, { minuteUsd: run.minuteUsd, batchId: run.batchId });
      return true;
    });

  if (work.rows) {
    const request = await toBatchRequest(deps, hirer.account, { ...work, rows: input.rows ?? work.rows });
    run.batchId ??= newId('bat');
    if (!(await isStillOurs())) return undefined;
    await startBatch(deps, { ...request, name: `${job.name}, run ${run.number}` }, hirer.account, run.batchId);
    if (!(await isStillOurs())) await stopWork(deps, run);
    return undefined;
  }

  const request = await toHireRequest(deps, hirer.account, work);
  const hire = await verifyHire(deps, { ...request, task: request.task ?? `Job: ${job.name}` }, hirer);
  run.minuteUsd = String(toAtomic(hire.order.listing.price.usd));
  if (!(await isStillOurs())) return undefined;
  const { session } = await startHire(deps, hire, { partOf: run.id, data: input.params });
  // Whoever deleted the job, or took this node for dead, could not yet find the session.
  if (!(await isStillOurs())) session.end({ cause: 'stopped' });
  if (!session.signal.aborted) await once(session.signal, 'abort');
  await deps.sessions.find(session.record.id);
  return { wasSignedOut: Boolean(session.profileWatch?.signedOutSites().length) };
}

/** Throws `banned`, or `unauthorized` if the key behind the job no longer works. */
async function findHirer({ db }: JobDependencies, { accountId, keyId }: JobRecord) {
  const account = await getAccount(db, accountId);
  await requireNotBanned(db, { account });
  const keys = db.selectFrom('credentials').select(['id', 'expiresAt']);
  const parent: Parent | undefined = keyId ? await keys.where('id', '=', keyId).executeTakeFirst() : undefined;
  if (keyId && (!parent || (parent.expiresAt && parent.expiresAt < new Date()))) {
    const message = 'The API key that saved this job was revoked or has expired. Resume the job with another.';
    throw new AgentComputerError('unauthorized', message);
  }
  return { account, agentId: null, parent } satisfies Hirer;
}

function findSession({ db }: JobDependencies, run: RunRecord) {
  const facts = db.selectFrom('sessions').select(['id', 'outcome', 'endReason', 'result', 'error', 'endedAt']);
  return facts.where('partOf', '=', run.id).executeTakeFirst();
}

export async function stopWork(deps: JobDependencies, run: RunRecord): Promise<void> {
  if (run.batchId) await stopBatch(deps.db, run.batchId, STOPPED_BY_HIRER);
  const session = await findSession(deps, run);
  if (session) await deps.sessions.end(session.id, { cause: 'stopped' });
}

/** Says how a run's work ended, or that it goes on, or that nothing was hired for it. */
export async function readEnding(
  deps: JobDependencies,
  job: JobRecord,
  run: RunRecord,
  witnessed?: Witnessed,
): Promise<RunEnding | 'working' | 'not hired'> {
  const batch = run.batchId && (await selectBatches(deps.db).where('id', '=', run.batchId).executeTakeFirst());
  if (batch) return batch.endedAt ? judgeBatch(deps, job, batch) : 'working';
  const session = await findSession(deps, run);
  if (!session) return 'not hired';
  if (!session.endedAt) return 'working';
  const { id: sessionId, outcome, endReason, result } = session;
  const { minutesBilled = 0, testMoney = false } = (await deps.billing.totals([sessionId])).get(sessionId) ?? {};
  const facts = {
    sessionId,
    minutesBilled,
    testMoney,
    spentUsd: String(BigInt(run.minuteUsd) * BigInt(minutesBilled)),
  };
  if (outcome === 'succeeded' || outcome === 'stopped') return { status: outcome, facts };
  const isLoginExpired = result?.failure ? result.failure.kind === 'login_expired' : witnessed?.wasSignedOut;
  return {
    status: 'failed',
    reason:
      endReason === 'finished' ? 'Its work failed.' : `Its session ended before the work was done (${endReason}).`,
    quote: quoteSession(session),
    pause:
      isLoginExpired && !(await isCallersFault(deps, job, run, result?.failure)) ? expiredLogin(deps, job) : undefined,
    facts: { ...facts, seq: (await readResultEvents(deps.db, sessionId)).at(-1)?.seq ?? null },
  };
}

/** A wrong login name in one call says nothing about the job's own login. */
async function isCallersFault(
  deps: JobDependencies,
  job: JobRecord,
  { sealedInput }: RunRecord,
  failure: Failure | undefined,
): Promise<boolean> {
  const data = sealedInput && openPart<RunRequest>(deps, job.id, 'input', sealedInput).params;
  if (!data || failure?.reason !== REFUSED_SIGN_IN) return false;
  const check = async (): Promise<boolean> => {
    const hire = await toHireRequest(deps, await getAccount(deps.db, job.accountId), await readWork(deps, job.id));
    return hasUsedOwnValue(deps, hire, data, failure.step);
  };
  return (await check().catch(ignoreError('reading a job that has changed since its run'))) ?? false;
}

async function judgeBatch(deps: JobDependencies, job: JobRecord, record: BatchRecord): Promise<RunEnding> {
  const batch = await describeBatch(deps, record);
  const { id: batchId, outcome, stopReason, minutesBilled, spentUsd, testMoney } = batch;
  const rows = describeRows(batch);
  return {
    status: outcome ?? 'failed',
    reason: stopReason ? `${rows} The batch stopped early (${stopReason.code}).` : rows,
    quote: stopReason ? `${rows} ${stopReason.message}` : undefined,
    pause: stopReason?.code === 'login_expired' ? expiredLogin(deps, job) : undefined,
    facts: { batchId, minutesBilled, testMoney, spentUsd: String(toAtomic(spentUsd)) },
  };
}

function expiredLogin(deps: JobDependencies, job: JobRecord): RunEnding['pause'] {
  const { profile, startUrl = 'ADDRESS' } = openPart<{ profile?: string; startUrl?: string }>(
    deps,
    job.id,
    'summary',
    job.sealedSummary,
  );
  const reason = profile
    ? `The login of profile "${profile}" has expired. Renew it with "agent-computer login ${profile} --url ${startUrl}", and resume the job.`
    : 'The site asked for a login, and the job had none that it accepted. Mend that, and resume the job.';
  return { cause: 'login_expired', reason };
}
