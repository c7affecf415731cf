import { clip } from '../../../base/text.ts';
import { type ActionOf, hasPointer, MAX_ROWS } from '../../../protocol/action.ts';
import { failure } from '../interruption.ts';
import type { AroundRows, CollectionKey, DrawnRow, DrawnRows } from '../page/reading.ts';
import type { PageDocument } from '../page-document.ts';
import { ColumnJoiner } from '../rows/column-joiner.ts';
import { findNewFailure } from '../rows/page-position.ts';
import { PageTimers } from '../rows/page-timers.ts';
import { countData, findNewRows, joinByIndex } from '../rows/row-collector.ts';
import { type ActionContext, ask, askIfThere, eventually, watch } from './act.ts';
import { locateAndRecord } from './pointing.ts';
import { waitForReaction } from './settling.ts';

const MAX_SIDEWAYS = 200;
export const REQUEST_MS = 30_000;
/** How long a page that sent no request has to show its next rows. */
export const TURN_MS = 2500;
export const DRAW_MS = 60;
export const LAST_ROWS_MS = 350;
/** Some lists never take down their sign of loading. */
const LOADING_MS = 10_000;

/** The collection that is being read. Its document is replaced when a page loads. */
export interface Source {
  document: PageDocument;
  key: CollectionKey;
  timers: PageTimers;
  /** Set once scrolling sideways has brought no other columns. */
  hasAllColumns?: boolean;
  /** The last window that was read sideways, and how it looked from its start. */
  widened?: { look: string; whole: Pick<DrawnRows, 'titles' | 'rows'> } | undefined;
  /** Why columns may be missing. */
  columnDoubt?: string | undefined;
}

export async function chooseSource(act: ActionContext, action: ActionOf<'read_rows'>): Promise<Source> {
  const subject = hasPointer(action) ? await locateAndRecord(act, action) : undefined;
  const documents = subject
    ? [subject.document]
    : [...(await act.observer.fresh(act.tab, act.run.signal)).view.readings.keys()];
  const choices = await Promise.all(
    documents.map(async (document) => ({
      document,
      key: await askIfThere(act, document.call('chooseRows', subject?.id ?? null)),
    })),
  );
  const [best] = choices.sort((one, other) => (other.key?.weight ?? -1) - (one.key?.weight ?? -1));
  if (!best?.key)
    throw failure(`There is no table, list or set of cards ${subject ? `at ${subject.label}` : 'on the page'}.`);
  return { document: best.document, key: best.key, timers: new PageTimers(act) };
}

/** Reading cells is slow, so a caller that only needs the collection found or counted gives a `maxRows` of 0. */
export async function readDrawn(
  act: ActionContext,
  source: Source,
  maxRows = MAX_ROWS + 1,
): Promise<DrawnRows | undefined> {
  if (source.document.isGone) {
    const { readings } = (await act.observer.fresh(act.tab, act.run.signal)).view;
    const documents = [...readings.keys()];
    const [main] = documents;
    source.document = documents.find(({ frameId }) => frameId === source.document.frameId) ?? main ?? source.document;
    source.key = { ...source.key, id: undefined };
  }
  const drawn = await askIfThere(act, source.document.call('readRows', source.key, maxRows));
  source.key = { ...source.key, id: drawn?.id };
  return drawn && { ...drawn, rows: joinByIndex(drawn.rows) };
}

export async function readAround(act: ActionContext, { document }: Source): Promise<AroundRows> {
  return (await askIfThere(act, document.call('readAroundRows'))) ?? { lines: [] };
}

/** Throws if the page has put up a message of failure since `before`. */
export function refuseFailure(act: ActionContext, before: AroundRows, after: AroundRows): void {
  const message = findNewFailure(before, after);
  if (message)
    throw failure(`The next rows did not load. The page says ${JSON.stringify(clip(act.scrub(message), 200))}.`);
}

export async function waitForRequests(act: ActionContext, since: number): Promise<void> {
  const isAnswered = (): boolean => !act.tab.loading.hasRequestsSince(since) && act.tab.blockedBy() !== 'navigating';
  if (!(await act.browser.changes.until(isAnswered, REQUEST_MS, act.run.signal))) {
    throw failure(`The site did not send its next rows within ${REQUEST_MS / 1000} s.`);
  }
}

/** Scrolls, and returns whether anything moved once the page has drawn what that brought. */
async function scroll(
  act: ActionContext,
  { document }: Source,
  way: 'start' | 'down' | 'left' | 'right',
): Promise<boolean> {
  const step = { ...act, watched: new Set<PageDocument>(), run: { ...act.run, notes: [] } };
  const since = performance.now();
  await watch(step, document);
  await act.run.mayInput();
  if (!(await ask(act, document.call('scrollRows', way)))) return false;
  await waitForReaction(step, since, DRAW_MS);
  await waitForRequests(act, since);
  return true;
}

