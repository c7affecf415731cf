import { AgentComputerError, hasCode, messageOf } from '../../base/errors.ts';
import { anySignal, withTimeout } from '../../base/waiting.ts';
import type { Brain, Run } from '../../brain/brain.ts';
import type { ReadyStep } from '../../brain/playbook/params.ts';
import type { Result } from '../../protocol/result.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { BatchComputer } from './batch-computer.ts';
import { returnToFirstPage } from './first-page.ts';
import type { RowFacts } from './judge-row.ts';
import { toValues } from './match-columns.ts';
import type { Columns } from './records.ts';
import { prepareRowPlaybook } from './row-playbook.ts';
import { type Claim, noteSubmit, type RowResult } from './row-states.ts';
import { withFinalCheck, withOptionalSignIn } from './row-steps.ts';
import { RowTask } from './row-task.ts';
import type { Terms } from './terms.ts';

/** What all the rows of a running batch share. */
export interface RunningBatch {
  id: string;
  name: string;
  accountId: string;
  terms: Terms;
  columns: Columns;
  /** After this no row begins, and no row makes its first submit. */
  windingDown: AbortSignal;
}

export interface RowRun extends RowFacts {
  told: RowResult;
  /** The computer could not be brought back to the first page, so the row never began. */
  isComputerSpoiled: boolean;
}

const withoutSteps = (status: Result['status'], summary: string): Result => ({
  status,
  summary,
  artifacts: [],
  steps: 0,
});

/** Runs one claimed row on a computer, as one instruction of its session. */
export async function runRow(
  deps: Dependencies,
  { terms, columns, accountId, windingDown }: RunningBatch,
  computer: BatchComputer,
  claim: Claim,
): Promise<RowRun> {
  const { session } = computer;
  const cells = toValues(columns, claim.cells);
  const task = terms.playbook === undefined ? new RowTask(terms.task ?? '', terms.params ?? {}, cells) : undefined;
  const timeUp = withTimeout(terms.maxDurationS * 1000);
  const calledOff = new AbortController();
  let hasSubmitted = false;
  let isComputerSpoiled = false;

  // A row that has submitted goes on to its check, or else stopping a batch would leave rows unknown.
  const callOff = (): void => (hasSubmitted ? undefined : calledOff.abort());

  async function beforeSubmit(): Promise<void> {
    calledOff.signal.throwIfAborted();
    hasSubmitted = true;
    // Each submit asks again, because another node may have taken the row since the last one.
    await noteSubmit(deps.db, claim).catch((error: unknown) => {
      calledOff.abort();
      throw error;
    });
  }

  async function createBrain(): Promise<Brain> {
    if (task) return computer.createBrain({ task: task.text, extensions: [task.extension] });
    const written = await prepareRowPlaybook(deps, terms, accountId, cells);
    const fit = (steps: ReadyStep[]) =>
      withFinalCheck(computer.isUsed ? withOptionalSignIn(steps, Object.keys(cells)) : steps);
    const playbook = written && { ...written, steps: fit(written.steps) };
    return computer.createBrain({ task: terms.task, repair: terms.repair ?? terms.model !== undefined }, playbook);
  }

  async function run(given: Run): Promise<Result> {
    const signal = anySignal(given.signal, timeUp, calledOff.signal);
    let brain: Brain;
    try {
      brain = await createBrain();
    } catch (error) {
      if (!(error instanceof AgentComputerError)) throw error;
      if (!hasCode(error, 'invalid_request', 'invalid_playbook')) calledOff.abort();
      return withoutSteps('failed', error.message);
    }
    try {
      if (computer.isUsed) await returnToFirstPage(given.driver, terms, signal);
      computer.isUsed = true;
    } catch (error) {
      isComputerSpoiled = true;
      return withoutSteps('incomplete', `The first page did not open again: ${messageOf(error)}`);
    }
    const driver = task ? task.watch(given.driver, beforeSubmit) : given.driver;
    const result = await brain.run({ ...given, driver, signal, beforeSubmit });
    if (result.status !== 'incomplete' || !timeUp.aborted) return result;
    return { ...result, status: 'failed', summary: `It took more than ${terms.maxDurationS} s. ${result.summary}` };
  }

  windingDown.addEventListener('abort', callOff);
  if (windingDown.aborted) callOff();
  const result = await session.brain.perform(`Row ${claim.line}`, { run });
  windingDown.removeEventListener('abort', callOff);

  const { summary = 'Its computer ended first.', output, failure, artifacts = [] } = result ?? {};
  // A model that fails and a person who does not come end the session too, but they are this row's outcome.
  const hasLostComputer = session.ending && !/brain_failed|model_failed|human_timeout/.test(session.ending.cause);
  return {
    result,
    hasSubmitted,
    isKnownUnentered: task?.isKnownUnentered ?? false,
    wasInterrupted: Boolean(hasLostComputer) || isComputerSpoiled || calledOff.signal.aborted,
    isComputerSpoiled,
    told: { summary, output, failure, ...(artifacts.length > 0 && { files: artifacts.map(({ name }) => name) }) },
  };
}
