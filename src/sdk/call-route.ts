import type { Answers, Bodies } from '../protocol/api/index.ts';
import type { AgentComputer } from './client.ts';

export type RouteName = keyof Answers;
export type Query = Record<string, string | number | undefined>;

/** The names that follow a colon in a route's path. */
type ParamNames<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamNames<Tail>
    : Rest
  : never;

/** The route's path parameters by name, with its query and its body. */
export type RouteInput<Name extends RouteName> = Record<ParamNames<Name>, string> & {
  query?: Query;
  json?: Bodies[Name];
  idempotencyKey?: string;
};

/** The input may be left out only where the path has no parameter. */
export type RouteArgs<Name extends RouteName> = [ParamNames<Name>] extends [never]
  ? [input?: RouteInput<Name>]
  : [input: RouteInput<Name>];

/** Leaves out the values that are empty. */
export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/**
 * Calls a JSON route that the client has no method for, with the types that the route table gives it.
 *
 * @example await callRoute(client, 'DELETE /api/keys/:keyId', { keyId });
 */
export function callRoute<Name extends RouteName>(
  client: AgentComputer,
  name: Name,
  ...[input]: RouteArgs<Name>
): Promise<Answers[Name]> {
  const [method = '', pattern = ''] = name.split(' ');
  const path = pattern.replace(/:(\w+)/g, (_, param) => encodeURIComponent(Reflect.get(input ?? {}, param)));
  return client.request(method, withQuery(path, input?.query), input?.json, { idempotencyKey: input?.idempotencyKey });
}
