import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';

/** What a node adds to a request that it passes on. A client's own headers of these names are dropped. */
export const PEER_HEADERS = {
  secret: 'agent-computer-node-secret',
  // The rest carry the request's `Arrival`.
  client: 'agent-computer-client',
  counted: 'agent-computer-counted',
  secondChoice: 'agent-computer-second-choice',
  noQueue: 'agent-computer-no-queue',
} as const;

/** Marks a runtime node's own 401, which must not reach a client as if their key were wrong. */
export const REFUSED_HEADER = 'agent-computer-node-refused';

export const END_PATH = '/internal/sessions/:id/end';

/** Reads the header from the connection's own request, which an MCP tool's calls in this process share. */
export function peerHeader(c: Context, name: keyof typeof PEER_HEADERS): string | undefined {
  return (c.env as HttpBindings).incoming.headersDistinct[PEER_HEADERS[name]]?.[0];
}
