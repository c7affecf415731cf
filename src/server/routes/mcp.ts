import type { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import type { Context } from 'hono';
import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { deferred, within } from '../../base/waiting.ts';
import { isChatHost } from '../../mcp/chat-hosts.ts';
import type { ComputerMcp } from '../../mcp/index.ts';
import type { MCP_ROUTES } from '../../protocol/api/server.ts';
import type { ClientOptions } from '../../sdk/index.ts';
import { readKeyOrOauthToken } from '../http/authentication.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const MAX_CONNECTIONS = 1000;
const MAX_CONNECTIONS_PER_ADDRESS = 100;
/** A response is held back until its call is answered, or only briefly for a client that listens for progress. */
const HOLD_MS = { untilAnswered: 55_000, withProgress: 5000 };

const Initialize = z.object({
  method: z.literal('initialize'),
  params: z.object({ clientInfo: z.object({ name: z.string() }) }),
});
const ToolCall = z.object({
  method: z.literal('tools/call'),
  id: z.union([z.string(), z.number()]),
  params: z.object({ _meta: z.looseObject({}).optional() }),
});

interface McpConnection {
  transport: WebStandardStreamableHTTPServerTransport;
  client: ClientOptions;
  address: string;
  /** Each is told the code of the error with which its call ended, if there was one. */
  awaitedCalls: Map<string | number, (error: unknown) => void>;
}

/** Runs a request through the app's own routes, as if it came from the client of `c`. */
export type Dispatch = (request: Request, c: Context) => Promise<Response>;

const signInFirst = (): AgentComputerError =>
  new AgentComputerError('unauthorized', 'Sign in with OAuth, or send an API key as "Authorization: Bearer KEY".');

/** MCP over Streamable HTTP. Its tools call the ordinary routes in this process, so every check applies to them. */
export function mcpHandlers(services: Services, dispatch: Dispatch): Handlers<typeof MCP_ROUTES> {
  const { url, info, router, nodeId } = services;
  // The map is kept in the order of last use.
  const connections = new Map<string, McpConnection>();

  // Some hosted connectors make a new connection for each call, so those of one OAuth sign-in share their sessions.
  const signIns = new Map<string, ComputerMcp>();

  function remember(signIn: string, mcp: ComputerMcp): void {
    signIns.delete(signIn);
    signIns.set(signIn, mcp);
    const [oldest = ''] = signIns.keys();
    if (signIns.size > MAX_CONNECTIONS) signIns.delete(oldest);
  }

  /** A flood from one address pushes out that address's own connections first. */
  async function closeOldest(address: string): Promise<void> {
    const all = [...connections.values()];
    const own = all.filter((connection) => connection.address === address);
    if (own.length >= MAX_CONNECTIONS_PER_ADDRESS) await own[0]?.transport.close();
    else if (all.length >= MAX_CONNECTIONS) await all[0]?.transport.close();
  }

  async function open(c: Context, apiKey: string | undefined): Promise<McpConnection> {
    const [{ createMcpServer }, { WebStandardStreamableHTTPServerTransport: Transport }] = await Promise.all([
      import('../../mcp/index.ts'),
      import('@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'),
    ]);
    const { address } = router.readArrival(c);
    const transport = new Transport({
      // The id begins with the node's, so that other nodes know where to pass the connection's requests.
      sessionIdGenerator: () => `${nodeId}.${crypto.randomUUID()}`,
      async onsessioninitialized(id) {
        await closeOldest(address);
        connections.set(id, connection);
      },
    });
    const inProcess: typeof fetch = (input, init) => dispatch(new Request(input, init), c);
    const client = { url, apiKey, fetch: inProcess };
    const connection: McpConnection = { transport, client, address, awaitedCalls: new Map() };
    transport.onclose = () => connections.delete(transport.sessionId ?? '');
    const signIn = apiKey && !c.req.header('authorization')?.endsWith(apiKey) ? apiKey : undefined;
    const mcp = createMcpServer({
      continues: signIn ? signIns.get(signIn) : undefined,
      client: async () => connection.client,
      version: info().version,
      listsAllTools: c.req.query('tools') === 'all',
      onAnswer: (requestId, error) => connection.awaitedCalls.get(requestId)?.(error),
    });
    if (signIn) remember(signIn, mcp);
    await mcp.server.connect(transport);
    return connection;
  }

  async function findOrOpen(c: Context): Promise<McpConnection> {
    const id = c.req.header('mcp-session-id');
    const apiKey = await readKeyOrOauthToken(c, services);
    if (id === undefined) return open(c, apiKey);
    const connection = connections.get(id);
    // A client that signs in half way keeps its connection, which from then on is that account's alone.
    if (connection && apiKey && !connection.client.apiKey) connection.client = { ...connection.client, apiKey };
    if (!connection || connection.client.apiKey !== apiKey) {
      throw new AgentComputerError('not_found', 'There is no such MCP session: initialize a new one.');
    }
    connections.delete(id);
    connections.set(id, connection);
    return connection;
  }

  /** A client with no credential may watch and pay. When a tool needs an account, only a 401 makes it sign in. */
  async function callAnonymously(
    connection: McpConnection,
    { id, params }: z.infer<typeof ToolCall>,
    handle: () => Promise<Response>,
  ) {
    const holdMs = params._meta?.progressToken === undefined ? HOLD_MS.untilAnswered : HOLD_MS.withProgress;
    const answered = deferred<unknown>();
    connection.awaitedCalls.set(id, answered.resolve);
    try {
      const response = await handle();
      if (!response.ok || (await within(answered.promise, holdMs))?.value !== 'unauthorized') return response;
      await response.body?.cancel();
      throw signInFirst();
    } finally {
      connection.awaitedCalls.delete(id);
    }
  }

  return {
    'POST /mcp': async ({ c, query, body }) => {
      const isAnonymous = c.req.header('authorization') === undefined;
      // A chat host cannot sign a payment, so without an account it would only ever be shown prices.
      const needsAccount = query['sign-in'] || isChatHost(Initialize.safeParse(body).data?.params.clientInfo.name);
      if (isAnonymous && needsAccount) throw signInFirst();
      const connection = await findOrOpen(c);
      const handle = (): Promise<Response> => connection.transport.handleRequest(c.req.raw, { parsedBody: body });
      const call = isAnonymous ? ToolCall.safeParse(body).data : undefined;
      return call ? callAnonymously(connection, call, handle) : handle();
    },
    'DELETE /mcp': async ({ c }) => (await findOrOpen(c)).transport.handleRequest(c.req.raw),
    'GET /mcp': ({ c }) => c.header('Allow', 'POST, DELETE'),
  };
}
