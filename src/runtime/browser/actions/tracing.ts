import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip } from '../../../base/text.ts';
import { digestMessage } from '../../../guard/message-digest.ts';
import { siteOf } from '../../../guard/site.ts';
import type { PageAlert } from '../../../ports/inspection.ts';
import type { RequestEntry } from '../../../protocol/page-log.ts';
import { type Aftermath, GOOD_NEWS, type Sighted, type Trace } from '../../../protocol/trace.ts';
import type { SurfaceAction } from '../../gate/surface.ts';
import { readAlerts } from '../observation/alerts.ts';
import { findNamed, narrow } from '../observation/anchor-matching.ts';
import { shownName } from '../observation/element-text.ts';
import type { PageIndex } from '../observation/page-index.ts';
import { seenPartOf } from '../observation/rows.ts';
import { essenceOf } from '../observation/wording.ts';
import type { ActionContext } from './act.ts';

const MAX_PAGES = 1000;
const MAX_LINES = 8;
const MAX_LINE_CHARS = 160;
const MAX_ALERTS = 3;
const SENDING_ROLES = /^(button|clickable|menuitem)$/;
/** A link or an address may change something, although it is only fetched. */
const ACTING_ADDRESS =
  /action=|token|nonce|\b(add|remove|delete|approve|confirm|toggle|set|switch|lang|locale|currency|log_?(in|out)|sign_?(in|out))(\b|_)/i;

/** Notes what each action did, which is what an export needs to drop detours and to write checks. */
export class Tracer {
  /** Addresses may hold what the log must not, so it gets a number for each. */
  readonly #pages = new Map<string, number>();
  #lastPage = 0;
  #hasEntries = false;

