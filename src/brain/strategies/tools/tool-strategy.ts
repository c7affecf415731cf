import { isRecord, parseJson } from '../../../base/json.ts';
import { clip } from '../../../base/text.ts';
import type { Picture } from '../../../ports/picture.ts';
import type { Observation } from '../../../protocol/observation.ts';
import { ShownPages } from '../../../protocol/page-changes.ts';
import type { Extension } from '../../extension.ts';
import { declined, type LoopRun, type LoopSettings, MAX_SUMMARY_CHARS, type Steps, type Strategy } from '../../loop.ts';
import { type Failure, mayBlamePictures } from '../../model/failure.ts';
import { type ModelReply, type ModelRequest, readReplyText } from '../../model/model.ts';
import { NO_PICTURES } from '../../model/model-client.ts';
import { PAGE_MODE, readPage, type Verdict } from '../../run-context.ts';
import { MessageHistory } from './message-history.ts';
import { pageText, systemPrompt, untrusted } from './prompt.ts';
import { type ActionName, type CallsOutcome, type ExtraCalls, runCalls } from './tool-calls.ts';
import { type CallOf, describeExtraTool, describeTools } from './tools.ts';

/** A strategy that does the whole job gets these. One that repairs a playbook's step does not. */
interface ToolStrategyExtras extends Pick<ExtraCalls, 'play'> {
  extensions: Extension[];
  looksFirst: boolean;
}

/** The error of the last action, until another action works. */
interface Refusal {
  message: string;
  /** Whether the model has been reminded of the error when it claimed success. */
  wasQuestioned: boolean;
}

/** Shows a model the page as text, and carries out its tool calls. */
export class ToolStrategy implements Strategy {
  readonly actionsDone = new Set<ActionName>();
  readonly #settings: LoopSettings;
  readonly #history: MessageHistory;
  readonly #tools: ReturnType<typeof describeTools>;
  readonly #extras: ExtraCalls | undefined;
  /** With `looksFirst: false`, the page is not read until the model uses the computer. */
  #isComputerUnused: boolean;
  #page: Observation | undefined;
  #pageText = '';
  readonly #shownPages = new ShownPages();
  /** The searches and later parts of the last turn that had any, whose refs the model may use too. */
  #readings: Observation[] = [];
  readonly #tables = new Map<string, unknown>();
  /** The pictures that the model has not answered yet. */
  #pictures: Picture[] = [];
  #takesPictures: 'perhaps' | 'yes' | 'no' = 'perhaps';
  /** Small models answer in prose unless a call is demanded. Some servers refuse the demand, so it starts off. */
  #demandCall: 'not_yet' | 'yes' | 'never' = 'not_yet';

  constructor(settings: LoopSettings, goal: string | undefined, additions?: ToolStrategyExtras) {
    const { tier, standingInstructions, outputSchema } = settings;
    const extensions = additions?.extensions ?? [];
    const tools = extensions.flatMap((extension) => extension.tools);
    const briefings = extensions.flatMap(({ briefing }) => briefing ?? []);
    this.#settings = settings;
    this.#extras = additions && { tools, play: additions.play };
    this.#tools = [...describeTools(tier), ...tools.map(describeExtraTool)];
    this.#isComputerUnused = additions?.looksFirst === false;
    this.#history = new MessageHistory([systemPrompt(standingInstructions, tier), ...briefings].join('\n\n'));
    const format = outputSchema && `The output of finish must match this JSON Schema: ${outputSchema.json}`;
    for (const words of [goal, format]) if (words) this.#history.addUserWords(words);
  }

  record(line: string): void {
    this.#history.record(line);
  }

