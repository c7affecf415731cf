import { randomInt } from 'node:crypto';
import jpeg from 'jpeg-js';
import type { Clock } from '../base/clock.ts';
import { hasCode } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import type { Picture } from '../ports/picture.ts';
import { mayBlamePictures } from './model/failure.ts';
import { type Model, type ModelReply, readReplyText } from './model/model.ts';
import { ModelClient } from './model/model-client.ts';
import { MessageHistory } from './strategies/tools/message-history.ts';
import { systemPrompt } from './strategies/tools/prompt.ts';
import { describeTools, parseCall } from './strategies/tools/tools.ts';

const PAGE = 'The page now:\n[e1] button "Continue"';
const COLOURS = { red: [255, 0, 0], green: [0, 170, 0], blue: [0, 0, 255], yellow: [255, 255, 0] };
const SIDE = 224;

export interface TrialStep {
  name: 'tool call' | 'second turn' | 'pictures';
  /** With `limited` tasks run, but less well. */
  state: 'ok' | 'limited' | 'failed';
  note: string;
}

/**
 * Takes a model through two turns with a task's own prompt and tools. Most servers that fail do so at the second, where
 * reasoning, a tool's result and a picture go back to them.
 */
export async function tryModel(model: Model, settings: { clock: Clock; stepTimeoutMs: number }): Promise<TrialStep[]> {
  const client = new ModelClient(model, { ...settings, budget: undefined, patienceMs: 0 });
  const run = { signal: new AbortController().signal, log() {} };
  const history = new MessageHistory(systemPrompt(undefined));
  const tools = describeTools();
  const steps: TrialStep[] = [];

  async function callTool(): Promise<ModelReply> {
    history.addUserWords(`Task: Click the button.\n${PAGE}`);
    const reply = await client.ask(run, () => ({ tools, prompt: history.prompt() }), never);
    if (listCalls(reply).length > 0) return reply;
    // A task goes the same way: a call is demanded of a model that answers in prose.
    let toolChoice: { type: 'required' } | undefined = { type: 'required' };
    const withdraw = (): boolean => {
      const wasDemanded = toolChoice !== undefined;
      toolChoice = undefined;
      return wasDemanded;
    };
    return client.ask(run, () => ({ tools, prompt: history.prompt(), toolChoice }), withdraw);
  }

  async function answerCalls(first: ModelReply): Promise<TrialStep> {
    history.addReply(first.content);
    const results = listCalls(first).map((made) => ({ id: made.toolCallId, name: made.toolName }));
    history.addResults(
      results.map((result) => ({ ...result, text: 'Done.', failed: false })),
      PAGE,
    );
    history.addText('Now call finish, with the colour of the screenshot as its summary.');
    const withoutPicture = structuredClone(history.prompt());
    const [colour = '', rgb = []] = Object.entries(COLOURS)[randomInt(Object.keys(COLOURS).length)] ?? [];
    history.addPicture(paint(rgb));
    let refusal: string | undefined;
    const reply = await client.ask(
      run,
      () => ({ tools, prompt: refusal ? withoutPicture : history.prompt() }),
      (failure) => {
        if (refusal || !mayBlamePictures(failure)) return false;
        refusal = clip(model.redact(failure.reason), 200);
        return true;
      },
    );
    const said = [readReplyText(reply), ...listCalls(reply).map(({ input }) => input)].join(' ').toLowerCase();
    if (!refusal && new RegExp(`\\b${colour}\\b`).test(said))
      return { name: 'pictures', state: 'ok', note: 'it sees them' };
    const why = refusal ? `it refuses them (${refusal})` : 'it did not name the colour of one';
    return { name: 'pictures', state: 'limited', note: `${why}, so expect it to work from text alone` };
  }

  try {
    const first = await callTool();
    steps.push(judgeCall(first));
    if (listCalls(first).length === 0) return steps;
    const pictures = await answerCalls(first);
    const { inputTokens, outputTokens } = client.usage;
    steps.push({ name: 'second turn', state: 'ok', note: `${inputTokens} tokens in and ${outputTokens} out, in all` });
    return [...steps, pictures];
  } catch (error) {
    if (!hasCode(error, 'model_failed')) throw error;
    return [...steps, { name: steps.length === 0 ? 'tool call' : 'second turn', state: 'failed', note: error.message }];
  }
}

const never = (): boolean => false;
const listCalls = ({ content }: ModelReply) => content.filter((part) => part.type === 'tool-call');

function judgeCall(reply: ModelReply): TrialStep {
  const name = 'tool call';
  const [made] = listCalls(reply);
  if (!made) {
    const said = JSON.stringify(clip(readReplyText(reply).trim(), 120));
    const advice = 'Pick a model that is trained for tools, and turn on tool calling in its server';
    return { name, state: 'failed', note: `it called no tool, and said ${said}. ${advice}` };
  }
  const parsed = parseCall(made.toolName, made.input);
  const words = clip(`${made.toolName} ${made.input}`, 120);
  if ('call' in parsed) return { name, state: 'ok', note: words };
  return { name, state: 'limited', note: `${words} is faulty: ${parsed.problem}` };
}

function paint(rgb: number[]): Picture {
  const data = Buffer.alloc(SIDE * SIDE * 4, Buffer.from([...rgb, 255]));
  const bytes = new Uint8Array(jpeg.encode({ data, width: SIDE, height: SIDE }).data);
  return { bytes, mediaType: 'image/jpeg', width: SIDE, height: SIDE };
}
