import type { Clock } from '../base/clock.ts';

/** A node that has not marked itself alive for this long is taken for dead. */
export const SILENT_MS = 20_000;
const LOST_AFTER_MS = 10_000;
/** Twice the longest time between two heartbeats. */
const RECOVERY_MS = 10_000;

/** Whether this node's heartbeats reach the database. */
export class DatabaseHealth {
  readonly #clock: Clock;
  #unansweredSince: number | undefined;
  #steadyFrom = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get isLost(): boolean {
    return this.#unansweredSince !== undefined && this.#clock.now() - this.#unansweredSince > LOST_AFTER_MS;
  }

  /** After an outage every node looks silent, until it has had time for a heartbeat. */
  get canDeclareNodesDead(): boolean {
    return !this.isLost && this.#clock.now() >= this.#steadyFrom;
  }

  async beat<Value>(heartbeat: () => Promise<Value>): Promise<Value> {
    this.#unansweredSince ??= this.#clock.now();
    const value = await heartbeat();
    if (this.isLost) this.#steadyFrom = this.#clock.now() + RECOVERY_MS;
    this.#unansweredSince = undefined;
    return value;
  }
}
