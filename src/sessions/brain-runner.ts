import { AgentComputerError, hasCode } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { Notifier } from '../base/notifier.ts';
import { deferred } from '../base/waiting.ts';
import type { Brain } from '../brain/index.ts';
import { redactAddresses, redactAddressesDeep } from '../guard/redact-addresses.ts';
import type { Computer } from '../ports/computer.ts';
import type { Turn } from '../ports/control.ts';
import type { Actor } from '../protocol/control.ts';
import type { Ending } from '../protocol/endings.ts';
import type { EventBody } from '../protocol/event.ts';
import type { Result } from '../protocol/result.ts';
import { runBrain } from './brain-host.ts';
import type { PreparedHire } from './prepare-hire.ts';
import type { SessionRecord } from './records.ts';

const MAX_FOLLOW_UPS = 2000;
/** Every result goes into the receipt, which is signed and sent in one piece. */
const MAX_RESULTS_MB = 4;

/** The part of an open session that its brain uses. */
interface BrainSession {
  readonly hire: PreparedHire;
  readonly record: SessionRecord;
  readonly log: { size: number };
  readonly signal: AbortSignal;
  readonly computer: Computer | undefined;
  readonly hadPerson: boolean;
  report(event: EventBody): void;
  update(changes: Partial<SessionRecord>): void;
  end(ending: Ending): void;
  noteModelDrives(): void;
  excuseWait(from: number, until: number, isWaiter: (holder: Actor) => boolean): boolean;
  touch(): void;
}

/** Runs a session's brain: first on its task, and then on each follow-up. */
export class BrainRunner {
  readonly #session: BrainSession;
  readonly #instructed = new Notifier();
  #brain: Brain | undefined;
  #job: { brain: Pick<Brain, 'run'>; settle(result: Result | undefined): void } | undefined;
  #hasNewTask: boolean;
  #isRunning = false;
  #resultBytes = 0;
  /** The seq of each follow-up's event, oldest first. */
  readonly #instructions: number[] = [];

  constructor(session: BrainSession) {
    this.#session = session;
    this.#brain = session.hire.brain;
    this.#hasNewTask = this.#brain !== undefined;
  }

  get isBusy(): boolean {
    return this.#isRunning || this.#hasNewTask || Boolean(this.#brain?.countWaiting());
  }

  /** Whether its results have used half of what a receipt may hold. */
  get isHalfFull(): boolean {
    return this.#instructions.length >= MAX_FOLLOW_UPS / 2 || this.#resultBytes >= (MAX_RESULTS_MB * 2 ** 20) / 2;
  }

