import { type AgentComputerError, type ErrorCode, hasCode } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import type { Driver } from '../ports/driver.ts';
import type { Observation, ObservationQuery } from '../protocol/observation.ts';
import type { Result } from '../protocol/result.ts';
import type { Run } from './brain.ts';
import { Obstacles } from './obstacles.ts';

const REFUSALS: ErrorCode[] = [
  'action_failed',
  'dialog_open',
  'egress_denied',
  'invalid_request',
  'not_found',
  'too_large',
  'forbidden',
  'conflict',
];

/** A model pays for each character, so it is shown pages in this mode. */
export const PAGE_MODE = 'brief';

/** How a job ended. The brain adds the counts and files. */
export type Verdict = Pick<Result, 'status' | 'summary' | 'output' | 'failure'>;

/** What a brain has done over all its runs. It is kept current, so that an abort can report it. */
export interface Progress {
  steps: number;
  repairs: NonNullable<Result['repairs']>;
  extracted: Map<string, unknown>;
}

export interface RunContext {
  driver: Driver;
  signal: AbortSignal;
  progress: Progress;
  obstacles: Obstacles;
  report: NonNullable<Run['report']>;
  beforeSubmit: Run['beforeSubmit'];
  excuseWait?: Run['excuseWait'];
  log(topic: 'thought' | 'notice', message: string): void;
  /** Waits while a person has control. */
  observe(query?: ObservationQuery): Promise<Observation>;
}

export function createRunContext(
  { driver, report = () => {}, signal, beforeSubmit, excuseWait }: Run,
  progress: Progress,
): RunContext {
  const runSignal = signal ?? new AbortController().signal;
  const run: RunContext = {
    driver,
    signal: runSignal,
    progress,
    beforeSubmit,
    excuseWait,
    obstacles: new Obstacles({ driver, signal: runSignal, observe: (query) => run.observe(query) }),
    report(event) {
      if (!runSignal.aborted) report(event);
    },
    log: (topic, message) => run.report({ kind: 'log', topic, message: clip(message, 2000) }),
    async observe(query) {
      runSignal.throwIfAborted();
      // A takeover can cut a reading short. The second one waits for the hand-back.
      return driver.observe(query, runSignal).catch((error: unknown) => {
        if (hasCode(error, 'control_held')) return driver.observe(query, runSignal);
        throw error;
      });
    },
  };
  return run;
}

/** Whether an action that ended in this error had already reached its target, if the driver says. */
export function wasDelivered({ detail }: AgentComputerError): boolean | undefined {
  return typeof detail?.delivered === 'boolean' ? detail.delivered : undefined;
}

/** Whether the model can do something about this error. Any other error ends the run. */
export function isRefusal(error: unknown): error is AgentComputerError {
  return hasCode(error, ...REFUSALS);
}

/** Returns the page, or why it cannot be read. A crashed tab is no reason to stop, since the model can reload it. */
export async function readPage(run: RunContext, mode?: ObservationQuery['mode']): Promise<Observation | string> {
  try {
    return await run.observe({ mode });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return `The page cannot be read: ${error.message}`;
  }
}
