import type { Clock } from '../base/clock.ts';
import { invalidField } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Bill, MinuteOutcome } from '../commerce/billing.ts';

/** How long a session waits, paused, to learn whether a payment went through. */
const UNKNOWN_WAIT_MINUTES = 2;
const UNKNOWN_POLLS = 60;

export interface MeterOptions {
  bill: Bill;
  clock: Clock;
  minuteMs: number;
  maxDurationMs: number;
  /** Holds the computer, and returns a function that lets it go on. */
  pause(): () => void;
  onPaid(paidUntil: number): void;
}

export type MeterStop = { reason: 'max_duration' | 'budget' | 'payment_unknown'; message?: string };

/** Bills each minute as it begins. The computer is held while a payment settles, and that time is not billed. */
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

  /** Bills minute 0. `onUnknown` is called if the outcome has to be waited for. */
  async start(signal: AbortSignal, onUnknown?: () => void): Promise<MinuteOutcome> {
    const outcome = await this.#beginMinute(signal, onUnknown);
    this.#deadline = this.#paidUntil - this.#options.minuteMs + this.#options.maxDurationMs;
    return outcome;
  }

  /** Bills the later minutes, and resolves when the session must end. An abort rejects, never midway through a bill. */
  async run(signal: AbortSignal): Promise<MeterStop> {
    const { bill, clock, minuteMs } = this.#options;
    while (await this.#sleepUntilDue(minuteMs / 3, signal)) {
      // A warning that cannot be given must not hold up the boundary, or end a paid minute.
      bill.announce(this.#nextMinute).catch(ignoreError('announcing a minute'));
      if (!(await this.#sleepUntilDue(0, signal))) break;
      const outcome = await this.#beginMinute(signal);
      if (outcome.state === 'unknown') return { reason: 'payment_unknown' };
      if (outcome.state !== 'paid') return { reason: 'budget', message: outcome.message };
    }
    await clock.sleep(this.#deadline - clock.now(), signal);
    return { reason: 'max_duration' };
  }

  /** Takes an x402 payment for a minute, which is held until that minute begins. */
  async pay(index: number, header: string | undefined, resourceUrl: string): Promise<'held' | 'settled'> {
    const beginsAt = this.#paidUntil + (index - this.#nextMinute) * this.#options.minuteMs;
    if (beginsAt >= this.#deadline) {
      throw invalidField('n', `minute ${index} would begin after this session's maxDurationS.`);
    }
    const excusedMs = this.#excusedMs;
    const state = await this.#options.bill.pay(index, beginsAt, header, resourceUrl);
    if (state === 'held' && !this.#excusedWhenHeld.has(index)) this.#excusedWhenHeld.set(index, excusedMs);
    return state;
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
    const putOffMs = this.#excusedMs - (this.#excusedWhenHeld.get(this.#nextMinute) ?? this.#excusedMs);
    return this.#paidUntil - putOffMs;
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
  async #beginMinute(signal: AbortSignal, onUnknown?: () => void): Promise<MinuteOutcome> {
    const { bill, clock, minuteMs, pause, onPaid } = this.#options;
    signal.throwIfAborted();
    const dueAt = this.#findDueTime();
    const resume = pause();
    let outcome = await bill.beginMinute(this.#nextMinute);
    if (outcome.state === 'unknown') onUnknown?.();
    const waitMs = UNKNOWN_WAIT_MINUTES * minuteMs;
    // No minute begins after the session's own limit; a payment that settles later is credit.
    const giveUpAt = Math.min(clock.now() + waitMs, this.#deadline);
    const pollMs = waitMs / UNKNOWN_POLLS;
    while (outcome.state === 'unknown' && clock.now() + pollMs < giveUpAt) {
      await clock.sleep(pollMs, signal);
      outcome = await bill.beginMinute(this.#nextMinute);
    }
    if (outcome.state !== 'paid') return outcome;
    this.#excusedWhenHeld.delete(this.#nextMinute++);
    const leftOverMs = this.#paidUntil - dueAt;
    this.#paidUntil = clock.now() + leftOverMs + minuteMs;
    onPaid(this.#paidUntil);
    resume();
    return outcome;
  }
}
