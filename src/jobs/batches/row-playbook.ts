import type { PreparedPlaybook } from '../../brain/playbook/prepare.ts';
import type { Params } from '../../protocol/hire.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import { loadPlaybook } from '../../sessions/load-playbook.ts';
import type { Terms } from './terms.ts';

/** Fills a row's cells into the playbook, as data. Returns undefined for a task. */
export async function prepareRowPlaybook(
  deps: Dependencies,
  { playbook: source, params }: Pick<Terms, 'playbook' | 'params'>,
  accountId: string,
  data: Params,
): Promise<PreparedPlaybook | undefined> {
  return source === undefined ? undefined : loadPlaybook(deps, accountId, { source, params, data });
}
