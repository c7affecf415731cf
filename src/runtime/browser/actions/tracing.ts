import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip } from '../../../base/text.ts';
import { isGoodNews } from '../../../guard/app-news.ts';
import { digestMessage } from '../../../guard/message-digest.ts';
import { siteOf } from '../../../guard/site.ts';
import { isAppRequest, mayWrite } from '../../../guard/writing-requests.ts';
import type { PageAlert } from '../../../ports/inspection.ts';
import type { RequestEntry } from '../../../protocol/page-log.ts';
import type { Aftermath, Sighted, Trace } from '../../../protocol/trace.ts';
import type { SurfaceAction } from '../../gate/surface.ts';
import { readAlerts } from '../observation/alerts.ts';
import { findNamed, narrow } from '../observation/anchor-matching.ts';
import { shownName } from '../observation/element-text.ts';
import type { PageIndex } from '../observation/page-index.ts';
import { chooseNews, listTexts, MAX_LINE_CHARS } from '../observation/page-texts.ts';
import { essenceOf } from '../observation/wording.ts';
import type { ActionContext } from './act.ts';

const MAX_PAGES = 1000;
const MAX_ALERTS = 3;
const SENDING_ROLES = /^(button|clickable|menuitem)$/;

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
    // A plain link may turn out to have changed something, which only the app's confirmation shows.
    const isInDoubt = !isSubmit && action.type === 'click' && sent === 'read';
    this.#hasEntries = !isSubmit && (this.#hasEntries || action.type === 'type' || action.type === 'select');
    if (!(isSubmit || isInDoubt) || !before || now.blockedBy()) return;
    const reading = readAftermath({ ...act, tab: now }, before, url, trace.at);
    const after = await reading.catch(ignoreError('reading what a submit did'));
    if (isSubmit) trace.after = after;
    else if (after?.alerts.some(isGoodNews)) Object.assign(trace, { after, sent: 'write' });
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
  const own = requests.filter((each) => each.type === 'document' || (isAppRequest(each) && isOwn(each)));
  if (own.length === 0) return undefined;
  return own.some(mayWrite) ? 'write' : 'read';
}

async function readAftermath(
  act: ActionContext,
  before: PageIndex,
  url: string,
  at: Sighted | undefined,
): Promise<Aftermath> {
  const { tab, observer, run, scrub } = act;
  const page = await observer.current(tab, run.signal);
  const earlier = listTexts(before.view.lines, scrub);
  const whole = essenceOf(earlier.join(''));
  const isNew = ({ text, tone }: PageAlert): boolean => tone !== 'validation' && !whole.includes(essenceOf(text));
  const alerts = (await readAlerts(tab, scrub, run.signal)).filter(isNew).slice(0, MAX_ALERTS);
  const errors = alerts.flatMap(({ text, tone }) => (tone === 'error' ? [text] : []));
  const isNews = (text: string): boolean => !errors.some((error) => error.includes(text) || text.includes(error));
  const [was, is] = [url, tab.url].map((each) => URL.parse(each)?.pathname);
  return {
    alerts: alerts.flatMap(({ text, tone }) => (tone === 'error' ? [] : [text])),
    errors: errors.map(digestMessage),
    lines: chooseNews(listTexts(page.view.lines, scrub).filter(isNews), earlier),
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
