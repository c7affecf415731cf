import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import type { Bill, MinuteOutcome } from '../commerce/billing.ts';
import type { Computer } from '../ports/computer.ts';
import { ComputerSettings } from '../protocol/computer-settings.ts';
import { END_CAUSES, type EndCause, type Ending } from '../protocol/endings.ts';
import type { Slot } from '../runtime/index.ts';
import type { Dependencies } from './dependencies.ts';
import { signEnding } from './ending.ts';
import { Meter } from './meter.ts';
import type { OpenSession } from './open-session.ts';
import { createProfile, saveProfile } from './saved-login.ts';

export interface Life {
  deps: Dependencies;
  session: OpenSession;
  /** With minute 0 reserved. */
  bill: Bill;
  /** Undefined if the session has to queue. */
  slot: Slot | undefined;
  /** Resolves once the session's record and tokens are stored. */
  stored: Promise<unknown>;
  /** Called when the hirer can be answered: the session is live, or waits for capacity or a payment. */
  answer(settlement?: string): void;
  /** Called if the database or the store is down at the end. `sign` may be repeated. */
  signLater(sign: () => Promise<void>): void;
}

/** The life of a hired session: claim, settle, meter, end, sign. Rejects, after the receipt, if it never went live. */
export async function live(life: Life): Promise<void> {
  const { session } = life;
  try {
    const [computer] = await both(claim(life), life.stored);
    const meter = await settle(life, computer);
    await serve(life, computer, meter);
  } catch (error) {
    const failure = session.signal.aborted ? session.signal.reason : error;
    session.end(endingAfterFailedStart(error));
    throw failure;
  } finally {
    await end(life);
  }
}

async function claim({ session, deps, slot: reserved, answer }: Life): Promise<Computer> {
  const { hire: job, files, signal } = session;
  const { request, vault } = job;
  const storage = job.profile?.state;
  if (!reserved) answer();
  const slot = reserved ?? (await queue(deps, request.queueTimeoutS, signal));
  const settings = ComputerSettings.parse(request);
  const { tier } = request;
  const computer = await slot.claim({ tier, files, vault, settings, storage, signal }).catch((error) => {
    slot.release();
    throw error;
  });
  session.computer = computer;
  computer.onEvent((event) => session.report(event));
  computer.ended.then((end) => {
    if (end.reason === 'closed') return;
    const cause = end.reason !== 'lost' ? end.reason : end.fromInside ? 'computer_broken' : 'computer_lost';
    session.end({ cause, error: { code: END_CAUSES[cause].reason, message: end.message } });
  });
  if (request.startUrl) {
    const starter = computer.control.caller({ kind: 'caller', id: 'start' });
    await starter.act({ type: 'navigate', url: request.startUrl }, signal).catch((cause) => {
      if (!hasCode(cause, 'action_failed')) throw cause;
      throw new AgentComputerError('start_failed', `startUrl did not load: ${cause.message}`, { cause });
    });
  }
  return computer;
}

async function queue({ runtime }: Dependencies, timeoutS: number, signal: AbortSignal): Promise<Slot> {
  const timeout = AbortSignal.timeout(timeoutS * 1000);
  return runtime.queue(AbortSignal.any([signal, timeout])).catch((error) => {
    if (!timeout.aborted) throw error;
    throw new AgentComputerError('at_capacity', `No computer came free within ${timeoutS} s. Try again later.`);
  });
}

async function settle({ session, deps, bill, answer }: Life, computer: Computer): Promise<Meter> {
  const { clock, minuteMs } = deps;
  const meter = new Meter({
    bill,
    clock,
    minuteMs,
    maxDurationMs: session.hire.request.maxDurationS * 1000,
    pause: () => computer.control.pause(),
    onPaid(paidUntil) {
      session.update({ paidUntil: new Date(paidUntil) });
      deps.tally.minuteBilled();
    },
  });
  const outcome = await meter.start(session.signal, answer);
  if (outcome.state !== 'paid') throw unpaidStart(outcome);
  await createProfile(session, deps);
  session.goLive(computer, meter);
  answer(outcome.settlement);
  const { id: sessionId, tier, agentId } = session.record;
  deps.logger.info({ sessionId, tier, agentId }, 'session live');
  return meter;
}

