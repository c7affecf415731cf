import type { PaymentPayload, PaymentRequirements, SettleResponse, VerifyResponse } from '@x402/core/types';
import { AgentComputerError, messageOf } from '../../protocol/errors.ts';
import type { Refusal, SendOutcome } from './chain.ts';

/** The official scheme in this process with the operator's key, or a facilitator behind a URL. */
export interface Facilitator {
  verify(payload: PaymentPayload, requirements: PaymentRequirements): Promise<VerifyResponse>;
  settle(payload: PaymentPayload, requirements: PaymentRequirements): Promise<SettleResponse>;
}

/**
 * Reasons that are given before anything is broadcast. Every other failure may hide a transfer: the official schemes
 * also answer "failed" when the node took a transaction and its reply was lost.
 */
const CLEAR_REFUSAL = /insufficient|signature|mismatch|valid_before|valid_after|simulation_failed|unsupported/i;

/** Libraries put the URL, which may hold a key, and the whole request into later lines. */
export function briefly(error: unknown): string {
  const [line = ''] = messageOf(error).split('\n');
  return line.replace(/https?:\/\/\S+/g, 'its URL').slice(0, 200);
}

export function unavailable(what: string, cause: unknown): AgentComputerError {
  if (cause instanceof AgentComputerError) return cause;
  const message = `${what} did not answer (${briefly(cause)}). Try again shortly.`;
  return new AgentComputerError('chain_unavailable', message, { retryAfterS: 5 });
}

function refusalOf(reason: string): Refusal {
  return { reason: reason.replace(/[^\w .:-]/g, '').slice(0, 200), insufficientFunds: /insufficient/i.test(reason) };
}

/** The HTTP client throws a refusal that came with a 4xx status. */
function thrownReason(error: unknown, field: 'invalidReason' | 'errorReason'): string | undefined {
  const fields: Record<string, unknown> = error instanceof Error ? { ...error } : {};
  const reason = fields[field];
  return typeof reason === 'string' && Number(fields.statusCode) < 500 ? reason : undefined;
}

export async function verifyWith(facilitator: Facilitator, payload: PaymentPayload): Promise<Refusal | null> {
  try {
    const answer = await facilitator.verify(payload, payload.accepted);
    return answer.isValid ? null : refusalOf(answer.invalidReason ?? 'no reason given');
  } catch (error) {
    const reason = thrownReason(error, 'invalidReason');
    if (reason) return refusalOf(reason);
    throw unavailable('The payment facilitator', error);
  }
}

export async function sendWith(facilitator: Facilitator, payload: PaymentPayload): Promise<SendOutcome> {
  let reason: string | undefined;
  try {
    const answer = await facilitator.settle(payload, payload.accepted);
    if (answer.success && answer.transaction) return { state: 'settled', transaction: answer.transaction };
    reason = answer.errorReason ?? 'no reason given';
  } catch (error) {
    reason = thrownReason(error, 'errorReason');
    if (!reason) return { state: 'unknown', reason: briefly(error) };
  }
  const refusal = refusalOf(reason);
  return CLEAR_REFUSAL.test(reason) ? { state: 'refused', ...refusal } : { state: 'unknown', reason: refusal.reason };
}
