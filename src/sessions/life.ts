import type { Bill, MinuteOutcome } from '../commerce/billing.ts';
import type { Computer } from '../protocol/computer.ts';
import { ComputerSettings } from '../protocol/computer-settings.ts';
import { AgentComputerError, hasCode, messageOf } from '../protocol/errors.ts';
import type { Slot } from '../runtime/index.ts';
import type { Dependencies } from './dependencies.ts';
import { type Ending, signEnding } from './ending.ts';
import { Meter } from './meter.ts';
import type { OpenSession } from './open-session.ts';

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
  const { job, files, signal } = session;
  const { request, vault, storage } = job;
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
    const reason = end.reason === 'lost' ? 'computer_lost' : end.reason;
    const ourFault = end.reason === 'lost' && !end.fromInside;
    session.end({ reason, error: { code: reason, message: end.message }, ourFault });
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
    maxDurationMs: session.job.request.maxDurationS * 1000,
    pause: () => computer.control.pause(),
    onPaid(paidUntil) {
      session.update({ paidUntil: new Date(paidUntil) });
      deps.tally.minuteBilled();
    },
  });
  const outcome = await meter.start(session.signal, answer);
  if (outcome.state !== 'paid') throw unpaidStart(outcome);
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
    session.end({ reason });
  });
  const crashed = (reason: Ending['reason']) => (err: unknown) => {
    if (session.signal.aborted) return;
    deps.logger.error({ sessionId: session.record.id, error: session.job.vault.scrub(messageOf(err)) }, reason);
    const isCutOff = hasCode(err, 'storage_unavailable');
    const error = { code: isCutOff ? 'storage_unavailable' : 'internal', message: messageOf(err) };
    session.end({ reason: isCutOff ? 'node_lost' : reason, error, ourFault: true });
  };
  await Promise.all([
    metered.catch(crashed('payment_failed')),
    session.work.run(computer).catch(crashed('brain_failed')),
    endWhenIdle(session, deps, computer).catch(crashed('computer_lost')),
  ]);
}

async function endWhenIdle(session: OpenSession, { clock }: Dependencies, computer: Computer): Promise<void> {
  const idleMs = session.job.request.idleTimeoutS * 1000;
  while (clock.now() < session.lastUsedAt + idleMs) {
    await clock.sleep(session.lastUsedAt + idleMs - clock.now(), session.signal);
    const { control } = computer;
    const isBusy = session.work.isBusy || session.job.room?.isBusy();
    if (isBusy || control.state().holder || control.needsHuman()) session.touch();
  }
  session.end({ reason: 'idle' });
}

async function end({ session, deps, signLater }: Life): Promise<void> {
  const { record, computer, log } = session;
  const ending = session.ending ?? { reason: 'stopped' };

  async function sign(): Promise<void> {
    const statement = await deps.billing.closeBill(record.id, {
      refundLastMinute: ending.ourFault ?? false,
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

async function saveProfile(session: OpenSession, { profiles }: Dependencies, computer: Computer): Promise<void> {
  const { profile, saveProfile } = session.job.request;
  const { accountId } = session.record;
  if (!saveProfile || !profile || !accountId) return;
  try {
    await profiles.save(accountId, profile, await computer.exportStorage());
  } catch (error) {
    const message = `Profile "${profile}" was not saved, and is as it was: ${messageOf(error)}`;
    session.report({ kind: 'error', code: 'profile_not_saved', message });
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
  if (known?.detail?.paymentState === 'pending') return { reason: 'payment_unknown', error: failure };
  return { reason: known?.code === 'payment_failed' ? 'payment_failed' : 'start_failed', error: failure };
}

/** Like `Promise.all`, but waits for both even when one fails, so that nothing is left half made. */
async function both<First, Second>(first: Promise<First>, second: Promise<Second>): Promise<[First, Second]> {
  await Promise.allSettled([first, second]);
  return [await first, await second];
}
