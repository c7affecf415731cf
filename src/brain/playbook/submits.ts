import type { PageAlert } from '../../ports/inspection.ts';
import type { Action } from '../../protocol/action.ts';
import type { RequestEntry } from '../../protocol/page-log.ts';
import type { RunContext } from '../run-context.ts';
import { readAlerts, readRequests } from './page-signs.ts';

/** Using one of these sends nothing by itself, unless the page is seen to write. */
const QUIET_ROLES = /^(link|tab|checkbox|radio|switch|option|treeitem|textbox|searchbox|combobox|listbox)$/;
const SENDING_KEYS = /enter|return|delete|space|^ $|(control|ctrl|meta|alt)\+(?![acvz]$)/i;
const READING_METHODS = /^(GET|HEAD|OPTIONS)$/;
/** A sign-in form has a name and a password, or a code. */
const MAX_SIGN_IN_FIELDS = 2;

/** A step that may have changed something in the app, with the state of the page just before it. */
interface Submit {
  afterSeq: number;
  alerts: PageAlert[];
  /** Whether it counts even if the page is not seen to write. */
  isCertain: boolean;
  isSignIn: boolean;
  hasWritten: boolean;
}

/** What the app has made of the latest submit so far. */
export interface Answer {
  /** The app's own words for turning it down. */
  refusal?: string;
  /** The requests that it caused, oldest first. */
  requests: RequestEntry[];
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

  noteEntry(hasSecret: boolean): void {
    this.#entered = { fields: this.#entered.fields + 1, hasSecret: hasSecret || this.#entered.hasSecret };
  }

  /** Call this before the input is sent. `action` is undefined for the work of a model, and for a step marked `submit`. */
  async open(run: RunContext, action?: Action): Promise<void> {
    const role = action?.type === 'click' ? (action.target?.role ?? '') : '';
    const { fields, hasSecret } = this.#entered;
    const [last] = await readRequests(run);
    this.#open.push({
      afterSeq: last?.seq ?? 0,
      alerts: await readAlerts(run),
      isCertain: !QUIET_ROLES.test(role) && action?.type !== 'upload',
      isSignIn: hasSecret && fields <= MAX_SIGN_IN_FIELDS,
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
    await this.readAnswer(run);
    if (latest.isCertain || latest.hasWritten) this.#entered = { fields: 0, hasSecret: false };
    else this.#open.pop();
    this.#isLatest = false;
  }

  /** Call this after an action that worked. A sign-in that let the playbook go on is no longer in doubt. */
  noteProgress(): void {
    const latest = this.#isLatest ? this.#open.at(-1) : undefined;
    this.#open = this.#open.filter((submit) => !submit.isSignIn || submit === latest);
  }

  /** Returns undefined if no submit is open. */
  async readAnswer(run: RunContext): Promise<Answer | undefined> {
    const submit = this.#open.at(-1);
    if (!submit) return undefined;
    const requests = await readRequests(run, submit.afterSeq);
    const writes = requests.filter(isWrite);
    if (this.#isLatest) submit.hasWritten = writes.length > 0;
    const isNew = ({ key }: PageAlert): boolean => !submit.alerts.some((before) => before.key === key);
    const errors = (await readAlerts(run)).filter((alert) => alert.isError && isNew(alert));
    // A browser's own validation stops a form before anything is sent.
    const alert = errors.find(({ isValidation }) => !isValidation || requests.length === 0);
    const denied = writes.find(({ status = 0 }) => status >= 400 && status < 500 && status !== 408);
    const isDenied = denied && !writes.some(({ status = 0 }) => status > 0 && status < 400);
    const refusal = alert ? `"${alert.text}"` : isDenied ? `it answered with status ${denied.status}` : undefined;
    return { requests, ...(refusal && { refusal }) };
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
