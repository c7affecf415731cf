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
    status = await requireChain(context, payment.network).lookUp(openPayload(context, payment), payment.searchFrom);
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

/**
 * Sends a payment that the ledger has marked `pending`, outside any transaction. Only a first attempt can be refused:
 * after that, the refusal may be the chain's answer to the earlier one.
 */
export async function sendPayment(
  context: CommerceContext,
  payment: PaymentRow,
  attempt: 'first' | 'again',
): Promise<SendOutcome | { state: 'resolved' }> {
  const outcome = await requireChain(context, payment.network).send(openPayload(context, payment));
  if (outcome.state === 'settled') {
    await recordSettlement(context.db, payment, outcome.transaction);
    return outcome;
  }
  context.logger.warn({ payment: payment.id, ...outcome }, 'A payment did not settle at once');
  const found = await resolvePayment(context, payment);
  if (found === 'settled') return { state: 'resolved' };
  if (found === 'dead') return { insufficientFunds: false, ...outcome, state: 'refused' };
  if (outcome.state === 'unknown' || attempt === 'again') return { state: 'unknown', reason: outcome.reason };
  const refused = await movePayment(context.db, payment.id, ['pending'], { state: 'refused', reason: outcome.reason });
  return refused ? outcome : { state: 'resolved' };
}