/** Reads what is drawn once it has stopped changing. */
async function readSteady(act: ActionContext, source: Source, waitsForColumns = false): Promise<DrawnRows> {
  let drawn = await readDrawn(act, source, 0);
  await eventually(act, TURN_MS, async () => {
    const before = drawn;
    drawn = await readDrawn(act, source);
    if (waitsForColumns && drawn?.columns?.hasGap) return false;
    return before !== undefined && drawn !== undefined && before.drawnCount === drawn.drawnCount;
  });
  if (!drawn) throw failure('The rows are no longer on the page.');
  return drawn;
}

/** Reads the rows that are drawn, with the columns that a wide grid draws only when they are in view. */
async function readWindow(act: ActionContext, source: Source): Promise<DrawnRows> {
  const drawn = await readSteady(act, source);
  const { columns, columnCount } = drawn;
  if (!columns || source.hasAllColumns) return drawn;
  const isShort = Math.max(Object.keys(drawn.titles).length, Object.keys(columns.places).length) < columnCount;
  // A grid that can scroll and has no further to go is counting the columns that it was told to hide.
  if (isShort && !columns.canScroll) source.columnDoubt = `the page's markup counts ${columnCount} of them`;
  if (!columns.hasRoom && !isShort) return drawn;
  // Scrolling sets off the grid's timers, so doing it again while those are waited for would never end.
  const look = JSON.stringify(drawn.rows);
  if (source.widened?.look === look) return { ...drawn, ...source.widened.whole };

  source.key = { ...source.key, isWide: true };
  const wasScrolled = await scroll(act, source, 'left');
  const joiner = new ColumnJoiner(wasScrolled || columns.hasGap ? await readSteady(act, source, true) : drawn);
  for (let moves = 0; !joiner.doubt && (await scroll(act, source, 'right')); moves++) {
    if (moves === MAX_SIDEWAYS) throw failure(`The rows are more than ${MAX_SIDEWAYS} steps of scrolling wide.`);
    joiner.add(await readSteady(act, source, true));
  }
  const after = (await scroll(act, source, 'left')) ? await readSteady(act, source, true) : drawn;
  source.columnDoubt ??= joiner.doubt;
  source.hasAllColumns = !joiner.hasGrown && !joiner.doubt;
  if (source.hasAllColumns) return drawn;
  const { titles, rows } = joiner.joined();
  // The grid may have drawn other rows at the edges of its view meanwhile.
  source.widened = { look: JSON.stringify(after.rows), whole: { titles, rows } };
  return { ...drawn, titles, rows };
}

/**
 * Reads one page of the collection from its top, scrolling for as long as that brings rows. `isLoading` is left true if
 * the page still promises more, and `hasTimer` if it may have more to add.
 */
export async function readPage(
  act: ActionContext,
  source: Source,
  isEnough: (count: number) => boolean,
): Promise<DrawnRows & { around: AroundRows; hasTimer: boolean }> {
  const { timers } = source;
  source.widened = undefined;
  await readDrawn(act, source, 0);
  const before = await readAround(act, source);
  await timers.watch(source.document, source.key.id);
  await timers.dismissLong();
  await scroll(act, source, 'start');
  let page = await readWindow(act, source);
  let hasScrolled = false;
  while (!isEnough(countData(page.rows))) {
    const since = performance.now();
    const hasMoved = await scroll(act, source, 'down');
    hasScrolled ||= hasMoved;
    let fresh: DrawnRow[] | undefined;
    const hasMore = async (): Promise<boolean> => {
      await waitForRequests(act, since);
      const window = await readWindow(act, source);
      // Blank rows that hold the place of those to come are replaced by them.
      const known = countData(page.rows) > 0 ? page.rows : [];
      fresh = findNewRows(known, window.rows);
      if (known.length === 0 && countData(window.rows) === 0) fresh = [];
      page = { ...window, titles: { ...window.titles, ...page.titles }, rows: known.concat(fresh ?? []) };
      return fresh !== undefined && fresh.length > 0;
    };
    // A list that loads as it is scrolled may wait a moment before it asks for more.
    const hasGrown =
      (await eventually(act, hasMoved ? LAST_ROWS_MS : 0, hasMore)) ||
      (await timers.waitFor(hasMore, {
        skipsIdle: true,
        onlyCaused: !hasScrolled,
        isPatient: hasScrolled && page.leastRows === 0,
      }));
    if (hasGrown && act.tab.loading.lastSentAt >= since) await timers.dismissLong();
    if (hasGrown) continue;
    if (page.isLoading) await eventually(act, LOADING_MS, async () => (await hasMore()) || !page.isLoading);
    if (!fresh) throw failure('The list skipped rows as it was scrolled, so it could not be read whole.');
    if (fresh.length === 0) break;
  }
  const around = await readAround(act, source);
  refuseFailure(act, before, around);
  return { ...page, around, hasTimer: await timers.isOutstanding() };
}
