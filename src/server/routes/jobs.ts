import type { AccountCaller } from '../../accounts/caller.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { Jobs } from '../../jobs/schedules/jobs.ts';
import { runFromHook, runNow, verifyHook } from '../../jobs/schedules/triggers.ts';
import type { JOB_ROUTES } from '../../protocol/api/jobs.ts';
import { parseInput } from '../../protocol/fields.ts';
import { RunRequest } from '../../protocol/job.ts';
import { MAX_BODY_BYTES, parseJsonBody, readText } from '../http/body.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export function jobHandlers(services: Services): Handlers<typeof JOB_ROUTES> {
  const jobsOf = (caller: AccountCaller): Jobs => new Jobs(services, caller);

  function requireRunner(): void {
    if (services.settings.runJobs || services.cluster.role !== 'alone') return;
    const message = 'This server runs no jobs. Start one with "agent-computer serve", and without "--run-jobs off".';
    throw new AgentComputerError('conflict', message);
  }

  return {
    'POST /api/jobs': ({ caller, body }) => jobsOf(caller).create(body),
    'GET /api/jobs': async ({ caller }) => ({ jobs: await jobsOf(caller).list() }),
    'GET /api/jobs/:id': ({ caller, params }) => jobsOf(caller).get(params.id),
    'PATCH /api/jobs/:id': ({ caller, params, body }) => jobsOf(caller).update(params.id, body),
    'DELETE /api/jobs/:id': ({ caller, params }) => jobsOf(caller).remove(params.id),
    'POST /api/jobs/:id/pause': ({ caller, params }) => jobsOf(caller).pause(params.id),
    'POST /api/jobs/:id/resume': ({ caller, params }) => jobsOf(caller).resume(params.id),
    'GET /api/jobs/:id/runs': ({ caller, params, query }) => jobsOf(caller).listRuns(params.id, query),
    'GET /api/jobs/:id/runs/:runId': ({ caller, params }) => jobsOf(caller).getRun(params.id, params.runId),

    'POST /api/jobs/:id/runs': async ({ caller, params, body }) => {
      const jobs = jobsOf(caller);
      const job = await jobs.require(params.id);
      requireRunner();
      return jobs.getRun(job.id, (await runNow(services, job, body)).id);
    },

    'POST /api/jobs/:id/hook': async ({ c, params }) => {
      const text = await readText(c, MAX_BODY_BYTES);
      const call = await verifyHook(services, params.id, text, c.req.header());
      requireRunner();
      return { runId: (await runFromHook(services, call, parseInput(RunRequest, parseJsonBody(text)))).id };
    },
  };
}
