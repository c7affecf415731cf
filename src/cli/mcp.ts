import { once } from 'node:events';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { AgentComputerError, messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { packageVersion } from '../base/version.ts';
import { createMcpServer } from '../mcp/index.ts';
import { AgentComputer, type ClientOptions } from '../sdk/index.ts';
import { findPayer, parseServerFlag } from './connect.ts';
import type { Invocation } from './program.ts';
import { findOrStartServer, IDLE_EXIT_S } from './shared-server.ts';
import { createStopSignal, say } from './terminal.ts';

export async function mcp(invocation: Invocation): Promise<number> {
  const client = createClientSource(invocation);
  const { server, stopSessions } = createMcpServer({ client, version: packageVersion(), tether: true });
  const hostGone = Promise.race([
    once(process.stdin, 'close'),
    once(process.stdin, 'end'),
    once(createStopSignal(), 'abort'),
  ]);
  await server.connect(new StdioServerTransport());

  // Warms the server up now, and then keeps a background one from exiting. A failure is told again on each tool call.
  client().catch((error) => say(messageOf(error)));
  const keepAliveMs = (Number(invocation.settings.exitWhenIdle ?? IDLE_EXIT_S) * 1000) / 4;
  if (!invocation.options.server)
    setInterval(() => client().catch(ignoreError('keeping the server alive')), keepAliveMs);

  await hostGone.catch(ignoreError("reading the host's input"));
  await stopSessions();
  // A server may still be starting, and is not waited for.
  process.exit(0);
}

/** Gives the same options for as long as the server is the same, and finds or starts another if it has gone. */
function createClientSource(invocation: Invocation): () => Promise<ClientOptions> {
  const { options, settings } = invocation;
  const named = parseServerFlag(invocation);
  const loadPayer = findPayer(invocation);
  const isPaid = settings.evmNetwork !== undefined || settings.solanaNetwork !== undefined;
  let current: ClientOptions | undefined;
  let pending: Promise<ClientOptions> | undefined;

  async function connect(): Promise<ClientOptions> {
    const server = named ?? (await findOrStartServer({ ...(!isPaid && { price: '0' }), ...settings }));
    if (current?.url === server.url) return current;
    const maxTotalUsd = typeof options.maxSpend === 'string' ? options.maxSpend.replace(/^\$/, '') : undefined;
    const client = {
      ...server,
      maxTotalUsd,
      payingFetch: await loadPayer?.(),
      onPaymentError: (error: unknown) => say(messageOf(error)),
    };
    if (maxTotalUsd === undefined && client.apiKey) await refuseRealMoney(new AgentComputer(client));
    current = client;
    return client;
  }

  return () => {
    pending ??= connect().finally(() => {
      pending = undefined;
    });
    return pending;
  };
}

async function refuseRealMoney(computer: AgentComputer): Promise<void> {
  const [{ testMoney }, agents] = await Promise.all([computer.serverInfo(), computer.listAgents()]);
  const isPaid = agents.some(({ prices }) => Object.values(prices).some(({ usd }) => Number(usd) > 0));
  if (testMoney || !isPaid) return;
  throw new AgentComputerError(
    'invalid_setting',
    'This server takes real money, so "agent-computer mcp" needs a cap: add --max-spend USD.',
  );
}
