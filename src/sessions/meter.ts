import type { Clock } from '../base/clock.ts';
import { invalidField } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Bill, MinuteOutcome, UnpaidMinute } from '../commerce/billing.ts';
import { ComputerHold } from './computer-hold.ts';

// These are in minutes, so that they shrink with the minute of a test server.
const ANNOUNCE_AHEAD = 1 / 3;
const PREPARE_AHEAD = 1 / 12;
/** How long the computer may run while a verified payment confirms. */
const RUN_ON = 1 / 6;
/** How long a session waits, held, for a network that is in trouble. */
const LONGEST_WAIT = 5;
const FIRST_RETRY = 1 / 60;
const LONGEST_RETRY = 1 / 12;

export interface MeterOptions {
  bill: Bill;
  clock: Clock;
  minuteMs: number;
  maxDurationMs: number;
  /** Holds the computer, and returns a function that lets it go on. */
  pause(): () => void;
  onPaid(paidUntil: number): void;
  /** Called each time that a minute's payment has to be waited for. */
  onWaiting?(): void;
}

/** Bills each minute as it begins. Time for which the computer is held is not billed, and all other time is. */
export class Meter {
  readonly #options: MeterOptions;
  #nextMinute = 0;
  #paidUntil = 0;
  #deadline = Number.POSITIVE_INFINITY;
  #excusedMs = 0;
  #excusedUntil = 0;
  /** For each minute whose payment is held, `#excusedMs` as it was when that payment came. */
  readonly #excusedWhenHeld = new Map<number, number>();

  constructor(options: MeterOptions) {
    this.#options = options;
  }

  /** Bills minute 0. */
  async start(signal: AbortSignal): Promise<MinuteOutcome> {
    const outcome = await this.#beginMinute(signal);
    this.#deadline = this.#paidUntil - this.#options.minuteMs + this.#options.maxDurationMs;
    return outcome;
  }

