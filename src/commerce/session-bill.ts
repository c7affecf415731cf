import { toDecimal } from '../base/amounts.ts';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { Mutex } from '../base/mutex.ts';
import type { EventBody } from '../protocol/event.ts';
import type { Offer } from '../protocol/money.ts';
import type { Bill, MinuteOutcome } from './billing.ts';
import { buildSettlementHeader, takePayment } from './challenge.ts';
import { type CommerceContext, requireChain } from './context.ts';
import { creditKeyOf, readFreeCredit } from './ledger/credit.ts';
import { advanceMinute, coverMinute, type MinuteTask, shortfallThrough } from './ledger/minutes.ts';
import { holdPayment, paymentUsed } from './ledger/payments.ts';
import { type BillRow, isPaid, listPayments, lockOpenBill, type PaidBill, type PaymentDraft } from './ledger/rows.ts';
import { checkSessionCaps } from './ledger/spend-caps.ts';
import { resolvePayment, sendPayment } from './settlement.ts';
import { signFromWallet } from './wallet-keys.ts';

export type PaymentEvent = EventBody<'payment'>;

/** These attempts are enough to replace an expired payment, and to send, resolve and bill the new one. */
const MAX_ATTEMPTS = 8;
/** How often a payment is sent again while its outcome is unknown. */
const RESENDS_PER_MINUTE = 12;
const LOW_BALANCE_MINUTES = 3;

const CAP_CODES = ['per_tx_exceeded', 'daily_exceeded', 'session_cap_exceeded', 'wallet_frozen'] as const;

function insufficientFunds(address: string, balance: bigint, wanted: bigint, offer: Offer): AgentComputerError {
  const [has, needs] = [balance, wanted].map((amount) => `${toDecimal(amount, offer.decimals)} ${offer.symbol}`);
  const message = `The wallet holds ${has} on ${offer.network} and needs ${needs}: send some to ${address}.`;
  const detail = { address, network: offer.network, asset: offer.asset, balance: String(balance) };
  return new AgentComputerError('insufficient_funds', message, { detail });
}

export function paymentEvent(
  context: CommerceContext,
  offer: Offer,
  state: PaymentEvent['state'],
  minute: number,
): PaymentEvent {
  const { amount, symbol, network } = offer;
  return { kind: 'payment', state, minute, amount, symbol, network, testMoney: context.testMoney };
}

/** Pays for a session's minutes through the ledger and the chain. Whatever must survive a crash is in the ledger. */
export class SessionBill implements Bill {
  readonly #context: CommerceContext;
  /** The bill as it was opened. Its balance and next minute are stale here, and are read again under the lock. */
  readonly #terms: BillRow;
  readonly #listener: (event: PaymentEvent) => void;
  readonly #mutex = new Mutex();
  #sentAt = Number.NEGATIVE_INFINITY;
  #unknownMinute: number | undefined;

  constructor(context: CommerceContext, terms: BillRow, report: (event: PaymentEvent) => void) {
    this.#context = context;
    this.#terms = terms;
    this.#listener = report;
  }

