import { isOperator } from '../accounts/caller.ts';
import type { Minted } from '../accounts/credentials.ts';
import type { Clock } from '../base/clock.ts';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { withTimeout } from '../base/waiting.ts';
import type { Bill, VerifiedOrder } from '../commerce/billing.ts';
import { findBan, type Party, requireNotBanned } from '../moderation/bans.ts';
import { saveOrigin } from '../moderation/origins.ts';
import type { RateLimits } from '../moderation/rate-limits.ts';
import type { Computer } from '../ports/computer.ts';
import { ComputerSettings } from '../protocol/computer-settings.ts';
import { END_CAUSES, type EndCause } from '../protocol/endings.ts';
import type { HireRequest } from '../protocol/hire.ts';
import type { Runtime, Slot } from '../runtime/pool/runtime.ts';
import type { Dependencies } from './dependencies.ts';
import { signEnding } from './ending.ts';
import { describeFailedStart, endingAfterFailedStart, shuttingDown } from './errors.ts';
import { storeGivenFiles } from './given-files.ts';
import { mintHireTokens } from './hire-tokens.ts';
import { type HirerLimits, listQuotas, type Quota } from './hirer-limits.ts';
import { Meter } from './meter.ts';
import { newRecord } from './new-record.ts';
import { OpenSession } from './open-session.ts';
import { endingAfterUnpaidMinute, unpaidStart } from './payment-endings.ts';
import { type HirePlan, type Hirer, planHire } from './plan-hire.ts';
import { type HireOverrides, prepareHire } from './prepare-hire.ts';
import { createProfile, saveProfile } from './saved-login.ts';
import type { Sessions } from './sessions.ts';

// A hire from request to receipt: verify, reserve, start, settle, serve, end, sign. Read it from the top.

export interface HireDependencies extends Dependencies {
  sessions: Sessions;
  hirerLimits: HirerLimits;
  rateLimits: RateLimits;
  sessionsPerHirer: number;
}

export interface VerifiedHire extends HirePlan {
  verified: VerifiedOrder;
  /** Whether the session may wait for a slot. */
  mayQueue: boolean;
}

export interface Hired extends Record<'token' | 'watchToken' | 'ticket', Minted> {
  session: OpenSession;
  /** The value of the PAYMENT-RESPONSE header. */
  settlement: string | undefined;
}

interface Reservation {
  /** Minute 0 is reserved on this bill. */
  bill: Bill;
  /** Undefined if the session has to queue. */
  slot: Slot | undefined;
  releaseQuotas(): void;
}

/**
 * 1. Checks the request and proves who pays. It takes nothing, and throws the 402 if payment is missing. A retry skips
 * the check of capacity, because the session whose answer was lost may itself be what fills this node.
 */
export async function verifyHire(
  deps: HireDependencies,
  request: HireRequest,
  hirer: Hirer,
  { isRetry = false, allowsQueue = true } = {},
): Promise<VerifiedHire> {
  const plan = await planHire(deps, request, hirer);
  const mayQueue = allowsQueue && request.queueTimeoutS > 0;
  if (!isRetry) {
    await deps.hirerLimits.check(listQuotas(hirer, deps.sessionsPerHirer));
    requireCapacity(deps, mayQueue);
  }
  const verified = await deps.billing.verify(plan.order);
  await requireNotBanned(deps.db, { ...hirer, wallet: verified.payer });
  return { ...plan, verified, mayQueue };
}

/** 2. Opens the session, which then runs by itself. Resolves once it is live, or waits for a slot or for its payment. */
export async function startHire(deps: HireDependencies, hire: VerifiedHire, overrides?: HireOverrides): Promise<Hired> {
  const { hirer, verified } = hire;
  const quotas = listQuotas(hirer, deps.sessionsPerHirer, verified.payment && verified.payer);
  // The address was counted when the request arrived.
  for (const quota of quotas) if (quota.kind !== 'address') await deps.rateLimits.countHire(quota);
  const prepared = await prepareHire(deps, hire, overrides);
  const session = new OpenSession(deps, prepared, newRecord(deps, prepared, verified.payer));
  const reservation = await reserve(deps, session, hire, quotas);

  const tokens = mintHireTokens(deps, hire, session.record.id);
  session.store(Object.values(tokens));
  const life = runSession(deps, session, reservation);
  deps.sessions.add(session, life);
  const settlement = await Promise.race([session.answerable.promise, life]);
  await session.stored;
  await endIfBanned(deps, session.record.id, { ...hirer, wallet: verified.payer });
  return { session, settlement, ...tokens };
}

