import { setInterval as every } from 'node:timers/promises';
import { z } from 'zod';
import { AgentComputerError, invalidField, messageOf } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { ComputerSource, UnusedComputer } from '../../pool/computer-source.ts';
import { CuaClient, type CuaOptions } from './cua-client.ts';
import { CuaScreen } from './cua-screen.ts';
import { CuaSurface } from './cua-surface.ts';

const HEARTBEAT_MS = 3000;
const MISSED_HEARTBEATS = 3;
const System = z.object({ environment: z.string() });
const OURS_TO_SET = [
  'allowDomains',
  'denyDomains',
  'proxy',
  'clientCertificates',
  'viewport',
  'locale',
  'timeZone',
] as const;

/** Resolves when the server stops answering, and never once the signal has aborted. */
async function waitForSilence(client: CuaClient, signal: AbortSignal): Promise<{ message: string }> {
  let missed = 0;
  for await (const _ of every(HEARTBEAT_MS, undefined, { signal, ref: false })) {
    missed = (await client.send('version', {}, signal).catch(ignoreError('pinging cua'))) ? 0 : missed + 1;
    if (missed >= MISSED_HEARTBEATS) break;
  }
  return { message: 'The cua server stopped answering.' };
}

/** One machine that somebody else runs, lent to one session at a time. It is not reset between them. */
export function createCuaSource(options: CuaOptions): ComputerSource {
  const client = new CuaClient(options);
  let isLent = false;

  async function launch(signal: AbortSignal): Promise<UnusedComputer> {
    if (isLent) {
      throw new AgentComputerError('at_capacity', "This server's one cua desktop is in use. Try again shortly.", {
        retryAfterS: 5,
      });
    }
    isLent = true;
    const opening = Promise.all([
      CuaScreen.open(client, signal),
      client.ask(System, 'get_desktop_environment', {}, signal),
    ]);
    const [screen, { environment }] = await opening.catch((cause: unknown) => {
      isLent = false;
      throw new AgentComputerError('start_failed', messageOf(cause), { cause });
    });
    const closing = new AbortController();
    let surface: CuaSurface | undefined;
    return {
      exited: new Promise((resolve) =>
        waitForSilence(client, closing.signal).then(resolve, ignoreError('watching cua')),
      ),
      async attach({ vault }) {
        surface = new CuaSurface(client, screen, environment, vault);
        return { surface, screen: screen.size, onFrame: (listener) => screen.frames.listen(listener) };
      },
      async close() {
        if (closing.signal.aborted) return;
        closing.abort();
        screen.frames.close();
        await surface?.handOver();
        isLent = false;
      },
    };
  }

  return {
    isolation: 'remote',
    requireSupport(settings) {
      const given = OURS_TO_SET.find((name) => settings[name] !== undefined);
      if (given) throw invalidField(given, 'this desktop is a cua machine, whose network and screen are its own.');
      if (settings.profile)
        throw invalidField('profile', 'this desktop is a cua machine, where the next hirer would find your logins.');
    },
    launch,
  };
}