  async follow(act: ActionContext, action: SurfaceAction, work: () => Promise<unknown>): Promise<void> {
    const { run, tab, browser, observer } = act;
    const { url } = tab;
    const seq = browser.pageLogger.lastSeq;
    const latest = observer.latest;
    await work();
    if (run.actor.kind === 'person') return;
    const now = browser.current() ?? tab;
    const sent = classify(browser.pageLogger.requestsAfter(seq), this.#hasEntries ? undefined : url);
    const { at, dropAt } = act.sighted;
    const trace: Trace = {
      ...(at && { at }),
      ...(dropAt && { dropAt }),
      pages: [this.#numberOf(`${tab.id} ${url}`), this.#numberOf(`${now.id} ${now.url}`)],
      ...(sent && { sent }),
    };
    run.trace = trace;
    const before = (trace.at && observer.beforeAction) ?? latest;
    const isSubmit = this.#isSubmit(action, trace);
    this.#hasEntries = !isSubmit && (this.#hasEntries || action.type === 'type' || action.type === 'select');
    if (isSubmit && before && !now.blockedBy())
      trace.after = await readAftermath({ ...act, tab: now }, before, url, trace.at).catch(
        ignoreError('reading what a submit did'),
      );
  }

  #isSubmit(action: SurfaceAction, { at, sent }: Trace): boolean {
    const isEnter =
      action.type === 'type' ? action.text.endsWith('\n') : action.type === 'press' && /enter/i.test(action.keys);
    if (isEnter) return sent !== undefined;
    if (action.type === 'dialog') return action.accept;
    if (action.type !== 'click' && action.type !== 'press') return false;
    const isButton = SENDING_ROLES.test(at?.target.role ?? '');
    return sent === 'write' || (isButton && (this.#hasEntries || at?.kind === 'record'));
  }

  #numberOf(page: string): number {
    if (this.#pages.size >= MAX_PAGES) this.#pages.clear();
    const number = this.#pages.get(page) ?? ++this.#lastPage;
    this.#pages.set(page, number);
    return number;
  }
}

/** With a page's address, what goes to other sites is taken for tracking. */
function classify(requests: RequestEntry[], pageUrl: string | undefined): Trace['sent'] {
  const isOwn = ({ url }: RequestEntry): boolean => pageUrl === undefined || siteOf(url) === siteOf(pageUrl);
  const own = requests.filter((each) => each.type === 'document' || (/^(xhr|fetch)$/.test(each.type) && isOwn(each)));
  const mayWrite = ({ method, status = 200, url }: RequestEntry): boolean =>
    method !== 'GET' || [302, 303, 307].includes(status) || ACTING_ADDRESS.test(url.replace(/^\w+:\/\/[^/]*/, ''));
  if (own.length === 0) return undefined;
  return own.some(mayWrite) ? 'write' : 'read';
}

/** Returns a page's runs of words, scrubbed, without what stands in its fields. */
function listTexts({ view }: PageIndex, { scrub }: ActionContext): string[] {
  return view.lines
    .flatMap((line) => seenPartOf(line).parts)
    .flatMap((part) =>
      typeof part === 'string'
        ? scrub(part).split(/\p{Cc}| · /u)
        : /^(heading|link|alert|status)$/.test(part.role)
          ? [scrub(part.name)]
          : [],
    )
    .map((text) => text.trim())
    .filter((text) => /\p{L}/u.test(text));
}

async function readAftermath(
  act: ActionContext,
  before: PageIndex,
  url: string,
  at: Sighted | undefined,
): Promise<Aftermath> {
  const { tab, observer, run, scrub } = act;
  const page = await observer.current(tab, run.signal);
  const earlier = listTexts(before, act);
  const [known, whole] = [new Set(earlier), essenceOf(earlier.join(''))];
  const isNew = ({ text, tone }: PageAlert): boolean => tone !== 'validation' && !whole.includes(essenceOf(text));
  const alerts = (await readAlerts(tab, scrub, run.signal)).filter(isNew).slice(0, MAX_ALERTS);
  const errors = alerts.flatMap(({ text, tone }) => (tone === 'error' ? [text] : []));
  const isNews = (text: string): boolean =>
    !known.has(text) && !errors.some((error) => error.includes(text) || text.includes(error));
  const lines = [...new Set(listTexts(page, act))].filter((text) => text.length <= MAX_LINE_CHARS && isNews(text));
  const [was, is] = [url, tab.url].map((each) => URL.parse(each)?.pathname);
  return {
    alerts: alerts.flatMap(({ text, tone }) => (tone === 'error' ? [] : [text])),
    errors: errors.map(digestMessage),
    lines: [...new Set([...lines.filter((line) => GOOD_NEWS.test(line)).slice(0, MAX_ALERTS), ...lines])].slice(
      0,
      MAX_LINES,
    ),
    ...(page.view.title !== before.view.title && { title: clip(scrub(page.view.title), MAX_LINE_CHARS) }),
    ...(is && is !== was && { url: clip(scrub(is), MAX_LINE_CHARS) }),
    ...(at?.kind === 'record' && is === was && compareRecord(act, before, page, at)),
  };
}

/** An action on a record often shows only in its controls, as when Approve becomes Unapprove. */
function compareRecord(
  { scrub }: ActionContext,
  before: PageIndex,
  page: PageIndex,
  { target, anchor }: Sighted,
): Partial<Aftermath> {
  const find = (index: PageIndex, role: string, name: string) =>
    narrow(index, findNamed(index, { role, name }, anchor.dialog === true, scrub), target.within, anchor);
  if (find(page, target.role, target.name).length > 0) return {};
  const inRecord = narrow(
    page,
    page.elements.filter(({ role }) => role === target.role),
    target.within,
    anchor,
  );
  const control = inRecord
    .map((element) => ({ role: element.role, name: shownName(element, scrub) }))
    .find(
      ({ role, name }) =>
        !/\d/.test(name) && find(before, role, name).length === 0 && find(page, role, name).length === 1,
    );
  return control ? { control } : { isGone: true };
}
