import { z } from 'zod';
import { getAgent } from '../../accounts/agents.ts';
import { SESSION_RIGHTS } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { Secrets } from '../../protocol/computer-settings.ts';
import { storableText } from '../../protocol/fields.ts';
import { Task } from '../../protocol/hire.ts';
import { SignedReceipt } from '../../protocol/receipt.ts';
import { InstructionResult } from '../../protocol/result.ts';
import { IceServer, Session, SessionStatus } from '../../protocol/session.ts';
import { Delivery } from '../../protocol/webhook.ts';
import { listMembers } from '../../rooms/records.ts';
import { consentNeeded, mayUsePrivateData } from '../../sessions/agent-consent.ts';
import { listRecords } from '../../sessions/records.ts';
import { listDeliveries } from '../../sessions/webhooks.ts';
import { createIceServers } from '../config/video.ts';
import { rightOn } from '../http/access.ts';
import { ID_CURSOR, Next, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { requireReceipt } from './provenance.ts';

const ListQuery = pageQuery(ID_CURSOR).extend({
  status: z.enum([...SessionStatus.options, 'ended']).optional(),
  agentId: z.string().regex(ID_CURSOR, "must be an agent's id").optional(),
  roomId: z.string().regex(ID_CURSOR, "must be a room's id").optional(),
  search: storableText(200).optional().describe('Text in the task, in any case'),
  include: z.literal('public').optional().describe("Others' public sessions as well as your own"),
});

export function sessionRoutes({ sessions, db, settings }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/sessions',
        summary: 'Your sessions, newest first; without an API key, the public ones',
        access: 'public',
        scope: 'read',
        query: ListQuery,
        answers: { 200: z.object({ sessions: z.array(Session), next: Next }) },
      },
      async ({ c, query, credential }) => {
        const whose = { account: credential?.account ?? null, hirerAgentId: credential?.agentId ?? null };
        const { rows, next } = await paged(query, (limit) => listRecords(db, { ...query, ...whose, limit }));
        return c.json({ sessions: await sessions.summarize(rows), next });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id',
        summary: 'One session',
        access: 'watch',
        answers: {
          200: Session.extend({
            access: z.enum(SESSION_RIGHTS).describe('What you may do with it'),
            results: z.array(InstructionResult).describe('Each instruction with its result, oldest first'),
            iceServers: z.array(IceServer).describe('For WHEP'),
          }),
        },
      },
      async ({ c, record, credential }) =>
        c.json({
          ...(await sessions.summary(record)),
          results: await sessions.results(record),
          access: rightOn(record, credential),
          iceServers: record.endedAt ? [] : createIceServers(settings, record.id),
        }),
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/stop',
        summary: 'End a session and get its receipt; safe to repeat',
        access: 'own',
        answers: { 200: Session.extend(SignedReceipt.shape) },
      },
      async ({ c, record }) => {
        await sessions.end(record.id, { cause: 'stopped' });
        const ended = (await sessions.find(record.id)) ?? record;
        if (!ended.endedAt) {
          const message = 'This session has stopped, but its receipt cannot be stored yet. Ask again shortly.';
          throw new AgentComputerError('storage_unavailable', message, { retryAfterS: 5 });
        }
        return c.json({ ...(await sessions.summary(ended)), ...(await requireReceipt(db, record.id)) });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/instructions',
        summary: 'Give the brain a follow-up',
        access: 'own',
        body: z.strictObject({ instruction: Task }),
        answers: {
          202: z.object({
            seq: z.int().describe('Its event. The first result whose `answers` is at least this answers it'),
          }),
        },
      },
      ({ c, record, body }) => {
        const session = sessions.requireOpen(record.id);
        if (record.roomId) {
          const message = `This is a room's computer. Send the room a message: POST /api/rooms/${record.roomId}/messages.`;
          throw new AgentComputerError('conflict', message);
        }
        return c.json({ seq: session.brain.instruct(body.instruction) }, 202);
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/secrets',
        summary: 'Add secrets mid-run',
        access: 'own',
        body: z.preprocess(withSecretsField, z.strictObject({ secrets: Secrets })),
        answers: { 200: z.object({ names: z.array(z.string()) }) },
      },
      async ({ c, record, body }) => {
        const { hire: job } = sessions.requireOpen(record.id);
        const members = record.roomId ? await listMembers(db, record.roomId) : [];
        const agents = [job.agent, ...(await Promise.all(members.map(({ agentId }) => getAgent(db, agentId))))];
        const stranger = agents.find((agent) => !mayUsePrivateData(agent, record.accountId, job.request));
        if (stranger) throw consentNeeded(stranger, 'secrets');
        const session = sessions.requireOpen(record.id);
        session.hire.vault.add(body.secrets);
        const message = `Secrets added: ${Object.keys(body.secrets).join(', ')}`;
        session.report({ kind: 'log', topic: 'notice', message });
        return c.json({ names: session.hire.vault.names() });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/webhooks',
        summary: "How the session's webhooks fared",
        access: 'own',
        answers: { 200: z.object({ deliveries: z.array(Delivery) }) },
      },
      async ({ c, record }) => c.json({ deliveries: await listDeliveries(db, record.id) }),
    ),
  ];
}

/** Takes `{NAME: ...}` as well as `{secrets: {NAME: ...}}`. */
function withSecretsField(body: unknown): unknown {
  return typeof body === 'object' && body !== null && 'secrets' in body ? body : { secrets: body };
}
