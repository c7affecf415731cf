import { ignoreError } from '../../base/ignored-errors.ts';
import { isAppRequest } from '../../guard/writing-requests.ts';
import type { PageAlert, Wording } from '../../ports/inspection.ts';
import type { RequestEntry } from '../../protocol/page-log.ts';
import type { RunContext } from '../run-context.ts';

const MAX_REQUESTS = 500;

/**
 * Returns the requests that pages have made of their apps after that one, or with no `after` the newest of any kind.
 * A desktop keeps none.
 */
export async function readRequests(run: RunContext, after?: number): Promise<RequestEntry[]> {
  const query = { kind: 'request' as const, after, limit: after === undefined ? 1 : MAX_REQUESTS };
  const log = await run.driver.pageLog(query, run.signal).catch(ignoreError('reading the requests of a page'));
  const requests = (log?.entries ?? []).filter((entry) => entry.kind === 'request');
  return after === undefined ? requests : requests.filter(isAppRequest);
}

export async function readAlerts(run: RunContext): Promise<PageAlert[]> {
  return (await run.driver.inspector?.readAlerts(run.signal).catch(ignoreError('reading the alerts of a page'))) ?? [];
}

export async function readWording(run: RunContext): Promise<Wording | undefined> {
  return run.driver.inspector?.readWording(run.signal).catch(ignoreError('reading the words of a page'));
}
