import type { Clock } from '../../base/clock.ts';
import { hasCode } from '../../base/errors.ts';
import { mapStrings } from '../../base/json.ts';
import { clip, counted, PLACEHOLDER } from '../../base/text.ts';
import { type Action, definitionOf } from '../../protocol/action.ts';
import { toRecords } from '../../protocol/action-reports.ts';
import type { ActionOutcome, Observation } from '../../protocol/observation.ts';
import type { Failure } from '../../protocol/result.ts';
import type { LoopSettings } from '../loop.ts';
import type { OutputSchema } from '../output-schema.ts';
import { isRefusal, type Progress, type RunContext, readPage, type Verdict, wasDelivered } from '../run-context.ts';
import { type Cause, diagnose } from './failure.ts';
import { checkExpect, filterByName, findElementsNear, type Reading, readExtract, showsText } from './page-reading.ts';
import type { ReadyStep } from './params.ts';
import { describeStep, Step } from './playbook.ts';
import { listSteps, repairStep } from './repair.ts';
import { maySubmit, Submits } from './submits.ts';

const DEFAULT_WAIT_MS = 5000;
const FIRST_POLL_MS = 50;
const MAX_POLL_MS = 500;
const MAX_REPAIRS = 5;

interface PlayerSettings {
  purpose?: string;
  outputSchema?: OutputSchema;
  clock: Clock;
  loop?: LoopSettings;
  /** Whether the model may see the page and do a step that no longer matches. */
  repair?: boolean;
}

interface Mismatch {
  problem: string;
  repairable: boolean;
  kind?: Failure['kind'];
}

export function extractedOutput({ extracted }: Progress): Record<string, unknown> | undefined {
  return extracted.size > 0 ? Object.fromEntries(extracted) : undefined;
}

/** Replays steps in order. It calls a model only to repair one that no longer matches. */
export class Player {
  readonly #steps: ReadyStep[];
  readonly #settings: PlayerSettings;
  readonly #submits = new Submits();
  #done = 0;
  #page: Observation | undefined;
  #verdict: Verdict | undefined;
  /** The words that a person replied, by the name that their `ask_human` step gave. */
  readonly #replies = new Map<string, string>();

  constructor(steps: ReadyStep[], settings: PlayerSettings) {
    this.#steps = steps;
    this.#settings = settings;
  }

