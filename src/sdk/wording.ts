import { toDecimal } from '../base/amounts.ts';
import type { SessionEvent } from '../protocol/event.ts';
import type { ReachedCap, Statement } from '../protocol/money.ts';
import type { EndReason } from '../protocol/session.ts';
import { WITHDRAWN } from '../protocol/withdrawn.ts';

const ENDINGS: Record<EndReason, string> = {
  finished: 'The agent finished',
  stopped: 'Stopped by the hirer',
  budget: 'The next minute was not paid',
  max_duration: 'It reached its time limit',
  idle: 'It was left idle for too long',
  human_timeout: 'Nobody came to help in time',
  shutdown: 'The server was stopped',
  payment_unknown: 'A payment was not confirmed',
  payment_failed: 'A payment failed',
  network_unavailable: 'The payment network was unavailable',
  start_failed: 'It could not start, and cost nothing',
  brain_failed: 'The model failed',
  computer_lost: 'The computer stopped',
  resource_limit: 'It passed a resource limit',
  node_lost: 'The server was lost',
  operator: 'Stopped by the operator',
};

const CAPS: Record<ReachedCap, string> = {
  session_cap_exceeded: 'its spending cap',
  daily_exceeded: 'the daily cap',
  per_tx_exceeded: 'the cap on one payment',
  wallet_frozen: 'a spending freeze',
};

/** @example describeEnd(receipt.endReason, receipt.reachedCap) */
export function describeEnd(reason: EndReason, reachedCap?: ReachedCap): string {
  return reachedCap ? `Stopped by ${CAPS[reachedCap]}` : ENDINGS[reason];
}

/** The amount is exact, with at least two decimals: '20000' of USDC is "0.02 USDC". */
export function formatAmount(
  amount: string,
  { symbol, decimals }: { symbol: string; decimals: number },
  isTest = false,
): string {
  return `${toDecimal(amount, decimals)} ${isTest ? 'test ' : ''}${symbol}`;
}

export function describeCost(cost: Pick<Statement, 'minutesBilled' | 'charged' | 'currency' | 'testMoney'>): string {
  const minutes = `${cost.minutesBilled} minute${cost.minutesBilled === 1 ? '' : 's'}`;
  return `${minutes}, ${cost.currency ? formatAmount(cost.charged, cost.currency, cost.testMoney) : 'no charge'}`;
}

/** Describes an event in one line of a step log. The text comes from pages and models, so show it as text. */
export function describeEvent(event: SessionEvent): string {
  switch (event.kind) {
    case 'lifecycle':
      if (event.endReason) return describeEnd(event.endReason, event.reachedCap);
      return event.status === 'live' ? 'The computer is live' : 'Getting a computer';
    case 'action':
      if (event.error === WITHDRAWN) return `${event.summary}: withdrawn`;
      return event.ok ? event.summary : `${event.summary}: failed. ${event.error ?? ''}`.trimEnd();
    case 'nav':
      return `At ${event.url}`;
    case 'log':
    case 'error':
      return event.message;
    case 'download':
      return `Downloaded ${event.file.name}`;
    case 'control':
      if (event.holder?.kind === 'person') return 'A person took over';
      if (event.needsHuman) return `Needs a person: ${event.needsHuman.reason}`;
      return event.holder ? `The ${event.holder.kind} has control` : 'Control is free';
    case 'payment':
      return describePayment(event);
  }
}

function describePayment(event: Extract<SessionEvent, { kind: 'payment' }>): string {
  // Both assets have six decimals.
  const amount = formatAmount(event.amount, { symbol: event.symbol, decimals: 6 }, event.testMoney);
  const minute = `minute ${event.minute + 1}`;
  const line = {
    due: `${amount} is due for ${minute}`,
    held: `Holding ${amount} for ${minute}`,
    settled: `Paid ${amount} for ${minute}`,
    credit: `Used ${amount} of credit for ${minute}`,
    unknown: `Waiting to learn whether ${minute} was paid`,
    delayed: `Waiting, unbilled, for ${minute}`,
    near_cap: `It will stop before ${minute}`,
    capped: `It stops before ${minute}`,
    failed: `The payment for ${minute} failed`,
    low_balance: `The balance will not cover ${minute}`,
    refunded: `Gave ${amount} back as credit for ${minute}`,
  }[event.state];
  return event.message ? `${line}: ${event.message}` : line;
}

/** Says whether a step log should show this event. The rest repeat a neighbour, or are shown as the result. */
export function isStep(event: SessionEvent): boolean {
  if (event.kind === 'control') return event.holder?.kind === 'person' || event.needsHuman !== null;
  if (event.kind === 'log') return event.topic !== 'result';
  return event.kind !== 'nav' && (event.kind !== 'lifecycle' || event.status !== 'provisioning');
}
