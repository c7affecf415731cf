import type { Clock } from '../../base/clock.ts';
import { clip, counted } from '../../base/text.ts';
import type { Failure } from '../../protocol/result.ts';
import type { LoopSettings } from '../loop.ts';
import { LoginExpired } from '../obstacles.ts';
import type { OutputSchema } from '../output-schema.ts';
import { type Progress, type RunContext, readPage, type Verdict } from '../run-context.ts';
import { Cursor } from './cursor.ts';
import { keepEvidence } from './evidence.ts';
import { type Cause, diagnose } from './failure.ts';
import { KeptValues } from './kept-values.ts';
import { readRequests } from './page-signs.ts';
import type { ReadyStep } from './params.ts';
import { listNodes } from './parse.ts';
import { describeStep, type Step } from './playbook.ts';
import type { PreparedPlaybook } from './prepare.ts';
import { listSteps, repairStep } from './repair.ts';
import { type Mismatch, Stage } from './stage.ts';
import { attemptStep, type StepContext } from './steps.ts';

const MAX_REPAIRS = 5;
/** Loops inside loops multiply, so their sum is bounded too. */
const MAX_STEPS_RUN = 100_000;

interface PlayerSettings {
  purpose?: string;
  outputSchema?: OutputSchema;
  clock: Clock;
  loop?: LoopSettings;
  /** Whether the model may see the page and do a step that no longer matches. */
  repair?: boolean;
  /** Whether a failed step leaves its page among the files. A folder that others share must not get it. */
  keepsEvidence?: boolean;
}

export function extractedOutput({ extracted }: Progress): Record<string, unknown> | undefined {
  return extracted.size > 0 ? Object.fromEntries(extracted) : undefined;
}

/** Replays steps in order. It calls a model only for a `task`, or to repair a step that no longer matches. */
export class Player {
  readonly #settings: PlayerSettings;
  readonly #cursor: Cursor;
  readonly #stage: Stage;
  readonly #kept = new KeptValues();
  /** The playbook's own steps, without those of the playbooks that it calls. */
  readonly #ownSteps: ReadyStep[];
  readonly #readsFiles: boolean;
  #latest: ReadyStep[] = [];
  #stepsRun = 0;
  #firstSeq: number | undefined;
  #evidence: string | undefined;
  #verdict: Verdict | undefined;

  constructor({ steps, values }: PreparedPlaybook, settings: PlayerSettings) {
    this.#settings = settings;
    this.#cursor = new Cursor(steps, values);
    this.#stage = new Stage(settings.clock);
    this.#ownSteps = listNodes(steps, ({ step }) => step.type !== 'call');
    this.#readsFiles = listNodes(steps).some(({ step }) => 'file' in step && step.type !== 'read_rows');
  }

