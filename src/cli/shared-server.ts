import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { diskFull, makeFolder } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import { findRunningServer, type RunningServer } from '../server/config/data-folder.ts';
import { variableName } from '../server/config/setting.ts';
import { disksHaveSpace } from '../server/http/disk-check.ts';
import { EXIT } from './exit-codes.ts';
import type { FlagValues, Invocation } from './invocation.ts';
import { ownServerEnv } from './own-server.ts';

const START_MS = 120_000;
const POLL_MS = 100;
export const IDLE_EXIT_S = 60;

/**
 * Finds the server of the data folder. If there is none, one is started in the background, which outlives this
 * process so that others can share it, and exits once nobody has used it for a while.
 */
export async function findOrStartServer(invocation: Invocation, defaults: FlagValues = {}): Promise<RunningServer> {
  const settings = invocation.readSettings();
  const { dataDir } = settings;
  const passing = { port: '0', exitWhenIdle: String(IDLE_EXIT_S), runJobs: 'off' };
  const given = { ...passing, ...defaults, ...invocation.givenSettings, dataDir };
  const logPath = join(dataDir, 'server.log');
  let starting: Promise<number> | undefined;
  for (const giveUpAt = Date.now() + START_MS; Date.now() < giveUpAt; ) {
    const running = await findRunningServer(dataDir);
    if (running) return running;
    starting ??= startInBackground(given, dataDir, logPath);
    const code = await Promise.race([starting, sleep(POLL_MS)]);
    if (code === undefined) continue;
    // A full disk ends a start with the same code, and may have taken no line of the log.
    if (!(await disksHaveSpace(settings))) throw diskFull();
    if (code !== EXIT.busy) throw new AgentComputerError('start_failed', await readLastLine(logPath));
    // Another process is starting a server there, or stopping one: look again, and if need be try again.
    await sleep(10 * POLL_MS);
    starting = undefined;
  }
  throw new AgentComputerError('start_failed', `The server did not start in time: see ${logPath}.`);
}

/** Resolves with the exit code. */
async function startInBackground(given: FlagValues, dataDir: string, logPath: string): Promise<number> {
  // The server inherits what this process has read from `.env`, and must read no more.
  const inherited = { ...ownServerEnv(dataDir), AGENT_COMPUTER_ENV_FILE: 'off' };
  await makeFolder(dataDir);
  const log = await open(logPath, 'a', 0o600);
  const variables = Object.entries(given).map(([key, value]) => [variableName(key), String(value)]);
  // The server has no use for the key that pays it.
  const env = { ...inherited, ...Object.fromEntries(variables), AGENT_COMPUTER_WALLET_KEY: '' };
  const main = fileURLToPath(new URL('main.js', import.meta.url));
  const child = spawn(process.execPath, [main, 'serve'], { env, detached: true, stdio: ['ignore', 'ignore', log.fd] });
  child.unref();
  const exited = once(child, 'exit');
  await log.close();
  return (await exited)[0] ?? 1;
}

async function readLastLine(path: string): Promise<string> {
  const log = await open(path);
  const { size } = await log.stat();
  const { buffer, bytesRead } = await log.read({ position: Math.max(0, size - 4096) }).finally(() => log.close());
  return buffer.toString('utf8', 0, bytesRead).trim().split('\n').at(-1) || `The server did not start: see ${path}.`;
}
