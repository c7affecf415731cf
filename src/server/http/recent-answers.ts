import { AgentComputerError } from '../../base/errors.ts';
import { sha256Hex } from '../../base/hash.ts';
import {
  isWorthKeeping,
  type KeyedRequest,
  keyConflict,
  replayOf,
  type StoredAnswer,
  toStored,
} from './keyed-answer.ts';

const KEPT_MS = 10 * 60_000;
const MAX_CHARS = 32 * 2 ** 20;
const MAX_KEYS_PER_SESSION = 10_000;

interface Entry {
  digest: string;
  /** Resolves with undefined if the request may be sent again. */
  answer: Promise<StoredAnswer | undefined>;
  chars: number;
  timer?: NodeJS.Timeout;
}

/**
 * Gives the same answer to a repeated action. An answer shows a page, so it stays out of the database. Memory is
 * enough, because a computer ends with the process that runs it, and no action can then be done again.
 */
export class RecentAnswers {
  readonly #entries = new Map<string, Entry>();
  /** The keys that an open session has answered, which outlast their answers. */
  readonly #usedKeys = new WeakMap<object, Set<string>>();
  #chars = 0;

  /** `session` is the open session, if there is one. */
  async once(
    scope: string,
    { key, digest }: KeyedRequest,
    respond: () => Promise<Response>,
    session: object | undefined,
  ): Promise<Response> {
    const id = sha256Hex(`${scope}\n${key}`).slice(0, 32);
    for (let earlier = this.#entries.get(id); earlier; earlier = this.#entries.get(id)) {
      if (earlier.digest !== digest) throw keyConflict();
      const answer = await earlier.answer;
      if (answer) return replayOf(answer);
    }
    if (session && this.#usedKeys.get(session)?.has(id)) {
      const message = 'The action with this Idempotency-Key was answered, and its answer is gone. Observe the page.';
      throw new AgentComputerError('idempotency_conflict', message);
    }
    const responding = respond().then(async (response) => ({ response, stored: await toStored(response) }));
    const entry: Entry = {
      digest,
      chars: 0,
      answer: responding.then(
        ({ response, stored }) => (isWorthKeeping(response) ? this.#keep(id, entry, stored, session) : this.#drop(id)),
        () => this.#drop(id),
      ),
    };
    this.#entries.set(id, entry);
    return (await responding).response;
  }

  #keep(id: string, entry: Entry, answer: StoredAnswer, session: object | undefined): StoredAnswer {
    if (session) {
      const used = this.#usedKeys.get(session) ?? new Set();
      this.#usedKeys.set(session, used.add(id));
      const [oldest = ''] = used;
      if (used.size > MAX_KEYS_PER_SESSION) used.delete(oldest);
    }
    // A short answer costs its headers and this entry too.
    entry.chars = answer.body.length + 1000;
    entry.timer = setTimeout(() => this.#drop(id), KEPT_MS).unref();
    this.#chars += entry.chars;
    for (const [oldId, old] of this.#entries) {
      if (this.#chars <= MAX_CHARS) break;
      if (old.timer && old !== entry) this.#drop(oldId);
    }
    return answer;
  }

  #drop(id: string): undefined {
    const entry = this.#entries.get(id);
    clearTimeout(entry?.timer);
    this.#chars -= entry?.chars ?? 0;
    this.#entries.delete(id);
    return undefined;
  }
}