  /** Resolves with undefined if an instruction arrives first, because a model must then go on with the job. */
  async play(run: RunContext): Promise<Verdict | undefined> {
    this.#stage.page = undefined;
    this.#firstSeq ??= (await readRequests(run))[0]?.seq ?? 0;
    try {
      while (!this.#verdict) {
        const ready = this.#cursor.current;
        if (!ready) this.#verdict = await this.#conclude(run);
        else if (this.#settings.loop?.inbox.length) return undefined;
        else this.#verdict = await this.#advance(ready, run);
      }
    } catch (error) {
      if (error instanceof LoginExpired)
        await this.#keepEvidence({ kind: 'login_expired', reason: error.message }, run);
      throw error;
    }
    return this.#verdict;
  }

  /** Describes what is done and what is left, for a model that goes on with the job. */
  describeProgress(progress: Progress): string {
    const { purpose } = this.#settings;
    const remaining = clip(listSteps(this.#cursor.remaining), 20_000);
    return [
      `A playbook was being replayed${purpose ? `: ${purpose}` : '.'}`,
      `Its latest steps:\n${clip(listSteps(this.#latest), 5000)}`,
      `It read: ${clip(JSON.stringify(extractedOutput(progress) ?? {}), 5000)}`,
      this.#verdict
        ? `It ended: ${this.#verdict.summary}`
        : `Do its remaining steps too, unless told not to:\n${remaining}`,
    ].join('\n\n');
  }

  /** Says where the playbook stands, and whether it is safe to run it again. */
  describeFailure(cause: Cause): Failure {
    const { isDelivered, isCommitted } = this.#stage.submits;
    return {
      ...cause,
      ...this.#position(),
      delivered: isDelivered,
      ...(isCommitted && { committed: true }),
      ...(this.#evidence && { evidence: this.#evidence }),
    };
  }

  /** A step that a batch adds shares the number of the one that it serves. */
  get #stepCount(): number {
    return new Set(this.#ownSteps.map(({ number }) => number)).size;
  }

  get #willSignIn(): boolean {
    return listNodes(this.#cursor.remaining).some(
      ({ step, secrets }) => step.type === 'ask_human' || secrets.length > 0,
    );
  }

  /** Inside a playbook that was called, this is the step that called it. */
  #position(): { step: number; line?: number } {
    const { path } = this.#cursor;
    const own = path.find(({ step }) => step.type === 'call') ?? path.at(-1) ?? this.#ownSteps.at(-1);
    return { step: own?.number ?? 1, ...(own?.line && { line: own.line }) };
  }

  /** Does one step. A verdict means that the playbook cannot go on. */
  async #advance(ready: ReadyStep, run: RunContext): Promise<Verdict | undefined> {
    const context = this.#contextFor(run);
    if (++this.#stepsRun > MAX_STEPS_RUN)
      return this.#fail(
        ready.step,
        { problem: `a run may do ${MAX_STEPS_RUN} steps.`, repairable: false, kind: 'invalid' },
        run,
      );
    if (this.#readsFiles) this.#stage.noteFiles(await run.driver.files(run.signal));
    await this.#passObstacle(run);
    let { step, end } = await attemptStep(ready, context);
    if (typeof end === 'object') {
      // An obstacle may have come up late. Only a step that is known to have done nothing is tried again.
      this.#stage.page = undefined;
      const hasPassed = await this.#passObstacle(run, true);
      if (hasPassed && (end.repairable || step.type === 'expect' || ('anchor' in step && end.kind === undefined)))
        ({ step, end } = await attemptStep(ready, context));
    }
    if (typeof end === 'object') {
      const problem = await this.#repair({ ...ready, step }, end, context);
      // The model that takes up the instruction is also given this step.
      if (problem && (end.repairable || step.type === 'task') && this.#settings.loop?.inbox.length) return undefined;
      if (problem) return this.#fail(step, { ...end, problem }, run);
    }
    if (end === 'done' && !ready.body) run.progress.steps++;
    if (!ready.body) this.#latest = [...this.#latest.slice(-19), { ...ready, step }];
    if (end !== 'entered') this.#cursor.advance();
    return undefined;
  }

  #contextFor(run: RunContext): StepContext {
    const announce = async (): Promise<void> => run.beforeSubmit?.(this.#position());
    return { run, stage: this.#stage, cursor: this.#cursor, kept: this.#kept, loop: this.#settings.loop, announce };
  }

  async #fail(step: Step, { problem, kind, isSettled }: Mismatch, run: RunContext): Promise<Verdict> {
    const { path } = this.#cursor;
    const call = path.slice(0, -1).findLast((each) => each.step.type === 'call');
    const inner = path.at(-1);
    const inCall =
      call &&
      `in ${describeStep(call.step)}, step ${inner?.number} (line ${inner?.line}), ${clip(describeStep(step), 200)}: `;
    const seen: Cause = {
      kind: kind ?? (step.type === 'expect' ? 'unconfirmed' : 'changed'),
      reason: `${inCall ?? ''}${problem}`,
    };
    const cause = isSettled ? seen : await diagnose(seen, this.#stage.submits, run, this.#willSignIn);
    const { step: number, line } = this.#position();
    const location = `Step ${number} of ${this.#stepCount}${line ? ` (line ${line})` : ''}`;
    const what = clip(describeStep(path.find((each) => each.step.type === 'call')?.step ?? step), 200);
    const summary = clip(`${location}, ${what}, failed: ${cause.reason}`, 2000);
    const { latest } = run.obstacles;
    return this.#failWith(latest ? `${summary} ${latest.message}` : summary, cause, run);
  }

  async #failWith(summary: string, cause: Cause, run: RunContext): Promise<Verdict> {
    await this.#keepEvidence(cause, run);
    return { status: 'failed', summary, output: extractedOutput(run.progress), failure: this.describeFailure(cause) };
  }

  async #keepEvidence(cause: Cause, run: RunContext): Promise<void> {
    if (this.#settings.keepsEvidence)
      this.#evidence = await keepEvidence(run, this.describeFailure(cause), this.#firstSeq ?? 0);
  }

  /** Returns whether there was an obstacle to pass. One that the playbook's own steps deal with is left to them. */
  async #passObstacle(run: RunContext, hasFailed = false): Promise<boolean> {
    const stage = this.#stage;
    const next = this.#cursor.current?.step.type;
    const isOpening = (next === 'navigate' || next === 'call') && this.#latest.length === 0;
    if (next === 'ask_human' || (isOpening && !hasFailed)) return false;
    const page = stage.page ?? (await readPage(run));
    if (typeof page === 'string') return false;
    stage.page = page;
    if (!run.obstacles.stops(page)) return false;
    if (page.obstacle?.kind === 'login_expired' && this.#willSignIn) return false;
    stage.page = await run.obstacles.pass(page);
    return true;
  }

  /** Returns why the step stays broken, if it does. */
  async #repair(ready: ReadyStep, mismatch: Mismatch, { run, announce }: StepContext): Promise<string | undefined> {
    const { loop, purpose } = this.#settings;
    const { step, number } = ready;
    const problem = `${clip(mismatch.problem, 1000).replace(/\.$/, '')}.`;
    if (!loop || !this.#settings.repair || !mismatch.repairable) return problem;
    if (run.progress.repairs.length >= MAX_REPAIRS) {
      return `${problem} ${MAX_REPAIRS} steps were already repaired: record the playbook again.`;
    }

    run.log('notice', `Step ${number} no longer matches, so the model is repairing it: ${problem}`);
    const { submits, page } = this.#stage;
    // Nothing says which inputs a model will give.
    if (step.type !== 'extract') {
      await submits.moveOn(run);
      await announce();
      await submits.open(run, page);
    }
    this.#stage.page = undefined;
    const around = { before: this.#latest, after: this.#cursor.remaining.slice(1) };
    const repair = await repairStep({ ...around, broken: ready, problem, purpose }, loop, run);
    if ('failure' in repair) return `${problem} The model could not repair it: ${repair.failure}`;
    if (step.type === 'extract' && repair.value) this.#kept.keep(step.name, repair.value, run, this.#cursor.isInLoop);
    run.progress.repairs.push({ step: this.#position().step, reason: problem });
    return undefined;
  }

  async #conclude(run: RunContext): Promise<Verdict> {
    if (this.#stage.page) await this.#passObstacle(run);
    const { latest } = run.obstacles;
    // A person was asked and the way is still barred, so what the steps read is not the site's own page.
    if (latest?.kind === 'challenge' || latest?.kind === 'block')
      return this.#failWith(latest.message, { kind: 'blocked', reason: latest.message }, run);
    const repaired = run.progress.repairs.map(({ step }) => `step ${step}`).join(', ');
    const ran = `Ran the playbook's ${counted(this.#stepCount, 'step')}.`;
    const notes = [ran, repaired && `The model repaired ${repaired}.`, latest?.kind === 'sign_in' && latest.message];
    const summary = notes.filter(Boolean).join(' ');
    const output = extractedOutput(run.progress);
    const checked = (await this.#settings.outputSchema?.check(output ?? {}, run.signal, true)) ?? { output };
    if ('output' in checked) return { status: 'succeeded', summary, output: checked.output };
    const reason = `Its output does not match outputSchema: ${clip(checked.problem, 1000)}.`;
    return this.#failWith(`${summary} ${reason}`, { kind: 'invalid', reason }, run);
  }
}
