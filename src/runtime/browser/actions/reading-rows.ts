import { hasCode, messageOf } from '../../../base/errors.ts';
import { clip, counted } from '../../../base/text.ts';
import { type ActionOf, MAX_ROWS, type Target, targetInWords } from '../../../protocol/action.ts';
import { failure } from '../interruption.ts';
import type { DrawnRow } from '../page/reading.ts';
import { findPosition, hasAdvanced, type Position } from '../rows/page-position.ts';
import { CAUSED_MS } from '../rows/page-timers.ts';
import { areSameRows, countData, RowCollector } from '../rows/row-collector.ts';
import { writeRowFile } from '../rows/row-file.ts';
import type { ActionContext, BrowserHandlers } from './act.ts';
import { findControl, findPager, quoteUnknownControls, type Turn, toNextTarget, turnPage } from './row-paging.ts';
import { chooseSource, readPage, type Source } from './row-scrolling.ts';
import { findLateStart, waitForEarlierTimers } from './row-start.ts';

const MAX_PAGES = 1000;
const MAX_MS = 10 * 60_000;
const MAX_FILE_CHARS = 20_000_000;
/** Rows in an answer or a result are also kept in the session's log. */
const MAX_ANSWER_CHARS = 500_000;
const SAMPLE_ROWS = 3;
const MAX_FOOTER_CHARS = 500;
/** How many equal pages in a row are turned past when no page number tells them apart. */
const MAX_REPEATS = 3;

interface ReadPage {
  rows: DrawnRow[];
  /** How many rows it added. */
  added: number;
  position: Position;
  footers: string[][];
  hasTimer: boolean;
  /** The fewest rows that the markup says there are. */
  leastRows: number;
  /** What shows that there are earlier rows. Only the first page is searched for it. */
  lateStart: string | undefined;
}

interface Reading {
  pages: ReadPage[];
  /** Why rows may be missing. */
  doubt?: string | undefined;
}

/** Compares what was read with the total that the page gives. Returns undefined if it gives none. */
function hasReadAll(pages: ReadPage[]): boolean | undefined {
  const { totalRows, totalPages } = pages.at(-1)?.position ?? {};
  if (totalRows !== undefined) return pages.reduce((sum, { added }) => sum + added, 0) >= totalRows;
  return totalPages === undefined ? undefined : pages.length >= totalPages;
}

/** A page with fewer rows than the equal ones before it is the last. */
function endsShort(pages: ReadPage[]): boolean {
  const sizes = pages.map(({ added }) => added);
  const last = sizes.pop() ?? 0;
  return sizes.length > 0 && sizes.every((size) => size === sizes[0] && size > last);
}

/** Returns why the rows may go on, after a try at the next page that brought none. */
async function doubtAfter(
  act: ActionContext,
  source: Source,
  turn: Turn,
  next: Target,
  pages: ReadPage[],
): Promise<string | undefined> {
  if (hasReadAll(pages) || turn === 'disabled') return undefined;
  if (turn === 'missing') {
    if (pages.length > 1) return undefined;
    const pager = await findPager(act, source);
    if (pager) throw failure(`The page has no ${targetInWords(next)}. The nearest is ${JSON.stringify(pager)}.`);
    return `the page has no ${targetInWords(next)}, so only this page was read`;
  }
  if (endsShort(pages) || (turn === 'unchanged' && typeof (await findControl(act, next)) === 'string'))
    return undefined;
  return `${targetInWords(next)} brought no other rows, and nothing shows that this is the last page`;
}

