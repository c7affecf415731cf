import { AgentComputerError, invalidField } from '../../base/errors.ts';
import type { Account } from '../../protocol/account.ts';
import type { PlaybookSource } from '../../protocol/hire.ts';
import type { ResumeRequest, RetryRequest, RowState } from '../../protocol/row-batch.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { Database } from '../../store/database.ts';
import { matchColumns } from './match-columns.ts';
import { listParameters, requireHirable } from './plan.ts';
import { type BatchRecord, readColumns, readTerms, requireEnded, seal } from './records.ts';
import { countWaiting, WAITING } from './row-states.ts';
import { holdsSecrets, type Terms } from './terms.ts';

/** Goes on with the rows that are waiting. A batch that has none, or that is running, stays as it is. */
export async function resumeBatch(deps: Dependencies, record: BatchRecord, account: Account, changes: ResumeRequest) {
  if (record.status === 'finished' || (record.status === 'running' && changes.playbook === undefined)) {
    const { maxSpendUsd } = changes;
    if (maxSpendUsd) await deps.db.updateTable('batches').set({ maxSpendUsd }).where('id', '=', record.id).execute();
    return;
  }
  await reopen(deps, record, account, changes, async () => {});
}

/** Puts failed rows back among those that wait. Unknown rows go with them only if the request says so. */
export async function retryRows(deps: Dependencies, record: BatchRecord, account: Account, request: RetryRequest) {
  requireEnded(record);
  const { rows: lines, unknown } = request;
  const states: RowState[] = unknown ? ['failed', 'unknown'] : ['failed'];
  const found = await deps.db
    .selectFrom('batchRows')
    .select(['line', 'state'])
    .where('batchId', '=', record.id)
    .execute();
  const stateOf = new Map(found.map(({ line, state }) => [line, state]));
  for (const line of lines ?? []) {
    const state = stateOf.get(line);
    if (!state) throw invalidField('rows', `this batch has no row ${line}.`);
    if (state === 'succeeded') throw invalidField('rows', `row ${line} succeeded, so it is not run again.`);
    if (state === 'unknown' && !unknown)
      throw invalidField(
        'rows',
        `row ${line} may have been entered. Look for it, and if it was not, add unknown (--unknown).`,
      );
  }
  if (!found.some(({ state }) => state === 'waiting' || states.includes(state))) throw nothingToRun();
  await reopen(deps, record, account, request, async (transaction) => {
    const chosen = transaction.updateTable('batchRows').set(WAITING).where('batchId', '=', record.id);
    await (lines ? chosen.where('line', 'in', lines) : chosen).where('state', 'in', states).execute();
  });
}

async function reopen(
  deps: Dependencies,
  record: BatchRecord,
  account: Account,
  { maxSpendUsd, maxPriceUsd, maxPriceThree, playbook, secrets }: ResumeRequest,
  chooseRows: (transaction: Database) => Promise<void>,
): Promise<void> {
  requireEnded(record);
  const { id, name } = record;
  const price = { ...(maxPriceUsd && { maxPriceUsd }), ...(maxPriceThree && { maxPriceThree }) };
  const terms = { ...(await readTerms(deps, id)), ...price, ...(secrets && { secrets }) };
  if (playbook !== undefined) await replacePlaybook(deps, record, account, terms, playbook);
  await requireHirable(deps, { name, terms, maxSpendUsd }, account);
  const open = { status: 'running', stopReason: null, endedAt: null, retainedUntil: null, eraseAt: null } as const;
  const changes = { ...open, maxSpendUsd, sealedTerms: seal(deps, id, terms), holdsSecrets: holdsSecrets(terms) };
  await deps.db.transaction().execute(async (transaction) => {
    const ended = transaction.updateTable('batches').set(changes).where('id', '=', id).where('endedAt', 'is not', null);
    if ((await ended.executeTakeFirst()).numUpdatedRows === 0n) requireEnded({ endedAt: null });
    await chooseRows(transaction);
    if ((await countWaiting(transaction, id, 1)) === 0) throw nothingToRun();
  });
}

async function replacePlaybook(
  deps: Dependencies,
  record: BatchRecord,
  account: Account,
  terms: Terms,
  playbook: PlaybookSource,
): Promise<void> {
  if (terms.playbook === undefined) throw invalidField('playbook', 'this batch runs a task.');
  terms.playbook = playbook;
  const columns = readColumns(deps, record);
  const unused = columns.filter(({ param }) => !param).map(({ name }) => name);
  const names = columns.map(({ name }) => name);
  const matched = matchColumns(names, await listParameters(deps, terms, account), unused);
  const lost = columns.find(({ param }, at) => param !== matched[at]?.param);
  if (lost)
    throw invalidField('playbook', `must keep the parameter ${lost.param}, which the column "${lost.name}" fills.`);
}

function nothingToRun(): AgentComputerError {
  return new AgentComputerError('conflict', 'No row failed or is waiting. Unknown rows are run again only if you ask.');
}
