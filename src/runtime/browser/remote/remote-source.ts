import { AgentComputerError, invalidField, messageOf } from '../../../base/errors.ts';
import { untilAborted, within, withTimeout } from '../../../base/waiting.ts';
import type {
  ComputerRequirements,
  ComputerSource,
  RuntimeContext,
  UnusedComputer,
} from '../../pool/computer-source.ts';
import { EgressProxy } from '../../sandbox/egress/egress-proxy.ts';
import { Browser } from '../browser.ts';
import { asUnusedComputer } from '../browser-computer.ts';
import { connectRemote, type RemoteSocket, resolveSocketUrl } from './remote-socket.ts';
import { Steel, type SteelSession } from './steel.ts';

const DISPOSE_MS = 5000;
const NEED_OUR_PROXY = ['allowDomains', 'denyDomains', 'proxy', 'clientCertificates', 'signRequests'] as const;

/** A browser that runs elsewhere: any DevTools endpoint, or a Steel server. */
export interface Remote {
  kind: 'cdp' | 'steel';
  url: string;
}

function requireSupport(settings: ComputerRequirements): void {
  // An empty allowDomains allows nothing, while an empty denyDomains asks for nothing.
  const field = NEED_OUR_PROXY.find((name) => (name === 'denyDomains' ? settings[name]?.length : settings[name]));
  if (!field) return;
  const problem = "this server's browsers are remote, so it cannot enforce this. Leave it out, or use another server.";
  throw invalidField(field, problem);
}

/** Each computer gets its own connection to the remote browser, and its own context there. */
export function openRemoteSource(
  { kind, url }: Remote,
  { authorities, startTimeoutMs, logger }: RuntimeContext,
): ComputerSource {
  if (authorities.length > 0) {
    const message = '--trust-ca cannot reach a remote browser. Trust the authority where that browser runs.';
    throw new AgentComputerError('invalid_setting', message);
  }
  const steel = kind === 'steel' ? new Steel(url) : undefined;
  const warn = (message: string) => (error: unknown) => logger.warn({ error: causeOf(error) }, message);

  async function launch(signal: AbortSignal): Promise<UnusedComputer> {
    const inTime = withTimeout(startTimeoutMs, signal);
    let steelSession: SteelSession | undefined;
    let socket: RemoteSocket | undefined;
    let browser: Browser | undefined;
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => {
      closing ??= (async () => {
        const disposed = [...(browser?.contexts ?? [])].map((id) => browser?.closeContext(id));
        await within(Promise.allSettled(disposed), DISPOSE_MS);
        socket?.close();
        await steelSession?.release().catch(warn('A Steel session could not be released.'));
      })();
      return closing;
    };
    try {
      steelSession = await steel?.openSession(inTime);
      const socketUrl = steelSession?.socketUrl ?? (await resolveSocketUrl(url, inTime));
      socket = await connectRemote(socketUrl, logger, warn("A remote browser's message could not be handled."), inTime);
      browser = await untilAborted(Browser.open(socket.connection), inTime);
      // This proxy never listens. It exists only so that a failed page finds no refusal of ours as its cause.
      const egress = new EgressProxy();
      return asUnusedComputer({ browser, egress, exited: socket.closed, kill: close, close }, startTimeoutMs);
    } catch (error) {
      await close();
      signal.throwIfAborted();
      warn('The remote browser could not be used.')(error);
      // The cause names the operator's own address, which is not for hirers.
      throw new AgentComputerError('start_failed', "The remote browser could not be used. The server's log says why.");
    }
  }

  // A warm spare would occupy a remote browser, and be billed for it, while nobody uses it.
  return { isolation: 'remote', warm: 0, ...(steel && { maxSessions: 1 }), requireSupport, launch };
}

function causeOf(error: unknown): string {
  return messageOf(error instanceof Error && error.cause ? error.cause : error);
}
