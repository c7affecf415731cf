import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { toReadableStream } from '../../base/http/streaming.ts';
import { exportPlaybook, formatPlaybook } from '../../brain/index.ts';
import { SessionEvent } from '../../protocol/event.ts';
import { parseInput } from '../../protocol/fields.ts';
import { Bundle, EventProof, SignedCheckpoint } from '../../protocol/proofs.ts';
import { SignedReceipt } from '../../protocol/receipt.ts';
import { readAnchors } from '../../provenance/anchors.ts';
import { pageThroughEvents, parseEvent, readEvents } from '../../provenance/event-log.ts';
import { findReceipt } from '../../provenance/receipts.ts';
import type { Database } from '../../store/database.ts';
import { auditPath } from '../../verify/merkle.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { Seq } from './stream.ts';

const EventsQuery = z.object({
  cursor: Seq.optional().describe('`next` of the page before: the seq of the last event that you have'),
  after: Seq.optional().describe('The same as `cursor`'),
  limit: z.coerce.number().int().min(1).max(5000).default(1000),
});

export async function requireReceipt(db: Database, sessionId: string): Promise<SignedReceipt> {
  const signed = await findReceipt(db, sessionId);
  if (signed) return signed;
  throw new AgentComputerError('session_not_ended', 'The receipt is signed when the session ends. Stop it, or wait.');
}

export function provenanceRoutes({ db, sessions, signingKeys, diary, billing }: Services): Route[] {
  const flush = (sessionId: string): Promise<void> | undefined => sessions.findOpen(sessionId)?.log.flush();

  async function* leavesOf(sessionId: string): AsyncIterable<string> {
    for await (const { body } of pageThroughEvents(db, sessionId)) yield body;
  }

  /** A stored event is JSON already, so the log goes out a page at a time with no parsing. */
  async function* bundleJson(sessionId: string, rest: Omit<Bundle, 'events'>): AsyncIterable<Uint8Array> {
    yield Buffer.from(`${JSON.stringify(rest).slice(0, -1)},"events":[`);
    for await (const { seq, body } of pageThroughEvents(db, sessionId)) yield Buffer.from(seq > 1 ? `,${body}` : body);
    yield Buffer.from(']}');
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
        await flush(record.id);
        const page = await readEvents(db, record.id, cursor ?? after, limit);
        const last = page.at(-1)?.seq;
        const hasMore = last !== undefined && (await readEvents(db, record.id, last, 1)).length > 0;
        return c.json({ events: page.map(parseEvent), next: hasMore ? String(last) : undefined });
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
      async ({ c, record }) => c.json(await requireReceipt(db, record.id)),
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/bundle',
        summary: 'The receipt with the whole log, its anchors and its diary entry, for `verify`',
        access: 'watch',
        answers: { 200: Bundle },
      },
      async ({ c, record: { id } }) => {
        const rest = {
          ...(await requireReceipt(db, id)),
          anchors: (await readAnchors(db, [id])).get(id) ?? [],
          diary: await diary.findEntry(id),
          // The bill closed before the receipt was signed, so this only reads it.
          paymentsNow: (await billing.closeBill(id, { refundLastMinute: false })).payments,
        };
        return c.body(toReadableStream(bundleJson(id, rest)), 200, { 'Content-Type': 'application/json' });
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
        const signed = await requireReceipt(db, id);
        const { size } = signed.receipt.log;
        const [event] = await readEvents(db, id, seq - 1, 1);
        if (event?.seq !== seq)
          throw new AgentComputerError('not_found', `This session's events are numbered 1 to ${size}.`);
        const path = await auditPath(leavesOf(id), seq - 1, size);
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
        await flush(record.id);
        const steps: SessionEvent[] = [];
        for await (const logged of pageThroughEvents(db, record.id)) {
          const event = parseEvent(logged);
          if (event.kind === 'action' && event.ok) steps.push(event);
        }
        const playbook = exportPlaybook(steps, origin);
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
