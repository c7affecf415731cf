import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { Mutex } from '../base/mutex.ts';
import { Notifier } from '../base/notifier.ts';
import type { Bill, VerifiedOrder } from '../commerce/billing.ts';
import type { Files } from '../ports/files.ts';
import type { Ending } from '../protocol/endings.ts';
import type { EventBody } from '../protocol/event.ts';
import type { InstructionResult } from '../protocol/result.ts';
import type { Session } from '../protocol/session.ts';
import type { Slot } from '../runtime/index.ts';
import type { Dependencies } from './dependencies.ts';
import type { HirePlan } from './hire-plan.ts';
import { mintHireTokens } from './hire-tokens.ts';
import { type HirerLimits, localHirerLimits, type Quota } from './hirer-limits.ts';
import type { PreparedHire } from './job.ts';
import { live } from './life.ts';
import { newRecord } from './new-record.ts';
import { OpenSession, sessionEnded } from './open-session.ts';
import { signOrphan } from './orphans.ts';
import { PublicViewers } from './public-viewers.ts';
import { findRecord, insertRecord, type SessionRecord } from './records.ts';
import { readResults } from './results.ts';
import { openRetainedFiles } from './stored-files.ts';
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
export interface RemoteSessions {
  limits: HirerLimits;
  watch(record: Pick<SessionRecord, 'id' | 'nodeId'>, signal: AbortSignal): Promise<Watchable>;
  states(ids: string[]): Promise<Map<string, LiveState>>;
  end(record: SessionRecord, ending: Ending): Promise<void>;
}

/** The sessions that are open on this node, and the way to hire one. */
export class Sessions {
  /** Rings when a session opens or closes here. */
  readonly changes = new Notifier();
  readonly publicViewers: PublicViewers;
  readonly #deps: Dependencies;
  readonly #remote: RemoteSessions | undefined;
  readonly #open = new Map<string, { session: OpenSession; ended: Promise<void> }>();
  /** Their computers are gone, and their receipts wait for the database or the store. */
  readonly #unsigned = new Map<string, () => Promise<void>>();
  readonly #orphans = new Map<string, Promise<void>>();
  readonly #limits: HirerLimits;
  readonly #fileChanges = new Mutex();
  #isDraining = false;
  #isClosing = false;

  constructor(deps: Dependencies, elsewhere?: RemoteSessions) {
    this.#deps = deps;
    this.#remote = elsewhere;
    this.publicViewers = new PublicViewers(deps);
    this.#limits = elsewhere?.limits ?? localHirerLimits();
  }

  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Lets a caller refuse a hire before asking for payment. It takes nothing: `hire` does. */
  async requireCapacity(plan: HirePlan, quotas: Quota[]): Promise<void> {
    await this.#limits.check(quotas);
    this.#requireSlot(plan);
  }

