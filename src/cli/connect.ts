import { AgentComputerError } from '../protocol/errors.ts';
import { AgentComputer } from '../sdk/index.ts';
import { findRunningServer } from '../server/data-folder.ts';
import { DATA_FLAGS, flagOf, keyOf } from '../server/flags.ts';
import { parseSettings } from '../server/settings.ts';
import type { Invocation } from './program.ts';
import { say } from './terminal.ts';

export interface Connected {
  computer: AgentComputer;
  /** Stops the server, if this command started it. */
  close(): Promise<void>;
}

/** The server that `--server` names, else the one using the data folder. */
export async function attach({ options, settings }: Invocation): Promise<AgentComputer | undefined> {
  if (typeof options.server === 'string') {
    if (!/^https?:\/\//.test(options.server) || !URL.canParse(options.server)) {
      throw new AgentComputerError('invalid_setting', '--server must be a URL, such as http://127.0.0.1:4020.');
    }
    return new AgentComputer({ url: options.server, apiKey: process.env.AGENT_COMPUTER_API_KEY?.trim() });
  }
  const running = await findRunningServer(parseSettings(settings).dataDir);
  return running && new AgentComputer(running);
}

/** Attaches to a server, or starts one for as long as the command runs. */
export async function connect(invocation: Invocation): Promise<Connected> {
  const computer = await attach(invocation);
  if (computer) {
    const unused = invocation.typedSettings.filter((key) => !DATA_FLAGS.some(({ name }) => keyOf(name) === key));
    if (unused.length > 0)
      say(`Using a server that is already running, which ignores ${unused.map(flagOf).join(', ')}.`);
    return { computer, close: async () => {} };
  }
  say('Starting a server for this run.');
  const [{ startServer }, { warnIfUnjailed }] = await Promise.all([import('../server/index.ts'), import('./serve.ts')]);
  const server = await startServer({ port: 0, logLevel: 'warn', ...invocation.settings });
  warnIfUnjailed(server);
  return { computer: new AgentComputer(server), close: server.close };
}
