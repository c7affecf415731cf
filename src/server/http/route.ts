import type { Context, Handler } from 'hono';
import type { z } from 'zod';
import type { Credential, SessionRight } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { Wish } from '../../cluster/router.ts';
import type { KeyScope } from '../../protocol/account.ts';
import { parseInput } from '../../protocol/fields.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';
import { sessionDeleted } from '../../sessions/erasure.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { authenticate, isMemberOn, isWatchToken, requireAccount, requireRight, requireScope } from './access.ts';
import { MAX_BODY_BYTES, parseJson, readText } from './body.ts';
import { errorResponse } from './error-response.ts';
import type { KeyedRequest } from './idempotency-store.ts';
import { type RoomRight, requireRoom } from './room-access.ts';
import type { Services } from './services.ts';

/** Who may call: anyone, an account, the server's owner, or whoever has a right on the session or room `:id`. */
export type Access = 'public' | 'account' | 'operator' | SessionRight | RoomRight;

export interface RouteSpec<Who extends Access = Access, Body = z.ZodType, Query = z.ZodObject> {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  path: string;
  summary: string;
  access: Who;
  /** What an API key needs. For an account's routes it is `read` for a GET and else `admin`, unless given. */
  scope?: KeyScope;
  /** On a room's computer, a member's token is enough. */
  admitsMembers?: boolean;
  /** A session that was deleted is otherwise a 410. */
  admitsErased?: boolean;
  /** With several nodes, a runtime node with room answers it. Its body has a `tier`. */
  places?: 'session' | 'room';
  /** Nobody is identified, and no rate limit applies. */
  isProbe?: boolean;
  /** In place of the usual ways to say who is asking. */
  authenticate?: typeof authenticate;
  /** JSON. A route with none reads its own body, if it has one. */
  body?: Body;
  /** The media type of a body that is text but not JSON, which `body` then checks as a string. */
  bodyType?: string;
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
  accountId: Who extends 'account' | 'operator' ? string : null | string;
  record: Who extends SessionRight ? SessionRecord : undefined;
  room: Who extends RoomRight ? OpenRoom : undefined;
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
  const { idempotency: answers, sessions, logger, router } = services;

  async function recordFor(c: Context, credential: Credential | undefined): Promise<SessionRecord | undefined> {
    if (access !== 'watch' && access !== 'control' && access !== 'own') return undefined;
    const record = await sessions.find(c.req.param('id') ?? '');
    if (!spec.admitsMembers || !record || !isMemberOn(record, credential))
      return requireRight(record, credential, access);
    // The folder outlives this computer, and a token for the computer must not go on reading it.
    sessions.requireOpen(record.id);
    return record;
  }

  async function roomFor(c: Context, credential: Credential | undefined): Promise<OpenRoom | undefined> {
    if (access !== 'member' && access !== 'room-owner') return undefined;
    return requireRoom(services, c.req.param('id') ?? '', credential, access);
  }

  return async (c) => {
    const held = await router?.toHolder(c, spec);
    if (held) return held;
    const credential = spec.isProbe ? undefined : await admit(c, spec, services);
    // No id or name holds one, and Postgres refuses to look for it.
    if (Object.values(c.req.param()).join().includes('\0')) return c.notFound();
    authorize(c, spec, credential);
    const record = await recordFor(c, credential);
    if (record?.erasedAt && !spec.admitsErased) throw sessionDeleted(record);
    const room = await roomFor(c, credential);
    const query = spec.query && parseInput(spec.query, c.req.query());
    const text = spec.body ? await readText(c, maxBodyBytes) : '';
    const body = spec.body && parseInput(spec.body, spec.bodyType ? text : parseJson(text));
    const placed = spec.places && (await router?.toFreeNode(c, body as Wish, text, spec.places === 'session'));
    if (placed) return placed;
    // A stream cannot be stored and replayed.
    const isRepeatable = method === 'post' && !Object.values(spec.answers).includes('text/event-stream');
    const keyed = isRepeatable ? answers.keyed(c.req.header('idempotency-key'), c.req.path, text) : undefined;

    const accountId = credential?.accountId ?? null;
    const respond = async (unscopedKey?: KeyedRequest): Promise<Response> =>
      spec.handle({ c, body, query, credential, accountId, record, room, unscopedKey });
    if (!keyed || !credential) return respond(keyed);
    const scope = accountId ? (credential.agentId ?? accountId) : credential.id;
    return answers.once(scope, keyed, () => respond().catch((error) => errorResponse(error, logger)), {
      sessionId: record?.id,
    });
  };
}

/** Counts the request against whoever sent it. The owner is not limited, nor tokens that drive a session. */
async function admit(c: Context, spec: RouteSpec, services: Services): Promise<Credential | undefined> {
  const { limits, router } = services;
  const credential = await (spec.authenticate ?? authenticate)(c, services).catch(async (error) => {
    await limits.requests(limits.addressOf(c));
    throw error;
  });
  if (router?.isCounted(c)) return credential;
  if (!credential || isWatchToken(credential)) await limits.requests(limits.addressOf(c));
  if (credential?.account?.role === 'member') await limits.requests(`account ${credential.accountId}`);
  return credential;
}

function authorize(c: Context, { access, method, path, scope }: RouteSpec, credential: Credential | undefined): void {
  if (access !== 'account' && access !== 'operator') {
    if (scope && credential?.account) requireScope(credential, scope);
    return;
  }
  requireAccount(credential);
  const needed = scope ?? (method === 'get' && access === 'account' ? 'read' : 'admin');
  requireScope(credential, needed);
  if (access === 'operator' && credential.account?.role !== 'owner') {
    throw new AgentComputerError('forbidden', "This is for the server's owner alone.");
  }
  const isAboutItself =
    needed === 'diary' || (path.startsWith('/api/agents/:id/') && c.req.param('id') === credential.agentId);
  if (credential.agentId && !isAboutItself) {
    throw new AgentComputerError(
      'forbidden',
      `An agent's key reaches only its own routes, under /api/agents/${credential.agentId}.`,
    );
  }
}
