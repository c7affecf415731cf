import { z } from 'zod';
import { SESSION_RIGHTS } from '../../identity/credentials.ts';
import { Secrets } from '../../protocol/computer-settings.ts';
import { Task } from '../../protocol/hire.ts';
import { SignedReceipt } from '../../protocol/receipt.ts';
import { Session, SessionStatus } from '../../protocol/session.ts';
import { listRecords } from '../../sessions/records.ts';
import { rightOn } from '../http/access.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';
import { receiptOf } from './provenance.ts';

const ListQuery = z.object({
  status: SessionStatus.optional(),
  cursor: z
    .string()
    .regex(/^\w{1,64}$/)
    .optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});

export function sessionRoutes({ sessions, db }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/sessions',
        summary: 'Your sessions, newest first; without an API key, the public ones',
        access: 'public',
        query: ListQuery,
        answers: { 200: z.object({ sessions: z.array(Session), next: z.string().optional() }) },
      },
      async ({ c, query, accountId }) => {
        const records = await listRecords(db, { ...query, accountId, limit: query.limit + 1 });
        const page = records.slice(0, query.limit);
        const next = records.length > page.length ? page.at(-1)?.id : undefined;
        return c.json({ sessions: await sessions.summarize(page), next });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id',
        summary: 'One session',
        access: 'watch',
        answers: { 200: Session.extend({ access: z.enum(SESSION_RIGHTS).describe('What you may do with it') }) },
      },
      async ({ c, record, credential }) =>
        c.json({ ...(await sessions.summary(record)), access: rightOn(record, credential) }),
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
        await sessions.end(record.id, { reason: 'stopped' });
        const ended = (await sessions.find(record.id)) ?? record;
        return c.json({ ...(await sessions.summary(ended)), ...(await receiptOf(db, record.id)) });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/instructions',
        summary: 'Give the brain a follow-up',
        access: 'own',
        body: z.strictObject({ instruction: Task }),
        answers: { 202: z.object({ seq: z.int().describe('Its event. The next result after that answers it') }) },
      },
      ({ c, record, body }) => {
        const session = sessions.requireOpen(record.id);
        session.work.instruct(body.instruction);
        return c.json({ seq: session.log.size }, 202);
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
      ({ c, record, body }) => {
        const session = sessions.requireOpen(record.id);
        session.job.vault.add(body.secrets);
        const message = `Secrets added: ${Object.keys(body.secrets).join(', ')}`;
        session.report({ kind: 'log', topic: 'notice', message });
        return c.json({ names: session.job.vault.names() });
      },
    ),
  ];
}

/** Takes `{NAME: ...}` as well as `{secrets: {NAME: ...}}`. */
function withSecretsField(body: unknown): unknown {
  return typeof body === 'object' && body !== null && 'secrets' in body ? body : { secrets: body };
}
