import type { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import type { Context } from 'hono';
import { AgentComputerError } from '../../base/errors.ts';
import type { MCP_ROUTES } from '../../protocol/api/server.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const MAX_CONNECTIONS = 1000;
const MAX_CONNECTIONS_PER_ADDRESS = 100;

interface McpConnection {
  transport: WebStandardStreamableHTTPServerTransport;
  authorization: string | undefined;
  address: string;
}

/** Runs a request through the app's own routes, as if it came from the client of `c`. */
export type Dispatch = (request: Request, c: Context) => Promise<Response>;

/** MCP over Streamable HTTP. Its tools call the ordinary routes in this process, so every check applies to them. */
export function mcpHandlers({ url, info, router, nodeId }: Services, dispatch: Dispatch): Handlers<typeof MCP_ROUTES> {
  // The map is kept in the order of last use.
  const connections = new Map<string, McpConnection>();

  /** A flood from one address pushes out that address's own connections first. */
  async function closeOldest(address: string): Promise<void> {
    const all = [...connections.values()];
    const own = all.filter((connection) => connection.address === address);
    if (own.length >= MAX_CONNECTIONS_PER_ADDRESS) await own[0]?.transport.close();
    else if (all.length >= MAX_CONNECTIONS) await all[0]?.transport.close();
  }

  async function open(c: Context): Promise<McpConnection> {
    const [{ createMcpServer }, { WebStandardStreamableHTTPServerTransport: Transport }] = await Promise.all([
      import('../../mcp/index.ts'),
      import('@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'),
    ]);
    const authorization = c.req.header('authorization');
    const { address } = router.readArrival(c);
    const transport = new Transport({
      // The id begins with the node's, so that other nodes know where to pass the connection's requests.
      sessionIdGenerator: () => `${nodeId}.${crypto.randomUUID()}`,
      async onsessioninitialized(id) {
        await closeOldest(address);
        connections.set(id, connection);
      },
    });
    const connection: McpConnection = { transport, authorization, address };
    transport.onclose = () => connections.delete(transport.sessionId ?? '');
    const inProcess: typeof fetch = (input, init) => dispatch(new Request(input, init), c);
    const client = { url, apiKey: authorization?.split(' ').at(-1), fetch: inProcess };
    await createMcpServer({ client, version: info().version }).server.connect(transport);
    return connection;
  }

  async function handle(c: Context, parsedBody?: unknown): Promise<Response> {
    const id = c.req.header('mcp-session-id');
    const connection = id === undefined ? await open(c) : connections.get(id);
    if (!connection || connection.authorization !== c.req.header('authorization')) {
      throw new AgentComputerError('not_found', 'There is no such MCP session: initialize a new one.');
    }
    if (id !== undefined && connections.delete(id)) connections.set(id, connection);
    return connection.transport.handleRequest(c.req.raw, { parsedBody });
  }

  return {
    'POST /mcp': ({ c, body }) => handle(c, body),
    'DELETE /mcp': ({ c }) => handle(c),
    'GET /mcp': ({ c }) => c.header('Allow', 'POST, DELETE'),
  };
}
