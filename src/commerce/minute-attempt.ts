import type { BillParts } from './bill-parts.ts';
import type { MinuteOutcome } from './billing.ts';
import { buildRefusalHeader, buildSettlementHeader } from './challenge.ts';
import type { ComingMinute } from './coming-minutes.ts';
import { requireChain } from './context.ts';
import { advanceMinute, type MinuteTask } from './ledger/minutes.ts';
import { findCapAhead, readOutlook } from './ledger/outlook.ts';
import type { PaymentRow } from './ledger/rows.ts';
import { resolvePayment, sendPayment } from './settlement.ts';
import { topUp } from './wallet-minutes.ts';
import { MAX_SIGNATURES_PER_MINUTE } from './x402-minutes.ts';

// One attempt to begin a minute. The meter repeats it for as long as the outcome is `unknown` or `delayed`.
//
// Only the network's trouble earns the meter's whole wait. What a payer can bring about, such as a payment that lapses,
// earns a third of a minute, because a held computer's programs keep running at the operator's cost.

/** These steps are enough to replace an expired payment, and to send, resolve and bill the new one. */
const MAX_STEPS = 8;
/** How often a payment is sent again while its outcome is unknown. */
const RESENDS_PER_MINUTE = 12;

export interface Attempt extends BillParts {
  index: number;
  minute: ComingMinute;
  /** Whether the network has held up an earlier minute, which puts off the payments that were signed ahead. */
  hasMetTrouble: boolean;
  onMayRunOn: (() => void) | undefined;
}

export async function attemptMinute(attempt: Attempt): Promise<MinuteOutcome> {
  const { context, terms, index, minute } = attempt;
  // The network is asked only once a payment is needed, so that it cannot hold up a minute that is paid already.
  let maySend = false;
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const arrivedBefore = minute.paymentsArrived;
    const task = await advanceMinute(context.db, terms.sessionId, index, context.clock.now(), maySend);
    let outcome: MinuteOutcome | null = null;
    if (task.next === 'run') return reportPaid(attempt, task);
    if (task.next === 'send') outcome = await sendFirst(attempt, task);
    if (task.next === 'ask') outcome = await followUp(attempt, task.payment);
    if (task.next === 'top_up') outcome = await findPayment(attempt, task, arrivedBefore);
    if (task.next === 'check_network') {
      outcome = await findObstacle(attempt);
      maySend = outcome === null;
    }
    if (outcome) return outcome;
  }
  return {
    state: 'delayed',
    message: "Payments keep expiring before they can be sent. The server's clock may be wrong.",
  };
}

async function reportPaid(
  { index, report }: Attempt,
  { payment, billedNow }: MinuteTask & { next: 'run' },
): Promise<MinuteOutcome> {
  const paid = payment?.transaction ? { amount: payment.amount, transaction: payment.transaction } : null;
  if (billedNow) report(paid ? 'settled' : 'credit', index, { ...paid });
  return payment ? { state: 'paid', settlement: await buildSettlementHeader(payment) } : { state: 'paid' };
}

function noteTrouble({ minute }: Attempt, message: string): MinuteOutcome {
  minute.trouble = message;
  return { state: 'delayed', message };
}

/** Returns null if the network can settle. */
async function findObstacle(attempt: Attempt): Promise<MinuteOutcome | null> {
  const { context, terms } = attempt;
  if (!terms.offer) return null;
  const { obstacle } = await requireChain(context, terms.offer.network).status(BigInt(terms.minuteUsd));
  return obstacle && noteTrouble(attempt, obstacle.message);
}

/** Starts a short wait if it has not begun, and says whether any of it is left. */
function isWithinShortWait({ context: { clock, minuteMs }, minute }: Attempt, awaited: 'refusal' | 'payer'): boolean {
  minute.waitEndsAt[awaited] ??= clock.now() + minuteMs / 3;
  return clock.now() < minute.waitEndsAt[awaited];
}

function noteLostPayment({ minute }: Attempt): void {
  minute.hasLostPayment = true;
  minute.askedAt = Number.NEGATIVE_INFINITY;
}

/** Signs from the managed wallet, or else waits for the x402 payer. */
async function findPayment(
  attempt: Attempt,
  { shortfall, expired }: MinuteTask & { next: 'top_up' },
  arrivedBefore: number,
): Promise<MinuteOutcome | null> {
  const { context, terms, index, minute } = attempt;
  if (expired) noteLostPayment(attempt);
  // A managed wallet meets its caps as its payment is written. An x402 payer whom a cap turned away has sent none.
  const outlook = terms.source === 'x402' && (await readOutlook(context.db, terms.sessionId));
  const ahead = outlook && (await findCapAhead(context.db, outlook, index, context.clock.now()));
  if (ahead) return { state: 'capped', cap: ahead.cap, message: ahead.message };
  const obstacle = await findObstacle(attempt);
  if (obstacle) return obstacle;
  if (minute.signatures >= MAX_SIGNATURES_PER_MINUTE) {
    return { state: 'unavailable', message: `${minute.signatures} payments in a row did not go through.` };
  }
  if (terms.source === 'wallet') return topUp(attempt, index, shortfall).then(() => null);
  return awaitPayer(attempt, minute.paymentsArriving > 0 || minute.paymentsArrived > arrivedBefore);
}

