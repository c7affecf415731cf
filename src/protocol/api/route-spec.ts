import { z } from 'zod';
import type { KeyScope } from '../account.ts';

/** What a caller may do with a session. Each right includes those before it. */
export const SESSION_RIGHTS = ['watch', 'control', 'own'] as const;
export type SessionRight = (typeof SESSION_RIGHTS)[number];
export type RoomRight = 'member' | 'room-owner';

/** Who may call: anyone, an account, the server's owner, or whoever has that right on the session or room `:id`. */
export type Access = 'public' | 'account' | 'operator' | SessionRight | RoomRight;

/** Every fact about a route. Access checks, validation, routing between nodes, OpenAPI and types follow from it. */
export interface RouteSpec {
  summary: string;
  access: Access;
  /** The scope that an API key needs. An account's route needs `read` for a GET and `admin` otherwise, by default. */
  scope?: KeyScope;
  /** On a room's computer, a member's token is enough. */
  admitsMembers?: true;
  /** It means nothing once the session has ended, so its node and its answers are remembered in memory alone. */
  usesComputer?: true;
  /** An agent's own key may call it about that agent. */
  admitsAgentKey?: true;
  /** A banned party may still find its receipts and take its money out. */
  admitsBanned?: true;
  /** Other routes answer 410 for a session that was deleted. */
  admitsErased?: true;
  /** Replaces the usual header, URL token and cookie. A `probe` has no caller and no rate limit. */
  authentication?: 'probe' | 'first-message' | 'oauth-client' | 'key-or-oauth-token' | 'header-or-cdp-ticket';
  /** The request is refused while the disk is nearly full, so that open sessions keep the space to end. */
  needsDiskSpace?: true;
  /** Clients reconnect by themselves, so a node that is draining does not wait for this request. */
  isResumable?: true;
  /** Which of several nodes answers. By default it is the one that runs the session or room of `access`, or any. */
  answeredBy?: 'any-node' | 'session-node' | 'session-node-if-up' | 'mcp-node' | 'free-node';
  /** A runtime node answers this for probes and Prometheus too, and not only for other nodes. */
  needsNoNodeSecret?: true;
  params?: z.ZodObject;
  query?: z.ZodObject;
  /** The body is JSON unless `bodyType` says otherwise. Without this schema, the handler reads any body itself. */
  body?: z.ZodType;
  bodyType?: string;
  /** The body that OpenAPI shows, where the handler parses a part of it. */
  documentedBody?: z.ZodType;
  maxBodyBytes?: number;
  /** The body may hold files as `base64` fields, which have a limit of their own. */
  carriesFiles?: true;
  /** For each status: a JSON schema, another media type, or null for no body. The lowest status is the default. */
  answers: Record<number, z.ZodType | string | null>;
  /** The handler may send its own bytes in place of data: another format, or JSON that is stored or streamed. */
  mayAnswerRaw?: true;
}

/** Routes by "METHOD /path". `:name` matches one segment of the path, and `:name+` the rest of it. */
export type RouteTable = Record<`${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} /${string}`, RouteSpec>;

export const NO_CONTENT = { 204: null };

export const ID_CURSOR = /^[\w-]{1,64}$/;
export const NUMBER_CURSOR = /^\d{1,15}$/;
export const Next = z.string().optional().describe('The `cursor` of the next page, if there is one');
export const Seq = z.coerce.number().int().min(0).max(2_147_483_647);

export function pageQuery(cursor: RegExp) {
  return z.object({
    cursor: z.string().regex(cursor, 'must be the `next` of an earlier page').optional(),
    limit: z.coerce.number().int().min(1).max(200).default(50),
  });
}

/** The names that follow a colon in a route's path. */
export type ParamNames<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamNames<Tail>
    : Rest
  : never;
