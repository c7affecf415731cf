import { mayActOnRecord, namesDeed } from '../../guard/acting-links.ts';
import { isGoodNews } from '../../guard/app-news.ts';
import { digestMessage } from '../../guard/message-digest.ts';
import { siteOf } from '../../guard/site.ts';
import { isWrite, mayWrite } from '../../guard/writing-requests.ts';
import type { PageAlert, Wording } from '../../ports/inspection.ts';
import type { Action } from '../../protocol/action.ts';
import type { Observation } from '../../protocol/observation.ts';
import type { RequestEntry } from '../../protocol/page-log.ts';
import type { RunContext } from '../run-context.ts';
import { readAlerts, readRequests, readWording } from './page-signs.ts';
import { isSignInButton, showsSignInForm } from './sign-in-forms.ts';
import { findUnconfirmingWords, isUnchanged } from './unmarked-answers.ts';
import { isLike } from './wildcards.ts';

/** Using one of these sends nothing by itself, unless the page is seen to write. */
const QUIET_ROLES = /^(link|tab|checkbox|radio|switch|option|treeitem|textbox|searchbox|combobox|listbox)$/;
const SENDING_KEYS = /enter|return|delete|space|^ $|(control|ctrl|meta|alt)\+(?![acvz]$)/i;
/** A sign-in form has a name and a password, or a code. */
const MAX_SIGN_IN_FIELDS = 2;
const MAX_VALUES = 100;

const NO_ENTRIES = { fields: 0, hasSecret: false, values: [] as string[] };

/** A step that may have changed something in the app, with the state of the page just before it. */
interface Submit {
  afterSeq: number;
  site: string | undefined;
  alerts: PageAlert[];
  wording: Wording | undefined;
  /** What was typed or chosen for it. */
  values: string[];
  /** Whether the computer keeps a log of requests. */
  isWatched: boolean;
  /** Patterns of errors that say nothing about it. */
  excused: string[];
  /** Whether it counts only if the page writes. Otherwise any request will do. */
  isQuiet: boolean;
  /** Whether it counts even if the page sends nothing that can be seen. */
  isCertain: boolean;
  /** Whether any request that it causes is taken to write. */
  isDeed: boolean;
  isSignIn: boolean;
  hasWritten: boolean;
}

/** What the app has made of the latest submit so far. */
export interface Answer {
  /** How the app objects, in our words. */
  objection: string | undefined;
  /** The page's own words, which only the hirer may be told. */
  alert?: string | undefined;
  /** Whether the app objects, and gives no sign of success beside that. */
  isRefused: boolean;
  /** The requests that it caused to the page's own site, oldest first. What goes elsewhere is mostly tracking. */
  requests: RequestEntry[];
  /** Whether it caused any request at all. */
  hasSent: boolean;
}

export function hasSucceeded({ status }: RequestEntry): boolean {
  return status !== undefined && status < 400;
}

/** Whether doing this action twice could enter something twice. */
export function maySubmit(action: Action): boolean {
  if (action.type === 'type') return action.text.includes('\n');
  if (action.type === 'press') return SENDING_KEYS.test(action.keys);
  if (action.type === 'dialog') return action.accept;
  return ['click', 'drag', 'upload'].includes(action.type);
}

async function isConfirmed(run: RunContext, { alerts }: Submit): Promise<boolean> {
  return (await readAlerts(run)).some(
    ({ text, tone }) => (tone === 'success' || isGoodNews(text)) && !alerts.some((before) => before.text === text),
  );
}

/** Keeps account of the submits of one run, so that a failure can say whether running it again is safe. */
export class Submits {
  /** Whether a check has confirmed a submit that was not a sign-in. */
  isCommitted = false;
  /** The submits that no check has confirmed or refuted. */
  #open: Submit[] = [];
  /** Whether no other action has been tried since the last of them. */
  #isLatest = false;
  #entered = NO_ENTRIES;

  get isDelivered(): boolean {
    return this.#open.length > 0;
  }

  get isSigningIn(): boolean {
    return this.#open.at(-1)?.isSignIn === true;
  }

  get hasUnsentSecret(): boolean {
    return this.#entered.hasSecret && !this.#isLatest;
  }

  /** What was typed or chosen for the latest submit. */
  get values(): string[] {
    return this.#open.at(-1)?.values ?? [];
  }