  async *steps(run: LoopRun): Steps {
    const history = this.#history;
    let refusal: Refusal | undefined;
    await this.#readPage(run);
    if (run.hasFollowUp()) yield 'interrupted';
    for (const words of run.takeNews()) history.addUserWords(words);
    // An earlier run may have been cut off between a call and its result.
    this.#restart();

    for (;;) {
      const reply = await this.#ask(run);
      run.countStep();
      const said = readReplyText(reply, '\n').trim();
      if (reply.finishReason.unified === 'content-filter') return declined(said);
      if (said) {
        run.log('thought', said);
        history.record(`You said: ${said}`);
      }

      const outcome = await this.#runCalls(reply, run);
      const { failure, finish, finishSummary, preempted } = outcome;
      if (outcome.actions.length > 0 || preempted) refusal = undefined;
      if (outcome.refused && failure) refusal = { message: failure, wasQuestioned: false };
      if (finishSummary !== undefined) return { status: 'succeeded', summary: clip(finishSummary, MAX_SUMMARY_CHARS) };
      if (finish) {
        const checked = await checkFinish(finish.call, outcome, refusal, run, this.#tables);
        if (typeof checked !== 'string') return checked;
        finish.result.text = `Not finished: ${checked}`;
        history.record(finish.result.text);
      }
      await this.#answer(outcome, reply, run);

      const fruitless = outcome.results.every((result) => result.failed);
      const picture = outcome.pictures.at(-1)?.bytes;
      const record = { calls: outcome.descriptions, fruitless, failure, said, page: this.#page, picture };
      const warning = yield preempted ? 'interrupted' : record;
      if (warning) history.addText(warning);
      for (const words of run.takeNews()) history.addUserWords(words);
      if (run.stepsLeft() === 1) history.addText('This is your last turn. Call finish.');
    }
  }

  async #ask(run: LoopRun): Promise<ModelReply> {
    const build = (): ModelRequest => ({
      prompt: this.#history.prompt(),
      tools: this.#tools,
      toolChoice: this.#demandCall === 'yes' ? { type: 'required' } : undefined,
    });
    const reply = await this.#settings.client.ask(run, build, (failure) => this.#adapt(failure, run));
    if (this.#history.pictureCount > 0) this.#takesPictures = 'yes';
    return reply;
  }

  /** Changes the next request so that it may get past this failure. Returns false if there is nothing to change. */
  #adapt(failure: Failure, run: LoopRun): boolean {
    const { kind, blames } = failure;
    const history = this.#history;
    if (kind === 'too_long' && history.shrink()) {
      run.log('notice', "The conversation passed the model's context, so it was shortened.");
      this.#restart();
    } else if (kind === 'rejected' && blames !== 'pictures' && this.#demandCall === 'yes') {
      this.#demandCall = 'never';
    } else if (mayBlamePictures(failure) && history.pictureCount > 0) this.#dropPictures(run);
    else return false;
    return true;
  }

  /** A model that has taken pictures before loses only the older ones, or else the one that it refuses. */
  #dropPictures(run: LoopRun): void {
    const history = this.#history;
    const losesNewest = this.#takesPictures === 'yes' && history.pictureCount <= this.#pictures.length;
    if (losesNewest) this.#pictures = [];
    if (this.#takesPictures === 'perhaps') {
      this.#takesPictures = 'no';
      // The pictures may have been all that was wrong.
      if (this.#demandCall === 'never') this.#demandCall = 'yes';
      history.addUserWords(NO_PICTURES.forModel);
      run.log('notice', NO_PICTURES.notice);
    }
    this.#restart();
    if (losesNewest) history.addText('The pictures of your last calls were refused, and cannot be shown to you.');
  }

  async #runCalls(reply: ModelReply, run: LoopRun): Promise<CallsOutcome> {
    const calls = reply.content.filter((part) => part.type === 'tool-call');
    if (calls.length === 0 && this.#demandCall === 'not_yet') this.#demandCall = 'yes';
    const interruption = (): string | undefined => {
      // Arguments that were cut off can still parse, with half of the text to type.
      if (reply.finishReason.unified === 'length') return 'your reply was cut off. Send a shorter one';
      return run.hasFollowUp() ? 'the user has sent a new instruction' : undefined;
    };
    const seen = [this.#page, ...this.#readings].flatMap((page) => page?.elements ?? []);
    const elements = [...new Map(seen.map((element) => [element.ref, element])).values()];
    const context = { run, history: this.#history, elements, tables: this.#tables, extras: this.#extras, interruption };
    this.#pictures = [];
    const outcome = await runCalls(calls, context);
    if (outcome.readings.length > 0) this.#readings = outcome.readings;
    if (outcome.usedComputer) this.#isComputerUnused = false;
    for (const type of outcome.actions) this.actionsDone.add(type);
    return outcome;
  }

  async #answer(outcome: CallsOutcome, reply: ModelReply, run: LoopRun): Promise<void> {
    const { results, pictures, wantsWhole } = outcome;
    const history = this.#history;
    await this.#readPage(run, outcome.page);
    const page = this.#describePage(wantsWhole);

    history.addReply(reply.content);
    if (results.length > 0) history.addResults(results, page);
    else {
      const fault = reply.finishReason.unified === 'length' ? 'Your reply was cut off.' : 'You called no tool.';
      history.addText(`${fault} Call a tool: finish, if the task is over.\n${page}`);
    }
    this.#pictures = pictures;
    if (history.isFull) this.#restart();
    else this.#addPictures();
  }

  #addPictures(): void {
    if (this.#takesPictures !== 'no') for (const picture of this.#pictures) this.#history.addPicture(picture);
    else if (this.#pictures.length > 0) this.#history.addText('Screenshots cannot be shown to you.');
  }

  async #readPage(run: LoopRun, known?: Observation): Promise<void> {
    if (this.#isComputerUnused) return;
    const read = known ?? (await readPage(run, PAGE_MODE));
    // A follow-up may lead somewhere else, so the model hears it before an obstacle is dealt with.
    const page =
      typeof read === 'string' || run.hasFollowUp() ? read : await run.obstacles.pass(read, { mode: PAGE_MODE });
    this.#page = typeof page === 'string' ? undefined : page;
    this.#pageText = pageText(page);
  }

  #describePage(isWhole = false): string {
    if (this.#isComputerUnused) return 'You are not at the computer. If you need it, call observe to see its screen.';
    const { text } = this.#shownPages.describe({ text: clip(this.#pageText, this.#history.pageChars) }, { isWhole });
    // Only the first line is ours.
    const [heading, ...lines] = text.split('\n');
    return lines.length > 0 ? `${heading}\n${untrusted(lines.join('\n'))}` : text;
  }

  #restart(): void {
    this.#history.restart();
    this.#shownPages.forget();
    this.#history.addText(this.#describePage());
    this.#addPictures();
  }
}

/** Adds the rows that `read_rows` kept to the model's own output. */
function withTables(output: unknown, tables: Map<string, unknown>): unknown {
  if (tables.size === 0) return output;
  const own = typeof output === 'string' ? (parseJson(output) ?? output) : output;
  const rest = isRecord(own) ? own : own === undefined ? {} : { answer: own };
  return { ...rest, ...Object.fromEntries(tables) };
}

async function checkFinish(
  { status, summary, output }: CallOf<'finish'>,
  { actions }: CallsOutcome,
  refusal: Refusal | undefined,
  run: LoopRun,
  tables: Map<string, unknown>,
): Promise<Verdict | string> {
  const succeeded = status === 'succeeded';
  if (succeeded && actions.length > 0)
    return 'you had not yet seen what your actions did. Check the page, then finish.';
  if (succeeded && refusal && !refusal.wasQuestioned) {
    refusal.wasQuestioned = true;
    return 'your last action failed. Put that right, or finish as failed. If the task is done all the same, finish again.';
  }
  return run.checkFinish({ succeeded, summary, output: withTables(output, tables) }, refusal?.message);
}
