import type { SecretVault } from '../../guard/secret-vault.ts';
import type { CdpSocket, ComputerEvent, Driver } from '../../protocol/computer.ts';
import { AgentComputerError, messageOf } from '../../protocol/errors.ts';
import { anySignal } from '../../protocol/waiting.ts';
import type { Browser } from '../browser/browser.ts';
import type { Transfers } from '../browser/transfers.ts';
import { CdpClient } from './client.ts';
import { CommandLog } from './command-log.ts';
import { openLoopbackEndpoint } from './loopback-endpoint.ts';
import { Pass, type PassParts } from './pass.ts';

const MAX_CLIENTS = 10;

export interface BridgeParts {
  browser: Browser;
  transfers: Transfers;
  vault: SecretVault;
  emit(event: ComputerEvent): void;
}

export function requireNoSecrets(vault: SecretVault): void {
  if (vault.names().length === 0) return;
  throw new AgentComputerError('forbidden', 'A session with secrets refuses CDP, which could read them. Use actions.');
}

/** A computer's CDP clients. */
export class CdpBridge {
  readonly #parts: BridgeParts;
  readonly #log: CommandLog;
  readonly #clients = new Set<CdpClient>();
  #hasHadPerson = false;

  constructor(parts: BridgeParts) {
    this.#parts = parts;
    this.#log = new CommandLog(parts.emit);
    parts.vault.onAdded(() => {
      if (parts.vault.names().length > 0) this.cutOff('Secrets were added, and a session with secrets refuses CDP.');
    });
  }

  /** The CDP half of one actor's driver, which works until the signal from `over` aborts. */
  driverFor(pass: PassParts, over: () => AbortSignal): Required<Pick<Driver, 'connectCdp' | 'openCdp'>> {
    const connectCdp: Driver['connectCdp'] = (accept, signal) => this.#connect(pass, accept, anySignal(over(), signal));
    return {
      connectCdp,
      openCdp: async (signal) => {
        requireNoSecrets(this.#parts.vault);
        const version = () => this.#parts.browser.connection.browser.send('Browser.getVersion');
        return openLoopbackEndpoint({ connectCdp, version }, anySignal(over(), signal));
      },
    };
  }

  /** Disconnects every client at once, and resolves when nothing of theirs can land. */
  cutOff(reason: string, isForPerson = false): Promise<unknown> {
    this.#hasHadPerson ||= isForPerson;
    for (const client of this.#clients) client.cutOff(reason);
    return Promise.all([...this.#clients].map(({ gone }) => gone));
  }

  #connect(passParts: PassParts, accept: () => CdpSocket | undefined, signal: AbortSignal): void {
    const { browser, transfers, vault } = this.#parts;
    signal.throwIfAborted();
    requireNoSecrets(vault);
    if (this.#clients.size >= MAX_CLIENTS) {
      throw new AgentComputerError('rate_limited', `${MAX_CLIENTS} CDP clients are connected. Disconnect one first.`);
    }
    const pass = new Pass(passParts);
    const socket = accept();
    if (!socket) return;
    // A password that a person typed may still be in the page.
    const censor = <T>(value: T): T => (this.#hasHadPerson ? vault.scrubDeep(value) : value);
    const client = new CdpClient({ browser, transfers, vault, log: this.#log, censor }, socket, pass);
    const abort = (): void => client.cutOff(messageOf(signal.reason));
    signal.addEventListener('abort', abort);
    this.#clients.add(client);
    this.#log.add(pass.actor, { summary: 'Connect' });
    client.gone.then(() => {
      signal.removeEventListener('abort', abort);
      this.#clients.delete(client);
    });
  }
}
