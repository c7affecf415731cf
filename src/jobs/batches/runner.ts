import { AgentComputerError, hasCode } from '../../base/errors.ts';
import { sleepOrAbort } from '../../base/waiting.ts';
import type { EndCause } from '../../protocol/endings.ts';
import type { RowState, StopReason } from '../../protocol/row-batch.ts';
import type { HireDependencies } from '../../sessions/hire.ts';
import { BatchComputer } from './batch-computer.ts';
import { releaseBatch, STOPPED_BY_HIRER, stopBatch } from './ending.ts';
import { judgeRow } from './judge-row.ts';
import { type BatchRecord, readColumns, readTerms } from './records.ts';
import { type Claim, claimRow, countWaiting, endRow, recoverRows } from './row-states.ts';
import { type RowRun, type RunningBatch, runRow } from './run-row.ts';
import { CAP_REACHED, Spending } from './spending.ts';

const RETRY_MS = 1000;
const MAX_FAILED_STARTS = 3;
/** A row that costs its computer this often has failed, so that it cannot hold up the others for ever. */
const MAX_LOST_COMPUTERS = 2;
/** After this many rows in a row that the app did not refuse but that did not succeed, the fault is not the rows'. */
const MAX_FAILURES_IN_A_ROW = 10;
/** A row is begun only if the cap covers this many times the longest of the latest ones. */
const ROW_MARGIN = 1.5;
const ROWS_TIMED = 5;
/** After these endings a batch goes on with another computer. Any other one stops it. */
const REPLACEABLE: EndCause[] = ['computer_lost', 'computer_broken', 'resource_limit', 'max_duration', 'idle'];

/** Runs one batch on this node, with a lane for each of its computers. */
export class BatchRunner {
  readonly #deps: HireDependencies;
  readonly #record: BatchRecord;
  readonly #spending: Spending;
  readonly #windingDown = new AbortController();
  readonly #computers = new Set<BatchComputer>();
  readonly #lostComputers = new Map<number, number>();
  #failuresInARow = 0;
  #recentRowsMs: number[] = [];
  /** How the computers end. A shutdown gives their last minutes back. */
  #cause: 'finished' | 'stopped' | 'shutdown' = 'finished';

  constructor(deps: HireDependencies, record: BatchRecord) {
    this.#deps = deps;
    this.#record = record;
    this.#spending = new Spending(deps, record.id);
  }

