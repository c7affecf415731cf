import { systemClock } from '../../../base/clock.ts';
import { hasCode, messageOf } from '../../../base/errors.ts';
import { counted } from '../../../base/text.ts';
import { type ActionOf, hasPointer, MAX_ROWS, type Pointer, targetInWords } from '../../../protocol/action.ts';
import { failure, Redrawn } from '../interruption.ts';
import type { ViewElement } from '../observation/page-view.ts';
import { matchesOf } from '../observation/targets.ts';
import type { CollectionKey, DrawnRow, DrawnRows } from '../page/reading.ts';
import type { PageDocument } from '../page-document.ts';
import { areSameRows, findNewRows, joinByIndex, RowCollector } from '../rows/row-collector.ts';
import { writeRowFile } from '../rows/row-file.ts';
import { type ActionContext, ask, askIfThere, type BrowserHandlers, eventually, watch } from './act.ts';
import { captureState, waitForEffects } from './effects.ts';
import { clickOn } from './mouse-actions.ts';
import { locate, locateAndRecord } from './pointing.ts';
import { waitForReaction } from './settling.ts';

const MAX_PAGES = 1000;
const MAX_MS = 10 * 60_000;
const MAX_FILE_CHARS = 20_000_000;
/** Rows in an answer or a result are also kept in the session's log. */
const MAX_ANSWER_CHARS = 500_000;
const MAX_SIDEWAYS = 50;
const SAMPLE_ROWS = 3;
const REQUEST_MS = 30_000;
/** How long a page that sent no request has to show its next rows. */
const TURN_MS = 2500;
const DRAW_MS = 60;
const LAST_ROWS_MS = 350;
const NEXT_PAGE = /^(next( page)?|older( \w+)?|(load|show) more( \w+)?|[>›»→])( [>›»→])?$/i;

/** The collection that is being read. Its document is replaced when a page loads. */
interface Source {
  document: PageDocument;
  key: CollectionKey;
}

async function chooseSource(act: ActionContext, action: ActionOf<'read_rows'>): Promise<Source> {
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
  return { document: best.document, key: best.key };
}

async function readDrawn(act: ActionContext, source: Source): Promise<DrawnRows | undefined> {
  if (source.document.isGone) {
    const { readings } = (await act.observer.fresh(act.tab, act.run.signal)).view;
    const documents = [...readings.keys()];
    const [main] = documents;
    source.document = documents.find(({ frameId }) => frameId === source.document.frameId) ?? main ?? source.document;
    source.key = { ...source.key, id: undefined };
  }
  const drawn = await askIfThere(act, source.document.call('readRows', source.key, MAX_ROWS + 1));
  source.key = { ...source.key, id: drawn?.id };
  return drawn && { ...drawn, rows: joinByIndex(drawn.rows) };
}