function awaitPayer(attempt: Attempt, isArriving: boolean): MinuteOutcome {
  const { context, index, minute, hasMetTrouble, report } = attempt;
  const { trouble, hasLostPayment } = minute;
  minute.isOwedTime ||= isArriving || hasLostPayment;
  if (trouble === undefined && !(minute.isOwedTime && isWithinShortWait(attempt, 'payer'))) {
    if (minute.refusedBy) return { state: 'capped', ...minute.refusedBy };
    if (!hasLostPayment) return { state: 'unpaid', message: `The payment for minute ${index} did not arrive.` };
    if (minute.askedAt === Number.NEGATIVE_INFINITY) {
      return { state: 'unavailable', message: 'A payment did not go through, and the wait for another was used up.' };
    }
    const message = `The payment for minute ${index} expired before it could be settled, and no other came.`;
    return { state: hasMetTrouble ? 'unavailable' : 'unpaid', message };
  }
  if (!isArriving && context.clock.now() - minute.askedAt >= context.minuteMs / 3) {
    minute.askedAt = context.clock.now();
    report('due', index);
  }
  const message = 'The payer has been asked for a new payment.';
  return { state: 'delayed', message: trouble === undefined ? message : `${trouble} ${message}` };
}

async function sendFirst(attempt: Attempt, task: MinuteTask & { next: 'send' }): Promise<MinuteOutcome | null> {
  const { context, index, minute, onMayRunOn } = attempt;
  if (task.mayRunOn) onMayRunOn?.();
  const sent = await sendPayment(context, task.payment, 'first');
  minute.sentAt = context.clock.now();
  if (sent.state === 'unknown') return stillUnknown(attempt, sent.isAnswered);
  if (sent.state !== 'refused') return null;
  // An empty wallet ends its session in the same way as any other spent budget.
  if (sent.insufficientFunds && index > 0)
    return { state: 'unpaid', message: `The wallet cannot pay minute ${index}.` };
  if (sent.insufficientFunds || isFinalRefusal(attempt)) return refused(task.payment, sent.reason);
  noteLostPayment(attempt);
  return { state: 'delayed', message: describeRefusal(sent.reason) };
}

/** The hirer still waits for the answer to the hire, and has lost nothing, so a refusal is reported at once. */
function isFinalRefusal({ index, minute }: Attempt): boolean {
  return index === 0 && minute.trouble === undefined;
}

/** Asks the chain about a payment that was sent, and sends it again from time to time. */
async function followUp(attempt: Attempt, payment: PaymentRow): Promise<MinuteOutcome | null> {
  const { context, terms, minute } = attempt;
  const wasRefused = payment.state === 'refused';
  if (wasRefused && isFinalRefusal(attempt)) return refused(payment, payment.reason);
  const found = await resolvePayment(context, payment);
  if (found === 'dead') noteLostPayment(attempt);
  if (found === 'dead' || found === 'settled') return null;
  let isAnswered = found === 'open';
  if (context.clock.now() - minute.sentAt >= context.minuteMs / RESENDS_PER_MINUTE) {
    const sent = await sendPayment(context, payment, 'again');
    minute.sentAt = context.clock.now();
    if (sent.state === 'refused') noteLostPayment(attempt);
    if (sent.state !== 'unknown') return null;
    isAnswered = sent.isAnswered;
  }
  if (!wasRefused || !isAnswered) return stillUnknown(attempt, isAnswered);
  // This server signed a managed wallet's payment, so its refusal is no fault of the hirer's.
  const mayWait = terms.source === 'wallet' || minute.trouble !== undefined || isWithinShortWait(attempt, 'refusal');
  return mayWait ? { state: 'delayed', message: describeRefusal(payment.reason) } : refused(payment, payment.reason);
}

async function stillUnknown(attempt: Attempt, isAnswered: boolean): Promise<MinuteOutcome> {
  const obstacle = await findObstacle(attempt);
  if (obstacle) return obstacle;
  if (!isAnswered) return noteTrouble(attempt, "The payment network's node does not answer.");
  attempt.minute.trouble = 'The network did not confirm a payment in time.';
  return { state: 'unknown' };
}

function describeRefusal(reason: string | null): string {
  return `The payment was refused (${reason}), and nothing was charged for it.`;
}

async function refused(payment: PaymentRow, reason: string | null): Promise<MinuteOutcome> {
  const settlement = await buildRefusalHeader(payment, reason ?? 'unexpected_settle_error');
  return { state: 'refused', message: describeRefusal(reason), settlement };
}
