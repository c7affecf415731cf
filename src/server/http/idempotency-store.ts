import { setTimeout as sleep } from 'node:timers/promises';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import type { Sealer } from '../../guard/sealer.ts';
import { sessionDeleted } from '../../sessions/erasure.ts';
import type { Database } from '../../store/database.ts';
import { isWorthKeeping, type KeyedRequest, keyConflict, replayOf, toStored } from './keyed-answer.ts';

const KEPT_MS = 24 * 3_600_000;
/** No request runs this long, so an unfinished one of this age belonged to a node that died. */
const ABANDONED_MS = 2 * 3_600_000;
const WAIT_MS = 60_000;
const POLL_MS = 50;
const MIN_KEYLESS_CHARS = 20;
/** Random hex digits of that length have fewer different characters than this about once in a billion. */
const MIN_KEYLESS_VARIETY = 4;

/** A settled payment is public on chain, so the key alone keeps others from replaying a keyless hire's tokens. */
export function requireUnguessable(key: string, field = 'Idempotency-Key', minChars = MIN_KEYLESS_CHARS): void {
  if (key.length >= minChars && new Set(key).size >= MIN_KEYLESS_VARIETY) return;
  throw invalidField(
    field,
    `with no API key it is a secret, so it needs ${minChars} or more random characters. Use a UUID.`,
  );
}

/** Gives the same answer to the same request with the same `Idempotency-Key`, also after a restart. */
export class IdempotencyStore {
  readonly #db: Database;
  readonly #sealer: Sealer;
  readonly #nodeId: string;

  constructor(db: Database, sealer: Sealer, nodeId: string) {
    this.#db = db;
    this.#sealer = sealer;
    this.#nodeId = nodeId;
  }

  parseKey(key: string | undefined, path: string, body: string): KeyedRequest | undefined {
    if (key === undefined) return undefined;
    if (/^[ -~]{1,255}$/.test(key)) return { key, digest: this.#sealer.digest('request', `${path}\n${body}`) };
    throw invalidField('Idempotency-Key', 'must be 1 to 255 printable ASCII characters.');
  }

  /** Says whether anyone has sent this very request before. It is asked before the payer is known. */
  async wasSent({ key, digest }: KeyedRequest): Promise<boolean> {
    const rows = this.#db.selectFrom('answers').select('key');
    return Boolean(await rows.where((row) => row.and({ key, requestDigest: digest })).executeTakeFirst());
  }

  /** Runs `respond` for the first request with this key. Later ones wait for its answer, and get it. */
  async once(
    scope: string,
    request: KeyedRequest,
    respond: () => Promise<Response>,
    { paymentId, sessionId }: { paymentId?: string; sessionId?: string } = {},
  ): Promise<Response> {
    const { key, digest } = request;
    const insert = this.#db
      .insertInto('answers')
      .values({ scope, key, requestDigest: digest, paymentId, sessionId, nodeId: this.#nodeId, createdAt: new Date() })
      .onConflict((conflict) => conflict.doNothing())
      .returning('key');
    while (!(await insert.executeTakeFirst())) {
      const earlier = await this.replay(scope, request);
      if (earlier) return earlier;
    }
    let response: Response | undefined;
    try {
      response = await respond();
      return response;
    } finally {
      await this.#finish(scope, key, response);
    }
  }

  /** Returns the stored answer. With a `paymentId`, it does so only if that payment came with this key. */
  async replay(scope: string, { key, digest }: KeyedRequest, paymentId?: string): Promise<Response | undefined> {
    const query = this.#db
      .selectFrom('answers')
      .selectAll()
      .where((row) => row.and({ scope, key, paymentId }));
    for (const giveUpAt = Date.now() + WAIT_MS; Date.now() < giveUpAt; await sleep(POLL_MS)) {
      const row = await query.executeTakeFirst();
      if (!row) return undefined;
      if (row.requestDigest !== digest) throw keyConflict();
      if (row.sealedAnswer === null) continue;
      if (row.sealedAnswer === '') throw sessionDeleted();
      return replayOf(JSON.parse(this.#sealer.open(`${scope}:${key}`, row.sealedAnswer)));
    }
    const message = 'The first request with this Idempotency-Key is still running. Try again shortly.';
    throw new AgentComputerError('conflict', message, { retryAfterS: 5 });
  }

  /** Forgets the requests that these nodes never answered, so that clients can send them again. */
  async dropUnfinished(nodeIds: string[]): Promise<void> {
    if (nodeIds.length === 0) return;
    await this.#db.deleteFrom('answers').where('nodeId', 'in', nodeIds).where('sealedAnswer', 'is', null).execute();
  }

  async sweep(): Promise<void> {
    const before = (ms: number): Date => new Date(Date.now() - ms);
    await this.#db
      .deleteFrom('answers')
      .where('createdAt', '<', before(ABANDONED_MS))
      .where((row) => row.or([row('sealedAnswer', 'is', null), row('createdAt', '<', before(KEPT_MS))]))
      .execute();
  }

  async #finish(scope: string, key: string, response: Response | undefined): Promise<void> {
    const thisRow = { scope, key };
    if (!response || !isWorthKeeping(response)) {
      await this.#db
        .deleteFrom('answers')
        .where((row) => row.and(thisRow))
        .execute();
      return;
    }
    // A hire's session did not exist when its key was stored.
    const sessionId = /^\/api\/sessions\/([\w-]+)$/.exec(response.headers.get('location') ?? '')?.[1];
    const answer = await toStored(response);
    await this.#db
      .updateTable('answers')
      .set({ sealedAnswer: this.#sealer.seal(`${scope}:${key}`, JSON.stringify(answer)), sessionId })
      .where((row) => row.and(thisRow))
      .execute();
  }
}
