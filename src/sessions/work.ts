import type { Brain } from '../brain/index.ts';
import { Bell } from '../protocol/bell.ts';
import type { Computer } from '../protocol/computer.ts';
import { type AgentComputerError, hasCode } from '../protocol/errors.ts';
import { Result } from '../protocol/result.ts';
import type { Ending } from './ending.ts';
import type { OpenSession } from './open-session.ts';

/** The brain's part of a session: its task, then each follow-up. */
export class Work {
  readonly #session: OpenSession;
  readonly #bell = new Bell();
  #brain: Brain | undefined;
  #hasNewTask: boolean;
  #isRunning = false;

  constructor(session: OpenSession) {
    this.#session = session;
    this.#brain = session.job.brain;
    this.#hasNewTask = this.#brain !== undefined;
  }

  get isBusy(): boolean {
    return this.#isRunning || this.#hasNewTask || Boolean(this.#brain?.hasInstructions());
  }

  instruct(instruction: string): void {
    const { job } = this.#session;
    if (this.#brain) {
      this.#brain.instruct(job.vault.scrub(instruction));
    } else {
      this.#brain = job.brainFor(instruction);
      this.#hasNewTask = true;
    }
    this.#session.report({ kind: 'log', topic: 'instruction', message: instruction });
    this.#bell.ring();
  }

  /** Resolves when the session ends, and ends it when there is nothing left to do. */
  async run(computer: Computer): Promise<void> {
    const session = this.#session;
    const { request, drivenBy } = session.job;
    while (!session.signal.aborted) {
      if (this.#brain && this.isBusy) await this.#runOnce(this.#brain, computer);
      else if (drivenBy === 'caller' || request.keepAlive) await this.#bell.next(session.signal);
      else session.end({ reason: 'finished' });
    }
  }

  async #runOnce(brain: Brain, computer: Computer): Promise<void> {
    const session = this.#session;
    const { signal } = session;
    this.#isRunning = true;
    this.#hasNewTask = false;
    const driver = await computer.control.takeTurn({ kind: 'agent', id: session.record.agentId }, signal);
    try {
      this.#conclude(await brain.run({ driver, signal, report: (event) => session.report(event) }));
    } catch (error) {
      if (!hasCode(error, 'model_failed', 'human_timeout')) throw error;
      const soFar = Result.safeParse(error.detail?.result).data;
      this.#conclude(soFar ?? { status: 'failed', summary: error.message, artifacts: [], steps: 0 });
      session.end(this.#endingAfter(error));
    } finally {
      driver.release();
      this.#isRunning = false;
      session.touch();
    }
  }

  #conclude(result: Result): void {
    const scrubbed = this.#session.job.vault.scrubDeep(result);
    this.#session.update({ result: scrubbed });
    this.#session.report({ kind: 'log', topic: 'result', message: scrubbed.summary, result: scrubbed });
  }

  #endingAfter({ code, message }: AgentComputerError): Ending {
    if (code === 'human_timeout') return { reason: 'human_timeout' };
    const { request, drivenBy } = this.#session.job;
    // A hirer who brought their own model, or had the use of the computer beside the brain, got what they paid for.
    const hadOtherUse = drivenBy !== 'model' || request.keepAlive || this.#session.hadPerson;
    const ourFault = typeof request.model !== 'object' && !hadOtherUse;
    return { reason: 'brain_failed', error: { code, message }, ourFault };
  }
}
