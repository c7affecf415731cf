import { type AccountCaller, isOperator } from '../../accounts/caller.ts';
import { toReadableStream } from '../../base/http/streaming.ts';
import { describeBatch, listRows } from '../../jobs/batches/describe.ts';
import { STOPPED_BY_HIRER, stopBatch } from '../../jobs/batches/ending.ts';
import { getBatch, listBatches, requireEnded } from '../../jobs/batches/records.ts';
import { resumeBatch, retryRows } from '../../jobs/batches/restart.ts';
import { resultsCsv } from '../../jobs/batches/results-csv.ts';
import { eraseBatch } from '../../jobs/batches/retention.ts';
import { startBatch } from '../../jobs/batches/start.ts';
import type { BATCH_ROUTES } from '../../protocol/api/batches.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';

export function batchHandlers(services: Services): Handlers<typeof BATCH_ROUTES> {
  const { db, batches, rateLimits } = services;
  const find = ({ account }: AccountCaller, id: string) => getBatch(db, account.id, id);
  async function wakeAndDescribe(caller: AccountCaller, id: string) {
    await batches.wake(id);
    return describeBatch(services, await find(caller, id));
  }
  return {
    'POST /api/batches': async ({ c, caller, body }) => {
      const { account } = caller;
      if (!isOperator(caller)) await rateLimits.countHire({ kind: 'account', id: account.id });
      const { record, isNew } = await startBatch(services, body, account);
      const { maxSpendUsd, secrets } = body;
      if (isNew) c.status(201);
      else if (record.status !== 'stopping') await resumeBatch(services, record, account, { maxSpendUsd, secrets });
      return wakeAndDescribe(caller, record.id);
    },

    'GET /api/batches': async ({ caller, query }) => {
      const { rows, next } = await paged(query, (limit, cursor) => listBatches(db, caller.account.id, limit, cursor));
      return { batches: await Promise.all(rows.map((record) => describeBatch(services, record))), next };
    },

    'GET /api/batches/:id': async ({ caller, params }) => describeBatch(services, await find(caller, params.id)),

    'GET /api/batches/:id/rows': async ({ caller, params, query: { cursor, limit, state } }) => {
      const { id } = await find(caller, params.id);
      const rows = await listRows(services, id, { after: Number(cursor ?? 0), limit: limit + 1, state });
      return { rows: rows.slice(0, limit), next: rows.length > limit ? String(rows[limit - 1]?.row) : undefined };
    },

    'GET /api/batches/:id/results.csv': async ({ c, caller, params }) =>
      c.body(toReadableStream(resultsCsv(services, await find(caller, params.id))), 200, {
        'Content-Type': 'text/csv; charset=utf-8',
        'Content-Disposition': 'attachment; filename="results.csv"',
      }),

    'POST /api/batches/:id/stop': async ({ caller, params }) => {
      await stopBatch(db, (await find(caller, params.id)).id, STOPPED_BY_HIRER);
      return wakeAndDescribe(caller, params.id);
    },

    'POST /api/batches/:id/resume': async ({ caller, params, body }) => {
      await resumeBatch(services, await find(caller, params.id), caller.account, body);
      return wakeAndDescribe(caller, params.id);
    },

    'POST /api/batches/:id/retry': async ({ caller, params, body }) => {
      await retryRows(services, await find(caller, params.id), caller.account, body);
      return wakeAndDescribe(caller, params.id);
    },

    'DELETE /api/batches/:id': async ({ caller, params }) => {
      requireEnded(await find(caller, params.id));
      await eraseBatch(services, params.id);
    },
  };
}
