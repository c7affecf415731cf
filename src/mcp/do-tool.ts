import { z } from 'zod';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import { Action } from '../protocol/action.ts';
import { describeReport, describeReports } from '../protocol/action-reports.ts';
import { Batch, BatchFailure } from '../protocol/batch.ts';
import { parseInput } from '../protocol/fields.ts';
import type { Observation } from '../protocol/observation.ts';
import { ApiError, type SessionHandle } from '../sdk/index.ts';
import { askPerson } from './ask-person.ts';
import { LISTED_ACTION, LISTED_ACTIONS } from './listed-action.ts';
import { contentReply, joinLines } from './reply.ts';
import { startSession } from './start-session.ts';
import { ACTS, defineTool, listFields, type Outcome, sessionId, type ToolCall } from './tool.ts';
import type { Work } from './unfinished-work.ts';

const NAME = 'computer_do';

/** What one action or several came to. */
interface Acted {
  words: string;
  data: object;
  observation: Observation;
  isError?: true;
  /** Not even the first action was done. */
  isRefused?: boolean;
}

async function doOne(session: SessionHandle, action: Action, call: ToolCall): Promise<Acted> {
  const { observation, ...report } = await (action.type === 'ask_human'
    ? askPerson(session, action, call)
    : session.do(action, { signal: call.signal, mode: 'brief' }));
  return { words: describeReport(report), data: report, observation };
}

async function doSeveral(session: SessionHandle, actions: Action[], { signal }: ToolCall): Promise<Acted> {
  try {
    const { done, observation } = await session.doAll(actions, { signal, mode: 'brief' });
    return { words: describeReports(done), data: { done }, observation };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { observation, index, done = [] } = BatchFailure.safeParse(error.detail).data ?? {};
    if (!observation) throw error;
    const words = joinLines(describeReports(done), `${error.code}: ${error.message}`);
    const data = { error: error.code, message: error.message, index, done };
    return { words, data, observation, isError: true, isRefused: done.length === 0 };
  }
}

/** No action is done before the model has seen how the last one went. Returns what to answer in its place, if anything. */
async function settleEarlier(
  earlier: Work,
  next: Action | undefined,
  { state }: ToolCall,
): Promise<Outcome | undefined> {
  if (earlier.isFinished) {
    const render = await earlier.finished;
    return () => {
      state.unfinished.forget(earlier);
      const { text, data } = render();
      const message = `This was not done. Read how the last ${NAME} ended, then send it again if it is still needed.`;
      return { ...contentReply(`${message}\n${text}`, { error: 'conflict', message, earlier: data }), isError: true };
    };
  }
  if (!earlier.describeWait)
    throw new AgentComputerError('conflict', `This was not done, as the last ${NAME} still runs. Call session_watch.`);
  return next?.type === 'ask_human' ? { resumes: earlier } : undefined;
}

/**
 * The model has gone on without the person, and a request that was left to time out would end the session. An answer
 * that came meanwhile is kept for the next call.
 */
function withdraw(request: Work, { state }: ToolCall): void {
  if (request.isFinished) return;
  request.cancel.abort();
  state.unfinished.forget(request);
}

/** The API takes `ask_human` only by itself, which a list of one is too. */
function parseActions(one: Action | undefined, list: unknown[] | undefined): { action?: Action; actions: Action[] } {
  if (!one === !list) throw invalidField('action', 'give one of action and actions.');
  const only = list?.length === 1 ? Action.safeParse(list[0]).data : undefined;
  const action = one ?? (only?.type === 'ask_human' ? only : undefined);
  return action ? { action, actions: [action] } : parseInput(Batch, { actions: list });
}

const whole = z.boolean().optional().describe('Return the whole page');

export const DO_TOOL = defineTool({
  name: NAME,
  description:
    'Does an action, such as {"type":"click","ref":"e3"}, and returns what changed on the page. With no session, ' +
    'navigate starts one. Type a secret as {{NAME}}. For a login, a code or a puzzle, ask_human gives a link for your user.',
  input: z.strictObject({ sessionId, action: Action.optional(), actions: z.array(z.unknown()).optional(), whole }),
  listed: { ...listFields({ sessionId, whole }), action: LISTED_ACTION, actions: LISTED_ACTIONS },
  annotations: ACTS,
  async run({ sessionId: id, action: one, actions: list, whole: isWhole }, call) {
    const { state } = call;
    const { action, actions } = parseActions(one, list);
    const isFirstLook = !id && actions[0]?.type === 'navigate';
    const started = isFirstLook ? await state.startIfNone(() => startSession({}, call)) : undefined;
    const session = await call.session(started?.session.id ?? id);

    const earlier = state.unfinished.find({ sessionId: session.id, tool: NAME });
    const instead = earlier && (await settleEarlier(earlier, action, call));
    if (instead) return instead;

    const acting = action ? doOne(session, action, call) : doSeveral(session, actions, call);
    const { words, data, observation, isError, isRefused } = await acting.catch((error: unknown) => {
      // The session that this call started runs on, and may be costing money.
      if (started && error instanceof ApiError) error.message += `\n${started.text}`;
      throw error;
    });
    if (earlier && !isRefused) withdraw(earlier, call);
    return () => {
      const news = state.showPage(session.id, observation, isWhole);
      const { elements: all } = observation;
      const elements = news.isWhole ? all : all.filter(({ ref }) => news.text.includes(`[${ref}]`));
      const page = { observation: { ...observation, text: news.text, elements }, isWhole: news.isWhole };
      const text = joinLines(started?.text, words, news.text);
      return { ...contentReply(text, { ...started?.data, ...data, ...page }), ...(isError && { isError }) };
    };
  },
});
