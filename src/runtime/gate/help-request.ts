import { AgentComputerError } from '../../base/errors.ts';
import type { ActionOf } from '../../protocol/action.ts';
import type { NeedsHuman } from '../../protocol/control.ts';
import type { Gate } from './gate.ts';

const DEFAULT_TIMEOUT_S = 300;

/** Tracks the open `ask_human` requests. One hand-back answers them all. */
export class HelpRequests {
  readonly #gate: Gate;
  readonly #onChange: () => void;
  readonly #open = new Set<NeedsHuman>();

  constructor(gate: Gate, onChange: () => void) {
    this.#gate = gate;
    this.#onChange = onChange;
  }

  current(): NeedsHuman | null {
    return [...this.#open].at(-1) ?? null;
  }

  async ask({ reason, timeoutS = DEFAULT_TIMEOUT_S }: ActionOf<'ask_human'>, signal: AbortSignal): Promise<void> {
    const request = { reason };
    const isAnswered = (): boolean => !this.#open.has(request);
    this.#open.add(request);
    this.#onChange();
    try {
      await this.#gate.changes.until(isAnswered, timeoutS * 1000, signal);
      // A person who took over before the timeout is waited for, however long they need.
      const hasLeft = (): boolean => isAnswered() || this.#gate.holder()?.span !== 'person';
      await this.#gate.changes.until(hasLeft, Number.POSITIVE_INFINITY, signal);
      if (isAnswered()) return;
      throw new AgentComputerError('human_timeout', `No person took over and handed back within ${timeoutS} s.`);
    } finally {
      if (this.#open.delete(request)) this.#onChange();
    }
  }

  /** Call this just before the person leaves the gate. Their leaving is what wakes the waiting `ask` calls. */
  answer(): void {
    this.#open.clear();
  }
}
