import { once } from 'node:events';
import { messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { packageVersion } from '../base/version.ts';
import { deferred, within } from '../base/waiting.ts';
import { patientFetch } from '../guard/patient-fetch.ts';
import { AgentComputer, type ClientOptions } from '../sdk/index.ts';
import { invalidSetting } from '../server/config/setting.ts';
import { attachHost } from './attached-hosts.ts';
import { findPayer, parseServerFlag } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { openSharedFile } from './local-files.ts';
import { readMcpInputs } from './mcp-inputs.ts';
import { findOrStartServer, IDLE_EXIT_S, makeWayForFlags, warnOfIgnoredFlags } from './shared-server.ts';
import { createStopSignal, say } from './terminal.ts';

const HEAD_START_MS = 50;

/** An action may take more than five minutes, and giving up would withdraw a request for a person who is signing in. */
const fetchFromServer: typeof fetch = (input, init) =>
  (/\/(actions|batches)(\?|$)/.test(String(input)) ? patientFetch : fetch)(input, init);

export async function mcp(invocation: Invocation): Promise<void> {
  const inputs = await readMcpInputs(invocation);
  const starting = deferred<void>();
  const client = createClientSource(invocation, starting.resolve);
  // Loading the tools holds up this process, so the server is started first. Each tool call reports a failure too.
  client().catch((error) => say(messageOf(error)));
  await within(starting.promise, HEAD_START_MS);
  const [{ createMcpServer }, { StdioServerTransport }] = await Promise.all([
    import('../mcp/index.ts'),
    import('@modelcontextprotocol/sdk/server/stdio.js'),
  ]);
  const openLocalFile = (path: string) =>
    openSharedFile(path, invocation.lists.share, invocation.readSettings().dataDir);
  const { server, stopSessions } = createMcpServer({
    client,
    version: packageVersion(),
    tether: true,
    openLocalFile,
    ...inputs,
    listsAllTools: invocation.switches.allTools,
    findWarning: async () => (invocation.options.server ? undefined : warnOfIgnoredFlags(invocation)),
  });
  const hostGone = Promise.race([
    once(process.stdin, 'close'),
    once(process.stdin, 'end'),
    once(createStopSignal(), 'abort'),
  ]);
  await server.connect(new StdioServerTransport());

  // Loading this `fetch` takes a tenth of a second, which is better spent now than once the server is ready.
  patientFetch('data:,').catch(ignoreError('loading fetch'));
  const keepAliveMs = ((Number(invocation.givenSettings.exitWhenIdle) || IDLE_EXIT_S) * 1000) / 4;
  if (!invocation.options.server)
    setInterval(() => client().catch(ignoreError('keeping the server alive')), keepAliveMs);

  await hostGone.catch(ignoreError("reading the host's input"));
  await stopSessions();
  // A server may still be starting, and is not waited for.
  process.exit(0);
}

/** Returns a function that gives the same options while the server lasts, and then finds or starts another. */
function createClientSource(invocation: Invocation, onStarting: () => void): () => Promise<ClientOptions> {
  const maxTotalUsd = invocation.options.maxSpend?.replace(/^\$/, '');
  const named = parseServerFlag(invocation);
  const loadPayer = findPayer(invocation);
  const isPaid = 'evmNetwork' in invocation.givenSettings || 'solanaNetwork' in invocation.givenSettings;
  let current: ClientOptions | undefined;
  let pending: Promise<ClientOptions> | undefined;
  let isAttached = false;

  /** A server is replaced only at first, since the links that this host has given out lead to the one in use. */
  async function findOwnServer(): Promise<ClientOptions> {
    const defaults = isPaid ? {} : { price: '0' };
    if (!isAttached) {
      await attachHost(invocation.readSettings().dataDir);
      await makeWayForFlags(invocation, defaults, true);
      isAttached = true;
    }
    return findOrStartServer(invocation, defaults, onStarting);
  }

  async function connect(): Promise<ClientOptions> {
    const server = named ?? (await findOwnServer());
    if (current && current.url === server.url) return current;
    const client = { ...server, maxTotalUsd, fetch: fetchFromServer, ...(await loadPayer?.()) };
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
  throw invalidSetting('This server takes real money, so "agent-computer mcp" needs a cap: add --max-spend USD.');
}