async function collect(
  act: ActionContext,
  source: Source,
  action: ActionOf<'read_rows'>,
  collector: RowCollector,
): Promise<Reading> {
  const { maxRows = MAX_ROWS, file } = action;
  const deadline = performance.now() + MAX_MS;
  const next = action.next && (await toNextTarget(act, action.next));
  if (next) act.run.durable = { ...(act.run.durable as typeof action), next: { target: next } };
  const pages: ReadPage[] = [];
  const maxChars = file && !action.name ? MAX_FILE_CHARS : MAX_ANSWER_CHARS;
  for (;;) {
    const last = pages.at(-1);
    const lastRows = last?.rows ?? [];
    const page = await readPage(act, source, (count) => {
      if (performance.now() > deadline)
        throw failure(`Reading took more than ${MAX_MS / 60_000} minutes. Give maxRows.`);
      // It is not yet known whether this page repeats the last one's rows, so those are allowed for.
      return collector.count + count - countData(lastRows) > maxRows;
    });
    const position = findPosition(page.around, countData(page.rows));
    const isFurther = last !== undefined && hasAdvanced(last.position, position);
    // A pager that wraps around shows its first page again.
    const twin = isFurther ? -1 : pages.findIndex(({ rows }) => areSameRows(rows, page.rows));
    if (twin === 0) act.tab.hasTurnedPage = pages[0]?.lateStart !== undefined;
    if (twin >= 0) return { pages, doubt: twin > 0 ? 'an earlier page came again' : undefined };
    // One that says "Load more" keeps the rows that it had.
    const isLonger =
      last !== undefined &&
      page.rows.length > lastRows.length &&
      areSameRows(lastRows, page.rows.slice(0, lastRows.length));
    const fresh = page.rows.slice(isLonger ? lastRows.length : 0);
    collector.add(page, fresh);
    const { rows, footers, hasTimer, leastRows } = page;
    // A number is surer than a control, which some pagers leave enabled on their first page.
    const lateStart = last || position.at !== undefined ? undefined : await findLateStart(act, source, next);
    if (last && !isLonger) act.tab.hasTurnedPage = true;
    const read = { rows, added: countData(fresh), position, footers, hasTimer, leastRows, lateStart };
    pages.push(read);
    // A column that does not exist is refused before any page is turned.
    if (pages.length === 1 && page.rows.length > 0) collector.toTable(act.scrub, action.columns, 0);
    if (collector.chars > maxChars)
      throw failure(
        `The rows have more than ${maxChars} characters. Give ${maxChars < MAX_FILE_CHARS ? 'file and no name, or ' : ''}maxRows.`,
      );
    if (collector.count > maxRows) return { pages };
    const stillLoading = page.isLoading ? 'the page still says that it is loading' : undefined;
    if (!next) return { pages, doubt: stillLoading ?? (await doubtWithoutNext(act, source, pages)) };

    let turn = await turnPage(act, source, next);
    let repeats = 0;
    // Equal pages are told from a last page that is drawn again only by the other rows that follow them.
    const mayRepeat = !isLonger && !hasReadAll(pages) && !endsShort(pages);
    for (; turn === 'redrawn' && mayRepeat && repeats < MAX_REPEATS; repeats++)
      turn = await turnPage(act, source, next);
    if (turn !== 'turned')
      return {
        pages,
        doubt: stillLoading ?? (await doubtAfter(act, source, repeats > 0 ? 'redrawn' : turn, next, pages)),
      };
    for (; repeats > 0; repeats--) {
      collector.add(page, fresh);
      pages.push(read);
    }
    if (pages.length >= MAX_PAGES) throw failure(`There are more than ${MAX_PAGES} pages. Give maxRows.`);
  }
}

async function doubtWithoutNext(act: ActionContext, source: Source, pages: ReadPage[]): Promise<string | undefined> {
  if (hasReadAll(pages)) return undefined;
  const pager = await findPager(act, source);
  if (pager) return `for other pages give next, as in {"target": {"name": ${JSON.stringify(pager)}}}`;
  const controls = await quoteUnknownControls(act, source);
  return controls && `only if ${controls} under them shows more rows, give it as next`;
}

