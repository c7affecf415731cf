import { AgentComputerError, hasCode } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import { declined, type LoopRun, type LoopSettings, outOfSteps, type Steps, type Strategy } from '../../loop.ts';
import { isRefusal, readPage, type Verdict } from '../../run-context.ts';
import type { StepRecord } from '../../stall-watch.ts';
import { pageText, untrusted, withStandingInstructions } from '../tools/prompt.ts';
import { Briefing, ENGINE_RULES } from './briefing.ts';
import { type BrowserConnection, connectToBrowser } from './browser-connection.ts';
import type { Engine } from './installed.ts';
import type { DoneMessage, Message, Question } from './messages.ts';
import { ModelRelay } from './model-relay.ts';
import { type Sidecar, startSidecar } from './sidecar.ts';

const MAX_QUESTIONS_PER_STEP = 50;
const MAX_STARTS_PER_STEP = 20;
const TAKEN_OVER = 'A person took over, and has now handed back. The last thing you chose may or may not be done.';

interface RunState {
  /** How often the engine has asked the model, and been started, since the last step. */
  questions: number;
  starts: number;
  /** The last action's error, until another action works. */
  error?: string;
}

interface EngineProcess {
  run: LoopRun;
  state: RunState;
  browser: BrowserConnection;
  sidecar: Sidecar;
}

/** Why a process ended. After `interrupted`, another one takes up the job. */
type ProcessEnd =
  Extract<Message, { type: 'done' | 'ask_human' }> | { type: 'interrupted' } | { type: 'ended'; verdict: Verdict };

/**
 * Has an outside engine do the task. A takeover or a follow-up kills its process, so that nothing it had planned can
 * land, and a new one goes on from the briefing.
 */
export class EngineStrategy implements Strategy {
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

  record(line: string): void {
    this.#briefing.record(line);
  }

  async *steps(run: LoopRun): Steps {
    run.log('notice', `The brain is ${this.#engine.name} ${this.#engine.version}.`);
    const state: RunState = { questions: 0, starts: 0 };
    for (;;) {
      await this.#prepareBrowser(run);
      for (const words of run.takeNews()) this.#briefing.addUserWords(words);
      if (++state.starts > MAX_STARTS_PER_STEP) return this.#failed('it was interrupted too often to take a step');

      const end = yield* this.#runProcess(run, state);
      if (end.type === 'ended') return end.verdict;
      if (end.type === 'ask_human') await this.#askHuman(end.reason, run);
      const verdict = end.type === 'done' && (await this.#checkFinish(end, run, state));
      if (verdict) return verdict;
      yield 'interrupted';
    }
  }

  /** Waits while a person has control, and dismisses an open dialog, which would keep the engine from attaching. */
  async #prepareBrowser(run: LoopRun): Promise<void> {
    try {
      const { dialog } = await run.obstacles.pass(await run.observe());
      if (!dialog) return;
      await run.driver.act({ type: 'dialog', accept: false }, run.signal);
      this.record(`An open ${dialog.type} dialog was dismissed: ${dialog.message}`);
    } catch (error) {
      if (hasCode(error, 'control_held')) return this.#prepareBrowser(run);
      if (!isRefusal(error)) throw error;
    }
  }

  async *#runProcess(run: LoopRun, state: RunState): Steps<ProcessEnd> {
    const { outputSchema, standingInstructions } = this.#settings;
    const outputWanted = outputSchema && `JSON text that matches this JSON Schema: ${outputSchema.json}`;
    const browser = await connectToBrowser(run);
    let sidecar: Sidecar | undefined;
    try {
      const assignment = {
        cdpUrl: browser.cdpUrl,
        task: this.#briefing.task(outputWanted),
        instructions: withStandingInstructions(ENGINE_RULES, standingInstructions),
        maxSteps: run.stepsLeft(),
        outputWanted,
      };
      sidecar = await startSidecar(this.#engine, assignment, browser.lost);
      const end = yield* this.#follow({ run, state, browser, sidecar });
      run.signal.throwIfAborted();
      if (await browser.isHeld()) return end;
      this.record(TAKEN_OVER);
      state.error = undefined;
      return { type: 'interrupted' };
    } finally {
      await Promise.all([sidecar?.close(), browser.close()]);
    }
  }