  noteEntry(action: Action, hasSecret: boolean): void {
    const { fields, values } = this.#entered;
    const given = action.type === 'type' ? [action.text.trim()] : action.type === 'select' ? action.values : [];
    this.#entered = {
      fields: fields + 1,
      hasSecret: hasSecret || this.#entered.hasSecret,
      values: [...values, ...given].slice(-MAX_VALUES),
    };
  }

  /** Call this before the input is sent. `action` is undefined for the work of a model, and for a step marked `submit`. */
  async open(run: RunContext, page: Observation | undefined, action?: Action): Promise<void> {
    const target = action?.type === 'click' ? action.target : undefined;
    const [last] = await readRequests(run);
    const isWatched = last !== undefined;
    const role = target?.role ?? '';
    // Where requests cannot be seen, nothing shows that a link only led on.
    const isActingLink = role === 'link' && (!isWatched || (target !== undefined && mayActOnRecord(target)));
    const isQuiet = (QUIET_ROLES.test(role) && !isActingLink) || action?.type === 'upload';
    const { fields, hasSecret, values } = this.#entered;
    // A browser's button that belongs to no record, and follows no entry, most often only opens something.
    const mayOnlyOpen = target !== undefined && target.within === undefined && fields === 0 && isWatched;
    const isSignInPage = /^(sign_in|login_expired)$/.test(page?.obstacle?.kind ?? '');
    const isSignInControl = target ? isSignInButton(target.name) : page !== undefined && showsSignInForm(page);
    this.#open.push({
      afterSeq: last?.seq ?? 0,
      site: page && siteOf(page.url),
      excused: [],
      alerts: await readAlerts(run),
      wording: await readWording(run),
      values,
      isWatched,
      isQuiet,
      isCertain: !isQuiet && !mayOnlyOpen,
      isDeed: target !== undefined && namesDeed(target),
      isSignIn: fields <= MAX_SIGN_IN_FIELDS && (isSignInPage || (hasSecret && isSignInControl)),
      hasWritten: false,
    });
    this.#isLatest = true;
  }

  /** The latest submit is known not to have reached the page. */
  withdraw(): void {
    this.#open.pop();
    this.#isLatest = false;
  }

  /** Call this before each action. A link that only led on to it was no submit. */
  async moveOn(run: RunContext): Promise<void> {
    const latest = this.#isLatest ? this.#open.at(-1) : undefined;
    if (!latest) return;
    const requests = await readRequests(run, latest.afterSeq);
    latest.hasWritten = requests.some((each) => latest.isDeed || mayWrite(each)) || (await isConfirmed(run, latest));
    // A link that ends a form is its button.
    const isSending = requests.length > 0 && (!latest.isQuiet || latest.values.length > 0);
    if (latest.isCertain || latest.hasWritten || isSending) this.#entered = NO_ENTRIES;
    else this.#open.pop();
    this.#isLatest = false;
  }

  /** Call this after an action that worked. A sign-in that let the playbook go on is no longer in doubt. */
  noteProgress(): void {
    const latest = this.#isLatest ? this.#open.at(-1) : undefined;
    this.#open = this.#open.filter((submit) => !submit.isSignIn || submit === latest);
  }

  excuse(patterns: string[]): void {
    const submit = this.#open.at(-1);
    if (submit) submit.excused = patterns;
  }

  /** Returns undefined if no submit is open. */
  async readAnswer(run: RunContext): Promise<Answer | undefined> {
    const submit = this.#open.at(-1);
    if (!submit) return undefined;
    const all = await readRequests(run, submit.afterSeq);
    const requests = all.filter(({ url, type }) => !submit.site || type === 'document' || siteOf(url) === submit.site);
    const writes = requests.filter(isWrite);
    // Once other actions have followed it, what the page says and sends may be about those.
    if (!this.#isLatest) return { requests, objection: undefined, isRefused: false, hasSent: all.length > 0 };
    const isNews = ({ text, tone }: PageAlert): boolean =>
      // A browser's own validation stops a form before anything is sent.
      tone === 'validation'
        ? all.every(({ type }) => type === 'websocket')
        : !submit.alerts.some((before) => before.text === text) &&
          !submit.excused.some((each) => isLike(text, each) || each === digestMessage(text));
    const news = (await readAlerts(run)).filter(isNews);
    const alert = news.find(({ tone }) => tone === 'error' || tone === 'validation');
    const denied = writes.some(hasSucceeded)
      ? undefined
      : writes.find(({ status = 0 }) => status >= 400 && status < 500 && status !== 408);
    const shown = alert?.tone === 'validation' ? 'a field is not valid' : 'the page shows an error';
    const objection = denied ? `it answered with status ${denied.status}` : alert && shown;
    // What went over a socket may be the form itself, whatever the browser thinks of a field.
    const isMixed = news.some(({ tone }) => tone === 'success') || (alert?.tone === 'validation' && all.length > 0);
    const isRefused = objection !== undefined && !isMixed;
    return { requests, objection, alert: alert?.text, isRefused, hasSent: all.length > 0 };
  }

  /** Says why the page leaves the latest submit in doubt: it says something that does not confirm it, or nothing. */
  async readDoubt(run: RunContext, isLast: boolean): Promise<'words' | 'silence' | undefined> {
    const submit = this.#isLatest ? this.#open.at(-1) : undefined;
    // What follows no entry and ends no job may only have opened a record, whose words are no answer.
    if (!submit?.wording || submit.isSignIn || !(isLast || submit.values.length > 0)) return undefined;
    const hasWritten = !submit.isWatched || (await readRequests(run, submit.afterSeq)).some(mayWrite);
    const now = hasWritten || submit.values.length > 0 ? await readWording(run) : undefined;
    if (!now) return undefined;
    if (hasWritten && findUnconfirmingWords(submit.wording, now, submit.values)) return 'words';
    return isUnchanged(submit.wording, now) && !(await isConfirmed(run, submit)) ? 'silence' : undefined;
  }

  /** A check has passed. */
  async confirm(run: RunContext): Promise<void> {
    await this.moveOn(run);
    this.isCommitted ||= this.#open.some(({ isSignIn }) => !isSignIn);
    this.#open = [];
  }

  /** The app said no, to the latest submit and to whatever only prepared it. */
  refute(): void {
    this.#open = this.#open.slice(0, -1).filter(({ hasWritten, isSignIn }) => hasWritten && !isSignIn);
    this.#isLatest = false;
  }
}
