import { setTimeout as sleep } from 'node:timers/promises';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { AgentComputer, type ClientOptions } from '../sdk/index.ts';
import { findRunningServer } from '../server/config/data-folder.ts';
import { flagOf } from '../server/config/flags.ts';
import { parseSettings } from '../server/config/settings.ts';
import { ownServerEnv } from './own-server.ts';
import type { Invocation } from './program.ts';
import { say } from './terminal.ts';

const LOCKED_ATTEMPTS = 60;
/** Time for another command to collect its receipt and files. */
const COLLECT_MS = 3000;

export interface Connected {
  computer: AgentComputer;
  /** Stops the server, if this command started it. */
  close(): Promise<void>;
}

type Address = { url: string; apiKey: string | undefined };

/** The server that `--server` names. */
export function parseServerFlag({ options: { server } }: Invocation): Address | undefined {
  if (typeof server !== 'string') return undefined;
  if (/^https?:\/\//.test(server) && URL.canParse(server)) {
    return { url: server, apiKey: process.env.AGENT_COMPUTER_API_KEY?.trim() || undefined };
  }
  throw new AgentComputerError('invalid_setting', '--server must be a URL, such as http://127.0.0.1:4020.');
}

/** Loads the fetch that pays from `AGENT_COMPUTER_WALLET_KEY`, if that is set. A wallet is never used without a cap. */
export function findPayer({ options, settings }: Invocation): (() => Promise<typeof fetch>) | undefined {
  const key = process.env.AGENT_COMPUTER_WALLET_KEY?.trim();
  if (!key) return undefined;
  if (options.maxSpend === undefined) {
    throw new AgentComputerError('invalid_setting', 'AGENT_COMPUTER_WALLET_KEY needs a cap: add --max-spend USD.');
  }
  return async () => (await import('./paying-fetch.ts')).createPayingFetch(key, settings.solanaRpcUrl?.toString());
}

export async function findServer(invocation: Invocation): Promise<Address | undefined> {
  return parseServerFlag(invocation) ?? findRunningServer(parseSettings(invocation.settings).dataDir);
}

/** The server that `--server` names, else the one using the data folder. */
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

async function connectOnce(invocation: Invocation, stop: AbortSignal): Promise<Connected> {
  const payingFetch = await findPayer(invocation)?.();
  const maxTotalUsd = String(invocation.options.maxSpend).replace(/^\$/, '');
  const payer: ClientOptions = payingFetch
    ? { payingFetch, maxTotalUsd, onPaymentError: (error) => say(messageOf(error)) }
    : {};
  const running = await findServer(invocation);
  if (running) {
    const unused = invocation.typedSettings.filter(
      (key) => key !== 'dataDir' && !(payingFetch && key === 'solanaRpcUrl'),
    );
    if (unused.length > 0)
      say(`Using a server that is already running, which ignores ${unused.map(flagOf).join(', ')}.`);
    return { computer: new AgentComputer({ ...running, ...payer }), close: async () => {} };
  }
  const env = ownServerEnv(parseSettings(invocation.settings).dataDir);
  const [{ startServerIn }, { warnIfUnjailed }] = await Promise.all([
    import('../server/start.ts'),
    import('./serve.ts'),
  ]);
  const server = await startServerIn('command', { port: 0, logLevel: 'warn', ...invocation.settings, env });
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