  /** Resolves once the batch has ended, or is free for another node. */
  async run(): Promise<void> {
    const { db } = this.#deps;
    const { id, status } = this.#record;
    await recoverRows(db, id);
    // A lane that cannot pay leaves the rows to those that can, so its reason counts only once all have ended.
    const reasons = status === 'running' ? await this.#runLanes().catch((error) => [this.#explain(error)]) : [];
    const reason = reasons.find((each) => each !== undefined);
    if (reason && !this.#windingDown.signal.aborted) await stopBatch(db, id, reason);
    await releaseBatch(this.#deps, id);
  }

  /** Lets the rows that have submitted finish, and puts the others back. */
  windDown(cause?: 'stopped' | 'shutdown'): void {
    if (cause && !this.#windingDown.signal.aborted) this.#cause = cause;
    this.#windingDown.abort();
  }

  /** Ends the rows in progress at once. */
  cutOff(cause: 'shutdown' | 'node_lost'): void {
    this.windDown();
    for (const { session } of this.#computers) session.end({ cause });
  }

  async #runLanes(): Promise<(StopReason | undefined)[]> {
    const { id, name, accountId, parallel } = this.#record;
    const [terms, columns] = [await readTerms(this.#deps, id), readColumns(this.#deps, this.#record)];
    const batch = { id, name, accountId, terms, columns, windingDown: this.#windingDown.signal };
    const length = await countWaiting(this.#deps.db, id, parallel);
    return Promise.all(Array.from({ length }, () => this.#runLane(batch).catch((error) => this.#explain(error))));
  }

  /** Works through rows, on one computer after another. Returns why it gave up, if it did. */
  async #runLane(batch: RunningBatch): Promise<StopReason | undefined> {
    for (let computer = await this.#hire(batch); computer; computer = await this.#hire(batch)) {
      this.#computers.add(computer);
      try {
        const next = await this.#useComputer(batch, computer);
        if (next !== 'replace') return next;
      } finally {
        await computer.close(this.#cause).finally(() => this.#computers.delete(computer));
      }
    }
    return undefined;
  }

  /** Waits for a free computer for as long as a row is waiting for one. */
  async #hire(batch: RunningBatch): Promise<BatchComputer | undefined> {
    for (let failedStarts = 0; !batch.windingDown.aborted; await sleepOrAbort(RETRY_MS, batch.windingDown)) {
      if ((await countWaiting(this.#deps.db, batch.id, 1)) === 0) break;
      try {
        return await BatchComputer.hire(this.#deps, batch, this.#spending);
      } catch (error) {
        if (hasCode(error, 'shutting_down')) this.windDown('shutdown');
        else if (hasCode(error, 'at_capacity', 'rate_limited')) continue;
        else if (!hasCode(error, 'start_failed', 'chain_unavailable') || ++failedStarts >= MAX_FAILED_STARTS)
          throw error;
      }
    }
    return undefined;
  }

  async #useComputer(batch: RunningBatch, computer: BatchComputer): Promise<StopReason | 'replace' | undefined> {
    const { clock } = this.#deps;
    const { session } = computer;
    while (!session.ending && !batch.windingDown.aborted) {
      if (await computer.isWorn()) return 'replace';
      if (!(await computer.affords(Math.max(0, ...this.#recentRowsMs) * ROW_MARGIN)))
        return { code: 'budget', message: CAP_REACHED };
      const claim = await claimRow(this.#deps, batch.id, { sessionId: session.record.id, seq: session.log.size + 1 });
      if (!claim) return undefined;
      const startedAt = clock.now();
      const run = await runRow(this.#deps, batch, computer, claim);
      const state = this.#judge(claim, run, computer);
      await endRow(this.#deps, claim, state, run.told, session.log.size);
      if (state === 'failed' || state === 'unknown') computer.noteFailedRow();
      if (state === 'succeeded')
        this.#recentRowsMs = [...this.#recentRowsMs, clock.now() - startedAt].slice(-ROWS_TIMED);
      await this.#stopIfHopeless(state, run);
      if (run.isComputerSpoiled) break;
    }
    const { cause, error } = session.ending ?? {};
    if (!cause || REPLACEABLE.includes(cause)) return 'replace';
    if (cause === 'budget')
      return { code: cause, message: error?.message ?? 'The wallet could not pay a minute. Add funds, and resume.' };
    if (cause === 'shutdown' || cause === 'node_lost') this.windDown();
    else
      await this.#stop(
        cause === 'stopped' ? STOPPED_BY_HIRER : (error ?? { code: cause, message: `A computer ended: ${cause}.` }),
      );
    return undefined;
  }

  #judge({ line }: Claim, run: RowRun, { session: { ending } }: BatchComputer): RowState {
    const state = judgeRow(run);
    if (state !== 'waiting' || !ending || !REPLACEABLE.includes(ending.cause)) return state;
    const count = (this.#lostComputers.get(line) ?? 0) + 1;
    this.#lostComputers.set(line, count);
    return count < MAX_LOST_COMPUTERS ? state : 'failed';
  }

  async #stopIfHopeless(state: RowState, { told: { failure } }: RowRun): Promise<void> {
    if (state === 'waiting') return;
    this.#failuresInARow = state === 'succeeded' || failure?.kind === 'refused' ? 0 : this.#failuresInARow + 1;
    if (failure?.kind === 'login_expired') {
      await this.#stop({
        code: 'login_expired',
        message: 'The app asks for a login. Sign in again or mend the password, and then retry.',
      });
    } else if (this.#failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      const message = `${MAX_FAILURES_IN_A_ROW} rows in a row did not succeed. See why, and then retry or resume.`;
      await this.#stop({ code: 'keeps_failing', message });
    }
  }

  async #stop(reason: StopReason): Promise<void> {
    await stopBatch(this.#deps.db, this.#record.id, reason);
    this.windDown();
  }

  /** An outage is no reason to stop a batch. It is taken up again afterwards. */
  #explain(err: unknown): StopReason | undefined {
    if (hasCode(err, 'storage_unavailable')) return void this.windDown();
    if (hasCode(err, 'session_cap_exceeded')) return { code: 'budget', message: err.message };
    if (err instanceof AgentComputerError) return { code: err.code, message: err.message };
    this.#deps.logger.error({ err, batchId: this.#record.id }, 'a batch could not go on');
    return { code: 'internal', message: "The server's log has the cause." };
  }
}
