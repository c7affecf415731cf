import type { Answers, Bodies } from '../protocol/api/index.ts';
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

export const listAgents = async () => (await call('GET /api/agents', { query: { limit: 200 } })).agents;
export const listSecrets = async () => (await call('GET /api/secrets')).secrets;
export const listProfiles = async () => (await call('GET /api/profiles')).profiles;
export const listPlaybooks = async () => (await call('GET /api/playbooks')).playbooks;
export const readPlaybook = async (name: string) => (await call('GET /api/playbooks/:name', { name })).source;

export async function savePlaybook(name: string, json: Bodies['PUT /api/playbooks/:name']): Promise<void> {
  // A browser would resolve a name made of dots as a part of the path, before the server could refuse it.
  if (/^\.*$/.test(name)) throw new Error('Give the playbook a name.');
  await call('PUT /api/playbooks/:name', { name, json });
}
