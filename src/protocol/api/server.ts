import { z } from 'zod';
import { ServerInfo } from '../server-info.ts';
import type { RouteTable } from './route-spec.ts';

// A probe that was refused for its rate would have a healthy node restarted.
const PROBE = { access: 'public', authentication: 'probe', needsNoNodeSecret: true } as const;

export const HEALTH_ROUTES = {
  'GET /api/server': {
    summary: 'What this server is',
    access: 'public',
    admitsBanned: true,
    answers: { 200: ServerInfo },
  },
  'GET /healthz': {
    ...PROBE,
    summary: 'Whether this process is up',
    answers: { 200: z.object({ instance: z.string().describe('Differs on each start') }) },
  },
  'GET /readyz': {
    ...PROBE,
    summary: 'Whether this node should be sent requests: 503 while it drains, has no database or has a full disk',
    answers: {
      200: z.object({
        nodeId: z.string(),
        redis: z.boolean().optional().describe('With several nodes. A node serves without it, so it stays ready'),
        runtimeNodes: z.int().optional(),
        networks: z
          .array(
            z.object({
              network: z.string(),
              obstacle: z
                .object({ cause: z.string(), message: z.string() })
                .nullable()
                .describe('Why it is not offered'),
              isGasLow: z.boolean(),
            }),
          )
          .optional()
          .describe('The public networks that take payments. A node serves without them, so it stays ready'),
      }),
    },
  },
  'GET /metrics': {
    summary: "This node's metrics, for Prometheus",
    access: 'operator',
    scope: 'read',
    needsNoNodeSecret: true,
    answers: { 200: 'text/plain' },
  },
} as const satisfies RouteTable;

const MCP = { access: 'public', authentication: 'key-or-oauth-token', answeredBy: 'mcp-node' } as const;

export const MCP_ROUTES = {
  'POST /mcp': {
    ...MCP,
    summary: 'MCP, over Streamable HTTP',
    query: z.object({
      tools: z.literal('all').optional().describe('Lists the tools for rooms and payments wherever they may apply'),
      'sign-in': z.literal('required').optional().describe('Answers 401 at once to a client with no credential'),
    }),
    body: z.unknown(),
    carriesFiles: true,
    answers: { 200: 'text/event-stream', 202: null },
  },
  'DELETE /mcp': { ...MCP, summary: 'End an MCP connection. Its sessions go on', answers: { 200: null } },
  'GET /mcp': { ...MCP, summary: 'Refused: the server sends nothing unasked', answers: { 405: null } },
} as const satisfies RouteTable;
