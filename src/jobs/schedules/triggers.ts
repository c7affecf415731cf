import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { getAccount } from '../../accounts/accounts.ts';
import { AgentComputerError, hasCode, invalidField } from '../../base/errors.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import type { RunRequest } from '../../protocol/job.ts';
import type { JobDependencies } from './dependencies.ts';
import { type JobRecord, type RunRecord, readOpenRuns, selectRuns, withJob } from './records.ts';
import { queueRun } from './runs.ts';
import { checkWork, findFaultyParam, noSuchJob, openPart, readWork, sealPart } from './work.ts';

// The two ways to start a run that are not the cron line.

const MAX_WAITING = 100;
const MAX_ID_CHARS = 200;

export interface HookCall {
  job: JobRecord;
  messageId: string;
}

export async function runNow(deps: JobDependencies, job: JobRecord, request: RunRequest): Promise<RunRecord> {
  const sealedInput = await checkAndSeal(deps, job, request);
  const run = await withJob(deps, job.id, async (locked) => {
    const { running, waiting } = await readOpenRuns(locked);
    const open = running ?? waiting[0];
    if (open) throw conflict(`Runs never overlap, and run ${open.number} of this job has not ended.`, open);
    return queueRun(locked, { trigger: 'manual', dueAt: locked.now, sealedInput });
  });
  if (!run) throw noSuchJob();
  return run;
}

/** A job that does not exist is refused like a wrong signature, so that a stranger learns of none. */
export async function verifyHook(
  deps: JobDependencies,
  jobId: string,
  body: string,
  headers: Record<string, string>,
): Promise<HookCall> {
  const job = await deps.db.selectFrom('jobs').selectAll().where('id', '=', jobId).executeTakeFirst();
  if (!job?.sealedHookSecret) throw unsigned();
  try {
    new Webhook(openPart<string>(deps, job.id, 'hook', job.sealedHookSecret)).verify(body, headers, {
      jsonParse: false,
    });
  } catch (error) {
    throw error instanceof WebhookVerificationError ? unsigned() : error;
  }
  const messageId = headers['webhook-id'] ?? '';
  if (messageId.length > MAX_ID_CHARS) throw invalidField('webhook-id', `has more than ${MAX_ID_CHARS} characters.`);
  return { job, messageId };
}

/** Each call may bring its own parameters, so calls wait their turn and none is dropped for another. */
export async function runFromHook(deps: JobDependencies, call: HookCall, request: RunRequest): Promise<RunRecord> {
  const sealedInput = await checkAndSeal(deps, call.job, request);
  const onceKey = `hook ${call.messageId}`;
  const run = await withJob(deps, call.job.id, async (locked) => {
    const earlier = await selectRuns(locked).where('onceKey', '=', onceKey).executeTakeFirst();
    if (earlier) throw conflict('This webhook-id has started a run already. Give each call its own.', earlier);
    if (locked.job.paused) throw conflict('This job is paused. Its owner can see why, and resume it.');
    if ((await readOpenRuns(locked)).waiting.length >= MAX_WAITING) {
      const message = `${MAX_WAITING} runs of this job are waiting, which is the most.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS: 60 });
    }
    return queueRun(locked, { trigger: 'hook', dueAt: locked.now, onceKey, sealedInput });
  });
  if (!run) throw unsigned();
  return run;
}

/** Wrong parameters and rows are refused to their sender, and so do not count as failures of the job. */
async function checkAndSeal(deps: JobDependencies, job: JobRecord, { params, rows }: RunRequest): Promise<string> {
  const account = await getAccount(deps.db, job.accountId);
  await requireNotBanned(deps.db, { account });
  const input = { params: params && Object.keys(params).length > 0 ? params : undefined, rows };
  await checkWork(deps, account, await readWork(deps, job.id), input).catch((error: unknown) => {
    // Any other fault is the owner's to hear of, so the run is left to meet it.
    if (findFaultyParam(error) !== undefined || (rows && hasCode(error, 'invalid_request', 'too_large'))) throw error;
  });
  return sealPart(deps, job.id, 'input', input);
}

function conflict(message: string, run?: RunRecord): AgentComputerError {
  return new AgentComputerError('conflict', message, { detail: run && { runId: run.id } });
}

function unsigned(): AgentComputerError {
  const headers = 'webhook-id, a webhook-timestamp within 5 minutes of now, and webhook-signature';
  return new AgentComputerError('unauthorized', `No job's secret has signed this request. Send ${headers}.`);
}
