import { z } from 'zod';
import { Task } from '../protocol/hire.ts';
import { describeCost, describeEnd, describeEvent, type SessionEvent } from '../sdk/index.ts';
import { isStep } from '../sdk/wording.ts';
import { joinLines, reply } from './reply.ts';
import { START_TOOL } from './start-tool.ts';
import { ACTS, defineTool, READS, sessionId, type Tool } from './tool.ts';
import { asksForPerson, describeResult, waitForHandBack, watchSession } from './watch-session.ts';

const REPLY_WAIT_MS = 20_000;

export const SESSION_TOOLS: Tool[] = [
  START_TOOL,
  defineTool({
    name: 'session_watch',
    description: "Waits for an unfinished call, a person or the server's agent. Gives status, steps, cost and result.",
    input: z.strictObject({
      sessionId,
      after: z.int().min(0).default(0),
      waitS: z.int().min(0).max(600).optional(),
      link: z.boolean().optional().describe('Make a new takeover link'),
    }),
    annotations: READS,
    async run({ sessionId: id, after, waitS, link }, call) {
      const unfinished = link ? undefined : call.state.unfinished.find({ sessionId: id });
      if (unfinished) return { resumes: unfinished, waitMs: waitS === undefined ? undefined : waitS * 1000 };
      const session = await call.session(id);
      if (link) {
        const controlUrl = await session.controlLink(call);
        return reply(`Your user can take over (one use) at ${controlUrl}`, { sessionId: session.id, controlUrl });
      }
      const { control, status, needsHuman } = await session.info(call);
      if (control.holder?.kind === 'person') {
        await waitForHandBack(session, waitS === undefined ? call.maxWaitMs : waitS * 1000, call);
        return watchSession(session, after, 0, call);
      }
      const isWorking = status === 'provisioning' || (control.holder?.kind === 'agent' && !needsHuman);
      return watchSession(session, after, (waitS ?? (isWorking ? 20 : 0)) * 1000, call);
    },
  }),
  defineTool({
    name: 'session_act',
    description: "Instructs the server's own agent in plain language, if it has a model.",
    input: z.strictObject({ sessionId, instruction: Task }),
    annotations: ACTS,
    async run({ sessionId: id, instruction }, call) {
      const session = await call.session(id);
      const { needsHuman, drivenBy } = await session.info(call);
      const asking = call.state.unfinished.find({ sessionId: session.id, tool: 'computer_do' });
      if (needsHuman && asking?.describeWait) {
        await session.reply({ text: instruction }, call);
        return { resumes: asking };
      }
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
        return reply(describeResult(result), { sessionId: session.id, result });
      } catch (error) {
        if (!asked.signal.aborted) throw error;
        return watchSession(session, after, 0, call);
      }
    },
  }),
  defineTool({
    name: 'session_pay',
    group: 'payments',
    description:
      'Only for clients that sign x402 payments themselves: pays a minute, counted from 0, before it begins.',
    input: z.strictObject({ sessionId, minute: z.int().min(1) }),
    annotations: { ...ACTS, idempotentHint: true, openWorldHint: false },
    async run({ sessionId: id, minute }, { state, payment, session }) {
      const paid = await state.payMinute((await session(id)).id, minute, payment);
      return reply(`The payment for minute ${minute} is ${paid.state}.`, paid);
    },
  }),
  defineTool({
    name: 'session_stop',
    description: 'Ends the session and its billing.',
    input: z.strictObject({ sessionId }),
    annotations: { ...ACTS, idempotentHint: true, openWorldHint: false },
    async run({ sessionId: id }, { state, session: findSession }) {
      const session = await findSession(id);
      const { jws, ...receipt } = await session.stop();
      state.noteStop(session.id);
      const text = joinLines(
        `${describeEnd(receipt.endReason, receipt.reachedCap)}. Cost: ${describeCost(receipt)}.`,
        receipt.result && describeResult(receipt.result),
      );
      return reply(text, { receipt, jws });
    },
  }),
];
