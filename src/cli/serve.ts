import { anySignal } from '../base/waiting.ts';
import { BACKGROUND_VARIABLE } from '../server/config/data-folder.ts';
import { type RuntimeNode, type Server, startNode, startServerIn } from '../server/start.ts';
import type { Invocation } from './invocation.ts';
import { STOP_IF_IDLE } from './server-flags.ts';
import { createStopSignal, print, printJson, say } from './terminal.ts';

export function warnIfUnjailed({ isolationNote, info }: Server | RuntimeNode): void {
  const noJail = 'No jail: each browser is only its own process and profile, behind the proxy.';
  if (isolationNote) say(info.isolation === 'remote' ? isolationNote : `${noJail} ${isolationNote}`);
}

export async function serve({ switches, givenSettings, readSettings }: Invocation): Promise<void> {
  const { exitWhenIdle } = readSettings();
  const runUntilStopped = prepareShutdown();
  const server = await startServerIn('command', givenSettings);
  const { url, apiKey, chain, solana, info } = server;
  warnIfUnjailed(server);
  if (switches.json) {
    printJson({ url, apiKey, chain, solana });
  } else {
    print(`\nAgent Computer is running at ${url}${info.testMoney ? ', with test money' : ''}.`);
    print(`\nSign in with this link, which works once in the next 15 minutes:\n\n  ${await server.signInLink()}\n`);
    print('Press Ctrl+C to stop.');
  }
  return runUntilStopped(server, exitWhenIdle);
}

export async function node({ givenSettings, readSettings, answer }: Invocation): Promise<void> {
  // `startNode` checks the settings too, but cannot name the flag or the variable that was wrong.
  readSettings();
  const runUntilStopped = prepareShutdown();
  const started = await startNode(givenSettings);
  const { nodeId, url } = started;
  warnIfUnjailed(started);
  answer({ nodeId, url }, `Runtime node ${nodeId} has joined. The other nodes reach it at ${url}.`);
  return runUntilStopped(started);
}

/** Call this before the start, so that a signal during it is not lost. SIGTERM drains first; Ctrl+C does not. */
function prepareShutdown(): (server: Server | RuntimeNode, idleS?: number) => Promise<void> {
  let isTerminated = false;
  process.once('SIGTERM', () => {
    isTerminated = true;
  });
  const replaced = new AbortController();
  const stop = anySignal(createStopSignal(), replaced.signal);
  let started: Server | RuntimeNode | undefined;
  if (BACKGROUND_VARIABLE in process.env) process.on(STOP_IF_IDLE, () => started?.isBusy() || replaced.abort());
  return async (server, idleS = Number.POSITIVE_INFINITY) => {
    started = server;
    await server.idle(idleS * 1000, stop);
    if (isTerminated) await server.drain();
    say('Stopping: open sessions end with their receipts.');
    await server.close();
  };
}
