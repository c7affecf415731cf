import { AgentComputerError, hasCode } from '../../../base/errors.ts';
import { clip, counted } from '../../../base/text.ts';
import { readOutput } from '../../read-output.ts';
import type { RunContext, Verdict } from '../../run-context.ts';
import { pageText, untrusted } from '../tools/prompt.ts';
import { isRefusal } from '../tools/tool-calls.ts';
import type { LoopSettings } from '../tools/tool-strategy.ts';
import { Briefing, engineInstructions } from './briefing.ts';
import { type BrowserConnection, connectToBrowser } from './browser-connection.ts';
import type { Engine } from './engine.ts';
import type { DoneMessage, Message, Question } from './messages.ts';
import { ModelRelay } from './model-relay.ts';
import { type Sidecar, startSidecar } from './sidecar.ts';

const MAX_OUTPUT_ATTEMPTS = 3;
const MAX_QUESTIONS_PER_STEP = 50;
const MAX_STARTS_PER_STEP = 20;
const TAKEN_OVER = 'A person took over, and has now handed back. The last thing you chose may or may not be done.';

/** What one run has found out so far. */
interface RunState {
  stepsLeft: number;
  /** Since the last step. */
  questions: number;
  starts: number;
  badOutputs: number;
  /** The last action's error, until another action works. */
  error?: string;
}

/** One process of the engine. */
interface EngineProcess {
  run: RunContext;
  state: RunState;
  browser: BrowserConnection;
  sidecar: Sidecar;
}

/** Why a shift ended. After `interrupted` another takes up the job. */
type ProcessEnd =
  Extract<Message, { type: 'done' | 'ask_human' }> | { type: 'interrupted' } | { type: 'ended'; verdict: Verdict };

/**
 * Has an outside engine do the task, under the limits of our own loop. A takeover or a follow-up kills its process, so
 * that nothing it had planned can land, and a new one goes on from the briefing.
 */
export class EngineStrategy {
  readonly #engine: Engine;
  readonly #settings: LoopSettings;
  readonly #briefing: Briefing;
  readonly #relay: ModelRelay;

  constructor(engine: Engine, settings: LoopSettings, goal: string | undefined) {
    this.#engine = engine;
    this.#settings = settings;
    this.#briefing = new Briefing(goal);
    this.#relay = new ModelRelay(settings.client);
  }

  async run(run: RunContext): Promise<Verdict> {
    run.log('notice', `The brain is ${this.#engine.name} ${this.#engine.version}.`);
    const state: RunState = { stepsLeft: this.#settings.maxSteps, questions: 0, starts: 0, badOutputs: 0 };
    let verdict: Verdict | undefined;
    while (!verdict) verdict = await this.#attempt(run, state);
    this.#briefing.record(`Ended, ${verdict.status}: ${verdict.summary}`);
    return verdict;
  }

  async #attempt(run: RunContext, state: RunState): Promise<Verdict | undefined> {
    await this.#clearTheWay(run);
    for (const instruction of this.#settings.inbox.splice(0)) this.#briefing.instruct(instruction);
    if (state.stepsLeft === 0) return this.#outOfSteps();
    if (++state.starts > MAX_STARTS_PER_STEP) return this.#failed('it was interrupted too often to take a step');

    const end = await this.#runShift(run, state);
    if (end.type === 'ended') return end.verdict;
    if (end.type === 'done') return this.#judge(end, run, state);
    if (end.type === 'ask_human') await this.#askHuman(end.reason, run);
    return undefined;
  }

  /** Waits while a person has control. An engine cannot attach to a page that a dialog holds still. */
  async #clearTheWay(run: RunContext): Promise<void> {
    try {
      const { dialog } = await run.observe();
      if (!dialog) return;
      await run.driver.act({ type: 'dialog', accept: false }, run.signal);
      this.#briefing.record(`An open ${dialog.type} dialog was dismissed: ${dialog.message}`);
    } catch (error) {
      if (hasCode(error, 'control_held')) return this.#clearTheWay(run);
      if (!isRefusal(error)) throw error;
    }
  }

  async #runShift(run: RunContext, state: RunState): Promise<ProcessEnd> {
    const { outputSchema, standingInstructions } = this.#settings;
    const outputWanted = outputSchema && `JSON text that matches this JSON Schema: ${outputSchema.json}`;
    const browser = await connectToBrowser(run);
    let sidecar: Sidecar | undefined;
    try {
      const assignment = {
        cdpUrl: browser.cdpUrl,
        task: this.#briefing.task(outputWanted),
        instructions: engineInstructions(standingInstructions),
        maxSteps: state.stepsLeft,
        outputWanted,
      };
      sidecar = await startSidecar(this.#engine, assignment, browser.lost);
      const end = await this.#follow({ run, state, browser, sidecar });
      run.signal.throwIfAborted();
      if (await browser.isHeld()) return end;
      this.#briefing.record(TAKEN_OVER);
      state.error = undefined;
      return { type: 'interrupted' };
    } finally {
      await Promise.all([sidecar?.close(), browser.close()]);
    }
  }

