import { AgentComputerError, hasCode } from '../base/errors.ts';
import type { BillParts } from './bill-parts.ts';
import { takePayment } from './challenge.ts';
import { coverMinute } from './ledger/minutes.ts';
import { readCapError } from './ledger/outlook.ts';
import { holdPayment, movePayment, paymentUsed } from './ledger/payments.ts';
import { listPayments, lockOpenBill, type PaidBill, type PaymentDraft } from './ledger/rows.ts';
import { checkSessionCaps } from './ledger/spend-caps.ts';

/** Each payment that is held leaves a row and an event, so a minute takes only so many. */
export const MAX_SIGNATURES_PER_MINUTE = 12;

export interface MinutePayment {
  index: number;
  /** When the payment would be sent. */
  dueAt: number;
  header: string | undefined;
  resourceUrl: string;
}

/** `replaceable` is a minute whose own payment is held and has not been sent. */
type MinuteState = 'settled' | 'covered' | 'replaceable' | 'open';

/** Returns the state in which it found the minute. If that takes a payment, it holds the `draft`. */
async function hold(
  { context, terms, coming, report }: BillParts<PaidBill>,
  { index, dueAt }: MinutePayment,
  draft?: PaymentDraft,
): Promise<MinuteState> {
  const state = await context.db.transaction().execute(async (trx): Promise<MinuteState> => {
    const bill = { ...(await lockOpenBill(trx, terms.sessionId)), payer: terms.payer, offer: terms.offer };
    if (index < bill.nextMinute) return 'settled';
    await checkSessionCaps(trx, bill, index + 1);
    const now = context.clock.now();
    const payments = await listPayments(trx, bill.sessionId, index);
    const held = payments.find((payment) => payment.minute === index && payment.state === 'held');
    if (held) {
      const isUsable = held.expiresAt.getTime() > Math.max(now, dueAt);
      // A payment for several minutes is not given up for one that buys less.
      if (isUsable && BigInt(held.amount) > BigInt(bill.offer.amount)) return 'covered';
      if (isUsable && (!draft || draft.id === held.id)) return draft ? 'covered' : 'replaceable';
      const reason = isUsable ? 'replaced by a new payment' : 'expired before its minute';
      await movePayment(trx, held.id, ['held'], { state: 'released', reason });
      coming.get(index).isOwedTime ||= !isUsable;
    }
    if (await coverMinute(trx, bill, index)) return 'covered';
    if (draft) await holdPayment(trx, bill, index, draft, now);
    return 'open';
  });
  if (draft && state === 'open') {
    coming.get(index).signatures++;
    report('held', index);
  }
  return state;
}

async function verifyAndHold(parts: BillParts<PaidBill>, payment: MinutePayment): Promise<MinuteState> {
  const { context, terms, coming } = parts;
  const { index, dueAt, header, resourceUrl } = payment;
  const due = { offers: [terms.offer], minutes: 1, dueAt, slackMs: 0, resourceUrl };
  const presented = await takePayment(context, due, header);
  if (presented.used) {
    const raced = await hold(parts, payment);
    if (raced === 'open') throw paymentUsed();
    return raced;
  }
  if (presented.draft.payer !== terms.payer) {
    throw new AgentComputerError('forbidden', `This session is paid by ${terms.payer}: sign with that wallet.`);
  }
  if (coming.get(index).signatures >= MAX_SIGNATURES_PER_MINUTE) {
    throw new AgentComputerError('conflict', `A minute takes at most ${MAX_SIGNATURES_PER_MINUTE} payments.`);
  }
  return hold(parts, payment, presented.draft);
}

/** Takes an x402 payment for a later minute. It replaces one that is held, and with no header it throws the challenge. */
export async function receivePayment(parts: BillParts<PaidBill>, payment: MinutePayment): Promise<'held' | 'settled'> {
  const state = await hold(parts, payment);
  if (state === 'settled') return state;
  if (state === 'covered' || (state === 'replaceable' && !payment.header)) return 'held';
  const minute = parts.coming.get(payment.index);
  minute.paymentsArriving++;
  minute.refusedBy = undefined;
  try {
    return (await verifyAndHold(parts, payment)) === 'settled' ? 'settled' : 'held';
  } catch (error) {
    if (hasCode(error, 'chain_unavailable')) minute.trouble = error.message;
    // The network has answered, and what stands in the way now is the payer's balance.
    if (hasCode(error, 'insufficient_funds')) minute.trouble = undefined;
    minute.refusedBy = readCapError(error);
    if (minute.refusedBy) minute.isOwedTime = true;
    throw error;
  } finally {
    minute.paymentsArriving--;
    minute.paymentsArrived++;
  }
}
