import { z } from 'zod';
import { MAX_GIVEN_FILES } from '../protocol/given-file.ts';
import { HireRequest, Task } from '../protocol/hire.ts';
import {
  describeCost,
  describeEnd,
  describeEvent,
  type Result,
  type SessionEvent,
  type SessionHandle,
} from '../sdk/index.ts';
import { isStep } from '../sdk/wording.ts';
import { FileInput, loadFiles } from './file-input.ts';
import { ACTS, defineTool, READS, reply, sessionId, type Tool, type ToolCall } from './tool.ts';

const MAX_STEPS_SHOWN = 30;
/** This is long enough to read the events that are already in the log. */
const CATCH_UP_MS = 300;

const REPLY_WAIT_MS = 20_000;

const { task, clientCertificates: _, ...hireFields } = HireRequest.shape;

function describeResult({ status, summary, output, artifacts }: Result): string {
  const files = artifacts.length > 0 && `Files: ${artifacts.map(({ name }) => name).join(', ')}`;
  return [`Result (${status}): ${summary}`, JSON.stringify(output), files].filter(Boolean).join('\n');
}

const asksForPerson = (event: SessionEvent): boolean =>
  event.kind === 'control' && event.needsHuman !== null && event.holder?.kind !== 'person';

/** Follows the session until something needs the caller or the time is up, and says where it stands. */
async function watchSession(session: SessionHandle, after: number, waitMs: number, { signal, progress }: ToolCall) {
  const steps: string[] = [];
  let seq = after;
  let isAsking = false;
  const deadline = Date.now() + waitMs;
  const enough = new AbortController();
  let timer = setTimeout(() => enough.abort(), Math.max(waitMs, CATCH_UP_MS));
  try {
    for await (const event of session.events({ after, signal: AbortSignal.any([signal, enough.signal]) })) {
      seq = event.seq;
      if (isStep(event)) steps.push(describeEvent(event));
      if (isStep(event)) progress(describeEvent(event));
      const needsCaller = asksForPerson(event) || (event.kind === 'log' && event.result !== undefined);
      // A request for a person that has been answered since is no reason to stop waiting.
      const isAnswered = isAsking && event.kind === 'control' && event.needsHuman === null;
      if (event.kind === 'control') isAsking = event.needsHuman !== null;
      if (!needsCaller && !isAnswered) continue;
      clearTimeout(timer);
      timer = setTimeout(() => enough.abort(), Math.max(needsCaller ? 0 : deadline - Date.now(), CATCH_UP_MS));
    }
  } catch (error) {
    if (!enough.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }

  const info = await session.info({ signal });
  const { status, outcome, endReason, result, needsHuman, minutesBilled, paidUntil, error } = info;
  const controlUrl = needsHuman && info.access === 'own' ? await session.controlLink({ signal }) : undefined;
  const shown = steps.slice(-MAX_STEPS_SHOWN);
  const lines = [
    `${endReason ? describeEnd(endReason) : `The session is ${status}`}. Cost: ${describeCost(info)}.`,
    ...shown.map((step) => `- ${step}`),
    needsHuman &&
      `It needs a person: ${needsHuman.reason}${controlUrl ? `\nGive your user this link: ${controlUrl}` : ''}`,
    controlUrl &&
      !needsHuman?.profile &&
      'They can reply there, also with a secret code. Or pass on their words with session_act.',
    result && describeResult(result),
    !endReason && `To see what follows, call session_watch with after=${seq}.`,
  ];
  const data = {
    sessionId: session.id,
    status,
    outcome,
    endReason,
    result,
    error,
    needsHuman,
    controlUrl,
    minutesBilled,
    paidUntil,
  };
  return reply(lines.filter(Boolean).join('\n'), { ...data, steps: shown, after: seq });
}

export const SESSION_TOOLS: Tool[] = [
  defineTool({
    name: 'session_start',
    title: 'Start a browser session',
    description:
      'Starts an isolated browser, which may cost money by the minute. Leave taskPrompt out to drive it yourself with ' +
      "computer_observe and computer_do; give it to have the server's own agent do the work. Show your user the links.",
    input: z.strictObject({
      ...hireFields,
      files: z.array(FileInput).max(MAX_GIVEN_FILES).optional().describe('Files that the session starts with'),
      taskPrompt: task.describe("A task in plain language, for the server's agent"),
    }),
    annotations: ACTS,
    async run({ taskPrompt, files, ...request }, { state, payment }) {
      const own = state.secretsFor(request);
      const secrets = Object.keys(own).length > 0 ? { ...request.secrets, ...own } : request.secrets;
      const clientCertificates = request.roomId ? undefined : state.clientCertificates;
      const { id, streamUrl, watchUrl, controlUrl, token } = await state.hire(
        {
          ...request,
          secrets,
          clientCertificates,
          task: taskPrompt,
          files: files && (await loadFiles(files, state.openLocalFile)),
        },
        payment,
      );
      const offered = Object.entries(own).map(
        ([name, { domains = [] }]) => `\nYou may type {{${name}}} on ${domains.join(', ')}`,
      );
      const text = `Session ${id} started.\nYour user can watch at ${watchUrl}\nand take over (one use) at ${controlUrl}${offered.join('')}`;
      // A payer with no account has nothing else with which to collect the work after this connection.
      return reply(text, { sessionId: id, streamUrl, watchUrl, controlUrl, ...(payment && { token }) });
    },
  }),
  defineTool({
    name: 'session_watch',
    title: 'See how a session is doing',
    description: "A session's status, newest steps, cost and result. It waits while the server's agent works. Free.",
    input: z.strictObject({
      sessionId,
      after: z.int().min(0).default(0).describe('From the last reply, to get only what is new'),
      waitS: z.int().min(0).max(600).optional().describe('The longest wait for a result (default: 20)'),
    }),
    annotations: READS,
    async run({ sessionId: id, after, waitS }, call) {
      const session = await call.state.session(id);
      const { control, status, needsHuman } = await session.info(call);
      const isWorking = status === 'provisioning' || (control.holder?.kind === 'agent' && !needsHuman);
      return watchSession(session, after, (waitS ?? (isWorking ? 20 : 0)) * 1000, call);
    },
  }),
  defineTool({
    name: 'session_act',
    title: "Instruct the session's agent",
    description:
      "Gives the server's agent an instruction in plain language, and waits for its result. Needs a model on the server.",
    input: z.strictObject({ sessionId, instruction: Task }),
    annotations: ACTS,
    async run({ sessionId: id, instruction }, call) {
      const session = await call.state.session(id);
      const { needsHuman, drivenBy } = await session.info(call);
      // A playbook takes no instruction, but its question can be answered.
      if (needsHuman && drivenBy === 'playbook') {
        await session.reply({ text: instruction }, call);
        return watchSession(session, 0, REPLY_WAIT_MS, call);
      }
      const asked = new AbortController();
      let after = 0;
      const onEvent = (event: SessionEvent): void => {
        if (isStep(event)) call.progress(describeEvent(event));
        after = event.seq - 1;
        // The call ends early, because the host cannot show its user the link while it waits for this tool.
        if (asksForPerson(event)) asked.abort();
      };
      try {
        const result = await session.act(instruction, {
          onEvent,
          signal: AbortSignal.any([call.signal, asked.signal]),
        });
        return reply(describeResult(result), { sessionId: id, result });
      } catch (error) {
        if (!asked.signal.aborted) throw error;
        return watchSession(session, after, 0, call);
      }
    },
  }),
  defineTool({
    name: 'session_pay',
    title: 'Pay for a later minute',
    description:
      'Only for clients that sign x402 payments themselves: pays a minute, counted from 0, before it begins.',
    input: z.strictObject({ sessionId, minute: z.int().min(1) }),
    annotations: { ...ACTS, idempotentHint: true, openWorldHint: false },
    async run({ sessionId: id, minute }, { state, payment }) {
      const paid = await state.payMinute(id, minute, payment);
      return reply(`The payment for minute ${minute} is ${paid.state}.`, paid);
    },
  }),
  defineTool({
    name: 'session_stop',
    title: 'Stop a session',
    description: 'Ends a session and its billing, and returns its signed receipt. Safe to repeat.',
    input: z.strictObject({ sessionId }),
    annotations: { ...ACTS, idempotentHint: true, openWorldHint: false },
    async run({ sessionId: id }, { state }) {
      const { jws, ...receipt } = await (await state.session(id)).stop();
      const lines = [
        `${describeEnd(receipt.endReason)}. Cost: ${describeCost(receipt)}.`,
        receipt.result && describeResult(receipt.result),
      ];
      return reply(lines.filter(Boolean).join('\n'), { receipt, jws });
    },
  }),
];
