import { ApiError, errorOf } from './errors.ts';

export interface CallOptions {
  signal?: AbortSignal;
}

export interface RequestOptions extends CallOptions {
  query?: Record<string, string | number | boolean | undefined>;
  json?: unknown;
  body?: BodyInit;
}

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

  async send(method: string, path: string, { query = {}, json, body, signal }: RequestOptions = {}): Promise<Response> {
    const url = new URL(this.url + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const headers = new Headers();
    if (this.#secret) headers.set('Authorization', `Bearer ${this.#secret}`);
    if (json !== undefined) headers.set('Content-Type', 'application/json');
    const send = this.#fetch;
    const response = await send(url, { method, headers, body: body ?? JSON.stringify(json), signal }).catch((cause) => {
      signal?.throwIfAborted();
      throw new ApiError({
        code: 'unreachable',
        status: 0,
        message: `Cannot reach ${this.url}. Is the server running?`,
        cause,
      });
    });
    if (!response.ok) throw await errorOf(response);
    return response;
  }

  async json<Answer>(method: string, path: string, options?: RequestOptions): Promise<Answer> {
    return (await this.send(method, path, options)).json();
  }
}
