import { ApiError, readApiError } from './errors.ts';
import { sleep } from './sleep.ts';

const ATTEMPTS = 4;
const MAX_BACKOFF_MS = 5000;

export interface CallOptions {
  signal?: AbortSignal;
}

export interface RequestOptions extends CallOptions {
  query?: Record<string, string | number | boolean | undefined>;
  json?: unknown;
  body?: BodyInit;
  idempotencyKey?: string;
  /** In place of the connection's own. */
  fetch?: typeof fetch;
  attempts?: number;
}

export function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  return sleep(Math.min(100 * 2 ** failures, MAX_BACKOFF_MS), signal);
}

/** Not `randomUUID`, which browsers keep from plain-HTTP pages. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** One server, with one credential. */
export class Connection {
  readonly url: string;
  readonly #secret: string | undefined;
  readonly #fetch: typeof fetch;

  constructor(url: string, secret: string | undefined, customFetch: typeof fetch = (...args) => fetch(...args)) {
    this.url = url.replace(/\/+$/, '');
    this.#secret = secret;
    this.#fetch = customFetch;
  }

  as(secret: string): Connection {
    return new Connection(this.url, secret, this.#fetch);
  }

  /** A request that got no whole answer is sent again. A POST keeps its `Idempotency-Key`, so it happens only once. */
  async send<Answer>(
    method: string,
    path: string,
    read: (response: Response) => Answer | Promise<Answer>,
    options: RequestOptions = {},
  ): Promise<Answer> {
    const { query = {}, json, body, signal, attempts = ATTEMPTS, fetch: send = this.#fetch } = options;
    const url = new URL(this.url + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = new Headers();
    if (this.#secret) headers.set('Authorization', `Bearer ${this.#secret}`);
    if (json !== undefined) headers.set('Content-Type', 'application/json');
    if (method === 'POST') headers.set('Idempotency-Key', options.idempotencyKey ?? newKey());

    for (let attempt = 1; ; attempt++) {
      try {
        const response = await send(url, { method, headers, body: body ?? JSON.stringify(json), signal });
        if (!response.ok) throw await readApiError(response);
        return await read(response);
      } catch (cause) {
        signal?.throwIfAborted();
        // Network failures are TypeErrors. Anything else, such as a paying fetch's refusal, is passed on as it is.
        const message = `Cannot reach ${this.url}. Is the server running?`;
        const error = cause instanceof TypeError ? new ApiError({ code: 'unreachable', message, cause }) : cause;
        if (attempt >= attempts || !(error instanceof ApiError && error.code === 'unreachable')) throw error;
        await backOff(attempt, signal);
      }
    }
  }

  json<Answer>(method: string, path: string, options?: RequestOptions): Promise<Answer> {
    return this.send(method, path, (response) => (response.status === 204 ? undefined : response.json()), options);
  }

  bytes(path: string, options?: RequestOptions): Promise<Uint8Array<ArrayBuffer>> {
    return this.send('GET', path, async (response) => new Uint8Array(await response.arrayBuffer()), options);
  }
}
