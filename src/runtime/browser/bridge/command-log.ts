import { clip } from '../../../base/text.ts';
import type { ComputerEvent } from '../../../ports/computer.ts';
import type { Actor } from '../../../protocol/control.ts';
import type { Command } from './command-rules.ts';

const RATE = { burst: 200, perSecond: 1 };
/** Libraries run several scripts per action and send each key separately, so repeats within this time are merged. */
const RUN_MS = 10_000;
const SCRIPT = 'Run scripts in the page';
const KEYBOARD = 'Use the keyboard';
const SCROLL = 'Scroll';
const COOKIES = 'Change cookies';
const EDIT = 'Edit the page';

const SUMMARIES: Record<string, string> = {
  'Runtime.evaluate': SCRIPT,
  'Runtime.callFunctionOn': SCRIPT,
  'Runtime.runScript': SCRIPT,
  'Input.dispatchKeyEvent': KEYBOARD,
  'Input.insertText': KEYBOARD,
  'Input.imeSetComposition': KEYBOARD,
  'Input.synthesizeScrollGesture': SCROLL,
  'Input.synthesizeTapGesture': 'Touch the page',
  'Page.reload': 'Reload the page',
  'Page.navigateToHistoryEntry': 'Go back or forward',
  'Page.setDocumentContent': EDIT,
  'Page.captureScreenshot': 'Take a screenshot',
  'Page.printToPDF': 'Print to PDF',
  'Page.close': 'Close a tab',
  'Target.closeTarget': 'Close a tab',
  'Target.createTarget': 'Open a new tab',
  'Target.createBrowserContext': 'Open a new context',
  'Target.disposeBrowserContext': 'Close a context',
  'DOM.setFileInputFiles': 'Upload files',
  'Fetch.enable': 'Intercept requests',
};

export interface Entry {
  summary: string;
  point?: { x: number; y: number };
}

/** Describes a command that is worth an event. Typed text and scripts are never quoted, as they may hold passwords. */
export function entryOf({ method, params }: Command, scrub: (text: string) => string): Entry | undefined {
  const { type, x, y, url, accept } = params;
  if (method === 'Page.navigate' && typeof url === 'string') {
    return { summary: `Go to ${/^data:/i.test(url) ? 'a data: URL' : clip(scrub(url), 200)}` };
  }
  if (method === 'Page.handleJavaScriptDialog') return { summary: accept ? 'Accept the dialog' : 'Dismiss the dialog' };
  if (type === 'mouseReleased' && typeof x === 'number' && typeof y === 'number') {
    return { summary: `Click (${Math.round(x)}, ${Math.round(y)})`, point: { x, y } };
  }
  if (type === 'mouseWheel') return { summary: SCROLL };
  if (type === 'touchEnd') return { summary: 'Touch the page' };
  if (type === 'drop') return { summary: 'Drag and drop' };
  if (/\.(set|clear|delete)\w*Cookies?$/.test(method)) return { summary: COOKIES };
  if (/^DOM\.(set(Attr|Node|Outer)|remove|moveTo|copyTo)/.test(method)) return { summary: EDIT };
  const summary = SUMMARIES[method];
  return summary ? { summary } : undefined;
}

/** Emits the events for all of a computer's CDP clients, at a bounded rate. */
export class CommandLog {
  readonly #emit: (event: ComputerEvent) => void;
  #allowance = RATE.burst;
  #countedAt = Date.now();
  #scriptAt = 0;
  #last = { summary: '', at: 0 };
  #skipped = 0;

  constructor(emit: (event: ComputerEvent) => void) {
    this.#emit = emit;
  }

  add(actor: Actor, { summary, point }: Entry, error?: string): void {
    const now = Date.now();
    if (error === undefined && this.#continuesRun(summary, now)) return;
    this.#allowance = Math.min(RATE.burst, this.#allowance + ((now - this.#countedAt) / 1000) * RATE.perSecond);
    this.#countedAt = now;
    if (this.#allowance < 1) {
      this.#skipped += 1;
      return;
    }
    this.#allowance -= 1;
    const skipped = this.#skipped > 0 ? `, after ${this.#skipped} steps that came too fast to log` : '';
    this.#skipped = 0;
    const outcome = error === undefined ? { ok: true } : { ok: false, error };
    this.#emit({ kind: 'action', actor, summary: `${summary} (CDP${skipped})`, ...outcome, ...(point && { point }) });
  }

  /** Reports any skipped commands, so that the log does not end without saying that it is incomplete. */
  flush(actor: Actor): void {
    if (this.#skipped === 0) return;
    this.#emit({ kind: 'action', actor, summary: `${this.#skipped} steps came too fast to log (CDP)`, ok: true });
    this.#skipped = 0;
  }

  #continuesRun(summary: string, now: number): boolean {
    if (summary === SCRIPT) {
      if (now - this.#scriptAt < RUN_MS) return true;
      this.#scriptAt = now;
      return false;
    }
    const isRepeat = summary === this.#last.summary && now - this.#last.at < RUN_MS;
    if (isRepeat && [KEYBOARD, SCROLL, COOKIES, EDIT].includes(summary)) return true;
    this.#last = { summary, at: now };
    return false;
  }
}