/** 3. Takes the hirer's quotas, a slot and the money for minute 0: all three, or none. */
async function reserve(
  deps: HireDependencies,
  session: OpenSession,
  hire: VerifiedHire,
  quotas: Quota[],
): Promise<Reservation> {
  const releaseQuotas = await deps.hirerLimits.take(session.record.id, quotas);
  let slot: Slot | undefined;
  try {
    // There is no await between the check and the reservation, so racing hires cannot pass the limit.
    requireCapacity(deps, hire.mayQueue);
    slot = deps.runtime.hasCapacity() ? deps.runtime.reserve() : undefined;
    const bill = await hire.verified.reserve(session.record.id, (event) => {
      session.report(event);
      session.hire.onPayment?.(event);
    });
    return { bill, slot, releaseQuotas };
  } catch (error) {
    slot?.release();
    releaseQuotas();
    throw error;
  }
}

/** 4. Runs the session to its receipt. If it never went live, this then rejects with what the hirer should be told. */
async function runSession(deps: HireDependencies, session: OpenSession, reservation: Reservation): Promise<undefined> {
  try {
    const computer = await startComputer(deps, session, reservation.slot);
    await session.stored;
    const meter = await settleFirstMinute(deps, session, computer, reservation.bill);
    await serve(deps, session, computer, meter);
  } catch (error) {
    const cause = session.signal.aborted ? session.signal.reason : error;
    session.end(endingAfterFailedStart(error));
    throw describeFailedStart(cause, session);
  } finally {
    await Promise.allSettled([session.stored]);
    await endAndSign(deps, session);
    reservation.releaseQuotas();
  }
}

/** 5. Claims a computer, after a wait in the queue if need be, puts the hire's files in and opens the start page. */
async function startComputer({ runtime }: HireDependencies, session: OpenSession, reserved?: Slot): Promise<Computer> {
  const { hire, files, signal } = session;
  const { request, vault, clientCertificates, signer } = hire;
  if (!reserved) session.answerable.resolve(undefined);
  const slot = reserved ?? (await waitForSlot(runtime, request.queueTimeoutS, signal));
  // A desktop can save a new profile only if it started with an empty one.
  const storage = hire.profile?.state ?? (request.profile ? { cookies: [], origins: [] } : undefined);
  const settings = ComputerSettings.parse({ ...request, clientCertificates });
  const wanted = { tier: request.tier, settings, signer, storage, loginWatch: session.profileWatch };
  const computer = await slot.claim({ ...wanted, files, vault, signal }).catch((error) => {
    slot.release();
    throw error;
  });
  session.attach(computer);
  const starter = computer.control.caller({ kind: 'caller', id: 'start' });
  await storeGivenFiles(request, starter, signal);
  if (!request.startUrl) return computer;
  // Whoever drives reads the page first anyway. It is read now only to learn whether a saved login still works.
  const opening = session.profileWatch ? undefined : starter.open?.(request.startUrl, signal);
  await (opening ?? starter.act({ type: 'navigate', url: request.startUrl }, signal)).catch((cause) => {
    if (!hasCode(cause, 'action_failed')) throw cause;
    throw new AgentComputerError('start_failed', `startUrl did not load: ${cause.message}`, { cause });
  });
  return computer;
}

/** 6. Takes the first payment, only now that there is a computer to pay for, and goes live. */
async function settleFirstMinute(
  deps: HireDependencies,
  session: OpenSession,
  computer: Computer,
  bill: Bill,
): Promise<Meter> {
  const meter = new Meter({
    bill,
    clock: deps.clock,
    minuteMs: deps.minuteMs,
    maxDurationMs: session.hire.request.maxDurationS * 1000,
    pause: () => computer.control.pause(),
    onPaid(paidUntil) {
      session.update({ paidUntil: new Date(paidUntil) });
      deps.tally.minuteBilled();
    },
    onWaiting() {
      session.answerable.resolve(undefined);
      // Nobody can use a computer that is held, so this is not idleness.
      session.touch();
    },
  });
  session.attachMeter(meter);
  const outcome = await meter.start(session.signal);
  if (outcome.state !== 'paid') throw unpaidStart(outcome);
  await createProfile(session, deps);
  session.goLive(computer);
  session.answerable.resolve(outcome.settlement);
  const { id: sessionId, tier, agentId } = session.record;
  deps.logger.info({ sessionId, tier, agentId }, 'session live');
  return meter;
}

