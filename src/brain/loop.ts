import { clip, counted } from '../base/text.ts';
import type { Tier } from '../protocol/computer-settings.ts';
import type { ModelClient } from './model/model-client.ts';
import type { OutputSchema } from './output-schema.ts';
import { readOutput } from './read-output.ts';
import type { RunContext, Verdict } from './run-context.ts';
import { StallWatch, type StepRecord } from './stall-watch.ts';

const MAX_OUTPUT_ATTEMPTS = 3;
const MAX_FILE_NEWS_CHARS = 4000;
export const MAX_SUMMARY_CHARS = 8000;

export interface LoopSettings {
  client: ModelClient;
  standingInstructions: string | undefined;
  tier: Tier | undefined;
  maxSteps: number;
  outputSchema: OutputSchema | undefined;
  inbox: string[];
  /** Ends the run at a follow-up and leaves it in the inbox, for a loop that does only a part of the job. */
  yieldsToInbox?: boolean;
}

/** What a model says when it finishes. `output` is as it was sent, and not yet checked. */
interface Finish {
  succeeded: boolean;
  summary: string;
  output: unknown;
}

export interface LoopRun extends RunContext {
  stepsLeft(): number;
  /** Call this as soon as the model has answered, so that a run that is stopped reports the step. */
  countStep(): void;
  /** While a follow-up waits, whatever the model chose before it must be dropped. */
  hasFollowUp(): boolean;
  /** Returns what the model must now be told in the user's name: follow-ups, and secrets and files that were added. */
  takeNews(): string[];
  /** Returns the verdict, or else what the model must correct. `lastFailure` is the error of its last action. */
  checkFinish(finish: Finish, lastFailure: string | undefined): Promise<Verdict | string>;
}

/**
 * A strategy yields a record of each step, or `interrupted` if a person or a follow-up has changed the situation. The
 * loop answers with a warning for the model, if it has one. A strategy returns when it has a verdict.
 */
export type Steps<End = Verdict> = AsyncGenerator<StepRecord | 'interrupted', End, string | undefined>;

/** A way to have a model work: with our tools, through an outside engine, or from screenshots. */
export interface Strategy {
  steps(run: LoopRun): Steps;
  /** Adds a line to what the model will know in a later run. */
  record?(line: string): void;
}

/** Holds every strategy to the same rules: the step limit, follow-ups, the check of the output, and the stall watch. */
export class Loop {
  readonly #strategy: Strategy;
  readonly #settings: LoopSettings;
  #knownSecrets = '';
  readonly #knownFiles = new Set<string>();

  constructor(strategy: Strategy, settings: LoopSettings) {
    this.#strategy = strategy;
    this.#settings = settings;
  }

  async run(context: RunContext): Promise<Verdict> {
    const { maxSteps, inbox, yieldsToInbox, outputSchema } = this.#settings;
    const watch = new StallWatch();
    let stepsLeft = maxSteps;
    let outputAttempts = 0;

    const findLimitReached = (): Verdict | undefined => {
      if (yieldsToInbox && inbox.length > 0) return { status: 'incomplete', summary: 'An instruction arrived.' };
      return stepsLeft >= 1 ? undefined : outOfSteps(maxSteps);
    };
    const steps = this.#strategy.steps({
      ...context,
      stepsLeft: () => stepsLeft,
      countStep() {
        stepsLeft--;
        context.progress.steps++;
      },
      hasFollowUp: () => inbox.length > 0,
      takeNews: () => {
        const followUps = yieldsToInbox ? [] : inbox.splice(0);
        if (followUps.length > 0) watch.reset();
        const news = followUps.map((text) => `A new instruction from the user, which overrides earlier ones: ${text}`);
        return [
          ...news,
          ...context.obstacles.takeNews(),
          ...this.#takeNewSecrets(context),
          ...this.#takeNewFiles(context),
        ];
      },
      async checkFinish({ succeeded, summary: said, output }, lastFailure) {
        const summary = clip(said, MAX_SUMMARY_CHARS);
        const checked = await readOutput(output, outputSchema, context.signal);
        const { latest } = context.obstacles;
        const obstacle = latest && !(succeeded && latest.kind === 'captcha_field') ? ` (${latest.message})` : '';
        if (!succeeded)
          return { status: 'failed', summary: summary + obstacle, ...('output' in checked ? checked : {}) };
        if ('problem' in checked) {
          const problem = clip(checked.problem, 1000);
          if (++outputAttempts < MAX_OUTPUT_ATTEMPTS) return `${problem}. Correct it and finish again.`;
          return { status: 'failed', summary: `The model's output does not match outputSchema: ${problem}.` };
        }
        const caveat = lastFailure ? ` (Its last action failed: ${clip(lastFailure, 300)})` : '';
        return { status: 'succeeded', summary: summary + caveat + obstacle, output: checked.output };
      },
    });

    // `return` lets a strategy close whatever it has open, and then hands the verdict back.
    const advance = (verdict: Verdict | undefined, warning?: string) =>
      verdict ? steps.return(verdict) : steps.next(warning);
    let step = await advance(findLimitReached());
    while (!step.done) {
      const record = step.value === 'interrupted' || inbox.length > 0 ? undefined : step.value;
      if (!record) watch.reset();
      const { stop, warning } = record ? watch.check(record) : {};
      step = await advance(stop ? { status: 'failed', summary: stop } : findLimitReached(), warning);
    }
    const verdict = step.value;
    this.#strategy.record?.(`Ended, ${verdict.status}: ${verdict.summary}`);
    return verdict;
  }

  #takeNewFiles({ driver }: RunContext): string[] {
    const given = driver.givenFiles?.() ?? [];
    const fresh = given.filter(({ name, sha256 }) => !this.#knownFiles.has(sha256 + name));
    for (const { name, sha256 } of fresh) this.#knownFiles.add(sha256 + name);
    const names = fresh.map(({ name }) => JSON.stringify(name)).join(', ');
    return names ? [`The user has added to the session's files: ${clip(names, MAX_FILE_NEWS_CHARS)}`] : [];
  }

  #takeNewSecrets({ driver }: RunContext): string[] {
    const placeholders = driver.secretNames().map((name) => `{{${name}}}`);
    if (placeholders.join() === this.#knownSecrets) return [];
    this.#knownSecrets = placeholders.join();
    return [`Secrets that you can type: ${placeholders.join(', ')}`];
  }
}

export function outOfSteps(maxSteps: number): Verdict {
  const summary = `Stopped after ${counted(maxSteps, 'step')}, before the task was done. Raise maxSteps to allow more.`;
  return { status: 'incomplete', summary };
}

/** The verdict on a reply that the provider's content filter stopped. */
export function declined(said = ''): Verdict {
  return { status: 'failed', summary: clip(`The model declined to do this. ${said}`.trim(), 2000) };
}
