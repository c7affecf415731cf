import type { Tool as ListedTool } from '@modelcontextprotocol/sdk/types.js';
import { ignoreError } from '../base/ignored-errors.ts';
import { COMPUTER_TOOLS } from './computer-tools.ts';
import type { McpConnectionState } from './connection-state.ts';
import { FILE_TOOLS } from './file-tools.ts';
import { LIVE_VIEW, VIEW_TOOL } from './live-view.ts';
import { ROOM_TOOLS } from './room-tools.ts';
import { SESSION_TOOLS } from './session-tools.ts';
import type { Tool, ToolGroup } from './tool.ts';

export const TOOLS: Tool[] = [...SESSION_TOOLS, VIEW_TOOL, ...COMPUTER_TOOLS, ...FILE_TOOLS, ...ROOM_TOOLS];

/** Rooms apply to a member, and to an account that has one. Payments apply to a client that must sign its own. */
export async function findGroups(state: McpConnectionState): Promise<ToolGroup[]> {
  const [computer, options] = await Promise.all([state.computer(), state.clientOptions()]);
  const { apiKey, x402Client, payingFetch, maxTotalUsd } = options;
  if (!apiKey) {
    const prices = (await computer.listAgents()).flatMap((agent) => Object.values(agent.prices));
    return !x402Client && !payingFetch && prices.some(({ usd }) => Number(usd) > 0) ? ['payments'] : [];
  }
  if (maxTotalUsd !== undefined) return [];
  const { account, agentId } = await computer.connection.call('GET /api/me');
  const rooms = account && (await computer.listRooms().catch(ignoreError('listing rooms')));
  return rooms?.length || (agentId && !account) ? ['rooms'] : [];
}

// No tool declares an output schema: clients would hold a payment challenge against it, and reject that.
export function listTools(groups: ToolGroup[]): ListedTool[] {
  const listed = TOOLS.filter(({ group }) => group === 'core' || groups.includes(group));
  return listed.map(({ name, description, inputSchema, annotations, opensApp }) => ({
    name,
    description,
    inputSchema: { ...inputSchema, type: 'object' },
    annotations,
    ...(opensApp && groups.includes('app') && { _meta: { ui: { resourceUri: LIVE_VIEW.uri } } }),
  }));
}
