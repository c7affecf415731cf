import { ignoreError } from '../base/ignored-errors.ts';
import { deferred, within } from '../base/waiting.ts';
import { ApiError } from '../sdk/index.ts';
import type { HostPayment, McpConnectionState } from './connection-state.ts';
import { explainEnding } from './pauses.ts';
import { errorReply, failedSettlementReply, type Reply, reply } from './reply.ts';
import type { Outcome, Tool, ToolCall } from './tool.ts';
import type { Work } from './unfinished-work.ts';

const HEARTBEAT_MS = 5000;
/** The shares of the time limit after which a tool stops waiting, and after which a call is answered regardless. */
const WAIT_SHARE = 0.8;
const WORK_SHARE = 0.9;
/** These end unfinished work, so they are taken however much of it there is. */
const WAYS_OUT = ['session_watch', 'session_stop'];

export interface HostCall extends Pick<ToolCall, 'signal' | 'showsApps' | 'progress'> {
  payment: HostPayment | undefined;
  limitMs: number;
}

/** Answers a call within its time limit. Work that takes longer goes on, and `session_watch` collects its result. */
export async function callTool(tool: Tool, given: unknown, state: McpConnectionState, host: HostCall): Promise<Reply> {
  const heartbeat = setInterval(host.progress, HEARTBEAT_MS, 'Still working');
  const timeUp = deferred<undefined>();
  const timers = [setTimeout(timeUp.resolve, host.limitMs * WORK_SHARE)];
  const { work: own, resumed } = startWork(tool, given, state, host, () => timeUp.resolve(undefined));
  let work = own;
  // Cancelling a call that only waits for earlier work leaves that work alone.
  const cancel = (): void => {
    own.cancel.abort();
    timeUp.resolve(undefined);
  };
  host.signal.addEventListener('abort', cancel);
  try {
    const earlier = await Promise.race([resumed, timeUp.promise]);
    if (earlier) {
      work = earlier.resumes;
      work.onProgress = host.progress;
      if (earlier.waitMs !== undefined) timers.push(setTimeout(timeUp.resolve, earlier.waitMs));
    }
    const render = await Promise.race([work.finished, timeUp.promise]);
    // The host drops the answer to a call that it has cancelled.
    host.signal.throwIfAborted();
    if (render) {
      state.unfinished.forget(work);
      const answer = render();
      return earlier && !answer.isChallenge
        ? { ...answer, text: `${work.tool} has finished.\n${answer.text}` }
        : answer;
    }
    state.unfinished.keep(work);
    return await describeUnfinished(work, (host.limitMs * (1 - WORK_SHARE)) / 2);
  } finally {
    host.signal.removeEventListener('abort', cancel);
    work.onProgress = () => {};
    clearInterval(heartbeat);
    timers.forEach(clearTimeout);
  }
}

function startWork(tool: Tool, given: unknown, state: McpConnectionState, host: HostCall, answerNow: () => void) {
  const cancel = new AbortController();
  const finished = deferred<() => Reply>();
  const work: Work = {
    tool: tool.name,
    cancel,
    finished: finished.promise,
    isFinished: false,
    onProgress: host.progress,
  };
  const call: ToolCall = {
    state,
    signal: cancel.signal,
    payment: host.payment,
    showsApps: host.showsApps,
    maxWaitMs: host.limitMs * WAIT_SHARE,
    progress: (message) => work.onProgress(message),
    async session(id) {
      work.sessionId = id || (await state.currentSessionId());
      return state.session(work.sessionId);
    },
    answerEarly(describe) {
      work.describeWait = describe;
      answerNow();
    },
  };

  async function run(): Promise<Outcome> {
    try {
      if (!WAYS_OUT.includes(tool.name)) state.unfinished.requireRoom();
      const outcome = await tool.run(given, call);
      if (work.sessionId) state.noteUse(work.sessionId);
      return outcome;
    } catch (error) {
      if (host.payment && error instanceof ApiError && error.code === 'payment_failed')
        return failedSettlementReply(tool.name, host.payment.payload, error.message);
      const hasEnded = error instanceof ApiError && ['session_ended', 'human_timeout'].includes(error.code);
      return errorReply(hasEnded && work.sessionId ? await explainEnding(state, work.sessionId, error) : error);
    }
  }

  const resumed = run().then((outcome) => {
    work.isFinished = true;
    if ('resumes' in outcome) {
      void outcome.resumes.finished.then(finished.resolve);
      return outcome;
    }
    finished.resolve(() => withSettlement(typeof outcome === 'function' ? outcome() : outcome, host.payment));
    return undefined;
  });
  return { work, resumed };
}

function withSettlement(answer: Reply, payment: HostPayment | undefined): Reply {
  if (!payment?.settlement) return answer;
  return { ...answer, meta: { ...answer.meta, 'x402/payment-response': payment.settlement } };
}

async function describeUnfinished({ tool, sessionId, describeWait }: Work, withinMs: number): Promise<Reply> {
  const described = describeWait?.().catch(ignoreError('describing a wait'));
  const { text, data } =
    (described && (await within(described, withinMs))?.value) ??
    reply(`${tool} has not finished, and goes on. Do not send it again: call session_watch for its result.`, {});
  return reply(text, { isUnfinished: true, sessionId, ...data });
}
