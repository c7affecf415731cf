import { clip, counted } from '../../../base/text.ts';
import type { Tier } from '../../../protocol/computer-settings.ts';
import type { Observation } from '../../../protocol/observation.ts';
import type { Extension } from '../../extension.ts';
import type { ModelReply } from '../../model/model.ts';
import type { ModelClient } from '../../model/model-client.ts';
import type { OutputSchema } from '../../output-schema.ts';
import type { RunContext, Verdict } from '../../run-context.ts';
import { StallWatch } from '../../stall-watch.ts';
import { describeExtraTool } from './extra-tools.ts';
import { judgeFinish, type RunState } from './finish.ts';
import { MessageHistory } from './message-history.ts';
import { pageText, systemPrompt, untrusted } from './prompt.ts';
import { type CallsOutcome, type ExtraCalls, isRefusal, runCalls } from './tool-calls.ts';
import { describeTools } from './tools.ts';

const MAX_REPLY_TOKENS = 8192;

export interface LoopSettings {
  client: ModelClient;
  standingInstructions: string | undefined;
  tier?: Tier | undefined;
  maxSteps: number;
  outputSchema?: OutputSchema;
  /** The user's follow-ups. The loop takes them from here. */
  inbox: string[];
  /** Leaves a follow-up in the inbox and ends, for a loop that does only a part of the job. */
  yieldsToInbox?: boolean;
}

/** What a loop that does the whole job may have, and one that repairs a step does not. */
interface Additions extends Pick<ExtraCalls, 'play'> {
  extensions: Extension[];
  looksFirst: boolean;
}

export type LoopEnd = Verdict & Pick<RunState, 'actions'>;

/** Shows a model the page, carries out its calls, and goes on until it finishes or gets nowhere. */
export class ToolStrategy {
  readonly #settings: LoopSettings;
  readonly #history: MessageHistory;
  readonly #tools: ReturnType<typeof describeTools>;
  readonly #extras: ExtraCalls | undefined;
  /** Until the model first uses the computer. */
  #isAway: boolean;
  #page: Observation | undefined;
  #pageText = '';
  #secretNames = '';
  #blind = false;
  /** Small models answer in prose unless a call is demanded. Some servers refuse the demand, so it starts off. */
  #demandCall: 'not_yet' | 'yes' | 'never' = 'not_yet';