/** 7. Runs the meter, the brain and the idle timer until something ends the session and all three have stopped. */
async function serve(
  { clock, logger }: HireDependencies,
  session: OpenSession,
  computer: Computer,
  meter: Meter,
): Promise<void> {
  const metered = meter.run(session.signal).then((unpaid) => {
    session.end(unpaid ? endingAfterUnpaidMinute(unpaid) : { cause: 'max_duration' });
  });
  // A hirer may be able to provoke an exception, so each of these causes is one that refunds nothing.
  const endAs = (cause: EndCause) => (err: unknown) => {
    if (session.signal.aborted) return;
    logger.error({ sessionId: session.record.id, error: session.hire.vault.scrub(messageOf(err)) }, cause);
    const isCutOff = hasCode(err, 'storage_unavailable');
    const error = { code: isCutOff ? 'storage_unavailable' : 'internal', message: messageOf(err) };
    session.end({ cause: isCutOff ? 'node_lost' : cause, error });
  };
  await Promise.all([
    metered.catch(endAs('payment_failed')),
    session.brain.run(computer).catch(endAs('brain_failed')),
    endWhenIdle(clock, session, computer).catch(endAs('computer_broken')),
  ]);
}

/** 8. Saves the login, closes the computer and the bill, and signs the receipt. During an outage, signing waits. */
async function endAndSign(deps: HireDependencies, session: OpenSession): Promise<void> {
  const { record, computer, log, ending = { cause: 'stopped' } } = session;
  const unservedMinutes = session.countUnservedMinutes();
  async function sign(): Promise<void> {
    const statement = await deps.billing.closeBill(record.id, {
      refundLastMinute: END_CAUSES[ending.cause].refunds,
      unservedMinutes,
      report: (event) => session.report(event),
    });
    await log.seal();
    await signEnding(deps, record, ending, statement);
  }
  try {
    const recorded = session.media.close();
    if (computer && record.startedAt) await saveProfile(session, deps, computer);
    await Promise.all([computer?.close(), recorded]);
    // A cap is no error, and its payment event has said the same.
    if (ending.error && ending.cause !== 'budget') session.report({ kind: 'error', ...ending.error });
    await sign();
  } catch (err) {
    deps.logger.error({ err, sessionId: record.id }, 'could not sign a receipt yet');
    deps.sessions.signLater(record.id, sign);
  }
}

function requireCapacity({ sessions, runtime }: HireDependencies, mayQueue: boolean): void {
  if (sessions.isDraining) throw shuttingDown();
  if (mayQueue || runtime.hasCapacity()) return;
  const message = 'Every computer is in use. Try again shortly, or wait for one with queueTimeoutS.';
  throw new AgentComputerError('at_capacity', message, { retryAfterS: 5 });
}

async function waitForSlot(runtime: Runtime, timeoutS: number, ended: AbortSignal): Promise<Slot> {
  const signal = withTimeout(timeoutS * 1000, ended);
  return runtime.queue(signal).catch((error) => {
    if (ended.aborted || !signal.aborted) throw error;
    throw new AgentComputerError('at_capacity', `No computer came free within ${timeoutS} s. Try again later.`);
  });
}

/** A ban that was made while the session started could not find the session, so the ban is looked for once more. */
async function endIfBanned({ db, sessions }: HireDependencies, sessionId: string, hirer: Party): Promise<void> {
  if (isOperator(hirer)) return;
  if (hirer.address) await saveOrigin(db, sessionId, hirer.address);
  if (await findBan(db, hirer)) await sessions.end(sessionId, { cause: 'operator' });
}

async function endWhenIdle(clock: Clock, session: OpenSession, { control }: Computer): Promise<void> {
  const idleMs = session.hire.request.idleTimeoutS * 1000;
  while (clock.now() < session.lastUsedAt + idleMs) {
    await clock.sleep(session.lastUsedAt + idleMs - clock.now(), session.signal);
    const isBusy = session.brain.isBusy || session.hire.isBusy?.();
    if (isBusy || control.state().holder || control.needsHuman()) session.touch();
  }
  session.end({ cause: 'idle' });
}