  /** Resolves with undefined if an instruction arrives first, because a model must then go on with the job. */
  async play(run: RunContext): Promise<Verdict | undefined> {
    this.#page = undefined;
    while (!this.#verdict) {
      const ready = this.#steps[this.#done];
      if (!ready) this.#verdict = await this.#conclude(run);
      else if (this.#settings.loop?.inbox.length) return undefined;
      else this.#verdict = await this.#advance(ready, run);
    }
    return this.#verdict;
  }

  /** Describes what is done and what is left, for a model that goes on with the job. */
  describeProgress(progress: Progress): string {
    const { purpose } = this.#settings;
    const done = this.#steps.slice(0, this.#done).slice(-20);
    const remaining = clip(listSteps(this.#steps.slice(this.#done)), 20_000);
    return [
      `A playbook was being replayed${purpose ? `: ${purpose}` : '.'}`,
      `Its latest steps:\n${clip(listSteps(done), 5000)}`,
      `It read: ${clip(JSON.stringify(extractedOutput(progress) ?? {}), 5000)}`,
      this.#verdict
        ? `It ended: ${this.#verdict.summary}`
        : `Do its remaining steps too, unless told not to:\n${remaining}`,
    ].join('\n\n');
  }

  /** Says where the playbook stands, and whether it is safe to run it again. */
  describeFailure(cause: Cause): Failure {
    const { number: step = 1, line } = this.#steps[this.#done] ?? this.#steps.at(-1) ?? {};
    const { isDelivered, isCommitted } = this.#submits;
    return { ...cause, step, ...(line && { line }), delivered: isDelivered, ...(isCommitted && { committed: true }) };
  }

  /** Does one step. A verdict means that the playbook cannot go on. */
  async #advance(ready: ReadyStep, run: RunContext): Promise<Verdict | undefined> {
    await this.#passObstacle(run);
    let mismatch = await this.#attempt(ready, run);
    if (mismatch) {
      // An obstacle may have come up late. Only a step that is known to have done nothing is tried again.
      this.#page = undefined;
      const hasPassed = await this.#passObstacle(run, true);
      if (hasPassed && (mismatch.repairable || ready.step.type === 'expect'))
        mismatch = await this.#attempt(ready, run);
    }
    const failure = mismatch && (await this.#repair(ready, mismatch, run));
    // The model that takes up the instruction is also given this step.
    if (failure && mismatch?.repairable && this.#settings.loop?.inbox.length) return undefined;
    if (failure) {
      const kind = mismatch?.kind ?? (ready.step.type === 'expect' ? 'unconfirmed' : 'changed');
      const cause = await diagnose({ kind, reason: failure }, this.#submits, run);
      const location = `Step ${ready.number} of ${this.#steps.length}${ready.line ? ` (line ${ready.line})` : ''}`;
      const summary = clip(`${location}, ${clip(describeStep(ready.step), 200)}, failed: ${cause.reason}`, 2000);
      const { latest } = run.obstacles;
      return {
        status: 'failed',
        summary: latest ? `${summary} ${latest.message}` : summary,
        output: extractedOutput(run.progress),
        failure: this.describeFailure(cause),
      };
    }
    this.#done++;
    if (!mismatch) run.progress.steps++;
    return undefined;
  }

  /** Returns whether there was an obstacle to pass. One that the playbook's own steps deal with is left to them. */
  async #passObstacle(run: RunContext, hasFailed = false): Promise<boolean> {
    const remaining = this.#steps.slice(this.#done);
    const next = remaining[0]?.step.type;
    if (next === 'ask_human' || (next === 'navigate' && this.#done === 0 && !hasFailed)) return false;
    const page = this.#page ?? (await readPage(run));
    if (typeof page === 'string') return false;
    this.#page = page;
    const stops = run.obstacles.stops(page);
    const signsIn = remaining.some(({ step, secrets }) => step.type === 'ask_human' || secrets.length > 0);
    if (!stops || (page.obstacle?.kind === 'login_expired' && signsIn)) return false;
    this.#page = await run.obstacles.pass(page);
    return true;
  }

  async #attempt(ready: ReadyStep, run: RunContext): Promise<Mismatch | undefined> {
    const { step: template, secrets } = ready;
    const unknown = secrets.find((name) => !this.#replies.has(name) && !run.driver.secretNames().includes(name));
    if (unknown) {
      return {
        problem: `{{${unknown}}} is neither a parameter nor a secret. Give it as one`,
        repairable: false,
        kind: 'invalid',
      };
    }
    const fill = (text: string): string =>
      text.replace(PLACEHOLDER, (whole, name: string) => this.#replies.get(name) ?? whole);
    const step = this.#replies.size > 0 ? Step.safeParse(mapStrings(template, fill)).data : template;
    if (!step) return { problem: "the person's reply does not fit in this step", repairable: false };
    try {
      if (step.type !== 'expect' && step.type !== 'extract') return await this.#act(step, ready, run);
      const read = (): Promise<Reading> => (step.type === 'expect' ? checkExpect(run, step) : readExtract(run, step));
      const reading = await this.#poll(read, step.ms ?? DEFAULT_WAIT_MS, run);
      // An expectation is the author's check. A model that "repaired" one could place an order twice.
      if ('missing' in reading) return { problem: reading.missing, repairable: step.type === 'extract' };
      if (step.type === 'extract') this.#saveExtracted(step.name, reading.value, run);
      else await this.#submits.confirm(run);
      return undefined;
    } catch (error) {
      if (!isRefusal(error) && !hasCode(error, 'invalid_playbook')) throw error;
      const repairable = step.type !== 'expect' && ['action_failed', 'dialog_open'].includes(error.code);
      return { problem: error.message, repairable, ...(error.code === 'egress_denied' && { kind: 'blocked' }) };
    }
  }

  async #act(action: Action, { number, line, secrets }: ReadyStep, run: RunContext): Promise<Mismatch | undefined> {
    const { setsValue, isRepeatable } = definitionOf(action.type);
    for (;;) {
      await this.#awaitTarget(action, run);
      await this.#submits.moveOn(run);
      if (setsValue) this.#submits.noteEntry(secrets.length > 0);
      const isSubmit = maySubmit(action);
      if (isSubmit) await run.beforeSubmit?.({ step: number, ...(line && { line }) });
      if (isSubmit) await this.#submits.open(run, action);
      run.signal.throwIfAborted();
      try {
        const { observation, note, table, reply } = await run.driver.act(action, run.signal);
        this.#page = observation;
        this.#submits.noteProgress();
        if (action.type === 'ask_human' && action.name) this.#keepReply(action.name, reply, run);
        if (note && (setsValue || table)) run.log('notice', note);
        if (action.type !== 'read_rows' || !table) return undefined;
        // Nobody reads a replay's notes, so a part of the pages must not pass for all of them.
        if (action.next && !table.isComplete && table.count !== action.maxRows)
          return { problem: note ?? 'not all rows were read', repairable: false };
        if (action.name) run.progress.extracted.set(action.name, toRecords(table));
        return undefined;
      } catch (error) {
        this.#page = undefined;
        if (isRefusal(error) && wasDelivered(error)) return undefined;
        const isUndone = isRefusal(error)
          ? !/was delivered/.test(error.message)
          : hasCode(error, 'control_held') && wasDelivered(error) === false;
        if (isSubmit && isUndone) this.#submits.withdraw();
        if (!hasCode(error, 'control_held')) throw error;
        this.#page = await run.observe();
        const delivered = wasDelivered(error);
        if (delivered) return undefined;
        if (delivered === undefined && !isRepeatable(action)) {
          const problem = 'control changed hands during it. It may already have been done, so it was not repeated';
          return { problem, repairable: false };
        }
      }
    }
  }

  /** Waits for the target, since a replay is quicker than whoever recorded it. Retrying instead could act twice. */
  async #awaitTarget(action: Action, run: RunContext): Promise<void> {
    const target = 'target' in action ? action.target : undefined;
    if (!target || this.#page?.dialog || filterByName(this.#page?.elements ?? [], target.name).length > 0) return;
    const { role, name } = target;
    const look = async (): Promise<Reading> => {
      const isThere =
        role === 'text' ? await showsText(run, name) : filterByName(await findElementsNear(run, name), name).length > 0;
      return isThere ? { value: name } : { missing: name };
    };
    await this.#poll(look, DEFAULT_WAIT_MS, run);
  }

  async #poll(read: () => Promise<Reading>, waitMs: number, run: RunContext): Promise<Reading> {
    const { clock } = this.#settings;
    let waitedMs = 0;
    for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 2, MAX_POLL_MS)) {
      const started = clock.now();
      const reading = await read();
      if ('value' in reading || waitedMs >= waitMs) return reading;
      // A reading also waits for a person who has taken over, and that time is not the page's.
      waitedMs += pauseMs + Math.min(clock.now() - started, MAX_POLL_MS);
      await clock.sleep(pauseMs, run.signal);
    }
  }

  #keepReply(name: string, reply: ActionOutcome['reply'], run: RunContext): void {
    this.#replies.delete(name);
    if (reply?.secret || !reply?.text) return;
    this.#replies.set(name, reply.text);
    run.progress.extracted.set(name, reply.text);
  }

  #saveExtracted(name: string, value: string, run: RunContext): void {
    run.progress.extracted.set(name, value);
    run.log('notice', `Read ${name}: ${clip(value, 200)}`);
  }

  /** Returns why the step stays broken, if it does. */
  async #repair({ step, number }: ReadyStep, mismatch: Mismatch, run: RunContext): Promise<string | undefined> {
    const { loop, purpose } = this.#settings;
    const problem = `${clip(mismatch.problem, 1000).replace(/\.$/, '')}.`;
    if (!loop || !this.#settings.repair || !mismatch.repairable) return problem;
    if (run.progress.repairs.length >= MAX_REPAIRS) {
      return `${problem} ${MAX_REPAIRS} steps were already repaired: record the playbook again.`;
    }

    run.log('notice', `Step ${number} no longer matches, so the model is repairing it: ${problem}`);
    this.#page = undefined;
    const repair = await repairStep({ steps: this.#steps, index: this.#done, problem, purpose }, loop, run);
    if ('failure' in repair) return `${problem} The model could not repair it: ${repair.failure}`;
    if (step.type === 'extract' && repair.value) this.#saveExtracted(step.name, repair.value, run);
    run.progress.repairs.push({ step: number, reason: problem });
    return undefined;
  }

  async #conclude(run: RunContext): Promise<Verdict> {
    if (this.#page) await this.#passObstacle(run);
    const { latest } = run.obstacles;
    // A person was asked and the way is still barred, so what the steps read is not the site's own page.
    if (latest?.kind === 'challenge' || latest?.kind === 'block')
      return {
        status: 'failed',
        summary: latest.message,
        output: extractedOutput(run.progress),
        failure: this.describeFailure({ kind: 'blocked', reason: latest.message }),
      };
    const repaired = run.progress.repairs.map(({ step }) => `step ${step}`).join(', ');
    const ran = `Ran the playbook's ${counted(this.#steps.length, 'step')}.`;
    const notes = [ran, repaired && `The model repaired ${repaired}.`, latest?.kind === 'sign_in' && latest.message];
    const summary = notes.filter(Boolean).join(' ');
    const output = extractedOutput(run.progress);
    const checked = (await this.#settings.outputSchema?.check(output ?? {}, run.signal, true)) ?? { output };
    if ('output' in checked) return { status: 'succeeded', summary, output: checked.output };
    const problem = clip(checked.problem, 1000);
    const reason = `Its output does not match outputSchema: ${problem}.`;
    return {
      status: 'failed',
      summary: `${summary} ${reason}`,
      output,
      failure: this.describeFailure({ kind: 'invalid', reason }),
    };
  }
}
