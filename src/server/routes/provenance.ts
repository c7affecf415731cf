import { getAgent } from '../../accounts/agents.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { toReadableStream } from '../../base/http/streaming.ts';
import { exportPlaybook, formatPlaybook } from '../../brain/index.ts';
import type { PROVENANCE_ROUTES } from '../../protocol/api/provenance.ts';
import type { SessionEvent } from '../../protocol/event.ts';
import type { Bundle } from '../../protocol/proofs.ts';
import type { SignedReceipt } from '../../protocol/receipt.ts';
import { readAnchors } from '../../provenance/anchors.ts';
import { pageThroughEvents, parseEvent, readEvents } from '../../provenance/event-log.ts';
import { findReceipt } from '../../provenance/receipts.ts';
import { openRequestSigner } from '../../provenance/request-keys.ts';
import type { Database } from '../../store/database.ts';
import { auditPath } from '../../verify/merkle.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export async function requireReceipt(db: Database, sessionId: string): Promise<SignedReceipt> {
  const signed = await findReceipt(db, sessionId);
  if (signed) return signed;
  throw new AgentComputerError('session_not_ended', 'The receipt is signed when the session ends. Stop it, or wait.');
}

export function provenanceHandlers({
  db,
  sealer,
  issuer,
  sessions,
  signingKeys,
  diary,
  billing,
}: Services): Handlers<typeof PROVENANCE_ROUTES> {
  const flush = (sessionId: string): Promise<void> | undefined => sessions.findOpen(sessionId)?.log.flush();

  async function* readLeaves(sessionId: string): AsyncIterable<string> {
    for await (const { body } of pageThroughEvents(db, sessionId)) yield body;
  }

  /** A stored event is JSON already, so the log goes out a page at a time with no parsing. */
  async function* writeBundle(sessionId: string, rest: Omit<Bundle, 'events'>): AsyncIterable<string> {
    yield `${JSON.stringify(rest).slice(0, -1)},"events":[`;
    for await (const { seq, body } of pageThroughEvents(db, sessionId)) yield seq > 1 ? `,${body}` : body;
    yield ']}';
  }

  return {
    'GET /.well-known/jwks.json': () => signingKeys.jwks(),
    'GET /api/agents/:id/signature-directory': async ({ c, params }) => {
      const signer = await openRequestSigner({ db, sealer, issuer }, (await getAgent(db, params.id)).id);
      const { body, headers } = signer.describeDirectory();
      return c.body(body, 200, headers);
    },

    'GET /api/sessions/:id/receipt': ({ record }) => requireReceipt(db, record.id),

    'GET /api/sessions/:id/events': async ({ record, query: { cursor, limit } }) => {
      await flush(record.id);
      const page = await readEvents(db, record.id, cursor, limit);
      const last = page.at(-1)?.seq;
      const hasMore = last !== undefined && (await readEvents(db, record.id, last, 1)).length > 0;
      return { events: page.map(parseEvent), next: hasMore ? String(last) : undefined };
    },

    'GET /api/sessions/:id/bundle': async ({ c, record: { id } }) => {
      const rest = {
        ...(await requireReceipt(db, id)),
        anchors: (await readAnchors(db, [id])).get(id) ?? [],
        diary: await diary.findEntry(id),
        // The bill closed before the receipt was signed, so this only reads it.
        paymentsNow: (await billing.closeBill(id, { refundLastMinute: false })).payments,
      };
      return c.body(toReadableStream(writeBundle(id, rest)), 200, { 'Content-Type': 'application/json' });
    },

    'GET /api/sessions/:id/events/:seq/proof': async ({ record: { id }, params: { seq } }) => {
      const signed = await requireReceipt(db, id);
      const { size } = signed.receipt.log;
      const [event] = await readEvents(db, id, seq - 1, 1);
      if (event?.seq !== seq)
        throw new AgentComputerError('not_found', `This session's events are numbered 1 to ${size}.`);
      return { ...signed, proof: { event: parseEvent(event), path: await auditPath(readLeaves(id), seq - 1, size) } };
    },

    'GET /api/sessions/:id/checkpoint': async ({ record }) => {
      const session = sessions.requireOpen(record.id);
      await session.log.flush();
      return session.checkpoint();
    },

    'GET /api/sessions/:id/playbook': async ({ c, record, query }) => {
      await flush(record.id);
      const steps: SessionEvent[] = [];
      for await (const logged of pageThroughEvents(db, record.id)) {
        const event = parseEvent(logged);
        if (event.kind === 'action' && event.ok) steps.push(event);
      }
      const playbook = exportPlaybook(steps, {
        startUrl: record.startUrl ?? undefined,
        task: record.task ?? undefined,
      });
      if (query.format === 'json') return { playbook: { ...playbook } };
      return c.body(formatPlaybook(playbook), 200, { 'Content-Type': 'application/yaml; charset=utf-8' });
    },
  };
}
