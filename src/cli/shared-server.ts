import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { diskFull, makeFolder } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import {
  BACKGROUND_VARIABLE,
  findRunningServer,
  type RunningServer,
  readRunningNote,
} from '../server/config/data-folder.ts';
import { variableName } from '../server/config/setting.ts';
import { parseSettings } from '../server/config/settings.ts';
import { disksHaveSpace } from '../server/http/disk-check.ts';
import { EXIT } from './exit-codes.ts';
import type { FlagValues, Invocation } from './invocation.ts';
import { ownServerEnv } from './own-server.ts';
import { describeIgnored, differsFrom, findIgnored, stopIfUnused } from './server-flags.ts';

const START_MS = 120_000;
const POLL_MS = 20;
const BUSY_PAUSE_MS = 1000;
/** This saves 25 MB, and one person's server makes too little garbage to be slowed by it. */
const SMALL_HEAP = '--max-semi-space-size=4';
export const IDLE_EXIT_S = 60;
const PASSING = { port: '0', exitWhenIdle: String(IDLE_EXIT_S), runJobs: 'off' };

/**
 * Stops an unused server in the background that lacks this command's flags, so that the next one has them. With
 * `isExact` it also stops one that has more, since a flag that was taken out of a host's entry must stop applying.
 */
export async function makeWayForFlags(
  invocation: Invocation,
  defaults: FlagValues = {},
  isExact = false,
): Promise<void> {
  const { dataDir } = invocation.readSettings();
  const note = (await findRunningServer(dataDir)) && (await readRunningNote(dataDir));
  if (!note) return;
  const wanted = parseSettings({ ...PASSING, ...defaults, ...invocation.givenSettings });
  if (isExact ? differsFrom(note, wanted) : findIgnored(note, invocation).length > 0) await stopIfUnused(note, dataDir);
}

/** Says which of this command's flags the running server lacks, if any, and how to restart it. */
export async function warnOfIgnoredFlags(invocation: Invocation): Promise<string | undefined> {
  const note = await readRunningNote(invocation.readSettings().dataDir);
  const ignored = note ? findIgnored(note, invocation) : [];
  return note && ignored.length > 0 ? describeIgnored(note, ignored) : undefined;
}

/**
 * Finds the server of the data folder. If there is none, one is started in the background, which outlives this
 * process so that others can share it, and exits once nobody has used it for a while.
 */
export async function findOrStartServer(
  invocation: Invocation,
  defaults: FlagValues = {},
  onStarting?: () => void,
): Promise<RunningServer> {
  const settings = invocation.readSettings();
  const { dataDir } = settings;
  const given = { ...PASSING, ...defaults, ...invocation.givenSettings, dataDir };
  const logPath = join(dataDir, 'server.log');
  let starting: Promise<number> | undefined;
  for (const giveUpAt = Date.now() + START_MS; Date.now() < giveUpAt; ) {
    const running = await findRunningServer(dataDir);
    if (running) return running;
    starting ??= startInBackground(given, dataDir, logPath, onStarting);
    const code = await Promise.race([starting, sleep(POLL_MS)]);
    if (code === undefined) continue;
    // A full disk ends a start with the same code, and may have taken no line of the log.
    if (!(await disksHaveSpace(settings))) throw diskFull();
    if (code !== EXIT.busy) throw new AgentComputerError('start_failed', await readLastLine(logPath));
    // Another process is starting a server there, or stopping one: look again, and if need be try again.
    await sleep(BUSY_PAUSE_MS);
    starting = undefined;
  }
  throw new AgentComputerError('start_failed', `The server did not start in time: see ${logPath}.`);
}

/** Resolves with the exit code. */
async function startInBackground(
  given: FlagValues,
  dataDir: string,
  logPath: string,
  onStarting?: () => void,
): Promise<number> {
  // The server inherits what this process has read from `.env`, and must read no more.
  const inherited = { ...ownServerEnv(dataDir), AGENT_COMPUTER_ENV_FILE: 'off', [BACKGROUND_VARIABLE]: 'on' };
  await makeFolder(dataDir);
  const log = await open(logPath, 'a', 0o600);
  const variables = Object.entries(given).map(([key, value]) => [variableName(key), String(value)]);
  // The server has no use for the key that pays it.
  const env = { ...inherited, ...Object.fromEntries(variables), AGENT_COMPUTER_WALLET_KEY: '' };
  const main = fileURLToPath(new URL('main.js', import.meta.url));
  const child = spawn(process.execPath, [SMALL_HEAP, main, 'serve'], {
    env,
    detached: true,
    stdio: ['ignore', 'ignore', log.fd],
  });
  child.unref();
  onStarting?.();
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
