import { AgentComputerError, hasCode } from '../base/errors.ts';
import { Mutex } from '../base/mutex.ts';
import type { BillParts } from './bill-parts.ts';
import type { Bill, MinuteOutcome } from './billing.ts';
import { buildSettlementHeader } from './challenge.ts';
import { ComingMinutes } from './coming-minutes.ts';
import { type CommerceContext, requireChain } from './context.ts';
import { readCapError } from './ledger/outlook.ts';
import { type BillRow, isPaid, listPayments } from './ledger/rows.ts';
import { attemptMinute } from './minute-attempt.ts';
import { MinuteWarnings } from './minute-warnings.ts';
import { createPaymentReporter, type PaymentEvent } from './payment-events.ts';
import { topUp, topUpAhead } from './wallet-minutes.ts';
import { receivePayment } from './x402-minutes.ts';

/** Pays for a session's minutes through the ledger and the chain. Whatever must survive a crash is in the ledger. */
export class SessionBill implements Bill {
  readonly #parts: BillParts;
  readonly #warnings: MinuteWarnings;
  readonly #mutex = new Mutex();
  #hasMetTrouble = false;

  constructor(context: CommerceContext, terms: BillRow, listener: (event: PaymentEvent) => void) {
    const report = createPaymentReporter(context, terms.offer, listener);
    this.#parts = { context, terms, coming: new ComingMinutes(), report };
    this.#warnings = new MinuteWarnings(this.#parts);
  }

  beginMinute(index: number, onMayRunOn?: () => void): Promise<MinuteOutcome> {
    return this.#mutex.run(async () => {
      const { coming } = this.#parts;
      const attempt = { ...this.#parts, index, minute: coming.get(index), hasMetTrouble: this.#hasMetTrouble };
      const outcome = await attemptMinute({ ...attempt, onMayRunOn }).catch((error) => this.#explain(error, index));
      this.#hasMetTrouble ||= attempt.minute.trouble !== undefined;
      if (outcome.state === 'paid') coming.forgetThrough(index);
      else this.#reportUnpaid(outcome, index);
      return outcome;
    });
  }

  warnOfCap(index: number, lastIndex: number): Promise<void> {
    return this.#warnings.warnOfCap(index, lastIndex);
  }

  announce(index: number): Promise<void> {
    return this.#warnings.announce(index);
  }

  async prepare(index: number): Promise<void> {
    const { context, terms } = this.#parts;
    await Promise.all([
      // A stale status is read again now, so that the computer is not held for that at the boundary.
      terms.offer && requireChain(context, terms.offer.network).status(),
      terms.source === 'wallet' && this.#mutex.run(() => topUpAhead(this.#parts, index)),
    ]);
  }

  async pay(index: number, dueAt: number, header: string | undefined, resourceUrl: string) {
    const { terms } = this.#parts;
    if (!isPaid(terms) || terms.source !== 'x402') {
      const how = terms.source === 'free' ? 'is free' : 'is paid from a managed wallet';
      throw new AgentComputerError('conflict', `This session ${how}, so it takes no x402 payment.`);
    }
    return receivePayment({ ...this.#parts, terms }, { index, dueAt, header, resourceUrl });
  }

  async readSettlement(index: number): Promise<string | undefined> {
    const payments = await listPayments(this.#parts.context.db, this.#parts.terms.sessionId, index);
    const settled = payments.find(({ minute, state }) => minute === index && state === 'settled');
    return settled && buildSettlementHeader(settled);
  }

  /** Signs and holds the managed wallet's first payment. */
  reserveFromWallet(amount: bigint): Promise<void> {
    return topUp(this.#parts, 0, amount);
  }

  #explain(error: unknown, index: number): MinuteOutcome {
    const reached = readCapError(error);
    if (reached) return { state: 'capped', ...reached };
    if (hasCode(error, 'insufficient_funds', 'session_ended')) return { state: 'unpaid', message: error.message };
    if (!hasCode(error, 'chain_unavailable')) throw error;
    this.#parts.coming.get(index).trouble = error.message;
    return { state: 'delayed', message: error.message };
  }

  #reportUnpaid(outcome: Exclude<MinuteOutcome, { state: 'paid' }>, index: number): void {
    const { coming, report } = this.#parts;
    const { reported } = coming.get(index);
    if (outcome.state === 'capped') report('capped', index, { cap: outcome.cap, message: outcome.message });
    if (outcome.state === 'unpaid' || outcome.state === 'refused')
      report('failed', index, { message: outcome.message });
    if ((outcome.state !== 'unknown' && outcome.state !== 'delayed') || reported.has(outcome.state)) return;
    reported.add(outcome.state);
    const unconfirmed = 'The network has not confirmed the payment yet.';
    report(outcome.state, index, { message: outcome.state === 'delayed' ? outcome.message : unconfirmed });
  }
}
