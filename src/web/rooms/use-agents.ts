import type { AgentListing } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { type Loaded, useLoaded } from '../loading.ts';

/** The agents that a form offers as members. */
export function useAgents(): Loaded<AgentListing[]> {
  return useLoaded(async () => (await call('GET /api/agents', { query: { limit: 200 } })).agents);
}
