import type { Context } from 'hono';
import type { z } from 'zod';
import type { AccountCaller, Caller, KnownCaller } from '../../accounts/caller.ts';
import type { Arrival } from '../../cluster/cluster.ts';
import type { ParamNames, RoomRight, RouteSpec, SessionRight } from '../../protocol/api/route-spec.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import type { KeyedRequest } from './keyed-answer.ts';

type Parsed<Spec, Part extends string, Otherwise> =
  Spec extends Record<Part, infer Schema> ? z.output<Schema> : Otherwise;

/** A request that has passed the checks of its entry in the route table. */
export interface Call<Name = string, Spec extends RouteSpec = RouteSpec> {
  c: Context;
  caller: Spec['access'] extends 'account' | 'operator'
    ? AccountCaller
    : Spec['access'] extends 'public' | 'watch'
      ? Caller
      : KnownCaller;
  arrival: Arrival;
  params: Parsed<Spec, 'params', Record<ParamNames<Name>, string>>;
  query: Parsed<Spec, 'query', unknown>;
  body: Parsed<Spec, 'body', unknown>;
  /** The session that `:id` names. */
  record: Spec['access'] extends SessionRight ? SessionRecord : undefined;
  /** The room that `:id` names. */
  room: Spec['access'] extends RoomRight ? OpenRoom : undefined;
  /** The `Idempotency-Key` of an anonymous caller. The handler has to find out whose it is before it can use it. */
  unscopedKey: KeyedRequest | undefined;
}

// biome-ignore lint/suspicious/noConfusingVoidType: The handler of a route with no body may return any call that returns nothing.
type Result<Answer> = Answer extends z.ZodType ? z.output<Answer> : Answer extends string ? Response : Response | void;
type Results<Spec extends RouteSpec> =
  Result<Spec['answers'][keyof Spec['answers']]> | (Spec extends { mayAnswerRaw: true } ? Response : never);

/**
 * A handler for each route of a table. A handler returns the data that its entry's `answers` describe, and calls
 * `c.status` for any status but the lowest.
 */
export type Handlers<Table extends Record<string, RouteSpec>> = {
  [Name in keyof Table]: (call: Call<Name, Table[Name]>) => Results<Table[Name]> | Promise<Results<Table[Name]>>;
};
