import type { Answers, Bodies } from '../protocol/api/index.ts';
import { ApiError, readApiError } from './errors.ts';
import { sleep } from './sleep.ts';

const ATTEMPTS = 4;
const MAX_BACKOFF_MS = 5000;

export interface CallOptions {
  signal?: AbortSignal;
}

export type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions<Json = unknown> extends CallOptions {
  query?: Query;
  json?: Json;
  body?: BodyInit;
  idempotencyKey?: string;
  /** An x402 payment, as its header has it. */
  payment?: string;
  /** This fetch is used in place of the connection's own. */
  fetch?: typeof fetch;
  attempts?: number;
  /** Opens a stream by POST, because some tunnels hold the answer to a GET back until it ends. @internal */
  byPost?: boolean;
}

export type RouteName = keyof Answers;

/** A parameter's name follows a colon in the path, and may end in a plus sign. */
type ParamNames<Path> = Path extends `${string}:${infer Name}/${infer Tail}`
  ? Name | ParamNames<Tail>
  : Path extends `${string}:${infer Name}+` | `${string}:${infer Name}`
    ? Exclude<Name, `${string}+`>
    : never;

/** A call must give each path parameter that its connection does not know, and may otherwise have no input. */
export type RouteArgs<Name extends RouteName, Known = never> = [ParamNames<Name>] extends [Known]
  ? [input?: RequestOptions<Bodies[Name]>]
  : [input: RequestOptions<Bodies[Name]> & Record<Exclude<ParamNames<Name>, Known>, string>];

type Reader<Answer> = (response: Response) => Answer | Promise<Answer>;

export const readJson = (response: Response) => (response.status === 204 ? undefined : response.json());
export const readBytes = async (response: Response) => new Uint8Array(await response.arrayBuffer());
export const leaveUnread = (response: Response) => response;

export function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  return sleep(Math.min(100 * 2 ** failures, MAX_BACKOFF_MS), signal);
}

/** Browsers keep `randomUUID` from plain-HTTP pages, so the key is made of random numbers. */
export const createIdempotencyKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Calls one server with one credential. The route table gives each call its types. */
export class Connection<Known = never> {
  readonly url: string;
  readonly #secret: string | undefined;
  readonly #fetch: typeof fetch | undefined;
  readonly #subject: { id?: string; lease?: string };

  constructor(url: string, secret?: string, customFetch?: typeof fetch, subject = {}) {
    this.url = url.replace(/\/+$/, '');
    this.#secret = secret;
    this.#fetch = customFetch;
    this.#subject = subject;
  }

  /** Returns a connection that uses `secret`, if one is given. */
  as(secret: string | undefined): Connection<Known> {
    return new Connection(this.url, secret || this.#secret, this.#fetch, this.#subject);
  }

  /** Returns a connection that fills in each route's `:id`, and acts under a room's `lease` if one is given. */
  about(id: string, lease?: string): Connection<'id'> {
    return new Connection(this.url, this.#secret, this.#fetch, { id, lease });
  }

  /** @example await connection.call('DELETE /api/keys/:keyId', { keyId }); */
  call<Name extends RouteName>(name: Name, ...args: RouteArgs<Name, Known>): Promise<Answers[Name]> {
    return this.read(name, readJson, ...args);
  }

  /** Calls a route whose answer may be other than JSON. */
  read<Name extends RouteName, Answer>(name: Name, read: Reader<Answer>, ...[input]: RouteArgs<Name, Known>) {
    const [method = '', pattern = ''] = name.split(' ');
    const params = { ...input, ...this.#subject };
    const path = pattern.replace(/:(\w+)\+?/g, (_, param) => encodeURIComponent(Reflect.get(params, param)));
    return this.send(input?.byPost ? 'POST' : method, path, read, input);
  }

  /** A request that got no whole answer is sent again. A POST keeps its `Idempotency-Key`, so it happens only once. */
  async send<Answer>(
    method: string,
    path: string,
    read: Reader<Answer>,
    options: RequestOptions = {},
  ): Promise<Answer> {
    const { query, json, body, signal, attempts = ATTEMPTS, fetch: send = this.#fetch ?? fetch } = options;
    const url = new URL(this.url + path);
    for (const [name, value] of Object.entries({ ...query, lease: this.#subject.lease })) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = new Headers();
    if (this.#secret) headers.set('Authorization', `Bearer ${this.#secret}`);
    if (json !== undefined) headers.set('Content-Type', 'application/json');
    if (options.payment) headers.set('Payment-Signature', options.payment);
    if (method === 'POST') headers.set('Idempotency-Key', options.idempotencyKey ?? createIdempotencyKey());

    for (let attempt = 1; ; attempt++) {
      try {
        const response = await send(url, { method, headers, body: body ?? JSON.stringify(json), signal });
        if (!response.ok) throw await readApiError(response);
        return await read(response);
      } catch (cause) {
        signal?.throwIfAborted();
        // Network failures are TypeErrors. Anything else is passed on as it is.
        const message = `Cannot reach ${this.url}. Is the server running?`;
        const error = cause instanceof TypeError ? new ApiError({ code: 'unreachable', message, cause }) : cause;
        if (attempt >= attempts || !(error instanceof ApiError && error.code === 'unreachable')) throw error;
        await backOff(attempt, signal);
      }
    }
  }
}
