import type { AgentListing } from '../../sdk/index.ts';
import { get } from '../api.ts';
import { type Loaded, useLoaded } from '../loading.ts';

/** The agents that a form offers as members. */
export function useAgents(): Loaded<AgentListing[]> {
  return useLoaded(async () => (await get<{ agents: AgentListing[] }>('/api/agents', { limit: 200 })).agents);
}