/** Returns how the page's own numbers show that rows are missing. */
function doubtFromNumbers(pages: ReadPage[]): string | undefined {
  if ((pages[0]?.position.at ?? 1) > 1) return 'reading did not begin on the first page';
  const { totalRows, totalPages = 0 } = pages.at(-1)?.position ?? {};
  if (hasReadAll(pages) !== false) return undefined;
  return `the page speaks of ${totalRows === undefined ? counted(totalPages, 'page') : counted(totalRows, 'row')}`;
}

/** Returns what else suggests more rows, on a page that shows no total. */
function doubtFromSigns(pages: ReadPage[]): string | undefined {
  if (hasReadAll(pages)) return undefined;
  if (pages[0]?.lateStart) return `reading did not begin on the first page, since ${pages[0].lateStart}`;
  if (pages.some(({ hasTimer }) => hasTimer))
    return `reading set off a timer that may bring more, and it takes longer than ${CAUSED_MS / 1000} s`;
  const count = pages.reduce((sum, { rows }) => sum + rows.length, 0);
  return count < (pages.at(-1)?.leastRows ?? 0) ? "the page's markup counts more rows" : undefined;
}

/** Totals would be counted twice as rows, so a footer is quoted instead. */
function noteFooters({ run, scrub }: ActionContext, footers: string[][]): void {
  const text = footers
    .filter((cells) => cells.some(Boolean))
    .map((cells) => cells.join(' | '))
    .join('\n');
  if (text) run.notes.push(`The footer is not among them: ${JSON.stringify(clip(scrub(text), MAX_FOOTER_CHARS))}.`);
}

async function readRows(act: ActionContext, action: ActionOf<'read_rows'>): Promise<void> {
  const { run, scrub } = act;
  const { maxRows = MAX_ROWS, file } = action;
  const collector = new RowCollector();
  const source = await chooseSource(act, action);
  const isGrowing = !(await waitForEarlierTimers(act, source));
  const collecting = collect(act, source, action, collector).finally(() => source.timers.stop());
  const reading = await collecting.catch((error: unknown) => {
    if (collector.count === 0 || !hasCode(error, 'action_failed')) throw error;
    throw failure(`${messageOf(error)} It had read ${counted(collector.count, 'row')}, and kept none.`);
  });
  const { pages } = reading;
  const isCut = collector.count > maxRows;
  if (isCut && action.maxRows === undefined) throw failure(`There are more than ${MAX_ROWS} rows. Give maxRows.`);
  const growing = isGrowing ? 'the page keeps adding rows' : undefined;
  const doubt = isCut ? undefined : (reading.doubt ?? growing ?? doubtFromNumbers(pages) ?? doubtFromSigns(pages));
  const table = collector.toTable(scrub, action.columns, maxRows);
  const count = table.rows.length;
  run.notes.push(
    `Read ${counted(count, 'row')}${pages.length > 1 ? ` on ${pages.length} pages` : ''}${isCut ? ', and there are more' : ''}.`,
  );
  if (doubt) run.notes.push(`These may not be all: ${doubt}.`);
  if (source.columnDoubt) run.notes.push(`Columns may be missing: ${source.columnDoubt}.`);
  noteFooters(act, pages.at(-1)?.footers ?? []);
  if (file) {
    const { bytes, defused } = writeRowFile(file, table);
    await run.mayInput();
    const saved = await act.files.add(scrub(file), bytes, { isPrivate: run.actor.kind === 'person' });
    run.notes.push(`Saved them as ${saved.name}.`);
    if (defused > 0)
      run.notes.push(
        `In it, ${counted(defused, 'cell')} that a spreadsheet would run as a formula got an apostrophe first.`,
      );
  }
  run.table = {
    ...table,
    rows: file && !action.name ? table.rows.slice(0, SAMPLE_ROWS) : table.rows,
    count,
    isComplete: !isCut && !doubt && !source.columnDoubt,
  };
}

export const ROW_HANDLERS = {
  read_rows: { run: readRows, waitsForOwnEffects: true },
} satisfies Partial<BrowserHandlers>;
