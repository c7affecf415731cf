import type { PaymentPayload } from '@x402/core/types';
import { messageOf } from '../base/errors.ts';
import type { Claim, SendOutcome, Sighting } from './chains/chain.ts';
import { type Books, chainOf } from './context.ts';
import { movePayment, recordSettlement } from './ledger/payments.ts';
import type { Draft, PaymentRow } from './ledger/rows.ts';

/** A signed payment can be spent by whoever holds it, so it is stored sealed. */
export function draftOf(books: Books, payload: PaymentPayload, claim: Claim, searchFrom: string): Draft {
  const { network, asset, payTo, amount } = payload.accepted;
  const { id, payer } = claim;
  const sealedPayload = books.sealer.seal(`payment ${id}`, JSON.stringify(payload));
  const { testMoney, localChain } = books;
  const expiresAt = new Date(claim.expiresAt);
  return { id, network, asset, payer, payTo, amount, sealedPayload, searchFrom, expiresAt, testMoney, localChain };
}

function payloadOf(books: Books, payment: PaymentRow): PaymentPayload {
  return JSON.parse(books.sealer.open(`payment ${payment.id}`, payment.sealedPayload));
}

/** Asks the chain about a payment that may have been sent, and records a final answer. */
export async function resolvePayment(books: Books, payment: PaymentRow): Promise<Sighting['state'] | 'no_answer'> {
  let sighting: Sighting;
  try {
    sighting = await chainOf(books, payment.network).lookUp(payloadOf(books, payment), payment.searchFrom);
  } catch (error) {
    books.logger.warn({ payment: payment.id, error: messageOf(error) }, 'Could not look a payment up on chain');
    return 'no_answer';
  }
  if (sighting.state === 'settled') await recordSettlement(books.db, payment, sighting.transaction);
  if (sighting.state === 'dead') {
    const reason = payment.reason ?? 'expired without settling';
    await movePayment(books.db, payment.id, ['pending', 'refused'], { state: 'released', reason });
  }
  return sighting.state;
}

/**
 * Sends a payment that the ledger has marked `pending`, outside any transaction. Only a first attempt can be refused:
 * after that, the refusal may be the chain's answer to the earlier one.
 */
export async function sendPayment(
  books: Books,
  payment: PaymentRow,
  attempt: 'first' | 'again',
): Promise<SendOutcome | { state: 'resolved' }> {
  const outcome = await chainOf(books, payment.network).send(payloadOf(books, payment));
  if (outcome.state === 'settled') {
    await recordSettlement(books.db, payment, outcome.transaction);
    return outcome;
  }
  books.logger.warn({ payment: payment.id, ...outcome }, 'A payment did not settle at once');
  const found = await resolvePayment(books, payment);
  if (found === 'settled') return { state: 'resolved' };
  if (found === 'dead') return { insufficientFunds: false, ...outcome, state: 'refused' };
  if (outcome.state === 'unknown' || attempt === 'again') return { state: 'unknown', reason: outcome.reason };
  const refused = await movePayment(books.db, payment.id, ['pending'], { state: 'refused', reason: outcome.reason });
  return refused ? outcome : { state: 'resolved' };
}
