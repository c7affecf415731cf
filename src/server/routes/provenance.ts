import { z } from 'zod';
import { exportPlaybook, formatPlaybook } from '../../brain/index.ts';
import { AgentComputerError } from '../../protocol/errors.ts';
import { SessionEvent } from '../../protocol/event.ts';
import { SignedReceipt } from '../../protocol/receipt.ts';
import { parseEvent, readEvents } from '../../provenance/event-log.ts';
import { findReceipt } from '../../provenance/receipts.ts';
import type { Database } from '../../store/database.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';
import { Seq } from './stream.ts';

const EventsQuery = z.object({
  cursor: Seq.optional().describe('`next` of the page before: the seq of the last event that you have'),
  after: Seq.optional().describe('The same as `cursor`'),
  limit: z.coerce.number().int().min(1).max(5000).default(1000),
});

export async function receiptOf(db: Database, sessionId: string): Promise<SignedReceipt> {
  const signed = await findReceipt(db, sessionId);
  if (signed) return signed;
  throw new AgentComputerError('session_not_ended', 'The receipt is signed when the session ends. Stop it, or wait.');
}

export function provenanceRoutes({ db, sessions, signingKeys }: Services): Route[] {
  async function eventsOf(sessionId: string, after?: number, limit?: number): Promise<SessionEvent[]> {
    await sessions.open(sessionId)?.log.flush();
    return (await readEvents(db, sessionId, after, limit)).map(parseEvent);
  }

  return [
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/events',
        summary: "The session's log",
        access: 'watch',
        query: EventsQuery,
        answers: { 200: z.object({ events: z.array(SessionEvent), next: z.string().optional() }) },
      },
      async ({ c, record, query: { cursor, after, limit } }) => {
        const found = await eventsOf(record.id, cursor ?? after, limit + 1);
        const events = found.slice(0, limit);
        return c.json({ events, next: found.length > limit ? String(events.at(-1)?.seq) : undefined });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/receipt',
        summary: 'The signed receipt of an ended session',
        access: 'watch',
        answers: { 200: SignedReceipt },
      },
      async ({ c, record }) => c.json(await receiptOf(db, record.id)),
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/playbook',
        summary: "The session's steps as a playbook, which replays with no model",
        access: 'own',
        query: z.object({ format: z.enum(['json', 'yaml']).default('json') }),
        answers: { 200: z.object({ playbook: z.record(z.string(), z.unknown()) }) },
      },
      async ({ c, record, query }) => {
        const origin = { startUrl: record.startUrl ?? undefined, task: record.task ?? undefined };
        const playbook = exportPlaybook(await eventsOf(record.id), origin);
        if (query.format === 'json') return c.json({ playbook });
        return c.body(formatPlaybook(playbook), 200, { 'Content-Type': 'application/yaml; charset=utf-8' });
      },
    ),
    route(
      {
        method: 'get',
        path: '/.well-known/jwks.json',
        summary: 'The keys that sign receipts, retired ones included',
        access: 'public',
        answers: { 200: z.object({ keys: z.array(z.record(z.string(), z.string())) }) },
      },
      async ({ c }) => c.json(await signingKeys.jwks()),
    ),
  ];
}
