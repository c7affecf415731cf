import { AgentComputerError, hasCode, invalidField } from '../../base/errors.ts';
import { redactAddresses } from '../../guard/redact-addresses.ts';
import { Playbooks } from '../../library/playbooks.ts';
import type { Account } from '../../protocol/account.ts';
import { parseInput } from '../../protocol/fields.ts';
import { HireRequest } from '../../protocol/hire.ts';
import type { JobRequest, JobWork, RunRequest } from '../../protocol/job.ts';
import { BatchRequest } from '../../protocol/row-batch.ts';
import { planHire } from '../../sessions/plan-hire.ts';
import { prepareHire } from '../../sessions/prepare-hire.ts';
import { planBatch } from '../batches/plan.ts';
import type { JobDependencies } from './dependencies.ts';
import { requireParameters } from './run-params.ts';

/** What each run of a job does. */
export type Work = Pick<JobRequest, 'hire' | 'savedPlaybook' | 'rows' | 'ignoreColumns' | 'parallel'>;

type Part = 'work' | 'summary' | 'hook' | 'input';
type Sealing = Pick<JobDependencies, 'sealer'>;

export function sealPart({ sealer }: Sealing, jobId: string, part: Part, value: unknown): string {
  return sealer.seal(`job ${part}:${jobId}`, JSON.stringify(value));
}

export function openPart<Value>({ sealer }: Sealing, jobId: string, part: Part, sealed: string): Value {
  return JSON.parse(sealer.open(`job ${part}:${jobId}`, sealed));
}

export function noSuchJob(): AgentComputerError {
  return new AgentComputerError('not_found', 'You have no job of that name or id.');
}

export async function readWork(deps: JobDependencies, jobId: string): Promise<Work> {
  const row = await deps.db.selectFrom('jobWork').select('sealedWork').where('jobId', '=', jobId).executeTakeFirst();
  if (!row) throw noSuchJob();
  return openPart(deps, jobId, 'work', row.sealedWork);
}

export function summarizeWork({ hire, savedPlaybook }: Work, rows: JobWork['rows']): JobWork {
  const { task, startUrl, params, profile, storedSecrets, maxSpendUsd } = hire;
  return {
    task: task && redactAddresses(task),
    savedPlaybook: savedPlaybook ?? undefined,
    hasPlaybook: Boolean(savedPlaybook) || hire.playbook !== undefined,
    rows,
    startUrl: startUrl && redactAddresses(startUrl),
    params,
    profile,
    storedSecrets,
    maxSpendUsd,
  };
}

async function readHire(deps: JobDependencies, account: Account, { hire, savedPlaybook }: Work): Promise<Work['hire']> {
  if (savedPlaybook && hire.playbook !== undefined)
    throw invalidField('savedPlaybook', "give this or the hire's playbook, not both.");
  const saved = new Playbooks(deps.db, deps.sealer, account.id);
  const playbook = savedPlaybook ? await saved.readSource(savedPlaybook) : hire.playbook;
  if (playbook === undefined && !hire.task) throw invalidField('hire', 'a job needs a task or a playbook.');
  return { ...hire, playbook, payWith: 'wallet' };
}

export async function toHireRequest(deps: JobDependencies, account: Account, work: Work): Promise<HireRequest> {
  return parseInput(HireRequest, await readHire(deps, account, work));
}

export async function toBatchRequest(deps: JobDependencies, account: Account, work: Work): Promise<BatchRequest> {
  const { rows, ignoreColumns, parallel } = work;
  const hire = await readHire(deps, account, work);
  // A batch decides these for its computers.
  const { keepAlive, idleTimeoutS, queueTimeoutS, prepayMinutes, visibility, guidedLogin, ...terms } = hire;
  if (visibility === 'public') throw invalidField('hire.visibility', "a batch's sessions are private.");
  if (prepayMinutes > 1) throw invalidField('hire.prepayMinutes', 'a batch pays minute by minute.');
  return parseInput(BatchRequest, { ...terms, rows, ignoreColumns, parallel });
}

/** Returns the name of the parameter that an error is about, or "" if it is about them all. */
export function findFaultyParam(error: unknown): string | undefined {
  return hasCode(error, 'invalid_request') ? /^params\b\.?(.*)/s.exec(String(error.detail?.field))?.[1] : undefined;
}

/**
 * Refuses now whatever would make a run fail before it began, as far as that can be known with no computer. It
 * resolves with the size of the table, if there is one.
 */
export async function checkWork(
  deps: JobDependencies,
  account: Account,
  work: Work,
  { params: data, rows }: RunRequest = {},
): Promise<JobWork['rows']> {
  if (work.rows) {
    if (data) throw invalidField('params', 'this job has rows. Give the run other rows instead.');
    const plan = await planBatch(
      deps,
      await toBatchRequest(deps, account, { ...work, rows: rows ?? work.rows }),
      account,
    );
    return { name: plan.name, count: plan.rows.length };
  }
  if (rows) throw invalidField('rows', 'this job has none to replace.');
  const request = await toHireRequest(deps, account, work);
  if (data && request.playbook === undefined) throw invalidField('params', 'this job has a task, which takes none.');
  if (data) await requireParameters(deps, account, request, Object.keys(data));
  await prepareHire(deps, await planHire(deps, request, { account, agentId: null }), { data });
  return undefined;
}
