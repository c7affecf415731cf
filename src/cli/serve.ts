import { parseSettings } from '../server/config/settings.ts';
import { type RuntimeNode, type Server, startNode, startServerIn } from '../server/start.ts';
import type { Invocation } from './program.ts';
import { createStopSignal, print, printJson, say } from './terminal.ts';

export function warnIfUnjailed({ isolationNote, info }: Server | RuntimeNode): void {
  if (isolationNote && info.isolation === 'remote') say(isolationNote);
  else if (isolationNote)
    say(`No jail: each browser is only its own process and profile, behind the proxy. ${isolationNote}`);
}

export async function serve({ options, settings }: Invocation): Promise<number> {
  const runUntilStopped = prepareShutdown();
  const server = await startServerIn('command', settings);
  const { url, apiKey, chain, solana, info } = server;
  warnIfUnjailed(server);
  if (options.json) {
    printJson({ url, apiKey, chain, solana });
  } else {
    print(`\nAgent Computer is running at ${url}${info.testMoney ? ', with test money' : ''}.`);
    print(`\nSign in with this link, which works once in the next 15 minutes:\n\n  ${await server.signInLink()}\n`);
    print('Press Ctrl+C to stop.');
  }
  return runUntilStopped(server, parseSettings(settings).exitWhenIdle);
}

export async function node({ options, settings }: Invocation): Promise<number> {
  const runUntilStopped = prepareShutdown();
  const started = await startNode(settings);
  const { nodeId, url } = started;
  warnIfUnjailed(started);
  if (options.json) printJson({ nodeId, url });
  else print(`Runtime node ${nodeId} has joined. The other nodes reach it at ${url}.`);
  return runUntilStopped(started);
}

/** Made before the start, so that a signal during it is not lost. SIGTERM drains first; Ctrl+C does not. */
function prepareShutdown(): (server: Server | RuntimeNode, idleS?: number) => Promise<number> {
  let isTerminated = false;
  process.once('SIGTERM', () => {
    isTerminated = true;
  });
  const stop = createStopSignal();
  return async (server, idleS = Number.POSITIVE_INFINITY) => {
    await server.idle(idleS * 1000, stop);
    if (isTerminated) await server.drain();
    say('Stopping: open sessions end with their receipts.');
    await server.close();
    return 0;
  };
}
