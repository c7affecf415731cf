import { hasCode } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { Picture } from '../../../ports/picture.ts';
import type { LoopRun, LoopSettings, Steps, Strategy } from '../../loop.ts';
import { readReplyText } from '../../model/model.ts';
import { isRefusal } from '../../run-context.ts';
import { parseTarsAction, type TarsVersion } from './actions.ts';
import { parseReply, type TarsCall } from './reply.ts';
import { Transcript } from './transcript.ts';

const MAX_REPLY_TOKENS = 2048;

interface Outcome {
  feedback: string;
  failure?: string;
  wasInterrupted?: boolean;
}

/** Has a UI-TARS model work from screenshots alone. */
export class TarsStrategy implements Strategy {
  readonly #version: TarsVersion;
  readonly #settings: LoopSettings;
  readonly #transcript: Transcript;

  constructor(version: TarsVersion, settings: LoopSettings, goal: string | undefined) {
    this.#version = version;
    this.#settings = settings;
    this.#transcript = new Transcript(version);
    const { standingInstructions, outputSchema } = settings;
    const format =
      outputSchema && `The content of finished must be JSON that matches this schema: ${outputSchema.json}`;
    for (const words of [standingInstructions, goal, format]) if (words) this.#transcript.addUserWords(words);
  }

  async *steps(run: LoopRun): Steps {
    let last: Outcome = { feedback: '' };
    for (;;) {
      const picture = await takeScreenshot(run);
      for (const words of run.takeNews()) this.#transcript.addUserWords(words);
      this.#transcript.addScreenshot(picture, last.feedback);
      const reply = parseReply(await this.#ask(run));
      run.countStep();
      if (reply.thought) run.log('thought', reply.thought);

      const calls = 'calls' in reply ? reply.calls : [];
      if (run.hasFollowUp()) {
        last = { feedback: 'That was not done, because the user has sent a new instruction.', wasInterrupted: true };
      } else if ('problem' in reply) last = { feedback: reply.problem, failure: reply.problem };
      else if (calls[0]?.name === 'finished') {
        const content = calls[0].args.content?.trim();
        const summary = content || reply.thought || 'The model says that it has finished.';
        const output = this.#settings.outputSchema && content;
        const checked = await run.checkFinish({ succeeded: true, summary, output }, last.failure);
        if (typeof checked !== 'string') return checked;
        last = { ...last, feedback: `Not finished: ${checked}`, wasInterrupted: false };
      } else last = await this.#runCalls(calls, reply.thought, picture, run);

      const { failure } = last;
      const inWords = calls.map((call) => JSON.stringify(call));
      const record = { calls: inWords, fruitless: Boolean(failure), failure, picture: picture.bytes };
      const warning = yield last.wasInterrupted ? 'interrupted' : record;
      if (warning) last.feedback += ` ${warning}`;
    }
  }

  async #ask(run: LoopRun): Promise<string> {
    const reply = await this.#settings.client.ask(
      run,
      () => ({ prompt: this.#transcript.prompt(), maxOutputTokens: MAX_REPLY_TOKENS, temperature: 0 }),
      ({ kind }) => (kind === 'too_long' || kind === 'rejected') && this.#transcript.shrink(),
    );
    const text = readReplyText(reply);
    this.#transcript.addReply(clip(text, 8000) || '(nothing)');
    return text;
  }

  async #runCalls(calls: TarsCall[], thought: string, screen: Picture, run: LoopRun): Promise<Outcome> {
    const notes: string[] = [];
    try {
      for (const call of calls) {
        if (call.name === 'finished') return { feedback: 'Look at what that did, before you finish.' };
        const action = parseTarsAction(call, thought, this.#version, screen);
        const { note = '', reply } = await run.driver.act(action, run.signal);
        notes.push(note);
        if (action.type === 'ask_human')
          return { feedback: reply ? note : 'A person has helped.', wasInterrupted: true };
      }
      return { feedback: notes.join(' ').trim() };
    } catch (error) {
      if (hasCode(error, 'control_held')) {
        return {
          feedback: 'A person took over, and has handed back. Check what is still to do.',
          wasInterrupted: true,
        };
      }
      if (!isRefusal(error)) throw error;
      return { feedback: clip(error.message, 1000), failure: error.message };
    }
  }
}

/** Deals with a browser's dialog first. It stops the page and is in no screenshot, so the model could never answer it. */
async function takeScreenshot(run: LoopRun): Promise<Picture> {
  const { driver, signal } = run;
  const { dialog } = await run.obstacles.pass(await run.observe());
  if (dialog?.type === 'alert') await driver.act({ type: 'dialog', accept: true }, signal);
  else if (dialog) {
    const reason = `The page asks, in a dialog that this model cannot see: ${clip(dialog.message, 500)}`;
    await driver.act({ type: 'ask_human', reason }, signal);
  }
  return driver.screenshot(signal);
}