  beginMinute(index: number): Promise<MinuteOutcome> {
    return this.#mutex.run(async () => {
      const outcome = await this.#advance(index).catch((error): MinuteOutcome => {
        if (hasCode(error, ...CAP_CODES, 'insufficient_funds', 'session_ended')) {
          return { state: 'unpaid', message: error.message };
        }
        if (hasCode(error, 'chain_unavailable')) return { state: 'refused', message: error.message };
        throw error;
      });
      if ('message' in outcome) this.#report('failed', index, { message: outcome.message });
      if (outcome.state === 'unknown' && this.#unknownMinute !== index) {
        this.#unknownMinute = index;
        this.#report('unknown', index, { message: 'The payment was sent, and the chain has not confirmed it yet.' });
      }
      return outcome;
    });
  }

  async announce(index: number): Promise<void> {
    const { db, logger } = this.#context;
    const { sessionId } = this.#terms;
    if (!isPaid(this.#terms)) return;
    try {
      const bill = await db.selectFrom('bills').selectAll().where('sessionId', '=', sessionId).executeTakeFirst();
      if (!bill || bill.closedAt || !isPaid(bill)) return;
      await checkSessionCaps(db, bill, index + 1);
      const payments = await listPayments(db, sessionId, bill.nextMinute);
      const credit = await readFreeCredit(db, creditKeyOf(bill));
      const owed = (through: number): bigint => shortfallThrough(bill, payments, through) - credit;
      if (owed(index) <= 0n) return;
      this.#report('due', index);
      const balance = await requireChain(this.#context, bill.offer.network).balanceOf(bill.payer, bill.offer.asset);
      if (balance >= owed(index + LOW_BALANCE_MINUTES - 1)) return;
      const left = `${toDecimal(balance, bill.offer.decimals)} ${bill.offer.symbol}`;
      const message = `${bill.payer} holds ${left}, which is less than ${LOW_BALANCE_MINUTES} more minutes cost.`;
      this.#report('low_balance', index, { message });
    } catch (error) {
      if (hasCode(error, ...CAP_CODES)) this.#report('low_balance', index, { message: error.message });
      else logger.warn({ sessionId, error: messageOf(error) }, 'Could not announce a minute');
    }
  }

  async pay(index: number, beginsAt: number, header: string | undefined, resourceUrl: string) {
    const bill = this.#terms;
    if (!isPaid(bill) || bill.source !== 'x402') {
      const how = bill.source === 'free' ? 'is free' : 'is paid from a managed wallet';
      throw new AgentComputerError('conflict', `This session ${how}, so it takes no x402 payment.`);
    }
    const state = await this.#hold(bill, index, null);
    if (state) return state;
    const due = { offers: [bill.offer], minutes: 1, dueAt: beginsAt, slackMs: 0, resourceUrl };
    const presented = await takePayment(this.#context, due, header);
    if (presented.used) {
      const raced = await this.#hold(bill, index, null);
      if (raced) return raced;
      throw paymentUsed();
    }
    if (presented.draft.payer !== bill.payer) {
      throw new AgentComputerError('forbidden', `This session is paid by ${bill.payer}: sign with that wallet.`);
    }
    return (await this.#hold(bill, index, presented.draft)) ?? 'held';
  }

  /** Signs and holds the managed wallet's payment for what credit does not cover. */
  async topUp(index: number, shortfall: bigint): Promise<void> {
    const bill = this.#terms;
    if (!isPaid(bill) || !bill.spenderId) throw new TypeError('Only a managed wallet can top a bill up.');
    const { offer, payer } = bill;
    const balance = await requireChain(this.#context, offer.network).balanceOf(payer, offer.asset);
    if (balance < shortfall) throw insufficientFunds(payer, balance, shortfall, offer);
    const draft = await signFromWallet(this.#context, bill.spenderId, { ...offer, amount: String(shortfall) });
    await this.#context.db.transaction().execute(async (trx) => {
      await lockOpenBill(trx, bill.sessionId);
      await holdPayment(trx, bill, index, draft, this.#context.clock.now());
    });
  }

  /** Returns the state of a minute that is paid or covered. Otherwise it holds any `draft`, and returns null. */
  async #hold(terms: PaidBill, index: number, draft: PaymentDraft | null): Promise<'held' | 'settled' | null> {
    const state = await this.#context.db.transaction().execute(async (trx) => {
      const bill = { ...(await lockOpenBill(trx, terms.sessionId)), payer: terms.payer, offer: terms.offer };
      if (index < bill.nextMinute) return 'settled';
      await checkSessionCaps(trx, bill, index + 1);
      if (await coverMinute(trx, bill, index)) return 'held';
      if (draft) await holdPayment(trx, bill, index, draft, this.#context.clock.now());
      return null;
    });
    if (draft && !state) this.#report('held', index);
    return state;
  }

  async #advance(index: number): Promise<MinuteOutcome> {
    const { db, clock } = this.#context;
    for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
      const outcome = await this.#perform(await advanceMinute(db, this.#terms.sessionId, index, clock.now()), index);
      if (outcome) return outcome;
    }
    return { state: 'refused', message: `Payments for minute ${index} kept expiring: check this machine's clock.` };
  }

  /** Carries out what the ledger asked for. Returns null if the ledger has changed and should be asked again. */
  async #perform(task: MinuteTask, index: number): Promise<MinuteOutcome | null> {
    if (task.next === 'run') {
      const { payment, billedNow } = task;
      const paid = payment?.transaction ? { amount: payment.amount, transaction: payment.transaction } : null;
      if (billedNow) this.#report(paid ? 'settled' : 'credit', index, { ...paid });
      return payment ? { state: 'paid', settlement: await buildSettlementHeader(payment) } : { state: 'paid' };
    }
    if (task.next === 'top_up') {
      if (this.#terms.source === 'wallet') return this.topUp(index, task.shortfall).then(() => null);
      const fate = task.expired ? 'expired before it began' : 'did not arrive';
      return { state: 'unpaid', message: `The payment for minute ${index} ${fate}.` };
    }
    if (task.next === 'give_up') return refused(task.payment.reason, 'refused');

    const { clock, minuteMs } = this.#context;
    if (task.next === 'ask') {
      const found = await resolvePayment(this.#context, task.payment);
      if (found === 'settled') return null;
      if (found === 'dead') return refused('it expired without settling', 'released');
      if (clock.now() - this.#sentAt < minuteMs / RESENDS_PER_MINUTE) return { state: 'unknown' };
    }
    const sent = await sendPayment(this.#context, task.payment, task.next === 'send' ? 'first' : 'again');
    this.#sentAt = clock.now();
    if (sent.state === 'unknown') return { state: 'unknown' };
    if (sent.state !== 'refused') return null;
    // An empty wallet ends its session in the same way as any other spent budget.
    if (sent.insufficientFunds && index > 0)
      return { state: 'unpaid', message: `The wallet cannot pay minute ${index}.` };
    return refused(sent.reason, 'refused');
  }

  #report(state: PaymentEvent['state'], minute: number, fields: Partial<PaymentEvent> = {}): void {
    const { offer } = this.#terms;
    if (offer) this.#listener({ ...paymentEvent(this.#context, offer, state, minute), ...fields });
  }
}

function refused(reason: string | null, paymentState: 'refused' | 'released'): MinuteOutcome {
  const message = `The payment was refused (${reason}), and nothing was charged for it.`;
  return { state: 'refused', paymentState, message };
}
