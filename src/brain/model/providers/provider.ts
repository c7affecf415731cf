import type { Model, Reasoning } from '../model.ts';

export type Environment = Record<string, string | undefined>;

export const EFFORTS = ['low', 'medium', 'high'] as const;
export type Effort = (typeof EFFORTS)[number];

/** Every field is given, because a provider fills a missing key or URL from `process.env`. */
export interface Connection {
  apiKey: string;
  baseURL: string;
  fetch: typeof fetch;
}

/** The `env` that these functions get is empty for a hirer's own model. */
export interface Provider {
  name: string;
  keyVariables: string[];
  urlVariable?: string;
  /** Other variables that hold credentials. */
  secretVariables?: string[];
  /** With this, the provider's key alone gives the server a default model. */
  defaultModel?: string;
  /** Whether people run this server themselves. It may then need no key, and a hirer must give its address. */
  isSelfHosted?: boolean;
  /** The address that is used when none is given. */
  findBaseUrl?(modelName: string, apiKey: string, env: Environment): string | undefined;
  /** Completes an address that was given, in any of the forms that the provider's manuals show. */
  completeUrl?(url: URL, isFromVariable: boolean): void;
  /** Replaces the need for a key. Returns the advice to give if the model cannot be called with what is set. */
  findLack?(modelName: string, apiKey: string, env: Environment): string | undefined;
  /** With no `effort`, only a model that is known to reason is asked to. */
  reasoning?(modelName: string, effort: Effort | undefined): Reasoning | undefined;
  /** Imports the provider's library, which takes too long to do at the server's start. */
  load(modelName: string, connection: Connection, env: Environment): Promise<Model['generate']>;
}

export function readVariable(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** Makes sure that the path ends in `/v1`. */
export function endInV1(url: URL): void {
  url.pathname = url.pathname.replace(/(\/v1)?\/*$/, '/v1');
}
