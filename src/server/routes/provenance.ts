import { z } from 'zod';
import { exportPlaybook, formatPlaybook } from '../../brain/index.ts';
import { AgentComputerError } from '../../protocol/errors.ts';
import { SessionEvent } from '../../protocol/event.ts';
import { parseInput } from '../../protocol/fields.ts';
import { Bundle, EventProof, SignedCheckpoint } from '../../protocol/proofs.ts';
import { SignedReceipt } from '../../protocol/receipt.ts';
import { anchorsOf } from '../../provenance/anchors.ts';
import { parseEvent, readEvents } from '../../provenance/event-log.ts';
import { findReceipt } from '../../provenance/receipts.ts';
import type { Database } from '../../store/database.ts';
import { auditPath } from '../../verify/merkle.ts';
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

export function provenanceRoutes({ db, sessions, signingKeys, diary, billing }: Services): Route[] {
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
        path: '/api/sessions/:id/bundle',
        summary: 'The receipt with the whole log, its anchors and its diary entry, for `verify`',
        access: 'watch',
        answers: { 200: Bundle },
      },
      async ({ record: { id } }) => {
        const bundle: Bundle = {
          ...(await receiptOf(db, id)),
          events: await eventsOf(id),
          anchors: (await anchorsOf(db, [id])).get(id) ?? [],
          diary: await diary.entryFor(id),
          // The bill closed before the receipt was signed, so this only reads it.
          paymentsNow: (await billing.closeBill(id, { refundLastMinute: false })).payments,
        };
        return Response.json(bundle);
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/events/:seq/proof',
        summary: 'The receipt with one event and the proof that it belongs, for `verify`',
        access: 'watch',
        answers: { 200: SignedReceipt.extend({ proof: EventProof }) },
      },
      async ({ c, record: { id } }) => {
        const { seq } = parseInput(z.object({ seq: Seq }), c.req.param());
        const signed = await receiptOf(db, id);
        const events = await readEvents(db, id);
        const event = events[seq - 1];
        if (!event)
          throw new AgentComputerError('not_found', `This session's events are numbered 1 to ${events.length}.`);
        const path = await auditPath(
          events.map(({ body }) => body),
          seq - 1,
        );
        return Response.json({ ...signed, proof: { event: parseEvent(event), path } });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/checkpoint',
        summary: 'The signed root of the log so far. The stream sends these too',
        access: 'watch',
        answers: { 200: SignedCheckpoint },
      },
      async ({ c, record }) => {
        const session = sessions.requireOpen(record.id);
        await session.log.flush();
        return c.json(await session.checkpoint());
      },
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
