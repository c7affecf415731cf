import { AgentComputerError } from '../base/errors.ts';
import type { UnpaidMinute } from '../commerce/billing.ts';
import type { Ending } from '../protocol/endings.ts';

const UNCONFIRMED = 'The chain did not say whether the payment went through. If it did, it becomes credit.';

function describeOutage(cause: string): string {
  return `The payment network could not take a payment in time, through no fault of the payer's. ${cause}`;
}

/** How a live session ends when its next minute cannot begin. */
export function endingAfterUnpaidMinute(outcome: UnpaidMinute): Ending {
  switch (outcome.state) {
    case 'unpaid':
      return { cause: 'budget' };
    case 'capped':
      return { cause: 'budget', error: { code: outcome.cap, message: outcome.message } };
    case 'refused':
      return { cause: 'payment_failed', error: { code: 'payment_failed', message: outcome.message } };
    case 'unknown':
      return { cause: 'payment_unknown' };
    case 'delayed':
    case 'unavailable':
      return {
        cause: 'network_unavailable',
        error: { code: 'chain_unavailable', message: describeOutage(outcome.message) },
      };
  }
}

/** The error that answers a hire whose first minute was not paid. */
export function unpaidStart(outcome: UnpaidMinute): AgentComputerError {
  if (outcome.state === 'capped') return new AgentComputerError(outcome.cap, outcome.message);
  if (outcome.state === 'unknown') {
    return new AgentComputerError('chain_unavailable', UNCONFIRMED, { detail: { paymentState: 'pending' } });
  }
  if (outcome.state === 'delayed' || outcome.state === 'unavailable') {
    return new AgentComputerError('chain_unavailable', describeOutage(outcome.message));
  }
  const isRefused = outcome.state === 'refused';
  return new AgentComputerError('payment_failed', `The first minute was not paid: ${outcome.message}`, {
    detail: { reason: outcome.message, paymentState: isRefused ? 'refused' : 'released' },
    ...(isRefused && { headers: { 'Payment-Response': outcome.settlement } }),
  });
}
