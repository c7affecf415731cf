import type { Piscina } from 'piscina';
import { AgentComputerError } from '../base/errors.ts';
import { Mutex } from '../base/mutex.ts';
import { untilAborted, withTimeout } from '../base/waiting.ts';
import type { Job, JobAnswer, JobInput, JobName, JobOutput } from './document-thread.ts';
import { LIMITS, outOfMemory, overLimit } from './limits.ts';

const THREADS = 2;
const MAX_WAITING = 32;
const IDLE_MS = 30_000;

interface Lane {
  turns: Mutex;
  jobs: number;
}

/** Works on documents on other threads, so that no file can hold up or exhaust the server. */
export class DocumentPool {
  /** Jobs wait here and not in Piscina, so that a job's time and memory count only once it has a thread. */
  readonly #lanes: Lane[] = Array.from({ length: THREADS }, () => ({ turns: new Mutex(), jobs: 0 }));
  #starting: Promise<Piscina<Job, JobAnswer>> | undefined;

  async run<Name extends JobName>(
    name: Name,
    loadInput: () => JobInput<Name> | Promise<JobInput<Name>>,
    signal?: AbortSignal,
  ): Promise<JobOutput<Name>> {
    const lane = this.#lanes.reduce((best, each) => (each.jobs < best.jobs ? each : best));
    if (lane.jobs * THREADS >= MAX_WAITING) {
      const message = `${MAX_WAITING} documents are waiting to be read. Try again shortly.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS: 5 });
    }
    lane.jobs++;
    const running = lane.turns
      .run(async () => {
        signal?.throwIfAborted();
        return this.#runNow({ name, input: await loadInput() }, signal);
      })
      .finally(() => lane.jobs--);
    const answer = await (signal ? untilAborted(running, signal) : running);
    if ('output' in answer) return answer.output as JobOutput<Name>;
    const { code, message, detail } = answer.refusal;
    throw new AgentComputerError(code, message, { detail });
  }

  async close(): Promise<void> {
    await (await this.#starting)?.destroy();
  }

  async #runNow(job: Job, signal: AbortSignal | undefined): Promise<JobAnswer> {
    this.#starting ??= startThreads();
    const threads = await this.#starting;
    const limited = withTimeout(LIMITS.seconds * 1000, signal);
    return threads.run(job, { signal: limited }).catch((error: NodeJS.ErrnoException) => {
      signal?.throwIfAborted();
      if (limited.aborted) throw overLimit(`it takes more than ${LIMITS.seconds} s`);
      throw error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? outOfMemory() : error;
    });
  }
}

async function startThreads(): Promise<Piscina<Job, JobAnswer>> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    // This is the built file, also for a test that runs the source.
    filename: new URL('../../dist/documents/document-thread.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: THREADS,
    idleTimeout: IDLE_MS,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: LIMITS.memoryMb },
  });
}