  async #follow(shift: EngineProcess): Promise<ProcessEnd> {
    const { run, state, browser, sidecar } = shift;
    const shown = (text: string): string => text.replaceAll(browser.cdpUrl, '[browser]');
    let hasLoaded = false;
    for (;;) {
      const message = await sidecar.next();
      switch (message.type) {
        case 'loaded':
          hasLoaded = true;
          break;
        case 'chose':
          if (message.thought) run.log('thought', message.thought);
          this.#briefing.record(`You chose: ${message.calls}`);
          break;
        case 'did':
          state.error = message.error ? shown(message.error) : undefined;
          if (state.error) run.log('notice', `A step failed: ${clip(state.error, 500)}`);
          this.#briefing.record(state.error ? `Failed: ${state.error}` : `Outcome: ${message.outcome}`);
          break;
        case 'ask': {
          const end = await this.#answer(message, shift);
          if (end) return end;
          break;
        }
        case 'crashed': {
          const verdict = this.#failed(withoutFolders(shown(message.error)));
          // A broken installation is no more the hirer's fault than a failing model, and ends a session the same way.
          if (!hasLoaded && !browser.lost.aborted) throw new AgentComputerError('model_failed', verdict.summary);
          return { type: 'ended', verdict };
        }
        default:
          return message;
      }
    }
  }

  async #answer(question: Question, { run, state, browser, sidecar }: EngineProcess): Promise<ProcessEnd | undefined> {
    const isInterrupted = (): boolean => browser.lost.aborted || this.#settings.inbox.length > 0;
    const isStep = question.purpose === 'step';
    if (isInterrupted()) return { type: 'interrupted' };
    if (isStep && state.stepsLeft === 0) return { type: 'ended', verdict: this.#outOfSteps() };
    if (!isStep && ++state.questions > MAX_QUESTIONS_PER_STEP) {
      return { type: 'ended', verdict: this.#failed(`one step asked the model over ${MAX_QUESTIONS_PER_STEP} times`) };
    }
    if (question.purpose === 'verdict') await showPage(question, run);

    // An interruption does not abort this, or its tokens would go uncounted.
    const { content, finishReason } = await this.#relay.ask(question, run);
    if (isStep) {
      Object.assign(state, { stepsLeft: state.stepsLeft - 1, questions: 0, starts: 0 });
      run.progress.steps++;
    }
    if (isInterrupted()) return { type: 'interrupted' };
    if (finishReason.unified === 'content-filter') {
      return { type: 'ended', verdict: { status: 'failed', summary: 'The model declined to do this.' } };
    }
    sidecar.send({ id: question.id, content });
    return undefined;
  }

  /** Nothing, if the engine is to try again. */
  async #judge(claim: DoneMessage, run: RunContext, state: RunState): Promise<Verdict | undefined> {
    const summary = clip(claim.summary, 8000);
    const checked = await readOutput(claim.output || undefined, this.#settings.outputSchema, run.signal);
    if (!claim.succeeded) {
      const soFar = 'output' in checked ? checked : {};
      if (state.stepsLeft > 0) return { status: 'failed', summary, ...soFar };
      return { status: 'incomplete', summary: `${this.#outOfSteps().summary} It last said: ${summary}`, ...soFar };
    }
    if ('problem' in checked) {
      const problem = clip(checked.problem, 1000);
      if (++state.badOutputs === MAX_OUTPUT_ATTEMPTS) {
        return { status: 'failed', summary: `The model's output does not match outputSchema: ${problem}.` };
      }
      this.#briefing.record(`You finished with the output ${claim.output}`);
      this.#briefing.record(`That was refused: ${problem}. Correct it and finish again.`);
      return undefined;
    }
    const caveat = state.error ? ` (Its last action failed: ${clip(state.error, 300)})` : '';
    return { status: 'succeeded', summary: summary + caveat, output: checked.output };
  }

  async #askHuman(reason: string, run: RunContext): Promise<void> {
    try {
      await run.driver.act({ type: 'ask_human', reason: clip(reason.trim() || 'Help is needed.', 500) }, run.signal);
    } catch (error) {
      if (!hasCode(error, 'control_held')) throw error;
    }
    this.#briefing.record('A person has helped, and handed back.');
  }

  #outOfSteps(): Verdict {
    const steps = counted(this.#settings.maxSteps, 'step');
    const summary = `Stopped after ${steps}, before the task was done. Raise maxSteps to allow more.`;
    return { status: 'incomplete', summary };
  }

  #failed(reason: string): Verdict {
    return { status: 'failed', summary: `${this.#engine.name} failed: ${clip(reason, 1000).replace(/\.$/, '')}.` };
  }
}

/** The hirer reads this, and has no business with the server's paths. */
function withoutFolders(text: string): string {
  return text.replace(/(?<=^|[\s'"(])\/[^\s'"]*\//g, '');
}

async function readPage(run: RunContext): Promise<string> {
  try {
    return pageText(await run.observe());
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return `The page cannot be read: ${error.message}`;
  }
}

/** Stagehand would otherwise judge its work without a look at what its last action did. */
async function showPage({ prompt }: Question, run: RunContext): Promise<void> {
  const text = `\n\nThe page now:\n${untrusted(await readPage(run))}`;
  prompt.push({ role: 'user', content: [{ type: 'text', text }] });
}
