import { digestMessage } from '../../guard/message-digest.ts';
import { siteOf } from '../../guard/site.ts';
import type { PageAlert } from '../../ports/inspection.ts';
import type { Action } from '../../protocol/action.ts';
import type { Observation } from '../../protocol/observation.ts';
import type { RequestEntry } from '../../protocol/page-log.ts';
import type { RunContext } from '../run-context.ts';
import { readAlerts, readRequests } from './page-signs.ts';
import { isLike } from './wildcards.ts';

/** Using one of these sends nothing by itself, unless the page is seen to write. */
const QUIET_ROLES = /^(link|tab|checkbox|radio|switch|option|treeitem|textbox|searchbox|combobox|listbox)$/;
const SENDING_KEYS = /enter|return|delete|space|^ $|(control|ctrl|meta|alt)\+(?![acvz]$)/i;
const SIGN_IN_BUTTONS = /\b((log|sign) ?(in|on)|anmelden|connexion|iniciar sesión)\b/i;
const READING_METHODS = /^(GET|HEAD|OPTIONS)$/;
/** A sign-in form has a name and a password, or a code. */
const MAX_SIGN_IN_FIELDS = 2;

/** A step that may have changed something in the app, with the state of the page just before it. */
interface Submit {
  afterSeq: number;
  site: string | undefined;
  alerts: PageAlert[];
  /** Patterns of errors that say nothing about it. */
  excused: string[];
  /** Whether it counts only if the page writes. Otherwise any request will do. */
  isQuiet: boolean;
  /** Whether it counts even if the page sends nothing that can be seen. */
  isCertain: boolean;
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

export function isWrite({ method }: RequestEntry): boolean {
  return !READING_METHODS.test(method);
}

/** Whether doing this action twice could enter something twice. */
export function maySubmit(action: Action): boolean {
  if (action.type === 'type') return action.text.includes('\n');
  if (action.type === 'press') return SENDING_KEYS.test(action.keys);
  if (action.type === 'dialog') return action.accept;
  return ['click', 'drag', 'upload'].includes(action.type);
}

/** Keeps account of the submits of one run, so that a failure can say whether running it again is safe. */
export class Submits {
  /** Whether a check has confirmed a submit that was not a sign-in. */
  isCommitted = false;
  /** The submits that no check has confirmed or refuted. */
  #open: Submit[] = [];
  /** Whether no other action has been tried since the last of them. */
  #isLatest = false;
  #entered = { fields: 0, hasSecret: false };

  get isDelivered(): boolean {
    return this.#open.length > 0;
  }

  get isSigningIn(): boolean {
    return this.#open.at(-1)?.isSignIn === true;
  }

  noteEntry(hasSecret: boolean): void {
    this.#entered = { fields: this.#entered.fields + 1, hasSecret: hasSecret || this.#entered.hasSecret };
  }

  /** Call this before the input is sent. `action` is undefined for the work of a model, and for a step marked `submit`. */
  async open(run: RunContext, page: Observation | undefined, action?: Action): Promise<void> {
    const target = action?.type === 'click' ? action.target : undefined;
    const isQuiet = QUIET_ROLES.test(target?.role ?? '') || action?.type === 'upload';
    const { fields, hasSecret } = this.#entered;
    // A browser's button that belongs to no record, and follows no entry, most often only opens something.
    const mayOnlyOpen =
      target !== undefined && target.within === undefined && fields === 0 && run.driver.inspector !== undefined;
    const isSignInPage = /^(sign_in|login_expired)$/.test(page?.obstacle?.kind ?? '');
    const [last] = await readRequests(run);
    this.#open.push({
      afterSeq: last?.seq ?? 0,
      site: page && siteOf(page.url),
      excused: [],
      alerts: await readAlerts(run),
      isQuiet,
      isCertain: !isQuiet && !mayOnlyOpen,
      isSignIn:
        fields <= MAX_SIGN_IN_FIELDS && (isSignInPage || (hasSecret && SIGN_IN_BUTTONS.test(target?.name ?? ''))),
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
    latest.hasWritten = requests.some(isWrite);
    if (latest.isCertain || latest.hasWritten || (!latest.isQuiet && requests.length > 0))
      this.#entered = { fields: 0, hasSecret: false };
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
        ? all.length === 0
        : !submit.alerts.some((before) => before.text === text) &&
          !submit.excused.some((each) => isLike(text, each) || each === digestMessage(text));
    const news = (await readAlerts(run)).filter(isNews);
    const alert = news.find(({ tone }) => tone === 'error' || tone === 'validation');
    const denied = writes.some(hasSucceeded)
      ? undefined
      : writes.find(({ status = 0 }) => status >= 400 && status < 500 && status !== 408);
    const shown = alert?.tone === 'validation' ? 'a field is not valid' : 'the page shows an error';
    const objection = denied ? `it answered with status ${denied.status}` : alert && shown;
    const isRefused = objection !== undefined && !news.some(({ tone }) => tone === 'success');
    return { requests, objection, alert: alert?.text, isRefused, hasSent: all.length > 0 };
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
