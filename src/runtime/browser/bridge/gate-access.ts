import { within } from '../../../base/waiting.ts';
import type { Actor } from '../../../protocol/control.ts';
import type { Gate, GateRequest } from '../../gate/gate.ts';

/** A client sends a text as one command for each key, so it keeps the gate for this long after each input. */
const LINGER_MS = 250;
/** After this long the gate is released at once, so that a client that never stops cannot shut other callers out. */
const MAX_HOLD_MS = 30_000;

export interface CdpGateParts {
  gate: Gate;
  actor: Actor;
  /** The turn that the actor holds. A caller has none. */
  turn: GateRequest | undefined;
  /** Resolves when the last change of holder is complete. */
  handover(): Promise<unknown>;
}

/** Takes the gate for one client's commands. The client is cut off when a person or another turn takes the gate. */
export class CdpGateAccess {
  readonly actor: Actor;
  readonly #parts: CdpGateParts;
  #held: { request: GateRequest; granted: Promise<unknown>; since: number } | undefined;
  #commands = 0;
  #lingerUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  /** Throws `control_held`. */
  constructor(parts: CdpGateParts) {
    const { gate, turn } = parts;
    const holder = gate.holder();
    if (turn ? holder !== turn : holder && holder.span !== 'action') throw gate.refusal();
    this.actor = parts.actor;
    this.#parts = parts;
  }

  /** Await this just before each command. It waits out a handover, and a pause for payment. */
  async ready(signal: AbortSignal): Promise<void> {
    if (this.#parts.turn) this.#parts.gate.touch(this.#parts.turn);
    await within(this.#parts.handover(), Number.POSITIVE_INFINITY, signal);
    await this.#parts.gate.unpaused(signal);
  }

  /** Holds the gate until the returned function is called. */
  async hold(isInput: boolean, signal: AbortSignal): Promise<() => void> {
    const { gate, turn, actor } = this.#parts;
    signal.throwIfAborted();
    if (turn) return () => {};
    if (!this.#held) {
      const request: GateRequest = { actor, span: 'action' };
      gate.join(request);
      this.#held = { request, granted: gate.granted(request, signal), since: Date.now() };
    }
    const { granted, since } = this.#held;
    clearTimeout(this.#timer);
    this.#commands += 1;
    await granted;
    return () => {
      if (isInput) this.#lingerUntil = Math.min(Date.now() + LINGER_MS, since + MAX_HOLD_MS);
      if (--this.#commands > 0 || signal.aborted) return;
      const leftMs = this.#lingerUntil - Date.now();
      if (leftMs > 0) this.#timer = setTimeout(() => this.leave(), leftMs);
      else this.leave();
    };
  }

  leave(): void {
    const held = this.#held;
    clearTimeout(this.#timer);
    this.#held = undefined;
    if (held) this.#parts.gate.leave(held.request);
  }
}