  /** Reads the engine's messages. A step is over, and is yielded, when the engine asks the model for the next one. */
  async *#follow(engineProcess: EngineProcess): Steps<ProcessEnd> {
    const { run, state, browser, sidecar } = engineProcess;
    const shown = (text: string): string => text.replaceAll(browser.cdpUrl, '[browser]');
    let hasLoaded = false;
    let step: StepRecord | undefined;
    for (;;) {
      const message = await sidecar.next();
      switch (message.type) {
        case 'loaded':
          hasLoaded = true;
          break;
        case 'chose':
          if (message.thought) run.log('thought', message.thought);
          this.record(`You chose: ${message.calls}`);
          step?.calls.push(message.calls);
          break;
        case 'did':
          state.error = message.error ? shown(message.error) : undefined;
          if (state.error) run.log('notice', `A step failed: ${clip(state.error, 500)}`);
          this.record(state.error ? `Failed: ${state.error}` : `Outcome: ${message.outcome}`);
          if (step) step = { ...step, fruitless: Boolean(state.error), failure: state.error };
          break;
        case 'ask': {
          if (message.purpose === 'step') {
            const record = step && (await withOutcome(step, message, engineProcess));
            // The engine is stopped, since it would go on to work at the obstacle. Its next start deals with that.
            if (record?.page && run.obstacles.stops(record.page)) return { type: 'interrupted' };
            const warning = record && (yield record);
            if (warning) addText(message, warning);
            step = { calls: [], fruitless: false };
          }
          const end = await this.#answer(message, engineProcess);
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
    const isInterrupted = (): boolean => browser.lost.aborted || run.hasFollowUp();
    const isStep = question.purpose === 'step';
    if (isInterrupted()) return { type: 'interrupted' };
    if (!isStep && ++state.questions > MAX_QUESTIONS_PER_STEP) {
      return { type: 'ended', verdict: this.#failed(`one step asked the model over ${MAX_QUESTIONS_PER_STEP} times`) };
    }
    // Stagehand would otherwise judge its work without a look at what its last action did.
    if (question.purpose === 'verdict') addText(question, `The page now:\n${untrusted(pageText(await readPage(run)))}`);

    // An interruption does not abort this request, or its tokens would go uncounted.
    const { content, finishReason } = await this.#relay.ask(question, run);
    if (isStep) {
      run.countStep();
      state.questions = 0;
      state.starts = 0;
    }
    if (isInterrupted()) return { type: 'interrupted' };
    if (finishReason.unified === 'content-filter') return { type: 'ended', verdict: declined() };
    sidecar.send({ id: question.id, content });
    return undefined;
  }

  /** Returns undefined if the engine is to try again. */
  async #checkFinish(done: DoneMessage, run: LoopRun, state: RunState): Promise<Verdict | undefined> {
    const checked = await run.checkFinish({ ...done, output: done.output || undefined }, state.error);
    if (typeof checked === 'string') {
      this.record(`You finished with the output ${done.output}`);
      this.record(`That was refused: ${checked}`);
      return undefined;
    }
    if (done.succeeded || run.stepsLeft() > 0) return checked;
    // An engine knows the step limit too, and reports a failure when it reaches it.
    const { status, summary } = outOfSteps(this.#settings.maxSteps);
    return { ...checked, status, summary: `${summary} It last said: ${checked.summary}` };
  }

  async #askHuman(reason: string, run: LoopRun): Promise<void> {
    try {
      const action = { type: 'ask_human', reason: clip(reason.trim() || 'Help is needed.', 500) } as const;
      const { reply, note } = await run.driver.act(action, run.signal);
      if (reply) return this.#briefing.addUserWords(`You asked: ${action.reason} ${note}`);
    } catch (error) {
      if (!hasCode(error, 'control_held')) throw error;
    }
    this.record('A person has helped, and handed back.');
  }

  #failed(reason: string): Verdict {
    return { status: 'failed', summary: `${this.#engine.name} failed: ${clip(reason, 1000).replace(/\.$/, '')}.` };
  }
}

/** Adds the page that a step left, and the newest screenshot in the next question. Returns nothing after a takeover. */
async function withOutcome(
  step: StepRecord,
  { prompt }: Question,
  { run, browser }: EngineProcess,
): Promise<StepRecord | undefined> {
  const page = await readPage(run);
  if (browser.lost.aborted) return undefined;
  const parts = prompt.flatMap((message) => (message.role === 'user' ? message.content : []));
  const picture = parts.findLast((part) => part.type === 'file')?.data.toString();
  return { ...step, page: typeof page === 'string' ? undefined : page, picture };
}

function addText({ prompt }: Question, text: string): void {
  prompt.push({ role: 'user', content: [{ type: 'text', text: `\n\n${text}` }] });
}

/** Removes the server's paths from an error, which the hirer will read. */
function withoutFolders(text: string): string {
  return text.replace(/(?<=^|[\s'"(])\/[^\s'"]*\//g, '');
}
