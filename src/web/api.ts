import { AgentComputer, ApiError } from '../sdk/index.ts';

/** With no token, the sign-in cookie speaks for the visitor. */
export function connect(token?: string): AgentComputer {
  return new AgentComputer({ url: location.origin, apiKey: token });
}

type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function get<Answer>(path: string, query: Query = {}): Promise<Answer> {
  return connect().request('GET', withQuery(path, query));
}

export function send<Answer>(
  method: 'POST' | 'PUT' | 'PATCH' | 'DELETE',
  path: string,
  json?: unknown,
): Promise<Answer> {
  return connect().request(method, path, json);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof ApiError ? error.code : undefined;
}