async function waitForRequests(act: ActionContext, since: number): Promise<void> {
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

/** Reads what is drawn once it has stopped changing, with the columns that a wide grid draws only when they are in view. */
async function readWindow(act: ActionContext, source: Source): Promise<DrawnRows> {
  let drawn = await readDrawn(act, source);
  await eventually(act, TURN_MS, async () => {
    const before = drawn;
    drawn = await readDrawn(act, source);
    return before !== undefined && drawn !== undefined && before.rows.length === drawn.rows.length;
  });
  if (!drawn) throw failure('The rows are no longer on the page.');
  let whole: DrawnRows = drawn;
  const lacksColumns = (): boolean =>
    Object.keys(whole.titles).length < whole.columnCount && whole.rows[0]?.index !== undefined;
  if (!lacksColumns()) return whole;
  for (let moves = 0; moves < MAX_SIDEWAYS && lacksColumns(); moves++) {
    if (!(await scroll(act, source, moves === 0 ? 'left' : 'right')) && moves > 0) break;
    const more = await readDrawn(act, source);
    whole = {
      ...whole,
      titles: { ...whole.titles, ...more?.titles },
      rows: joinByIndex([...whole.rows, ...(more?.rows ?? [])]),
    };
  }
  await scroll(act, source, 'left');
  return whole;
}

/** Reads one page of the collection from its top, scrolling for as long as that brings rows. */
async function readPage(act: ActionContext, source: Source, isEnough: (count: number) => boolean): Promise<DrawnRows> {
  await readDrawn(act, source);
  await scroll(act, source, 'start');
  const page = await readWindow(act, source);
  while (!isEnough(page.rows.length)) {
    const since = performance.now();
    const hasMoved = await scroll(act, source, 'down');
    let fresh: DrawnRow[] | undefined;
    // A list that loads as it is scrolled may wait a moment before it asks for more.
    await eventually(act, hasMoved ? LAST_ROWS_MS : 0, async () => {
      await waitForRequests(act, since);
      fresh = findNewRows(page.rows, (await readWindow(act, source)).rows);
      return fresh !== undefined && fresh.length > 0;
    });
    if (!fresh) throw failure('The list skipped rows as it was scrolled, so it could not be read whole.');
    if (fresh.length === 0) break;
    page.rows = page.rows.concat(fresh);
  }
  return page;
}

function canTurn({ states = [] }: ViewElement): boolean {
  return !states.some((state) => /^(disabled|unseen)$/.test(state));
}

/** Returns the pointer as a target without `nth`, since a pager's controls come and go, and any of them will do. */
async function toNextTarget(act: ActionContext, next: Pointer): Promise<NonNullable<Pointer['target']>> {
  const { nth, ...target } = next.target ?? (await locate(act, next)).pointer.target ?? {};
  if (!('name' in target))
    throw failure('Point next at its control by a ref or a target, since coordinates do not last from page to page.');
  return next.target ?? { role: target.role, name: target.name };
}

/** Clicks the control for the next page, and returns whether other rows came. */
async function turnPage(
  act: ActionContext,
  source: Source,
  target: NonNullable<Pointer['target']>,
  isFirst: boolean,
): Promise<boolean> {
  const before = (await readDrawn(act, source))?.rows ?? [];
  const step = { ...act, watched: new Set<PageDocument>(), checks: [], run: { ...act.run, notes: [] } };
  const earlier = captureState(step);
  const page = await act.observer.fresh(act.tab, act.run.signal);
  const matches = matchesOf(page.elements, target, act.scrub, (each) => page.textsAround(each));
  const control = target.nth === undefined ? matches.find(canTurn) : matches[target.nth];
  if (matches.length === 0 && isFirst)
    act.run.notes.push(`The page has no ${targetInWords(target)}, so only this page was read.`);
  if (!control || !canTurn(control)) return false;
  await clickOn(step, { document: control.document, id: control.id, label: targetInWords(target), pointer: {} });
  await waitForEffects(step, earlier, 0);
  const status = act.tab.loading.request === earlier.request ? 200 : (act.tab.loading.request?.status ?? 0);
  if (status >= 400 || status === 0)
    throw failure(`The next page did not load${status ? `: its status is ${status}` : ''}.`);
  const hasTurned = await eventually(act, TURN_MS, async () => {
    await waitForRequests(act, earlier.time);
    const now = (await readDrawn(act, source))?.rows;
    return now !== undefined && now.length > 0 && !areSameRows(before, now);
  });
  if (hasTurned) return true;
  if (!(await readDrawn(act, source)))
    throw failure(`After ${targetInWords(target)}, the page no longer has those rows.`);
  act.run.notes.push(`${targetInWords(target)} brought no other rows, so that was taken for the last page.`);
  return false;
}

/** Returns how many pages were read. */
async function collect(act: ActionContext, action: ActionOf<'read_rows'>, collector: RowCollector): Promise<number> {
  const { maxRows = MAX_ROWS, file } = action;
  const deadline = performance.now() + MAX_MS;
  const source = await chooseSource(act, action);
  const next = action.next && (await toNextTarget(act, action.next));
  if (next) act.run.durable = { ...(act.run.durable as typeof action), next: { target: next } };
  const seen: DrawnRow[][] = [];
  const maxChars = file && !action.name ? MAX_FILE_CHARS : MAX_ANSWER_CHARS;
  for (;;) {
    const last = seen.at(-1) ?? [];
    const page = await readPage(act, source, (count) => {
      if (performance.now() > deadline)
        throw failure(`Reading took more than ${MAX_MS / 60_000} minutes. Give maxRows.`);
      return collector.count + count - last.length > maxRows;
    });
    // A pager that wraps around shows a page again, and one that says "Load more" keeps the rows that it had.
    if (seen.some((rows) => areSameRows(rows, page.rows))) return seen.length;
    const isLonger = page.rows.length > last.length && areSameRows(last, page.rows.slice(0, last.length));
    collector.add(page, page.rows.slice(isLonger ? last.length : 0));
    seen.push(page.rows);
    // A column that does not exist is refused before any page is turned.
    if (seen.length === 1 && page.rows.length > 0) collector.toTable(act.scrub, action.columns, 0);
    if (collector.chars > maxChars)
      throw failure(
        `The rows have more than ${maxChars} characters. Give ${maxChars < MAX_FILE_CHARS ? 'file and no name, or ' : ''}maxRows.`,
      );
    if (collector.count > maxRows || !next || !(await turnPageThroughRedraws(act, source, next, seen.length === 1)))
      return seen.length;
    if (seen.length === MAX_PAGES) throw failure(`There are more than ${MAX_PAGES} pages. Give maxRows.`);
  }
}

function turnPageThroughRedraws(...args: Parameters<typeof turnPage>): Promise<boolean> {
  return turnPage(...args).catch(async (error: unknown) => {
    if (!(error instanceof Redrawn)) throw error;
    await systemClock.sleep(DRAW_MS, args[0].run.signal);
    return turnPage(...args);
  });
}

async function readRows(act: ActionContext, action: ActionOf<'read_rows'>): Promise<void> {
  const { run, scrub, observer } = act;
  const { maxRows = MAX_ROWS, file } = action;
  const collector = new RowCollector();
  const pages = await collect(act, action, collector).catch((error: unknown) => {
    if (collector.count === 0 || !hasCode(error, 'action_failed')) throw error;
    throw failure(`${messageOf(error)} It had read ${counted(collector.count, 'row')}, and kept none.`);
  });
  const isComplete = collector.count <= maxRows;
  if (!isComplete && action.maxRows === undefined) throw failure(`There are more than ${MAX_ROWS} rows. Give maxRows.`);
  const table = collector.toTable(scrub, action.columns, maxRows);
  const count = table.rows.length;
  run.notes.push(
    `Read ${counted(count, 'row')}${pages > 1 ? ` on ${pages} pages` : ''}${isComplete ? '' : ', and there are more'}.`,
  );
  const pager = action.next
    ? undefined
    : (await observer.current(act.tab, run.signal)).elements.find((each) => NEXT_PAGE.test(each.name) && canTurn(each));
  if (pager && isComplete)
    run.notes.push(`There may be more pages: give next, as in {"target": {"name": ${JSON.stringify(pager.name)}}}.`);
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
    isComplete,
  };
}

export const ROW_HANDLERS = {
  read_rows: { run: readRows, waitsForOwnEffects: true },
} satisfies Partial<BrowserHandlers>;
