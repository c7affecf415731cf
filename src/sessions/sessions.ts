import { hasCode } from '../base/errors.ts';
import type { SessionFiles } from '../files/session-files.ts';
import type { Ending } from '../protocol/endings.ts';
import type { InstructionResult } from '../protocol/result.ts';
import type { Session } from '../protocol/session.ts';
import type { Dependencies } from './dependencies.ts';
import { type EndingDependencies, signOrphan } from './ending.ts';
import { sessionEnded } from './errors.ts';
import type { OpenSession } from './open-session.ts';
import { PublicViewers } from './public-viewers.ts';
import { findRecord, type SessionRecord } from './records.ts';
import { readResults } from './results.ts';
import { openRetainedFiles } from './stored-files.ts';
import { summarize } from './summary.ts';
import type { LiveState, Watchable } from './watchable.ts';

type Deps = EndingDependencies & Pick<Dependencies, 'nodeId'>;

/** The sessions that other nodes run. */
export interface RemoteSessions {
  watch(record: Pick<SessionRecord, 'id' | 'nodeId'>, signal: AbortSignal): Promise<Watchable | undefined>;
  readStates(ids: string[]): Promise<Map<string, LiveState>>;
  end(record: SessionRecord, ending: Ending): Promise<void>;
}

/** The sessions that are open on this node. Its methods also reach those that other nodes run. */
export class Sessions {
  readonly publicViewers: PublicViewers;
  readonly #deps: Deps;
  readonly #remote: RemoteSessions;
  readonly #open = new Map<string, { session: OpenSession; ended: Promise<void> }>();
  /** These sessions' computers are gone, and their receipts wait for the database or the store. */
  readonly #unsigned = new Map<string, () => Promise<void>>();
  readonly #orphans = new Map<string, Promise<void>>();
  #isDraining = false;
  #isClosing = false;

  constructor(deps: Deps, remote: RemoteSessions) {
    this.#deps = deps;
    this.#remote = remote;
    this.publicViewers = new PublicViewers(deps);
  }

  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Holds a session until `life` settles, whether it was served or not. */
  add(session: OpenSession, life: Promise<unknown>): void {
    const { id } = session.record;
    const ended = Promise.allSettled([life]).then(() => {
      this.#open.delete(id);
      session.log.close();
    });
    this.#open.set(id, { session, ended });
    if (this.#isClosing) session.end({ cause: 'shutdown' });
  }

  /** Keeps a receipt that an outage held up, for `signWaiting`. `sign` may be called several times. */
  signLater(id: string, sign: () => Promise<void>): void {
    this.#unsigned.set(id, sign);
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

  /** The sessions of this process that have no receipt yet. */
  ownIds(): string[] {
    return [...this.#open.keys(), ...this.#unsigned.keys()];
  }

  /** Signs the receipts that had to wait, and throws while the outage lasts. Any other failure leaves the session to be closed as an orphan. */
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

  /** Follows an open session on any node, until the signal aborts. */
  async watch(record: Pick<SessionRecord, 'id' | 'nodeId'>, signal: AbortSignal): Promise<Watchable | undefined> {
    return this.findOpen(record.id) ?? this.#remote.watch(record, signal);
  }

  /** Reads the live states of open sessions on any node. */
  async readStates(ids: string[]): Promise<Map<string, LiveState>> {
    const states = await this.#remote.readStates(ids.filter((id) => !this.findOpen(id)));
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
    // The last process left it open. Whoever asks for it need not wait until the other orphans are closed.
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
    return summarize(this.#deps, records, (ids) => this.readStates(ids));
  }

  async summarizeOne(record: SessionRecord): Promise<Session> {
    const [summary] = await this.summarize([record]);
    return summary as Session;
  }

  async readResults(record: SessionRecord): Promise<InstructionResult[]> {
    await this.findOpen(record.id)?.log.flush();
    return readResults(this.#deps.db, record);
  }

  openFiles(record: SessionRecord): SessionFiles {
    return this.findOpen(record.id)?.files ?? openRetainedFiles(this.#deps, record);
  }

  /** Makes a session private, whether it is open here or has ended. */
  async unpublish(id: string): Promise<void> {
    this.findOpen(id)?.update({ visibility: 'private' });
    await this.#deps.db.updateTable('sessions').set({ visibility: 'private' }).where('id', '=', id).execute();
    await this.publicViewers.recheck();
  }

  /** Ends a session on whichever node runs it. Resolves once the receipt is signed. Safe to repeat. */
  async end(id: string, ending: Ending): Promise<void> {
    const open = this.#open.get(id);
    open?.session.end(ending);
    if (open) return open.ended;
    const record = await findRecord(this.#deps.db, id);
    if (record && !record.endedAt && record.nodeId !== this.#deps.nodeId) await this.#remote.end(record, ending);
  }

  /** Takes no more hires. */
  drain(): void {
    this.#isDraining = true;
  }

  /** Takes no more hires, and ends every session with its receipt. */
  async close(): Promise<void> {
    this.drain();
    this.#isClosing = true;
    while (this.#open.size > 0) {
      await Promise.all([...this.#open.keys()].map((id) => this.end(id, { cause: 'shutdown' })));
    }
  }
}
