import type { Target } from '../../../protocol/action.ts';
import { findPosition } from '../rows/page-position.ts';
import { CAUSED_MS, OTHER_MS } from '../rows/page-timers.ts';
import { isLaterAddress } from '../rows/pager-words.ts';
import { countData } from '../rows/row-collector.ts';
import { type ActionContext, askIfThere, eventually } from './act.ts';
import { findWayBack } from './row-paging.ts';
import { readAround, readDrawn, type Source } from './row-scrolling.ts';

/** Waits for the rows that timers from before the reading may bring. Returns false if they never stop coming. */
export async function waitForEarlierTimers(act: ActionContext, source: Source): Promise<boolean> {
  const isQuiet = async (): Promise<boolean> => {
    await readDrawn(act, source, 0);
    return ((await askIfThere(act, source.document.call('rowsQuietFor'))) ?? OTHER_MS) >= OTHER_MS;
  };
  if (!(await askIfThere(act, source.document.call('countTimers'))) || (await isQuiet())) return true;
  const first = await readDrawn(act, source);
  const { totalRows } = findPosition(await readAround(act, source), countData(first?.rows ?? []));
  // A total is compared with the rows in the end.
  if (!first || first.leastRows > 0 || totalRows !== undefined) return true;
  if (await eventually(act, CAUSED_MS, isQuiet)) return true;
  return ((await readDrawn(act, source, 0))?.drawnCount ?? 0) <= first.drawnCount;
}

/** Returns what shows that earlier rows were passed, for a page that does not give its number. */
export async function findLateStart(
  act: ActionContext,
  source: Source,
  next: Target | undefined,
): Promise<string | undefined> {
  const wayBack = await findWayBack(act, source, next);
  if (wayBack !== undefined) return `${JSON.stringify(wayBack)} leads to an earlier one`;
  if (act.tab.hasTurnedPage) return 'a page was turned before it';
  return isLaterAddress(act.tab.url, next !== undefined) ? 'the address is that of a later one' : undefined;
}
