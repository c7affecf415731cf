import type { Context, Handler } from 'hono';
import type { z } from 'zod';
import type { Credential, SessionRight } from '../../identity/credentials.ts';
import { parseInput } from '../../protocol/fields.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import type { Services } from '../services.ts';
import { authenticate, requireAccount, requireRight } from './access.ts';
import type { KeyedRequest } from './answers.ts';
import { MAX_BODY_BYTES, parseJson, readText } from './body.ts';
import { errorResponse } from './error-response.ts';

/** Who may call: anyone, an account, or the holder of a right on the session named by `:id`. */
export type Access = 'public' | 'account' | SessionRight;

export interface RouteSpec<Who extends Access = Access, Body = z.ZodType, Query = z.ZodObject> {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  path: string;
  summary: string;
  access: Who;
  /** JSON. A route with none reads its own body, if it has one. */
  body?: Body;
  /** What OpenAPI shows, where the route parses part of the body itself. */
  documentedBody?: z.ZodType;
  maxBodyBytes?: number;
  query?: Query;
  /** By status: the schema of a JSON answer, the media type of any other, or null for no body. */
  answers: Record<number, z.ZodType | string | null>;
}

interface Call<Who extends Access, Body, Query> {
  c: Context;
  body: z.output<Body>;
  query: z.output<Query>;
  credential: Who extends 'public' | 'watch' ? Credential | undefined : Credential;
  accountId: Who extends 'account' ? string : null | string;
  record: Who extends SessionRight ? SessionRecord : undefined;
  /** Set only when nobody is signed in, so that the route itself has to scope the `Idempotency-Key`. */
  unscopedKey: KeyedRequest | undefined;
}

type Handle<Who extends Access, Body, Query> = (call: Call<Who, Body, Query>) => Promise<Response> | Response;

export interface Route extends RouteSpec {
  handle: Handle<Access, z.ZodType, z.ZodType>;
}

/** One entry of the route table, from which access checks, validation and OpenAPI all follow. */
export function route<Who extends Access, Body extends z.ZodType, Query extends z.ZodObject>(
  spec: RouteSpec<Who, Body, Query>,
  handle: Handle<Who, Body, Query>,
): Route {
  // `handlerOf` builds each call from this very spec.
  return { ...spec, handle: handle as Route['handle'] };
}

export function handlerOf(spec: Route, services: Services): Handler {
  const { access, method, maxBodyBytes = MAX_BODY_BYTES } = spec;
  const { answers, sessions, logger } = services;

  async function recordFor(c: Context, credential: Credential | undefined): Promise<SessionRecord | undefined> {
    if (access === 'public' || access === 'account') return undefined;
    const id = c.req.param('id') ?? '';
    return requireRight(/^\w{1,64}$/.test(id) ? await sessions.find(id) : undefined, credential, access);
  }

  return async (c) => {
    const credential = await authenticate(c, services);
    const accountId = access === 'account' ? requireAccount(credential) : (credential?.accountId ?? null);
    const record = await recordFor(c, credential);
    const query = spec.query && parseInput(spec.query, c.req.query());
    const text = spec.body ? await readText(c, maxBodyBytes) : '';
    const body = spec.body && parseInput(spec.body, parseJson(text));
    const keyed = method === 'post' ? answers.keyed(c.req.header('idempotency-key'), c.req.path, text) : undefined;

    const respond = async (unscopedKey?: KeyedRequest): Promise<Response> =>
      spec.handle({ c, body, query, credential, accountId, record, unscopedKey });
    if (!keyed || !credential) return respond(keyed);
    const scope = credential.accountId ?? credential.id;
    return answers.once(scope, keyed, () => respond().catch((error) => errorResponse(error, logger)));
  };
}
