import { hasCode } from '../../../base/errors.ts';
import { clip, counted } from '../../../base/text.ts';
import type { Picture } from '../../../ports/picture.ts';
import { readOutput } from '../../read-output.ts';
import type { RunContext, Verdict } from '../../run-context.ts';
import { StallWatch } from '../../stall-watch.ts';
import { isRefusal } from '../tools/tool-calls.ts';
import type { LoopSettings } from '../tools/tool-strategy.ts';
import { parseTarsAction, type TarsVersion } from './actions.ts';
import { parseReply, type TarsCall } from './reply.ts';
import { Transcript } from './transcript.ts';

const MAX_REPLY_TOKENS = 2048;

/** What came of one reply. */
interface Outcome {
  verdict?: Verdict;
  /** For the model, with the next screenshot. */
  news: string;
  failure?: string;
  wasPreempted?: boolean;
}

/** Has a UI-TARS model work from screenshots alone, under the limits of our own loop. */
export class TarsStrategy {
  readonly #version: TarsVersion;
  readonly #settings: LoopSettings;
  readonly #transcript: Transcript;
  #secretNames = '';

  constructor(version: TarsVersion, settings: LoopSettings, goal: string | undefined) {
    this.#version = version;
    this.#settings = settings;
    this.#transcript = new Transcript(version);
    const { standingInstructions, outputSchema } = settings;
    const format =
      outputSchema && `The content of finished must be JSON that matches this schema: ${outputSchema.json}`;
    for (const words of [standingInstructions, goal, format]) if (words) this.#transcript.addUserWords(words);
  }

  async run(run: RunContext): Promise<Verdict> {
    const { maxSteps, inbox } = this.#settings;
    let watch = new StallWatch();
    let last: Outcome = { news: '' };
    for (let step = 1; step <= maxSteps; step++) {
      if (inbox.length > 0 || last.wasPreempted) watch = new StallWatch();
      const picture = await this.#look(run, last.news);
      const reply = parseReply(await this.#ask(run));
      run.progress.steps++;
      if (reply.thought) run.log('thought', reply.thought);
      if (inbox.length > 0) {
        last = { news: 'That was not done, because the user has sent a new instruction.' };
        continue;
      }
      const calls = 'calls' in reply ? reply.calls : [];
      last =
        'calls' in reply
          ? await this.#play(calls, reply.thought, picture, last.failure, run)
          : { news: reply.problem, failure: reply.problem };
      if (last.verdict) return last.verdict;

      const stall = watch.see({
        calls: calls.map((call) => JSON.stringify(call)),
        fruitless: Boolean(last.failure),
        page: undefined,
        picture,
      });
      if (stall && 'stop' in stall)
        return { status: 'failed', summary: clip(`${stall.stop} ${last.failure ?? ''}`.trim(), 1500) };
      if (stall) last.news += ` ${stall.warning}`;
    }
    return {
      status: 'incomplete',
      summary: `Stopped after ${counted(maxSteps, 'step')}, before the task was done. Raise maxSteps to allow more.`,
    };
  }

  /** A browser's dialog stops its page and is in no screenshot, so a model that only looks could never answer it. */
  async #look(run: RunContext, news: string): Promise<Picture> {
    const { dialog } = await run.observe();
    if (dialog) {
      const reason = `The page asks, in a dialog that this model cannot see: ${clip(dialog.message, 500)}`;
      await run.driver.act(
        dialog.type === 'alert' ? { type: 'dialog', accept: true } : { type: 'ask_human', reason },
        run.signal,
      );
    }
    const picture = await run.driver.screenshot(run.signal);
    for (const instruction of this.#settings.inbox.splice(0)) {
      this.#transcript.addUserWords(`A new instruction, which overrides earlier ones: ${instruction}`);
    }
    const names = run.driver
      .secretNames()
      .map((name) => `{{${name}}}`)
      .join(', ');
    if (names !== this.#secretNames)
      this.#transcript.addUserWords(`Secrets that you can type, as written here: ${names}`);
    this.#secretNames = names;
    this.#transcript.addScreenshot(picture, news);
    return picture;
  }

  async #ask(run: RunContext): Promise<string> {
    const { client } = this.#settings;
    for (;;) {
      const answer = await client.ask(
        { prompt: this.#transcript.prompt(), maxOutputTokens: MAX_REPLY_TOKENS, temperature: 0 },
        run,
      );
      if ('failure' in answer) {
        if (['too_long', 'rejected'].includes(answer.failure.kind) && this.#transcript.shrink()) continue;
        throw client.error(answer.failure);
      }
      const text = answer.reply.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
      this.#transcript.addReply(clip(text, 8000) || '(nothing)');
      return text;
    }
  }

  async #play(
    calls: TarsCall[],
    thought: string,
    screen: Picture,
    lastFailure: string | undefined,
    run: RunContext,
  ): Promise<Outcome> {
    const notes: string[] = [];
    try {
      for (const [index, call] of calls.entries()) {
        if (call.name === 'finished' && index > 0) return { news: 'Look at what that did, before you finish.' };
        if (call.name === 'finished') return await this.#finish(call.args.content?.trim(), thought, lastFailure, run);
        const action = parseTarsAction(call, thought, this.#version, screen);
        notes.push((await run.driver.act(action, run.signal)).note ?? '');
        if (action.type === 'ask_human') return { news: 'A person has helped.', wasPreempted: true };
      }
      return { news: notes.join(' ').trim() };
    } catch (error) {
      if (hasCode(error, 'control_held'))
        return { news: 'A person took over, and has handed back. Check what is still to do.', wasPreempted: true };
      if (!isRefusal(error)) throw error;
      return { news: clip(error.message, 1000), failure: error.message };
    }
  }

  async #finish(
    content: string | undefined,
    thought: string,
    lastFailure: string | undefined,
    run: RunContext,
  ): Promise<Outcome> {
    const checked = await readOutput(this.#settings.outputSchema && content, this.#settings.outputSchema, run.signal);
    if ('problem' in checked)
      return { news: `Not finished: ${clip(checked.problem, 1000)}.`, failure: checked.problem };
    const caveat = lastFailure ? ` (Its last action failed: ${clip(lastFailure, 300)})` : '';
    const summary = clip(content || thought || 'The model says that it has finished.', 8000) + caveat;
    return { news: '', verdict: { status: 'succeeded', summary, output: checked.output } };
  }
}
