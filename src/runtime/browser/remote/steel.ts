import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { Mutex } from '../../../base/mutex.ts';
import { DEFAULT_VIEWPORT } from '../chromium-flags.ts';
import { asSocketUrl, withPath } from './remote-socket.ts';

/** Marks our session ids, so that a session which our crash left behind can be told from another program's. */
const OUR_PREFIX = 'ac0ac0ac';
const CALL_MS = 30_000;

const SessionList = z.object({ sessions: z.array(z.object({ id: z.string(), status: z.string() })) });

export interface SteelSession {
  socketUrl: URL;
  release(): Promise<void>;
}

/** A self-hosted Steel server. It holds one session, and a new one closes the last, whoever that belonged to. */
export class Steel {
  readonly #url: URL;
  readonly #mutex = new Mutex();

  constructor(url: string) {
    this.#url = new URL(url);
  }

  /** Waits until the previous session is released, because a late release would end the new one. */
  async openSession(signal: AbortSignal): Promise<SteelSession> {
    const unlock = await this.#mutex.acquire();
    const sessionId = OUR_PREFIX + randomUUID().slice(OUR_PREFIX.length);
    const release = (): Promise<void> => this.#release(sessionId).finally(unlock);
    try {
      signal.throwIfAborted();
      const live = await this.#liveId();
      if (live && !live.startsWith(OUR_PREFIX)) throw new Error("Steel is serving another program's session");
      const { width, height } = DEFAULT_VIEWPORT;
      // With no time zone, Steel asks an outside service for one.
      const request = { sessionId, dimensions: { width, height }, timezone: 'UTC', skipFingerprintInjection: true };
      await this.#call('v1/sessions', request);
    } catch (error) {
      await release().catch(ignoreError('releasing a Steel session'));
      throw error;
    }
    // Steel's answer names the address that it listens on, which is often 0.0.0.0.
    return { socketUrl: asSocketUrl(withPath(this.#url, '')), release };
  }

  /** Steel releases whichever session is live, whatever id it is given. */
  async #release(sessionId: string): Promise<void> {
    if ((await this.#liveId()) === sessionId) await this.#call(`v1/sessions/${sessionId}/release`, {});
  }

  async #liveId(): Promise<string | undefined> {
    const list = SessionList.safeParse(await this.#call('v1/sessions'));
    if (!list.success) throw new Error('it does not answer as a Steel server does');
    return list.data.sessions.find(({ status }) => status === 'live')?.id;
  }

  /** This takes no signal, because we must learn each request's outcome to release what Steel has started. */
  async #call(path: string, json?: object): Promise<unknown> {
    const response = await fetch(withPath(this.#url, path), {
      ...(json && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(json) }),
      redirect: 'error',
      signal: AbortSignal.timeout(CALL_MS),
    });
    const answer: unknown = await response.json().catch(ignoreError("parsing Steel's answer"));
    if (!response.ok) throw new Error(`Steel answered /${path} with status ${response.status}`);
    return answer;
  }
}