  /**
   * Bills the later minutes. Resolves with why one of them could not begin, or with undefined at the time limit. An abort
   * rejects, never midway through a bill.
   */
  async run(signal: AbortSignal): Promise<UnpaidMinute | undefined> {
    const { bill, clock, minuteMs } = this.#options;
    // Nothing that is done ahead of a boundary is awaited: it must not hold the boundary up, or end a paid minute.
    for (;;) {
      const index = this.#nextMinute;
      const minutesLeft = Math.ceil((this.#deadline - this.#paidUntil) / minuteMs);
      bill.warnOfCap(index, index + minutesLeft - 1).catch(ignoreError('warning of a cap'));
      if (!(await this.#sleepUntilDue(ANNOUNCE_AHEAD * minuteMs, signal))) break;
      bill.announce(index).catch(ignoreError('announcing a minute'));
      if (!(await this.#sleepUntilDue(PREPARE_AHEAD * minuteMs, signal))) break;
      bill.prepare(index).catch(ignoreError('signing for a minute'));
      if (!(await this.#sleepUntilDue(0, signal))) break;
      const outcome = await this.#beginMinute(signal);
      if (outcome.state !== 'paid') return outcome;
    }
    await clock.sleep(this.#deadline - clock.now(), signal);
    return undefined;
  }

  /** Takes an x402 payment for a minute, which is held until that minute begins. */
  async pay(index: number, header: string | undefined, resourceUrl: string): Promise<'held' | 'settled'> {
    const { bill, clock, minuteMs, maxDurationMs } = this.#options;
    const aheadMs = (index - this.#nextMinute) * minuteMs;
    const beginsAt = Math.max(this.#paidUntil, clock.now()) + aheadMs;
    if (beginsAt >= this.#deadline || aheadMs >= maxDurationMs) {
      throw invalidField('n', `minute ${index} would begin after this session's maxDurationS.`);
    }
    const excusedMs = this.#excusedMs;
    const state = await bill.pay(index, beginsAt - this.#countPutOffMs(index), header, resourceUrl);
    if (state === 'held' && !this.#excusedWhenHeld.has(index)) this.#excusedWhenHeld.set(index, excusedMs);
    return state;
  }

  readSettlement(index: number): Promise<string | undefined> {
    return this.#options.bill.readSettlement(index);
  }

  /** Leaves this time unbilled, by making the paid minute last that much longer. Returns when it now ends. */
  excuse(from: number, until: number): number {
    const ms = Math.max(0, until - Math.max(from, this.#excusedUntil));
    this.#excusedUntil = Math.max(until, this.#excusedUntil);
    this.#excusedMs += ms;
    this.#paidUntil += ms;
    return this.#paidUntil;
  }

  /** Counts the billed minutes that, because of excused time, have not begun. They are owed back at the end. */
  countUnservedMinutes(): number {
    const { clock, minuteMs } = this.#options;
    const leftMs = this.#paidUntil - Math.max(clock.now(), this.#excusedUntil);
    return this.#excusedMs === 0 ? 0 : Math.max(0, Math.ceil(leftMs / minuteMs) - 1);
  }

  /** A signed payment expires, so it is settled when it was asked for, even if its minute has been put off since. */
  #findDueTime(): number {
    return this.#paidUntil - this.#countPutOffMs(this.#nextMinute);
  }

  #countPutOffMs(index: number): number {
    return this.#excusedMs - (this.#excusedWhenHeld.get(index) ?? this.#excusedMs);
  }

  /** Sleeps until `aheadMs` before the next minute is due. Returns false if no other minute will be needed. */
  async #sleepUntilDue(aheadMs: number, signal: AbortSignal): Promise<boolean> {
    const { clock } = this.#options;
    let dueAt = Number.NEGATIVE_INFINITY;
    while (this.#paidUntil < this.#deadline) {
      if (this.#findDueTime() <= dueAt) return true;
      dueAt = this.#findDueTime();
      await clock.sleep(dueAt - aheadMs - clock.now(), signal);
    }
    return false;
  }

  /** Leaves the computer held unless the minute is paid. */
  async #beginMinute(signal: AbortSignal): Promise<MinuteOutcome> {
    const { clock, minuteMs, pause, onPaid } = this.#options;
    signal.throwIfAborted();
    const dueAt = this.#findDueTime();
    const hold = new ComputerHold(clock, pause);
    const runOn = (): void => hold.runOn(Math.min(RUN_ON * minuteMs, this.#deadline - clock.now()));
    const outcome = await this.#awaitPayment(runOn, signal).catch((error) => {
      hold.holdAgain();
      throw error;
    });
    const ranMs = hold.holdAgain();
    if (outcome.state !== 'paid') return outcome;
    this.#excusedWhenHeld.delete(this.#nextMinute++);
    const leftOverMs = this.#paidUntil - dueAt;
    this.#paidUntil = clock.now() + leftOverMs + minuteMs - ranMs;
    onPaid(this.#paidUntil);
    hold.release();
    return outcome;
  }

  /** Tries again, less and less often, while the payment is unconfirmed or the network is in trouble. */
  async #awaitPayment(runOn: () => void, signal: AbortSignal): Promise<MinuteOutcome> {
    const { bill, clock, minuteMs, onWaiting } = this.#options;
    // No minute begins after the session's own limit; a payment that settles later is credit.
    const giveUpAt = Math.min(clock.now() + LONGEST_WAIT * minuteMs, this.#deadline);
    for (let retry = FIRST_RETRY; ; retry = Math.min(2 * retry, LONGEST_RETRY)) {
      const outcome = await bill.beginMinute(this.#nextMinute, runOn);
      const isWorthWaiting = outcome.state === 'unknown' || outcome.state === 'delayed';
      if (!isWorthWaiting || clock.now() + retry * minuteMs >= giveUpAt) return outcome;
      onWaiting?.();
      await clock.sleep(retry * minuteMs, signal);
    }
  }
}
