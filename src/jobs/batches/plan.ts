import { hasCode, invalidField } from '../../base/errors.ts';
import { placeholdersIn } from '../../brain/playbook/params.ts';
import type { Table } from '../../documents/tables/table.ts';
import { withDefaultDomains } from '../../guard/secret-domains.ts';
import type { Account } from '../../protocol/account.ts';
import type { Params } from '../../protocol/hire.ts';
import type { BatchRequest } from '../../protocol/row-batch.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import { planHire } from '../../sessions/plan-hire.ts';
import { prepareHire } from '../../sessions/prepare-hire.ts';
import { loadTable } from './load-table.ts';
import { matchColumns, type Parameter, toValues } from './match-columns.ts';
import type { Columns } from './records.ts';
import { prepareRowPlaybook } from './row-playbook.ts';
import { requireCapCoversMinute } from './spending.ts';
import { type Terms, toHireRequest } from './terms.ts';

/** If the playbook takes none of this many first rows, the fault is the table's and not a row's. */
const SAMPLE_ROWS = 10;

/** A batch that can be run, before anything is stored or paid. */
export interface BatchPlan {
  name: string;
  terms: Terms;
  columns: Columns;
  rows: Table['rows'];
}

/** Reads the rows, and throws whatever would keep them from being run. A saved job is checked with this too. */
export async function planBatch(deps: Dependencies, request: BatchRequest, account: Account): Promise<BatchPlan> {
  const { rows: source, ignoreColumns, parallel: _parallel, reuse: _reuse, name: given, maxSpendUsd, ...job } = request;
  const name = given ?? (Array.isArray(source) ? 'Batch' : source.name);
  const parameters = await listParameters(deps, job, account);
  const names = parameters.map((parameter) => parameter.name);
  if (names.length === 0)
    throw invalidField(
      job.playbook !== undefined ? 'playbook' : 'task',
      'has no place for a cell. Write {{column}} where one belongs.',
    );
  const { columns: header, rows } = await loadTable(deps.runtime.documents, source, names);
  const columns = matchColumns(header, parameters, ignoreColumns);
  const samples = rows.slice(0, SAMPLE_ROWS).map(({ cells }) => toValues(columns, cells));
  const terms = { ...job, sample: await chooseSample(deps, job, account, samples) };
  await requireHirable(deps, { name, terms, maxSpendUsd }, account);
  return { name, terms, columns, rows };
}

type Job = Omit<Terms, 'sample'>;

/** Lists what columns can fill. A secret's name is never among them. */
export async function listParameters(deps: Dependencies, job: Job, account: Account): Promise<Parameter[]> {
  const { task, playbook: source, params: given = {} } = job;
  const declared = source === undefined ? {} : ((await deps.parse('parsePlaybook', source)).playbook.params ?? {});
  const standIns = Object.fromEntries(Object.entries(declared).map(([name, value]) => [name, value ?? '1']));
  const playbook = await prepareRowPlaybook(deps, { ...job, params: { ...standIns, ...given } }, account.id, {});
  const used = [...new Set(playbook?.secrets ?? placeholdersIn(task))];
  const stored = playbook ? Object.keys(await deps.storedSecrets.find(account.id, used)) : [];
  const secrets = [...Object.keys(job.secrets ?? {}), ...(job.storedSecrets ?? []), ...stored];
  const unknown = playbook ? undefined : Object.keys(given).find((name) => !used.includes(name));
  if (unknown) throw invalidField(`params.${unknown}`, `the task has no {{${unknown}}}.`);
  const names = [...Object.keys({ ...declared, ...given }), ...used.filter((name) => !secrets.includes(name))];
  return [...new Set(names)].map((name) => ({
    name,
    otherwise: Object.hasOwn(given, name) ? 'given' : typeof declared[name] === 'string' ? 'default' : 'nothing',
  }));
}

async function chooseSample(deps: Dependencies, job: Job, account: Account, samples: Params[]): Promise<Params> {
  let firstError: unknown;
  for (const sample of samples) {
    try {
      await prepareRowPlaybook(deps, job, account.id, sample);
      return sample;
    } catch (error) {
      if (!hasCode(error, 'invalid_request')) throw error;
      firstError ??= error;
    }
  }
  throw firstError;
}

export async function requireHirable(
  deps: Dependencies,
  { name, terms, maxSpendUsd }: Pick<BatchPlan, 'name' | 'terms'> & { maxSpendUsd?: string | undefined },
  account: Account,
): Promise<void> {
  const plan = await planHire(deps, toHireRequest(terms, name), { account, agentId: null });
  requireCapCoversMinute(maxSpendUsd, plan.order.listing.price.usd);
  // A session's secrets may belong to the first site that a parameter names. A cell must not choose one.
  const playbook = await prepareRowPlaybook(deps, terms, account.id, terms.sample);
  withDefaultDomains(terms.secrets ?? {}, [...(terms.startUrl ? [terms.startUrl] : []), ...(playbook?.ownUrls ?? [])]);
  await prepareHire(deps, plan);
}
