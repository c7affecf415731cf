import type { Answers } from '../protocol/api/index.ts';
import type { RouteArgs, RouteName } from '../sdk/connection.ts';
import { AgentComputer, ApiError } from '../sdk/index.ts';

/** With no token, the sign-in cookie speaks for the visitor. */
export function connect(token?: string): AgentComputer {
  return new AgentComputer({ url: location.origin, apiKey: token });
}

/** Calls a route as the visitor. */
export function call<Name extends RouteName>(name: Name, ...args: RouteArgs<Name>): Promise<Answers[Name]> {
  return connect().connection.call(name, ...args);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof ApiError ? error.code : undefined;
}
