import { AgentComputerError, messageOf } from '../../../base/errors.ts';
import { anySignal } from '../../../base/waiting.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { CdpSocket, Driver } from '../../../ports/driver.ts';
import { CdpClient, type ClientParts } from './client.ts';
import { CdpGateAccess, type CdpGateParts } from './gate-access.ts';
import { openLoopbackEndpoint } from './loopback-endpoint.ts';

const MAX_CLIENTS = 10;

function findRefusal(vault: SecretVault): string | undefined {
  if (vault.names().length > 0) return 'A session with secrets refuses CDP, which could read them.';
  if (vault.hasPersonsPassword()) return 'A person typed a password, so this session refuses CDP, which could read it.';
  return undefined;
}

export function requireNoSecrets(vault: SecretVault): void {
  const refusal = findRefusal(vault);
  if (refusal) throw new AgentComputerError('forbidden', `${refusal} Use actions.`, { detail: { reason: refusal } });
}

/** Connects outside CDP clients to a computer's browser, through the gate. */
export class CdpBridge {
  readonly #parts: ClientParts;
  readonly #clients = new Set<CdpClient>();
  #hasHadClient = false;

  constructor(parts: ClientParts) {
    this.#parts = parts;
    parts.vault.onAdded(() => {
      if (findRefusal(parts.vault)) this.cutOff('Secrets were added, and a session with secrets refuses CDP.', true);
    });
  }

  /** Builds the CDP methods of one actor's driver. They work until the signal from `getEndSignal` aborts. */
  createDriver(
    access: CdpGateParts,
    getEndSignal: () => AbortSignal,
  ): Required<Pick<Driver, 'connectCdp' | 'openCdp'>> {
    const connectCdp: Driver['connectCdp'] = (accept, signal) =>
      this.#connect(access, accept, anySignal(getEndSignal(), signal));
    return {
      connectCdp,
      openCdp: async (signal) => {
        requireNoSecrets(this.#parts.vault);
        const version = () => this.#parts.browser.connection.browser.send('Browser.getVersion');
        return openLoopbackEndpoint({ connectCdp, version }, anySignal(getEndSignal(), signal));
      },
    };
  }

  /** Disconnects every client at once, and resolves when none of their commands can still take effect. */
  cutOff(reason: string, maySecretsFollow = false): Promise<unknown> {
    if (maySecretsFollow && this.#hasHadClient) this.#parts.browser.bypassServiceWorkers();
    for (const client of this.#clients) client.cutOff(reason);
    return Promise.all([...this.#clients].map(({ gone }) => gone));
  }

  #connect(gateParts: CdpGateParts, accept: () => CdpSocket | undefined, signal: AbortSignal): void {
    const { vault, log } = this.#parts;
    signal.throwIfAborted();
    requireNoSecrets(vault);
    if (this.#clients.size >= MAX_CLIENTS) {
      throw new AgentComputerError('rate_limited', `${MAX_CLIENTS} CDP clients are connected. Disconnect one first.`);
    }
    const access = new CdpGateAccess(gateParts);
    const socket = accept();
    if (!socket) return;
    this.#hasHadClient = true;
    const client = new CdpClient(this.#parts, socket, access);
    const abort = (): void => client.cutOff(messageOf(signal.reason));
    signal.addEventListener('abort', abort);
    this.#clients.add(client);
    log.add(access.actor, { summary: 'Connect' });
    client.gone.then(() => {
      signal.removeEventListener('abort', abort);
      this.#clients.delete(client);
    });
  }
}
