import { setTimeout as sleep } from 'node:timers/promises';
import { toAtomic } from '../base/amounts.ts';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { AgentComputer, type ClientOptions } from '../sdk/index.ts';
import { findRunningServer } from '../server/config/data-folder.ts';
import { flagName, invalidSetting } from '../server/config/setting.ts';
import { WEB_URL } from '../server/config/setting-types.ts';
import { readVariable } from '../server/config/settings.ts';
import { badFlags } from './flag-values.ts';
import type { Invocation } from './invocation.ts';
import { ownServerEnv } from './own-server.ts';
import { createStopSignal, say } from './terminal.ts';

const LOCKED_ATTEMPTS = 60;
/** A server waits this long before it stops, so that another command can collect its receipt and files. */
const COLLECT_MS = 3000;

export interface Connected {
  computer: AgentComputer;
  /** Stops the server, if this command started it. */
  close(): Promise<void>;
}

export function parseServerFlag({ options: { server } }: Invocation): ClientOptions | undefined {
  if (server === undefined) return undefined;
  if (!WEB_URL.read(server)) throw invalidSetting('--server must be a URL, such as http://127.0.0.1:4020.');
  return { url: server, apiKey: readVariable(process.env, 'AGENT_COMPUTER_API_KEY') };
}

/**
 * Returns a function that loads the options with which a client pays from `AGENT_COMPUTER_WALLET_KEY`, if that is set.
 * A wallet is never used without a cap.
 */
export function findPayer({ options, givenSettings }: Invocation): (() => Promise<ClientOptions>) | undefined {
  const key = readVariable(process.env, 'AGENT_COMPUTER_WALLET_KEY');
  if (!key) return undefined;
  const maxTotalUsd = options.maxSpend?.replace(/^\$/, '');
  if (maxTotalUsd === undefined) throw invalidSetting('AGENT_COMPUTER_WALLET_KEY needs a cap: add --max-spend USD.');
  const { maxSpendThree = '0' } = options;
  if (!/^\d{1,15}(\.\d{1,6})?$/.test(maxSpendThree)) throw badFlags('--max-spend-three must be a number of tokens.');
  const paying = { key, solanaRpcUrl: givenSettings.solanaRpcUrl?.toString(), maxThree: toAtomic(maxSpendThree) };
  let client: Promise<NonNullable<ClientOptions['x402Client']>> | undefined;
  return async () => {
    client ??= import('./paying-client.ts').then(({ createPayingClient }) => createPayingClient(paying));
    return { x402Client: await client, maxTotalUsd, onPaymentError: (error) => say(messageOf(error)) };
  };
}

/** Finds the server that `--server` names, or else the one that is using the data folder. */
export async function findServer(invocation: Invocation): Promise<ClientOptions | undefined> {
  return parseServerFlag(invocation) ?? findRunningServer(invocation.readSettings().dataDir);
}

export async function attach(invocation: Invocation): Promise<AgentComputer> {
  const server = await findServer(invocation);
  if (server) return new AgentComputer(server);
  throw new AgentComputerError('not_found', 'No server is using this data folder: run "agent-computer serve".');
}

/** Attaches to a server, or starts one for as long as the command runs. */
export async function connect(invocation: Invocation, stop: AbortSignal): Promise<Connected> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await connectOnce(invocation, stop);
    } catch (error) {
      // Another command is starting a server there, or stopping one.
      if (!hasCode(error, 'data_dir_locked') || attempt === LOCKED_ATTEMPTS || stop.aborted) throw error;
      await sleep(1000);
    }
  }
}

/** Makes a few calls, on a server that is started for them if none is running. */
export async function withServer<Value>(
  invocation: Invocation,
  use: (computer: AgentComputer) => Promise<Value>,
): Promise<Value> {
  const running = await findServer(invocation);
  if (running) return use(new AgentComputer(running));
  const { computer, close } = await connect(invocation, createStopSignal());
  return use(computer).finally(close);
}

async function connectOnce(invocation: Invocation, stop: AbortSignal): Promise<Connected> {
  const payer = await findPayer(invocation)?.();
  const running = await findServer(invocation);
  if (running) {
    const unused = invocation.typedSettings.filter((key) => key !== 'dataDir' && !(payer && key === 'solanaRpcUrl'));
    const flags = unused.map(flagName).join(', ');
    if (flags) say(`Using a server that is already running, which ignores ${flags}.`);
    return { computer: new AgentComputer({ ...running, ...payer }), close: async () => {} };
  }
  const env = ownServerEnv(invocation.readSettings().dataDir);
  const { startServerIn } = await import('../server/start.ts');
  const { warnIfUnjailed } = await import('./serve.ts');
  const server = await startServerIn(
    'command',
    { port: 0, logLevel: 'warn', runJobs: false, ...invocation.givenSettings, env },
    { isBrief: true },
  );
  say('Started a server for this run.');
  warnIfUnjailed(server);
  async function close(): Promise<void> {
    if (server.openSessions() > 0) {
      say('Waiting for the sessions of others who attached to this server. Ctrl+C ends them.');
      await server.idle(COLLECT_MS, stop);
    }
    await server.close();
  }
  return { computer: new AgentComputer({ url: server.url, apiKey: server.apiKey, ...payer }), close };
}