  /** Resolves when the session is live, or has to wait for capacity or for its payment. */
  async hire(job: PreparedHire, order: VerifiedOrder, quotas: Quota[]): Promise<Hired> {
    const deps = this.#deps;
    const record = newRecord(deps, job, order);
    const leave = await this.#limits.take(record.id, quotas);
    let slot: Slot | undefined;
    const early: EventBody[] = [{ kind: 'lifecycle', status: 'provisioning' }];
    let report = (event: EventBody): unknown => early.push(event);
    let bill: Bill;
    try {
      // With no await between the two, so that racing hires cannot pass the cap.
      this.#requireSlot(job);
      slot = deps.runtime.hasCapacity() ? deps.runtime.reserve() : undefined;
      bill = await order.reserve(record.id, (event) => report(event));
    } catch (error) {
      slot?.release();
      await leave();
      throw error;
    }

    const { token, watchToken, ticket } = mintHireTokens(deps, job, record.id);
    const stored = Promise.all([insertRecord(deps.db, record), deps.credentials.save(token, watchToken, ticket)]);
    const session = new OpenSession(deps, job, record, stored);
    report = (event) => session.report(event);
    early.forEach(report);
    if (this.#isClosing) session.end({ cause: 'shutdown' });

    const signLater = (sign: () => Promise<void>): unknown => this.#unsigned.set(record.id, sign);
    const settlement = await new Promise<string | undefined>((answer, reject) => {
      const ended = live({ deps, session, bill, slot, stored, answer, signLater })
        .catch((error) => reject(failedStart(error, session)))
        .finally(() => {
          this.#open.delete(record.id);
          leave();
          session.log.close();
          this.changes.notifyAll();
        });
      this.#open.set(record.id, { session, ended });
      this.changes.notifyAll();
    });
    await stored;
    return { record, token: token.secret, watchToken: watchToken.secret, controlTicket: ticket.secret, settlement };
  }

  findOpen(id: string): OpenSession | undefined {
    return this.#open.get(id)?.session;
  }

  requireOpen(id: string): OpenSession {
    const session = this.findOpen(id);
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
    return this.findOpen(record.id) ?? this.#remote?.watch(record, signal);
  }

  /** Of open sessions on any node. */
  async states(ids: string[]): Promise<Map<string, LiveState>> {
    const states = (await this.#remote?.states(ids.filter((id) => !this.findOpen(id)))) ?? new Map();
    for (const session of ids.flatMap((id) => this.findOpen(id) ?? [])) states.set(session.record.id, session.state);
    return states;
  }

  async find(id: string): Promise<SessionRecord | undefined> {
    const open = this.#open.get(id);
    if (open && !open.session.ending) return open.session.record;
    // A session that is ending is neither usable nor signed, so wait until it is one or the other.
    await open?.ended;
    const record = await findRecord(this.#deps.db, id);
    if (!record || record.endedAt || record.nodeId !== this.#deps.nodeId || open || this.ownIds().includes(id))
      return record;
    // The last process left it open. Whoever asks for it need not wait for the other orphans' turn.
    await this.closeOrphan(record);
    return findRecord(this.#deps.db, id);
  }

  /** Signs a session whose process is gone. Callers that come together share one attempt. */
  closeOrphan(record: SessionRecord): Promise<void> {
    const closing =
      this.#orphans.get(record.id) ?? signOrphan(this.#deps, record).finally(() => this.#orphans.delete(record.id));
    this.#orphans.set(record.id, closing);
    return closing;
  }

  summarize(records: SessionRecord[]): Promise<Session[]> {
    return summarize(this.#deps, records, (ids) => this.states(ids));
  }

  async summary(record: SessionRecord): Promise<Session> {
    const [summary] = await this.summarize([record]);
    return summary as Session;
  }

  async results(record: SessionRecord): Promise<InstructionResult[]> {
    await this.findOpen(record.id)?.log.flush();
    return readResults(this.#deps.db, record);
  }

  files(record: SessionRecord): Files {
    return this.findOpen(record.id)?.files ?? openRetainedFiles(this.#deps, record);
  }

  /** Deletes one of a session's own files. Each change rewrites the folder's index, so they go one at a time. */
  removeFile(record: SessionRecord, name: string): Promise<void> {
    const files = this.findOpen(record.id)?.files ?? openRetainedFiles(this.#deps, record);
    return this.#fileChanges.run(() => files.remove(name));
  }

  /** Makes a session private, whether it is open here or has ended. */
  async unpublish(id: string): Promise<void> {
    this.findOpen(id)?.update({ visibility: 'private' });
    await this.#deps.db.updateTable('sessions').set({ visibility: 'private' }).where('id', '=', id).execute();
    await this.publicViewers.recheck();
  }

  /** Ends it on whichever node runs it. Resolves once the receipt is signed. Safe to repeat. */
  async end(id: string, ending: Ending): Promise<void> {
    const open = this.#open.get(id);
    open?.session.end(ending);
    if (open || !this.#remote) return open?.ended;
    const record = await findRecord(this.#deps.db, id);
    if (record && !record.endedAt && record.nodeId !== this.#deps.nodeId) await this.#remote.end(record, ending);
  }

  /** Takes no more hires. */
  drain(): void {
    this.#isDraining = true;
    this.changes.notifyAll();
  }

  /** Takes no more hires, and ends every session with its receipt. */
  async close(): Promise<void> {
    this.drain();
    this.#isClosing = true;
    while (this.#open.size > 0) {
      await Promise.all([...this.#open.keys()].map((id) => this.end(id, { cause: 'shutdown' })));
    }
  }

  #requireSlot({ request }: HirePlan): void {
    if (this.#isDraining) throw shuttingDown();
    if (request.queueTimeoutS > 0 || this.#deps.runtime.hasCapacity()) return;
    const message = 'Every computer is in use. Try again shortly, or wait for one with queueTimeoutS.';
    throw new AgentComputerError('at_capacity', message, { retryAfterS: 5 });
  }
}

function failedStart(error: unknown, { record, hire: job, ending }: OpenSession): AgentComputerError {
  if (ending?.cause === 'shutdown') return shuttingDown();
  const known = error instanceof AgentComputerError && error.code !== 'session_ended' ? error : undefined;
  const message = job.vault.scrub(ending?.error?.message ?? messageOf(error));
  const detail = { ...job.vault.scrubDeep(known?.detail), sessionId: record.id };
  return new AgentComputerError(known?.code ?? 'start_failed', message, { detail });
}

export function shuttingDown(): AgentComputerError {
  return new AgentComputerError('shutting_down', 'This server is stopping. Try again when it is back.');
}
