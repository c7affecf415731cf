import type { Answers } from '../protocol/api/index.ts';
import { callRoute, type RouteArgs, type RouteName } from '../sdk/call-route.ts';
import { AgentComputer, ApiError } from '../sdk/index.ts';

/** With no token, the sign-in cookie speaks for the visitor. */
export function connect(token?: string): AgentComputer {
  return new AgentComputer({ url: location.origin, apiKey: token });
}

/** Calls a route as the visitor. */
export function call<Name extends RouteName>(name: Name, ...args: RouteArgs<Name>): Promise<Answers[Name]> {
  return callRoute(connect(), name, ...args);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof ApiError ? error.code : undefined;
}