  /**
   * Runs another brain once, as an instruction with this title, for a feature that hired the session for its own jobs.
   * Give it one at a time. It resolves with undefined if the session ends before there is a result.
   */
  async perform(title: string, brain: Pick<Brain, 'run'>): Promise<Result | undefined> {
    if (this.#session.signal.aborted) return undefined;
    const { promise, resolve: settle } = deferred<Result | undefined>();
    this.#job = { brain, settle };
    this.#session.report({ kind: 'log', topic: 'instruction', message: title });
    this.#instructions.push(this.#session.log.size);
    this.#instructed.notifyAll();
    return promise;
  }

  /** Returns the seq of the instruction's event. */
  instruct(instruction: string): number {
    const { hire, log } = this.#session;
    if (hire.noInstructions) throw new AgentComputerError('conflict', hire.noInstructions);
    if (this.#instructions.length >= MAX_FOLLOW_UPS || this.#resultBytes >= MAX_RESULTS_MB * 2 ** 20) {
      const limit = `${MAX_FOLLOW_UPS} follow-ups, and none once its results total ${MAX_RESULTS_MB} MB`;
      throw new AgentComputerError('too_large', `A session takes at most ${limit}. Start a new one.`);
    }
    if (this.#brain) {
      this.#brain.instruct(hire.vault.scrub(instruction));
    } else {
      this.#brain = hire.createBrain({ task: instruction });
      this.#hasNewTask = true;
    }
    this.#session.report({ kind: 'log', topic: 'instruction', message: instruction });
    this.#instructions.push(log.size);
    this.#session.noteModelDrives();
    this.#instructed.notifyAll();
    const seq = log.size;
    this.#wakeIfAsking();
    return seq;
  }

  /** A brain that waits for a person would not read its instruction until somebody had taken over. */
  #wakeIfAsking(): void {
    const control = this.#session.computer?.control;
    if (!this.#isRunning || !control?.needsHuman()) return;
    control.reply({ text: 'See my new instruction.' }).catch(ignoreError('waking a brain that asked for a person'));
  }

  /** Resolves when the session ends, and ends it when there is nothing left to do. */
  async run(computer: Computer): Promise<void> {
    const session = this.#session;
    const { request, drivenBy } = session.hire;
    while (!session.signal.aborted) {
      if (this.#job) await this.#runJob(computer);
      else if (this.#brain && this.isBusy) await this.#runOnce(this.#brain, computer);
      else if (drivenBy === 'caller' || request.keepAlive) await this.#instructed.nextOrAbort(session.signal);
      else session.end({ cause: 'finished' });
    }
    this.#job?.settle(undefined);
  }

  async #runJob(computer: Computer): Promise<void> {
    const job = this.#job;
    this.#job = undefined;
    let result: Result | undefined;
    try {
      result = job && (await this.#runOnce(job.brain, computer));
    } finally {
      job?.settle(result);
    }
  }

  async #runOnce(brain: Pick<Brain, 'run'>, computer: Computer): Promise<Result> {
    const session = this.#session;
    const { signal } = session;
    this.#isRunning = true;
    this.#hasNewTask = false;
    const driver = await this.#takeTurn(computer);
    try {
      const { result, failure } = await runBrain(brain, {
        driver,
        signal,
        report: (event) => session.report(event),
        excuseWait: (from, until) => session.excuseWait(from, until, ({ kind }) => kind === 'agent'),
      });
      const told = this.#conclude(result);
      if (failure) session.end(this.#endingAfter(failure));
      return told;
    } finally {
      driver.release();
      this.#isRunning = false;
      session.touch();
    }
  }

  /** The hirer's own actions may fill the gate's queue, and the brain then waits until it can join. */
  async #takeTurn({ control }: Computer): Promise<Turn> {
    const { record, signal } = this.#session;
    for (;;) {
      try {
        return await control.takeTurn({ kind: 'agent', id: record.agentId }, signal);
      } catch (error) {
        if (!hasCode(error, 'rate_limited')) throw error;
        await control.changed(signal);
      }
    }
  }

  #conclude(result: Result): Result {
    if (result.usage) this.#session.noteModelDrives();
    // An instruction that came too late for this run is answered by the next.
    const answers = this.#instructions.at(-1 - (this.#brain?.countWaiting() ?? 0)) ?? 0;
    const concealed = this.#session.computer?.control.conceal(result) ?? result;
    const scrubbed = redactResult(this.#session.hire.vault.scrubDeep(concealed));
    // What a page said is for the hirer, so it is not logged. A host, such as a batch, keeps it for them.
    const alert = scrubbed.failure?.alert;
    delete scrubbed.failure?.alert;
    this.#resultBytes += Buffer.byteLength(JSON.stringify(scrubbed));
    this.#session.update({ result: scrubbed });
    this.#session.report({ kind: 'log', topic: 'result', message: scrubbed.summary, result: scrubbed, answers });
    return alert ? { ...scrubbed, summary: `${scrubbed.summary} The page said: "${alert}"` } : scrubbed;
  }

  #endingAfter({ code, message }: AgentComputerError): Ending {
    if (code === 'human_timeout') return { cause: 'human_timeout' };
    const { request, drivenBy } = this.#session.hire;
    // A hirer who brought their own model, or had the use of the computer beside the brain, got what they paid for.
    const hadOtherUse = drivenBy !== 'model' || request.keepAlive || this.#session.hadPerson;
    const cause = typeof request.model === 'object' || hadOtherUse ? 'brain_failed' : 'operator_model_failed';
    return { cause, error: { code, message } };
  }
}

/** The answer to a task may be a link that the hirer asked for, so it stays whole. A failure's summary is redacted. */
function redactResult({ summary, repairs, failure, ...rest }: Result): Result {
  const told = rest.status === 'succeeded' ? summary : redactAddresses(summary);
  return {
    ...rest,
    summary: told,
    ...redactAddressesDeep({ ...(repairs && { repairs }), ...(failure && { failure }) }),
  };
}
