import { sql } from 'kysely';
import { systemClock } from '../base/clock.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { Mutex } from '../base/mutex.ts';
import { Notifier } from '../base/notifier.ts';
import type { EventBody, SessionEvent } from '../protocol/event.ts';
import type { Database } from '../store/database.ts';
import { canonicalJson } from '../verify/canonical-json.ts';

const PAGE_SIZE = 500;
const PAGE_BYTES = 2 * 2 ** 20;
const TAIL_SIZE = 256;
const WRITE_ATTEMPTS = 5;

/** An event with its bytes, which are what is stored, streamed and hashed. */
export interface LoggedEvent {
  seq: number;
  body: string;
}

export function stampEvent(event: EventBody, seq: number, ts: number): LoggedEvent {
  return { seq, body: canonicalJson(wellFormed({ ...event, seq, ts })) };
}

/** RFC 8785 refuses half a surrogate pair, which a page, or text cut to a length, can hold. */
export function wellFormed<Value>(value: Value): Value {
  const json = JSON.stringify(value);
  // JSON.stringify escapes a surrogate only when it stands alone.
  return JSON.parse(json.replace(/\\(?:\\|ud[89a-f]\w\w)/g, (match) => (match === '\\\\' ? match : '\uFFFD')));
}

export function parseEvent({ body }: LoggedEvent): SessionEvent {
  return JSON.parse(body);
}

/** Reads a page of the log. It holds at least one event if there is one, and stops early at `PAGE_BYTES`. */
export function readEvents(db: Database, sessionId: string, after = 0, limit = PAGE_SIZE): Promise<LoggedEvent[]> {
  const page = db
    .selectFrom('events')
    .select(['seq', 'body'])
    .select(sql<number>`sum(octet_length(body)) over (order by seq) - octet_length(body)`.as('bytesBefore'))
    .where('sessionId', '=', sessionId)
    .where('seq', '>', after)
    .orderBy('seq')
    .limit(limit);
  return db
    .selectFrom(page.as('page'))
    .select(['seq', 'body'])
    .where('bytesBefore', '<', PAGE_BYTES)
    .orderBy('seq')
    .execute();
}

export async function* pageThroughEvents(db: Database, sessionId: string, after = 0): AsyncIterable<LoggedEvent> {
  let page = await readEvents(db, sessionId, after);
  for (let last = page.at(-1); last; last = page.at(-1)) {
    yield* page;
    page = await readEvents(db, sessionId, last.seq);
  }
}

/** Returns the newest events, which stay in memory for followers: at least one, and no more than about a page. */
function tailOf(events: LoggedEvent[]): LoggedEvent[] {
  const tail = events.slice(-TAIL_SIZE);
  let size = tail.reduce((sum, { body }) => sum + body.length, 0);
  while (size > PAGE_BYTES && tail.length > 1) size -= tail.shift()?.body.length ?? 0;
  return tail;
}

/** The log of an open session. An event is shown only after it is stored, so a crash loses none that was seen. */
export class EventLog {
  readonly #db: Database;
  readonly #sessionId: string;
  readonly #nodeId: string | undefined;
  readonly #changes = new Notifier();
  readonly #unwritten: LoggedEvent[] = [];
  readonly #mutex = new Mutex();
  #tail: LoggedEvent[] = [];
  #size = 0;
  #bytes = 0;
  #state: 'open' | 'sealed' | 'closed' = 'open';

  /**
   * Writes wait for `ready`, because the session's own row must exist first. They fail once the session has ended or
   * another node has taken it, so that a node which was cut off cannot add events after the receipt.
   */
  constructor(db: Database, sessionId: string, ready: Promise<unknown> = Promise.resolve(), nodeId?: string) {
    this.#db = db;
    this.#sessionId = sessionId;
    this.#nodeId = nodeId;
    this.#mutex.run(() => ready);
  }

  get size(): number {
    return this.#size;
  }

  get bytes(): number {
    return this.#bytes;
  }

  append(event: EventBody): void {
    if (this.#state !== 'open') return;
    const logged = stampEvent(event, this.#size + 1, Date.now());
    this.#unwritten.push(logged);
    this.#size++;
    this.#bytes += Buffer.byteLength(logged.body);
    // The write is deferred because PGlite blocks the process, and the caller should be answered first. Events that
    // cannot be written stay queued, and `seal` reports the failure.
    setImmediate(() => this.flush().catch(ignoreError('writing events')));
  }

  flush(): Promise<void> {
    return this.#mutex.run(() => this.#write());
  }

  /** Stops taking events, and stores the rest. The final event is written later, together with the receipt. */
  seal(): Promise<void> {
    this.#state = 'sealed';
    return this.flush();
  }

  /** Lets followers read what remains, and end. */
  close(): void {
    this.#state = 'closed';
    this.#changes.notifyAll();
  }

  /** Yields every event after `after`, with no gap or repeat, until the log closes. */
  async *follow(after: number, signal: AbortSignal): AsyncIterable<LoggedEvent> {
    let cursor = after;
    while (!signal.aborted) {
      if (this.#state === 'closed') return yield* pageThroughEvents(this.#db, this.#sessionId, cursor);
      const isInTail = cursor + 1 >= (this.#tail[0]?.seq ?? 0);
      const page = isInTail
        ? this.#tail.filter((event) => event.seq > cursor)
        : await readEvents(this.#db, this.#sessionId, cursor);
      if (page.length === 0) await this.#changes.nextOrAbort(signal);
      yield* page;
      cursor = page.at(-1)?.seq ?? cursor;
    }
  }

  async #write(): Promise<void> {
    while (this.#unwritten.length > 0) {
      const batch = this.#unwritten.slice(0, PAGE_SIZE);
      await this.#insert(batch);
      this.#unwritten.splice(0, batch.length);
      this.#tail = tailOf([...this.#tail, ...batch]);
      this.#changes.notifyAll();
    }
  }

  async #insert(batch: LoggedEvent[]): Promise<void> {
    const values = sql.join(batch.map(({ seq, body }) => sql`(${seq}::integer, ${body}::text)`));
    // The row lock keeps another node from taking the session mid-write. The conflict clause makes a retry harmless.
    const insert = sql`
      with own as (
        select id from sessions
        where id = ${this.#sessionId} and ended_at is null and node_id = coalesce(${this.#nodeId ?? null}, node_id)
        for share
      ), written as (
        insert into events (session_id, seq, body)
        select id, seq, body from own, (values ${values}) as batch (seq, body)
        on conflict do nothing
      )
      select id from own`;
    for (let attempt = 1; ; attempt++) {
      const result = await insert.execute(this.#db).catch(async (error) => {
        if (attempt === WRITE_ATTEMPTS) throw error;
        await systemClock.sleep(50 * 2 ** attempt);
      });
      if (result?.rows.length === 0) throw new Error('This session has ended, or another node has taken it.');
      if (result) return;
    }
  }
}