/** Runs until something ends the session, and then until the meter and the brain have both let go. */
async function serve({ session, deps }: Life, computer: Computer, meter: Meter): Promise<void> {
  const metered = meter.run(session.signal).then(({ reason, message }) => {
    if (message) session.report({ kind: 'log', topic: 'notice', message });
    session.end({ cause: reason });
  });
  // A hirer may be able to provoke an exception, so each of these causes is one that refunds nothing.
  const crashed = (cause: EndCause) => (err: unknown) => {
    if (session.signal.aborted) return;
    deps.logger.error({ sessionId: session.record.id, error: session.hire.vault.scrub(messageOf(err)) }, cause);
    const isCutOff = hasCode(err, 'storage_unavailable');
    const error = { code: isCutOff ? 'storage_unavailable' : 'internal', message: messageOf(err) };
    session.end({ cause: isCutOff ? 'node_lost' : cause, error });
  };
  await Promise.all([
    metered.catch(crashed('payment_failed')),
    session.brain.run(computer).catch(crashed('brain_failed')),
    endWhenIdle(session, deps, computer).catch(crashed('computer_broken')),
  ]);
}

async function endWhenIdle(session: OpenSession, { clock }: Dependencies, computer: Computer): Promise<void> {
  const idleMs = session.hire.request.idleTimeoutS * 1000;
  while (clock.now() < session.lastUsedAt + idleMs) {
    await clock.sleep(session.lastUsedAt + idleMs - clock.now(), session.signal);
    const { control } = computer;
    const isBusy = session.brain.isBusy || session.hire.room?.isBusy();
    if (isBusy || control.state().holder || control.needsHuman()) session.touch();
  }
  session.end({ cause: 'idle' });
}

async function end({ session, deps, signLater }: Life): Promise<void> {
  const { record, computer, log } = session;
  const ending = session.ending ?? { cause: 'stopped' };

  async function sign(): Promise<void> {
    const statement = await deps.billing.closeBill(record.id, {
      refundLastMinute: END_CAUSES[ending.cause].refunds,
      report: (event) => session.report(event),
    });
    await log.seal();
    await signEnding(deps, record, ending, statement);
  }

  try {
    const recorded = session.media.close();
    if (computer && record.startedAt) await saveProfile(session, deps, computer);
    await Promise.all([computer?.close(), recorded]);
    if (ending.error) session.report({ kind: 'error', ...ending.error });
    await sign();
  } catch (err) {
    deps.logger.error({ err, sessionId: record.id }, 'could not sign a receipt yet');
    signLater(sign);
  }
}

function unpaidStart(outcome: Exclude<MinuteOutcome, { state: 'paid' }>): AgentComputerError {
  if (outcome.state !== 'unknown') {
    const paymentState = (outcome.state === 'refused' && outcome.paymentState) || 'released';
    const detail = { reason: outcome.message, paymentState };
    return new AgentComputerError('payment_failed', `The first minute was not paid: ${outcome.message}`, { detail });
  }
  const message = 'The chain did not say whether the payment went through. If it did, it becomes credit.';
  return new AgentComputerError('chain_unavailable', message, { detail: { paymentState: 'pending' } });
}

function endingAfterFailedStart(error: unknown): Ending {
  const known = error instanceof AgentComputerError ? error : undefined;
  const failure = { code: known?.code ?? 'start_failed', message: messageOf(error) };
  if (known?.detail?.paymentState === 'pending') return { cause: 'payment_unknown', error: failure };
  return { cause: known?.code === 'payment_failed' ? 'payment_failed' : 'start_failed', error: failure };
}

/** Like `Promise.all`, but waits for both even when one fails, so that nothing is left half made. */
async function both<First, Second>(first: Promise<First>, second: Promise<Second>): Promise<[First, Second]> {
  await Promise.allSettled([first, second]);
  return [await first, await second];
}
