import type { Clock } from '../base/clock.ts';

const LOST_AFTER_MS = 10_000;
/** This is twice the time between two heartbeats. */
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
