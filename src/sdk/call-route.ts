import type { AgentComputer } from './client.ts';
import type { RouteArgs, RouteName } from './connection.ts';

/** Calls a JSON route that the client has no method for, with the types that the route table gives it. */
export function callRoute<Name extends RouteName>(client: AgentComputer, name: Name, ...args: RouteArgs<Name>) {
  return client.connection.call(name, ...args);
}
