import type { VerifiedOrder } from '../commerce/billing.ts';
import { type Minted, mint, type SessionRight } from '../identity/credentials.ts';
import { AgentComputerError, messageOf } from '../protocol/errors.ts';
import type { EventBody } from '../protocol/event.ts';
import type { Files } from '../protocol/file.ts';
import { newId } from '../protocol/id.ts';
import type { Session } from '../protocol/session.ts';
import { TICKET_TTL_MS } from './control-links.ts';
import type { Dependencies } from './dependencies.ts';
import type { Ending } from './ending.ts';
import { HirerLimits, type Quota } from './hirer-limits.ts';
import type { Job } from './job.ts';
import { live } from './life.ts';
import { OpenSession, sessionEnded } from './open-session.ts';
import { findRecord, insertRecord, type SessionRecord } from './records.ts';
import { storedFiles } from './stored-files.ts';
import { summarize } from './summary.ts';
import { sealWebhook } from './webhooks.ts';

export interface Hired {
  record: SessionRecord;
  token: string;
  watchToken: string;
  controlTicket: string;
  /** For the PAYMENT-RESPONSE header. */
  settlement: string | undefined;
}

/** The sessions that are open on this node, and the way to hire one. */
export class Sessions {
  readonly #deps: Dependencies;
  readonly #open = new Map<string, { session: OpenSession; ended: Promise<void> }>();
  readonly #limits = new HirerLimits();
  #isClosing = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Lets a caller refuse a hire before asking for payment. It takes nothing: `hire` does. */
  requireCapacity({ request }: Job, quotas: Quota[]): void {
    if (this.#isClosing) throw shuttingDown();
    this.#limits.check(quotas);
    if (request.queueTimeoutS > 0 || this.#deps.runtime.hasCapacity()) return;
    const message = 'Every computer is in use. Try again shortly, or wait for one with queueTimeoutS.';
    throw new AgentComputerError('at_capacity', message, { retryAfterS: 5 });
  }

  /** Resolves when the session is live, or has to wait for capacity or for its payment. */
  async hire(job: Job, order: VerifiedOrder, quotas: Quota[]): Promise<Hired> {
    const deps = this.#deps;
    this.requireCapacity(job, quotas);
    // Taken before any await, so that racing hires cannot pass the cap.
    const slot = deps.runtime.hasCapacity() ? deps.runtime.reserve() : undefined;
    const leave = this.#limits.take(quotas);
    const record = newRecord(deps, job, order);
    const early: EventBody[] = [{ kind: 'lifecycle', status: 'provisioning' }];
    let report = (event: EventBody): unknown => early.push(event);
    const bill = await order
      .reserve(record.id, (event) => report(event))
      .catch((error) => {
        slot?.release();
        leave();
        throw error;
      });

    const grant = (kind: 'token' | 'ticket', right: SessionRight, ttlMs?: number): Minted =>
      mint({ kind, for: { sessionId: record.id }, scopes: [right], ttlMs });
    const token = grant('token', 'own');
    const watchToken = grant('token', 'watch');
    const ticket = grant('ticket', 'control', TICKET_TTL_MS);
    const stored = Promise.all([insertRecord(deps.db, record), deps.credentials.save(token, watchToken, ticket)]);
    const session = new OpenSession(deps, job, record, stored);
    report = (event) => session.report(event);
    early.forEach(report);
    if (this.#isClosing) session.end({ reason: 'shutdown' });

    const settlement = await new Promise<string | undefined>((answer, reject) => {
      const ended = live({ deps, session, bill, slot, stored, answer })
        .catch((error) => reject(failedStart(error, session)))
        .finally(() => {
          this.#open.delete(record.id);
          leave();
          session.log.close();
        });
      this.#open.set(record.id, { session, ended });
    });
    await stored;
    return { record, token: token.secret, watchToken: watchToken.secret, controlTicket: ticket.secret, settlement };
  }

  open(id: string): OpenSession | undefined {
    return this.#open.get(id)?.session;
  }

  requireOpen(id: string): OpenSession {
    const session = this.open(id);
    if (!session || session.ending) throw sessionEnded();
    return session;
  }

  openIds(): string[] {
    return [...this.#open.keys()];
  }

  async find(id: string): Promise<SessionRecord | undefined> {
    const open = this.#open.get(id);
    if (open && !open.session.ending) return open.session.record;
    // A session that is ending is neither usable nor signed, so wait until it is one or the other.
    await open?.ended;
    return findRecord(this.#deps.db, id);
  }

  summarize(records: SessionRecord[]): Promise<Session[]> {
    return summarize(this.#deps, records, (id) => this.open(id));
  }

  async summary(record: SessionRecord): Promise<Session> {
    const [summary] = await this.summarize([record]);
    return summary as Session;
  }

  files(record: SessionRecord): Files {
    return this.open(record.id)?.files ?? storedFiles(this.#deps, record);
  }

  /** Resolves once the receipt is signed. Safe to repeat. */
  async end(id: string, ending: Ending): Promise<void> {
    const open = this.#open.get(id);
    open?.session.end(ending);
    await open?.ended;
  }

  /** Takes no more hires, and ends every session with its receipt. */
  async close(): Promise<void> {
    this.#isClosing = true;
    while (this.#open.size > 0) {
      await Promise.all(this.openIds().map((id) => this.end(id, { reason: 'shutdown', ourFault: true })));
    }
  }
}

function newRecord(deps: Dependencies, job: Job, { payer }: VerifiedOrder): SessionRecord {
  const { clock, nodeId, media } = deps;
  const recording = media.video && media.recordingMs > 0 ? 'on' : 'none';
  const id = newId('ses');
  const { request, agent, vault, order } = job;
  const now = new Date(clock.now());
  return {
    id,
    accountId: order.accountId,
    hirerAgentId: job.hirer.agentId,
    payer: order.source.kind === 'x402' ? payer : null,
    agentId: agent.id,
    agentName: agent.name,
    roomId: job.room?.id ?? null,
    nodeId,
    tier: request.tier,
    isolation: null,
    drivenBy: job.drivenBy,
    task: request.task ? vault.scrub(request.task) : null,
    startUrl: request.startUrl ? vault.scrub(request.startUrl) : null,
    sealedWebhook: sealWebhook(deps, id, request.webhook),
    visibility: request.visibility,
    maxSpendUsd: request.maxSpendUsd ?? null,
    maxDurationS: request.maxDurationS,
    screen: null,
    recording: request.record ? recording : 'declined',
    recordingStartedAt: null,
    status: 'provisioning',
    endReason: null,
    result: null,
    error: null,
    createdAt: now,
    startedAt: null,
    paidUntil: null,
    heartbeatAt: now,
    endedAt: null,
    retainedUntil: null,
    sweptAt: null,
  };
}

function failedStart(error: unknown, { record, job, ending }: OpenSession): AgentComputerError {
  if (ending?.reason === 'shutdown') return shuttingDown();
  const known = error instanceof AgentComputerError && error.code !== 'session_ended' ? error : undefined;
  const message = job.vault.scrub(ending?.error?.message ?? messageOf(error));
  const detail = { ...job.vault.scrubDeep(known?.detail), sessionId: record.id };
  return new AgentComputerError(known?.code ?? 'start_failed', message, { detail });
}

export function shuttingDown(): AgentComputerError {
  return new AgentComputerError('shutting_down', 'This server is stopping. Try again when it is back.');
}
