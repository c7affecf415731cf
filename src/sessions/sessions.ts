import type { Bill, VerifiedOrder } from '../commerce/billing.ts';
import { type Minted, mint, type SessionRight } from '../identity/credentials.ts';
import { Bell } from '../protocol/bell.ts';
import { AgentComputerError, hasCode, messageOf } from '../protocol/errors.ts';
import type { EventBody } from '../protocol/event.ts';
import type { Files } from '../protocol/file.ts';
import type { Session } from '../protocol/session.ts';
import type { Slot } from '../runtime/index.ts';
import { TICKET_TTL_MS } from './control-links.ts';
import type { Dependencies } from './dependencies.ts';
import type { Ending } from './ending.ts';
import type { HirePlan } from './hire-plan.ts';
import { type HirerLimits, localHirerLimits, type Quota } from './hirer-limits.ts';
import type { Job } from './job.ts';
import { live } from './life.ts';
import { newRecord } from './new-record.ts';
import { OpenSession, sessionEnded } from './open-session.ts';
import { findRecord, insertRecord, type SessionRecord } from './records.ts';
import { storedFiles } from './stored-files.ts';
import { summarize } from './summary.ts';
import type { LiveState, Watchable } from './watchable.ts';

export interface Hired {
  record: SessionRecord;
  token: string;
  watchToken: string;
  controlTicket: string;
  /** For the PAYMENT-RESPONSE header. */
  settlement: string | undefined;
}

/** The sessions that other nodes run. */
export interface Elsewhere {
  limits: HirerLimits;
  watch(record: Pick<SessionRecord, 'id' | 'nodeId'>, signal: AbortSignal): Promise<Watchable>;
  states(ids: string[]): Promise<Map<string, LiveState>>;
  end(record: SessionRecord, ending: Ending): Promise<void>;
}

/** The sessions that are open on this node, and the way to hire one. */
export class Sessions {
  /** Rings when a session opens or closes here. */
  readonly bell = new Bell();
  readonly #deps: Dependencies;
  readonly #elsewhere: Elsewhere | undefined;
  readonly #open = new Map<string, { session: OpenSession; ended: Promise<void> }>();
  /** Their computers are gone, and their receipts wait for the database or the store. */
  readonly #unsigned = new Map<string, () => Promise<void>>();
  readonly #limits: HirerLimits;
  #isDraining = false;
  #isClosing = false;

  constructor(deps: Dependencies, elsewhere?: Elsewhere) {
    this.#deps = deps;
    this.#elsewhere = elsewhere;
    this.#limits = elsewhere?.limits ?? localHirerLimits();
  }

  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Lets a caller refuse a hire before asking for payment. It takes nothing: `hire` does. */
  async requireCapacity(plan: HirePlan, quotas: Quota[]): Promise<void> {
    await this.#limits.check(quotas);
    this.#requirePlace(plan);
  }

  /** Resolves when the session is live, or has to wait for capacity or for its payment. */
  async hire(job: Job, order: VerifiedOrder, quotas: Quota[]): Promise<Hired> {
    const deps = this.#deps;
    const record = newRecord(deps, job, order);
    const leave = await this.#limits.take(record.id, quotas);
    let slot: Slot | undefined;
    const early: EventBody[] = [{ kind: 'lifecycle', status: 'provisioning' }];
    let report = (event: EventBody): unknown => early.push(event);
    let bill: Bill;
    try {
      // With no await between the two, so that racing hires cannot pass the cap.
      this.#requirePlace(job);
      slot = deps.runtime.hasCapacity() ? deps.runtime.reserve() : undefined;
      bill = await order.reserve(record.id, (event) => report(event));
    } catch (error) {
      slot?.release();
      await leave();
      throw error;
    }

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

    const signLater = (sign: () => Promise<void>): unknown => this.#unsigned.set(record.id, sign);
    const settlement = await new Promise<string | undefined>((answer, reject) => {
      const ended = live({ deps, session, bill, slot, stored, answer, signLater })
        .catch((error) => reject(failedStart(error, session)))
        .finally(() => {
          this.#open.delete(record.id);
          leave();
          session.log.close();
          this.bell.ring();
        });
      this.#open.set(record.id, { session, ended });
      this.bell.ring();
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

  allOpen(): OpenSession[] {
    return [...this.#open.values()].map(({ session }) => session);
  }

  /** Those that this process has not signed yet. */
  ownIds(): string[] {
    return [...this.#open.keys(), ...this.#unsigned.keys()];
  }

  /** Throws while the outage lasts. Any other failure leaves the session to be closed as an orphan. */
  async signWaiting(): Promise<void> {
    for (const [id, sign] of this.#unsigned) {
      const record = await findRecord(this.#deps.db, id);
      if (record && !record.endedAt && record.nodeId === this.#deps.nodeId) {
        await sign().catch((err) => {
          if (hasCode(err, 'storage_unavailable')) throw err;
          this.#deps.logger.error({ err, sessionId: id }, 'could not sign a receipt');
        });
      }
      this.#unsigned.delete(id);
    }
  }

  /** An open session on any node, until the signal aborts. */
  async watch(record: Pick<SessionRecord, 'id' | 'nodeId'>, signal: AbortSignal): Promise<Watchable | undefined> {
    return this.open(record.id) ?? this.#elsewhere?.watch(record, signal);
  }

  /** Of open sessions on any node. */
  async states(ids: string[]): Promise<Map<string, LiveState>> {
    const states = (await this.#elsewhere?.states(ids.filter((id) => !this.open(id)))) ?? new Map();
    for (const session of ids.flatMap((id) => this.open(id) ?? [])) states.set(session.record.id, session.state);
    return states;
  }

  async find(id: string): Promise<SessionRecord | undefined> {
    const open = this.#open.get(id);
    if (open && !open.session.ending) return open.session.record;
    // A session that is ending is neither usable nor signed, so wait until it is one or the other.
    await open?.ended;
    return findRecord(this.#deps.db, id);
  }

  summarize(records: SessionRecord[]): Promise<Session[]> {
    return summarize(this.#deps, records, (ids) => this.states(ids));
  }

  async summary(record: SessionRecord): Promise<Session> {
    const [summary] = await this.summarize([record]);
    return summary as Session;
  }

  files(record: SessionRecord): Files {
    return this.open(record.id)?.files ?? storedFiles(this.#deps, record);
  }

  /** Ends it on whichever node runs it. Resolves once the receipt is signed. Safe to repeat. */
  async end(id: string, ending: Ending): Promise<void> {
    const open = this.#open.get(id);
    open?.session.end(ending);
    if (open || !this.#elsewhere) return open?.ended;
    const record = await findRecord(this.#deps.db, id);
    if (record && !record.endedAt && record.nodeId !== this.#deps.nodeId) await this.#elsewhere.end(record, ending);
  }

  /** Takes no more hires. */
  drain(): void {
    this.#isDraining = true;
    this.bell.ring();
  }

  /** Takes no more hires, and ends every session with its receipt. */
  async close(): Promise<void> {
    this.drain();
    this.#isClosing = true;
    while (this.#open.size > 0) {
      await Promise.all([...this.#open.keys()].map((id) => this.end(id, { reason: 'shutdown', ourFault: true })));
    }
  }

  #requirePlace({ request }: HirePlan): void {
    if (this.#isDraining) throw shuttingDown();
    if (request.queueTimeoutS > 0 || this.#deps.runtime.hasCapacity()) return;
    const message = 'Every computer is in use. Try again shortly, or wait for one with queueTimeoutS.';
    throw new AgentComputerError('at_capacity', message, { retryAfterS: 5 });
  }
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
