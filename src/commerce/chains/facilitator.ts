import type { PaymentPayload, PaymentRequirements, SettleResponse, VerifyResponse } from '@x402/core/types';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Chain, ChainStatus, Refusal, SendOutcome } from './chain.ts';

/** Verifies and settles payments: either the official scheme with the operator's key, or a remote service. */
export interface Facilitator {
  verify(payload: PaymentPayload, requirements: PaymentRequirements): Promise<VerifyResponse>;
  settle(payload: PaymentPayload, requirements: PaymentRequirements): Promise<SettleResponse>;
}

export interface ChainOptions<Network, Remote = Facilitator> {
  network: Network;
  rpcUrl: string;
  operatorKey?: string;
  /** A remote facilitator, which settles payments in place of the operator's key. */
  facilitator?: Remote;
}

/**
 * Reasons that are given before anything is broadcast. Every other failure may hide a transfer: the official schemes
 * also answer "failed" when the node took a transaction and its reply was lost.
 */
const CLEAR_REFUSAL = /insufficient|signature|mismatch|valid_before|valid_after|simulation_failed|unsupported/i;

/** Returns an error's first line without URLs. Libraries quote the whole request and its URL, which may hold a key. */
export function summarizeError(error: unknown): string {
  const [line = ''] = messageOf(error).split('\n');
  return line.replace(/https?:\/\/\S+/g, 'its URL').slice(0, 200);
}

export function unavailable(what: string, cause: unknown): AgentComputerError {
  if (cause instanceof AgentComputerError) return cause;
  const message = `${what} did not answer (${summarizeError(cause)}). Try again shortly.`;
  return new AgentComputerError('chain_unavailable', message, { retryAfterS: 5 });
}

/** A facilitator's reason is shown in messages and events, so it is cut down to plain text. */
function cleanReason(reason: string | undefined): string {
  return (reason ?? 'no reason given').replace(/[^\w .:-]/g, '').slice(0, 200);
}

/** The facilitator's HTTP client reports a refusal with a 4xx status by throwing it. */
function thrownReason(error: unknown, field: 'invalidReason' | 'errorReason'): string | undefined {
  const fields: Record<string, unknown> = error instanceof Error ? { ...error } : {};
  const reason = fields[field];
  return typeof reason === 'string' && Number(fields.statusCode) < 500 ? reason : undefined;
}

/** Returns a wrapper for a network's calls, which turns their failures into `chain_unavailable`. */
export function askingNode(network: string): <Answer>(question: Promise<Answer>) => Promise<Answer> {
  return (question) => question.catch((error) => Promise.reject(unavailable(`The node of ${network}`, error)));
}

/** Gives a chain its `verify` and `send`, which work alike on every network. */
export function settleThrough(
  facilitator: Facilitator,
  { read, balanceOf }: Pick<Chain, 'read' | 'balanceOf'>,
): Pick<Chain, 'verify' | 'send'> {
  /** A facilitator gives one reason for an empty wallet and for a node that is down, so the balance must decide. */
  async function isShort(payload: PaymentPayload): Promise<boolean> {
    return (await balanceOf(read(payload)?.payer ?? '', payload.accepted.asset)) < BigInt(payload.accepted.amount);
  }

  async function verify(payload: PaymentPayload): Promise<Refusal | null> {
    let reason: string | undefined;
    try {
      const answer = await facilitator.verify(payload, payload.accepted);
      if (answer.isValid) return null;
      reason = answer.invalidReason;
    } catch (error) {
      reason = thrownReason(error, 'invalidReason');
      if (!reason) throw unavailable('The payment facilitator', error);
    }
    const short = await isShort(payload);
    const cleaned = cleanReason(reason);
    return { reason: cleaned, insufficientFunds: short && /simulation|insufficient|not_supported/.test(cleaned) };
  }

  async function send(payload: PaymentPayload): Promise<SendOutcome> {
    let reason: string;
    try {
      const answer = await facilitator.settle(payload, payload.accepted);
      if (answer.success && answer.transaction) return { state: 'settled', transaction: answer.transaction };
      reason = cleanReason(answer.errorReason);
      if (reason === 'settlement_pending') return { state: 'unknown', reason, transaction: answer.transaction };
    } catch (error) {
      const thrown = thrownReason(error, 'errorReason');
      if (!thrown) return { state: 'unknown', reason: summarizeError(error) };
      reason = cleanReason(thrown);
    }
    const isClear = CLEAR_REFUSAL.test(reason);
    if (!isClear && !/transaction_failed/.test(reason)) return { state: 'unknown', reason };
    const short = await isShort(payload).catch(ignoreError('reading a balance'));
    if (short) return { state: 'refused', reason: 'insufficient_funds', insufficientFunds: true };
    return isClear ? { state: 'refused', reason, insufficientFunds: false } : { state: 'unknown', reason };
  }

  return { verify, send };
}

/** Gives a chain its `status`, from whether its node answered lately. */
export function watchNode(probe: () => Promise<unknown>): Chain['status'] {
  let last: { at: number; status: Promise<ChainStatus> } | undefined;
  const read = async (): Promise<ChainStatus> => {
    const obstacle = await probe().then(
      () => null,
      (error) => ({ cause: 'node_down' as const, message: messageOf(error) }),
    );
    return { obstacle, feeUsd: 0n, gas: null };
  };
  return () => {
    if (!last || Date.now() - last.at > 5000) last = { at: Date.now(), status: read() };
    return last.status;
  };
}