  constructor(settings: LoopSettings, goal: string | undefined, additions?: Additions) {
    const extensions = additions?.extensions ?? [];
    const tools = extensions.flatMap((extension) => extension.tools);
    this.#extras = additions && { tools, play: additions.play };
    this.#tools = [...describeTools(settings.tier), ...tools.map(describeExtraTool)];
    this.#isAway = additions?.looksFirst === false;
    this.#settings = settings;
    const briefings = extensions.flatMap(({ briefing }) => briefing ?? []);
    this.#history = new MessageHistory(
      [systemPrompt(settings.standingInstructions, settings.tier), ...briefings].join('\n\n'),
    );
    if (goal) this.#history.addUserWords(goal);
    if (settings.outputSchema) {
      this.#history.addUserWords(`The output of finish must match this JSON Schema: ${settings.outputSchema.json}`);
    }
  }

  async run(run: RunContext): Promise<LoopEnd> {
    const state: RunState = { actions: new Set(), badOutputs: 0 };
    const verdict = await this.#loop(run, state);
    this.#history.record(`Ended, ${verdict.status}: ${verdict.summary}`);
    return { ...verdict, actions: state.actions };
  }

  async #loop(run: RunContext, state: RunState): Promise<Verdict> {
    const { maxSteps, inbox, yieldsToInbox } = this.#settings;
    const history = this.#history;
    let watch = new StallWatch();
    await this.#look(run);
    this.#takeNews(run);
    // An earlier run may have been cut off between a call and its result.
    this.#restart();

    for (let step = 1; step <= maxSteps; step++) {
      if (inbox.length > 0 && yieldsToInbox) return { status: 'incomplete', summary: 'An instruction arrived.' };
      if (inbox.length > 0) watch = new StallWatch();
      this.#takeNews(run);
      if (step === maxSteps && step > 1) history.addText('This is your last turn. Call finish.');
      const reply = await this.#ask(run);
      run.progress.steps++;

      const said = reply.content
        .flatMap((part) => (part.type === 'text' ? [part.text] : []))
        .join('\n')
        .trim();
      if (reply.finishReason.unified === 'content-filter') {
        return { status: 'failed', summary: clip(`The model declined to do this. ${said}`.trim(), 2000) };
      }
      if (said) {
        run.log('thought', said);
        history.record(`You said: ${said}`);
      }

      const outcome = await this.#play(reply, run, state);
      const verdict = await this.#verdictOf(outcome, run, state);
      if (verdict) return verdict;
      await this.#answer(outcome, reply, run);

      // A person's help, or a new instruction, changes everything that went before.
      if (outcome.preempted) watch = new StallWatch();
      if (outcome.preempted || inbox.length > 0) continue;
      const fruitless = outcome.results.every((result) => result.failed);
      const stall = watch.see({ calls: outcome.inWords, fruitless, page: this.#page, picture: outcome.picture });
      if (stall && 'stop' in stall) {
        const lastWords = outcome.failure ? `The last error: ${outcome.failure}` : said && `It last said: ${said}`;
        return { status: 'failed', summary: `${clip(stall.stop, 500)} ${clip(lastWords, 1000)}`.trim() };
      }
      if (stall) history.addText(stall.warning);
    }
    const summary = `Stopped after ${counted(maxSteps, 'step')}, before the task was done. Raise maxSteps to allow more.`;
    return { status: 'incomplete', summary };
  }

  #takeNews(run: RunContext): void {
    const { inbox, yieldsToInbox } = this.#settings;
    for (const instruction of yieldsToInbox ? [] : inbox.splice(0)) {
      this.#history.addUserWords(`A new instruction from the user, which overrides earlier ones: ${instruction}`);
    }
    const placeholders = run.driver.secretNames().map((name) => `{{${name}}}`);
    if (placeholders.join() === this.#secretNames) return;
    this.#secretNames = placeholders.join();
    this.#history.addUserWords(`Secrets that you can type: ${placeholders.join(', ')}`);
  }

  async #ask(run: RunContext): Promise<ModelReply> {
    const { client } = this.#settings;
    const history = this.#history;
    for (;;) {
      const answer = await client.ask(
        {
          prompt: history.prompt(),
          tools: this.#tools,
          toolChoice: this.#demandCall === 'yes' ? { type: 'required' } : undefined,
          maxOutputTokens: MAX_REPLY_TOKENS,
          providerOptions: { openai: { store: false } },
        },
        run,
      );
      if ('reply' in answer) return answer.reply;

      const { failure } = answer;
      if (failure.kind === 'too_long' && history.shrink()) {
        run.log('notice', "The conversation passed the model's context, so it was shortened.");
      } else if (failure.kind !== 'final' && history.hasPictures) {
        this.#blind = true;
        history.addUserWords('Screenshots cannot be shown to you. Work from the text.');
        run.log('notice', 'The model took no screenshot, so it goes on with text alone.');
      } else if (failure.kind === 'rejected' && this.#demandCall === 'yes') this.#demandCall = 'never';
      else throw client.error(failure);
      this.#restart();
    }
  }

  async #play(reply: ModelReply, run: RunContext, state: RunState): Promise<CallsOutcome> {
    const calls = reply.content.filter((part) => part.type === 'tool-call');
    if (calls.length === 0 && this.#demandCall === 'not_yet') this.#demandCall = 'yes';
    const interruption = (): string | undefined => {
      // Arguments that were cut off can still parse, with half of the text to type.
      if (reply.finishReason.unified === 'length') return 'your reply was cut off. Send a shorter one';
      return this.#settings.inbox.length > 0 ? 'the user has sent a new instruction' : undefined;
    };
    const outcome = await runCalls(calls, {
      run,
      history: this.#history,
      page: this.#page,
      extras: this.#extras,
      interruption,
    });
    if (outcome.usedComputer) this.#isAway = false;
    for (const type of outcome.actions) state.actions.add(type);
    if (outcome.actions.length > 0 || outcome.preempted) state.refusal = undefined;
    if (outcome.refused && outcome.failure) state.refusal = { message: outcome.failure, queried: false };
    return outcome;
  }

  /** The verdict, if the model finished and may. Otherwise its call is answered with the reason. */
  async #verdictOf(
    { finish, finishSummary, actions }: CallsOutcome,
    run: RunContext,
    state: RunState,
  ): Promise<Verdict | undefined> {
    if (finishSummary !== undefined) return { status: 'succeeded', summary: clip(finishSummary, 8000) };
    if (!finish) return undefined;
    const { outputSchema } = this.#settings;
    const judged = await judgeFinish(finish.call, {
      state,
      actedThisStep: actions.length > 0,
      outputSchema,
      signal: run.signal,
    });
    if (typeof judged !== 'string') return judged;
    finish.result.text = `Not finished: ${judged}`;
    this.#history.record(finish.result.text);
    return undefined;
  }

  /** Tells the model what came of its reply. */
  async #answer(outcome: CallsOutcome, reply: ModelReply, run: RunContext): Promise<void> {
    const history = this.#history;
    const before = this.#pageText;
    await this.#look(run, outcome.page);
    const page = this.#pageText === before && !this.#isAway ? 'The page has not changed.' : this.#shownPage();

    history.addReply(reply.content);
    const last = outcome.results.at(-1);
    if (last) history.addResults([...outcome.results.slice(0, -1), { ...last, text: `${last.text}\n${page}` }]);
    else {
      const fault = reply.finishReason.unified === 'length' ? 'Your reply was cut off.' : 'You called no tool.';
      history.addText(`${fault} Call a tool: finish, if the task is over.\n${page}`);
    }
    if (history.isFull) this.#restart();
    if (outcome.picture && this.#blind) history.addText('Screenshots cannot be shown to you.');
    else if (outcome.picture) history.addPicture(outcome.picture);
  }

  async #look(run: RunContext, known?: Observation): Promise<void> {
    if (this.#isAway) return;
    try {
      this.#page = known ?? (await run.observe());
      this.#pageText = pageText(this.#page);
    } catch (error) {
      // A crashed tab cannot be read, but the model can reload it.
      if (!isRefusal(error)) throw error;
      this.#page = undefined;
      this.#pageText = `The page cannot be read: ${error.message}`;
    }
  }

  #shownPage(): string {
    if (this.#isAway) return 'You are not at the computer. If you need it, call observe to see its screen.';
    return `The page now:\n${untrusted(clip(this.#pageText, this.#history.pageChars))}`;
  }

  #restart(): void {
    this.#history.restart();
    this.#history.addText(this.#shownPage());
  }
}
