import { ignoreError } from '../base/ignored-errors.ts';
import { Notifier } from '../base/notifier.ts';
import { type LoggedEvent, pageThroughEvents, parseEvent, readEvents } from '../provenance/event-log.ts';
import type { Database } from '../store/database.ts';

const PAGE_SIZE = 500;
const TAIL_SIZE = 256;

/** The log of a session on another node. Redis brings its events early; whatever Redis loses comes from Postgres. */
export class RemoteLog {
  readonly #db: Database;
  readonly #sessionId: string;
  readonly #onFollowers: () => void;
  readonly #changes = new Notifier();
  #tail: LoggedEvent[] = [];
  #size = 0;
  #hasEnded = false;
  #followers = 0;
  #catchingUp: Promise<void> | undefined;

  constructor(db: Database, sessionId: string, onFollowers: () => void) {
    this.#db = db;
    this.#sessionId = sessionId;
    this.#onFollowers = onFollowers;
  }

  get size(): number {
    return this.#size;
  }

  get isFollowed(): boolean {
    return this.#followers > 0;
  }

  /** Takes an event that Redis brought. It is already in Postgres. */
  hear(event: LoggedEvent): void {
    if (event.seq === this.#size + 1) this.#add(event);
    else if (event.seq > this.#size && this.isFollowed) this.catchUp().catch(ignoreError('catching up with a log'));
  }

  catchUp(): Promise<void> {
    this.#catchingUp ??= this.#readNew().finally(() => {
      this.#catchingUp = undefined;
    });
    return this.#catchingUp;
  }

  /** Yields every event after `after`, with no gap or repeat, up to the session's last. */
  async *follow(after: number, signal: AbortSignal): AsyncIterable<LoggedEvent> {
    if (!this.isFollowed) await this.catchUp();
    if (++this.#followers === 1) this.#onFollowers();
    try {
      for (let cursor = after; !signal.aborted; ) {
        if (cursor >= this.#size) {
          if (this.#hasEnded) return;
          await this.#changes.nextOrAbort(signal);
          continue;
        }
        const isInTail = cursor + 1 >= (this.#tail[0]?.seq ?? 0);
        const page = isInTail
          ? this.#tail.filter(({ seq }) => seq > cursor)
          : await readEvents(this.#db, this.#sessionId, cursor, PAGE_SIZE);
        yield* page;
        cursor = page.at(-1)?.seq ?? cursor;
      }
    } finally {
      if (--this.#followers === 0) this.#onFollowers();
    }
  }

  async #readNew(): Promise<void> {
    for await (const event of this.#size === 0 ? await this.#readNewest() : this.#readOn()) {
      if (event.seq > this.#size) this.#add(event);
    }
  }

  #readOn(): AsyncIterable<LoggedEvent> {
    return pageThroughEvents(this.#db, this.#sessionId, this.#size);
  }

  /** A long log is not read whole just to learn its size. */
  #readNewest(): Promise<LoggedEvent[]> {
    const events = this.#db.selectFrom('events').select(['seq', 'body']).where('sessionId', '=', this.#sessionId);
    return events.orderBy('seq', 'desc').limit(1).execute();
  }

  #add(event: LoggedEvent): void {
    const before = event.seq === this.#size + 1 ? this.#tail.slice(1 - TAIL_SIZE) : [];
    this.#tail = [...before, event];
    this.#size = event.seq;
    const parsed = parseEvent(event);
    this.#hasEnded = parsed.kind === 'lifecycle' && parsed.endReason !== undefined;
    this.#changes.notifyAll();
  }
}
