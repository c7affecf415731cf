import type { Clock } from '../../base/clock.ts';
import type { FileEntry } from '../../protocol/file.ts';
import type { Observation } from '../../protocol/observation.ts';
import type { Failure } from '../../protocol/result.ts';
import type { RunContext } from '../run-context.ts';
import { findLate } from './failure.ts';
import type { ActionStep } from './playbook.ts';
import { Submits } from './submits.ts';

const DEFAULT_WAIT_MS = 5000;
/** What may well not be there is waited for only this long. */
const GLANCE_MS = 1000;
/** A step with no `ms` of its own waits this long for an app that has yet to answer a submit. */
const SLOW_APP_MS = 30_000;
const FIRST_POLL_MS = 50;
const MAX_POLL_MS = 500;

/** Why a step was not done. */
export interface Mismatch {
  problem: string;
  /** Whether a model may try the step, which is known to have done nothing. */
  repairable: boolean;
  kind?: Failure['kind'];
  /** Whether `kind` stands, whatever the page goes on to say. */
  isSettled?: true;
}

/** What the steps of one playbook share: the page as last seen, the account of submits, and the clock. */
export class Stage {
  page: Observation | undefined;
  /** The note of the latest action, which tells of messages that were shown only for a moment. */
  note = '';
  /** The step of the latest submit. */
  submitted: ActionStep | undefined;
  readonly submits = new Submits();
  readonly #clock: Clock;
  #knownFiles: Set<string> | undefined;
  readonly #arrived: FileEntry[] = [];

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns the files that have come since the first call, oldest first. */
  noteFiles(files: FileEntry[]): FileEntry[] {
    const keyOf = ({ name, sha256 }: FileEntry): string => sha256 + name;
    const known = this.#knownFiles;
    this.#arrived.push(...files.filter((file) => known && !known.has(keyOf(file))));
    this.#knownFiles = new Set(files.map(keyOf));
    return this.#arrived;
  }

  /** Looks again and again until `isDone`, or until the time is up, and returns the last look. */
  async poll<Look>(
    run: RunContext,
    { ms, isOptional = false }: { ms?: number | undefined; isOptional?: boolean | undefined },
    look: () => Promise<Look>,
    isDone: (look: Look) => boolean,
  ): Promise<Look> {
    const waitMs = ms ?? (isOptional ? GLANCE_MS : DEFAULT_WAIT_MS);
    let waitedMs = 0;
    for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 2, MAX_POLL_MS)) {
      const started = this.#clock.now();
      // This is asked first, so that an answer which arrives during the look gets another.
      const isWaitedFor =
        waitedMs < waitMs || (ms === undefined && waitedMs < SLOW_APP_MS && (await this.#isAppBusy(run)));
      const seen = await look();
      if (isDone(seen) || !isWaitedFor) return seen;
      // A reading also waits for a person who has taken over, and that time is not the page's.
      const tookMs = this.#clock.now() - started;
      waitedMs += pauseMs + (tookMs <= MAX_POLL_MS || (await this.#isAppBusy(run)) ? tookMs : MAX_POLL_MS);
      await this.#clock.sleep(pauseMs, run.signal);
    }
  }

  async #isAppBusy(run: RunContext): Promise<boolean> {
    const answer = await this.submits.readAnswer(run);
    const late = answer && findLate(answer);
    return late !== undefined && late.status === undefined && late.error === undefined;
  }
}
