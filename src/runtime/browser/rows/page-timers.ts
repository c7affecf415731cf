import { type ActionContext, askIfThere, eventually } from '../actions/act.ts';
import type { PageDocument } from '../page-document.ts';
import { logTimers, type PendingTimer, type TimerReport } from './timer-log.ts';

/** How long timers that our scrolling or paging set off are waited for. */
export const CAUSED_MS = 15_000;
/** The same for other timers and for animation frames, which may have nothing to do with the rows. */
export const OTHER_MS = 4000;
/** A timer this long ends a session or clears a cache, and brings no rows. */
const HOUSEKEEPING_MS = 300_000;
const MAX_TIMERS = 1000;
/** Stands for animation frames, and for timers of unknown length, set through a function that the page had put aside. */
const UNSEEN: PendingTimer = { delay: -1, isCaused: false, isRestarted: false, isRepeat: false };
/** Stands for such timers once the rows have been scrolled, which may have set them off. */
const UNSEEN_CAUSED: PendingTimer = { delay: -2, isCaused: true, isRestarted: false, isRepeat: true };

const isTooLong = ({ delay, isCaused }: PendingTimer): boolean => delay > (isCaused ? CAUSED_MS : OTHER_MS);

/** Follows a page's timers while its rows are read, since one may bring more rows with no other sign. */
export class PageTimers {
  readonly #act: ActionContext;
  /** The lengths of the timers that have proved to bring no rows, so that later pages are spared the wait. */
  readonly #idleDelays = new Set<number>();
  #log: { document: PageDocument; objectId: string } | undefined;
  #before = { unseen: 0, unseenTimers: 0 };

  constructor(act: ActionContext) {
    this.#act = act;
  }

  /** Call this before each input or run of inputs. `id` is any element of the document. */
  async watch(document: PageDocument, id: number | undefined): Promise<void> {
    if (this.#log?.document !== document && id !== undefined) {
      this.stop();
      await askIfThere(this.#act, this.#start(document, id));
    }
    this.#before = await this.#read();
  }

  stop(): void {
    if (!this.#log) return;
    const { document, objectId } = this.#log;
    document.session.post('Runtime.callFunctionOn', { objectId, functionDeclaration: 'function () { this.stop() }' });
    this.#log = undefined;
  }

  /** Waits for `isDone` as long as a timer may yet make it so. */
  async waitFor(
    isDone: () => Promise<boolean>,
    { skipsIdle = false, onlyCaused = false, isPatient = false } = {},
  ): Promise<boolean> {
    const start = performance.now();
    const waitedFor = new Set<number>();
    let hasSucceeded = false;
    await eventually(this.#act, CAUSED_MS, async () => {
      const mayWaitForOthers = !onlyCaused && performance.now() - start < OTHER_MS;
      // The timers are read first, so that the work of the last one is seen.
      const timers = (await this.#pending(skipsIdle, isPatient)).filter(
        (timer) => !isTooLong(timer) && (timer.isCaused || mayWaitForOthers),
      );
      for (const { delay } of timers) waitedFor.add(delay);
      hasSucceeded = await isDone();
      return hasSucceeded || timers.length === 0;
    });
    if (hasSucceeded || !skipsIdle) return hasSucceeded;
    // A timer that has yet to run has proved nothing, unlike one that ran again and again.
    for (const { delay, isCaused, isRepeat } of await this.#pending(true))
      if (isCaused && !isRepeat) waitedFor.delete(delay);
    for (const delay of waitedFor) this.#idleDelays.add(delay);
    return false;
  }

  /** Call this when rows have come by other means. The long timers that went with them are time limits and the like. */
  async dismissLong(): Promise<void> {
    for (const timer of await this.#pending(true)) if (isTooLong(timer)) this.#idleDelays.add(timer.delay);
  }

  /** Whether a timer that we set off is still to run, after the wait for it. */
  async isOutstanding(): Promise<boolean> {
    return (await this.#pending(true)).some(
      (timer) => timer.isCaused && timer.delay < HOUSEKEEPING_MS && !(timer.isRestarted && isTooLong(timer)),
    );
  }

  async #start(document: PageDocument, id: number): Promise<void> {
    const { session } = document;
    const node = await document.describeNode(id);
    if (!node) return;
    const { object } = await session.send('DOM.resolveNode', { backendNodeId: node.backendNodeId });
    const request = { objectId: object.objectId, functionDeclaration: String(logTimers) };
    const { objectId } = (await session.send('Runtime.callFunctionOn', request)).result;
    if (objectId) this.#log = { document, objectId };
    if (this.#act.run.signal.aborted) this.stop();
  }

  async #read(): Promise<{ pending: PendingTimer[]; unseen: number; unseenTimers: number }> {
    if (!this.#log) return { pending: [], unseen: 0, unseenTimers: 0 };
    const { document, objectId } = this.#log;
    const request = { objectId, functionDeclaration: 'function () { return this.report() }', returnByValue: true };
    // In this order, a timer that is set between the two answers is not taken for an unseen one.
    const asking = Promise.all([
      document.call('countScheduled'),
      document.call('countTimers'),
      document.session.send('Runtime.callFunctionOn', request),
    ]);
    const [scheduled = 0, timers = 0, answer] = (await askIfThere(this.#act, asking)) ?? [];
    const { count = 0, pending }: Partial<TimerReport> = answer?.result.value ?? {};
    return {
      pending: Array.isArray(pending) ? pending.slice(-MAX_TIMERS) : [],
      unseen: scheduled - count,
      unseenTimers: timers - count,
    };
  }

  async #pending(skipsIdle: boolean, isPatient = false): Promise<PendingTimer[]> {
    const { pending: all, unseen, unseenTimers } = await this.#read();
    if (unseen > this.#before.unseen) all.push(UNSEEN);
    if (isPatient && unseenTimers > this.#before.unseenTimers) all.push(UNSEEN_CAUSED);
    return all.filter(({ delay }) => !skipsIdle || !this.#idleDelays.has(delay));
  }
}
