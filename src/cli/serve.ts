import { type Server, startServer } from '../server/index.ts';
import { parseSettings } from '../server/settings.ts';
import type { Invocation } from './program.ts';
import { print, printJson, say, stopSignal } from './terminal.ts';

export function warnIfUnjailed({ isolationNote, info }: Server): void {
  if (isolationNote && info.isolation === 'remote') say(isolationNote);
  else if (isolationNote)
    say(`No jail: each browser is only its own process and profile, behind the proxy. ${isolationNote}`);
}

export async function serve({ options, settings }: Invocation): Promise<number> {
  const stop = stopSignal();
  const server = await startServer(settings);
  const { url, apiKey, chain, solana, info } = server;
  warnIfUnjailed(server);
  if (options.json) {
    printJson({ url, apiKey, chain, solana });
  } else {
    print(`\nAgent Computer is running at ${url}${info.testMoney ? ', with test money' : ''}.`);
    print(`\nSign in with this link, which works once in the next 15 minutes:\n\n  ${await server.signInLink()}\n`);
    print('Press Ctrl+C to stop.');
  }
  await server.idle((parseSettings(settings).exitWhenIdle ?? Number.POSITIVE_INFINITY) * 1000, stop);
  say('Stopping: open sessions end with their receipts.');
  await server.close();
  return 0;
}
