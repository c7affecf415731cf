import type { SecretVault } from '../guard/secret-vault.ts';
import type { ComputerEnd, ComputerEvent } from '../protocol/computer.ts';
import { AgentComputerError, messageOf } from '../protocol/errors.ts';
import type { Logger } from '../protocol/logger.ts';
import { clip } from './observation/wording.ts';

const MAX_PROBLEMS = 100;
const REPEAT_AFTER_MS = 60_000;
const MAX_URL_CHARS = 2048;
/** A page can change its own address thousands of times a second, and the log is for ever. */
const NAVIGATIONS = { burst: 60, perSecond: 1 };

export function endedError(how: ComputerEnd): AgentComputerError {
  return new AgentComputerError(
    'session_ended',
    how.reason === 'closed' ? 'This computer has been closed.' : how.message,
  );
}

/** The one way by which events leave a computer: scrubbed, storable, and bounded where a page decides how many. */
export class ComputerEvents {
  readonly #vault: SecretVault;
  readonly #logger: Logger;
  readonly #listeners = new Set<(event: ComputerEvent) => void>();
  readonly #reportedAt = new Map<string, number>();
  #problems = 0;
  #navigations = { allowance: NAVIGATIONS.burst, at: Date.now() };

  constructor(vault: SecretVault, logger: Logger) {
    this.#vault = vault;
    this.#logger = logger;
  }

  listen(listener: (event: ComputerEvent) => void): () => void {
    const own = this.contained(listener);
    this.#listeners.add(own);
    return () => void this.#listeners.delete(own);
  }

  /** A listener's fault must not reach the browser's connection. */
  contained<T>(listener: (value: T) => void): (value: T) => void {
    return (value) => {
      try {
        listener(value);
      } catch (error) {
        this.#logger.error({ error: this.#vault.scrub(messageOf(error)) }, "A computer's listener threw.");
      }
    };
  }

  emit(event: ComputerEvent): void {
    const scrubbed = this.#vault.scrubDeep(event);
    if ('url' in scrubbed) scrubbed.url = clip(scrubbed.url, MAX_URL_CHARS);
    const storable: ComputerEvent = JSON.parse(JSON.stringify(scrubbed), (_key, value: unknown) =>
      typeof value === 'string' ? value.toWellFormed().replaceAll('\0', '\uFFFD') : value,
    );
    for (const listener of [...this.#listeners]) listener(storable);
  }

  navigated(tabId: string, url: string): void {
    const now = Date.now();
    const earned = ((now - this.#navigations.at) / 1000) * NAVIGATIONS.perSecond;
    const allowance = Math.min(NAVIGATIONS.burst, this.#navigations.allowance + earned);
    this.#navigations = { allowance: allowance >= 1 ? allowance - 1 : allowance, at: now };
    if (allowance >= 1) this.emit({ kind: 'nav', url, tabId });
  }

  /** The same problem is reported at most once a minute. */
  problem(code: string, message: string): void {
    const isRepeat = Date.now() - (this.#reportedAt.get(message) ?? 0) < REPEAT_AFTER_MS;
    if (isRepeat || this.#problems > MAX_PROBLEMS) return;
    this.#reportedAt.set(message, Date.now());
    this.#problems += 1;
    const isLast = this.#problems > MAX_PROBLEMS;
    this.emit({
      kind: 'error',
      code,
      message: isLast ? `${MAX_PROBLEMS} problems have been reported, and no more will be.` : message,
    });
  }

  close(): void {
    this.#listeners.clear();
  }
}
