import type { PaymentPayload } from '@x402/core/types';
import { messageOf } from '../base/errors.ts';
import type { PaymentStatus, SendOutcome, SignedTransfer } from './chains/chain.ts';
import { type CommerceContext, requireChain } from './context.ts';
import { movePayment, recordSettlement } from './ledger/payments.ts';
import type { PaymentDraft, PaymentRow } from './ledger/rows.ts';

/** A signed payment can be spent by whoever holds it, so it is stored sealed. */
export function createDraft(
  context: CommerceContext,
  payload: PaymentPayload,
  signed: SignedTransfer,
  searchFrom: string,
): PaymentDraft {
  const { network, asset, payTo, amount } = payload.accepted;
  const { id, payer } = signed;
  const sealedPayload = context.sealer.seal(`payment ${id}`, JSON.stringify(payload));
  const { testMoney, localChain } = context;
  const expiresAt = new Date(signed.expiresAt);
  return { id, network, asset, payer, payTo, amount, sealedPayload, searchFrom, expiresAt, testMoney, localChain };
}

function openPayload(context: CommerceContext, payment: PaymentRow): PaymentPayload {
  return JSON.parse(context.sealer.open(`payment ${payment.id}`, payment.sealedPayload));
}

/** Asks the chain about a payment that may have been sent, and records a final answer. */
export async function resolvePayment(
  context: CommerceContext,
  payment: PaymentRow,
): Promise<PaymentStatus['state'] | 'no_answer'> {
  let status: PaymentStatus;
  try {
    const chain = requireChain(context, payment.network);
    status = await chain.lookUp(openPayload(context, payment), payment.searchFrom, payment.sentTransaction);
  } catch (error) {
    context.logger.warn({ payment: payment.id, error: messageOf(error) }, 'Could not look a payment up on chain');
    return 'no_answer';
  }
  if (status.state === 'settled') await recordSettlement(context.db, payment, status.transaction);
  if (status.state === 'dead') {
    const reason = payment.reason ?? 'expired without settling';
    await movePayment(context.db, payment.id, ['pending', 'refused'], { state: 'released', reason });
  }
  return status.state;
}

/** `isAnswered` says whether the chain could at least be asked about the payment. */
type Sent =
  Exclude<SendOutcome, { state: 'unknown' }> | { state: 'unknown'; isAnswered: boolean } | { state: 'resolved' };

/**
 * Sends a payment that the ledger has marked `pending`, outside any transaction. Only a first attempt can be refused:
 * after that, the refusal may be the chain's answer to the earlier one.
 */
export async function sendPayment(
  context: CommerceContext,
  payment: PaymentRow,
  attempt: 'first' | 'again',
): Promise<Sent> {
  const outcome = await requireChain(context, payment.network).send(openPayload(context, payment));
  if (outcome.state === 'settled') {
    await recordSettlement(context.db, payment, outcome.transaction);
    return outcome;
  }
  context.logger.warn({ payment: payment.id, ...outcome }, 'A payment did not settle at once');
  const sentTransaction = (outcome.state === 'unknown' && outcome.transaction) || payment.sentTransaction;
  if (sentTransaction !== payment.sentTransaction) {
    await context.db.updateTable('payments').set({ sentTransaction }).where('id', '=', payment.id).execute();
  }
  const found = await resolvePayment(context, { ...payment, sentTransaction });
  if (found === 'settled') return { state: 'resolved' };
  if (found === 'dead') return { insufficientFunds: false, ...outcome, state: 'refused' };
  if (outcome.state === 'unknown' || attempt === 'again') return { state: 'unknown', isAnswered: found === 'open' };
  const refused = await movePayment(context.db, payment.id, ['pending'], { state: 'refused', reason: outcome.reason });
  return refused ? outcome : { state: 'resolved' };
}
