import { createHash } from 'node:crypto';
import { setImmediate as settled } from 'node:timers/promises';

export const BLOCKED = Symbol('blocked');
const MAX_STEPS = 50_000;

/** Seeded choices, from a SHA-256 counter. */
export function dice(seed) {
  let block = Buffer.alloc(0);
  let counter = 0;
  function next() {
    if (block.length === 0) block = createHash('sha256').update(`${seed}/${counter++}`).digest();
    const value = block.readUInt32BE() / 2 ** 32;
    block = block.subarray(4);
    return value;
  }
  const below = (limit) => Math.floor(next() * limit);
  return { below, chance: (odds) => next() < odds, pick: (list) => list[below(list.length)] };
}

/**
 * Runs every query, chain call and timer one at a time, in an order that the seed decides. Each belongs to an owner,
 * and once that has crashed none of its steps runs or answers.
 */
export class Scheduler {
  now = Date.UTC(2030, 0, 1);
  steps = 0;
  /** When time last passed although there was work to do. */
  stalledAt = -Infinity;
  #dice;
  #ready = [];
  #blocked = [];
  #timers = [];

  constructor(seeded) {
    this.#dice = seeded;
  }

  /** `action` may return BLOCKED, to be tried again after `unblock`. */
  step(owner, action) {
    return new Promise((resolve, reject) => this.#ready.push({ owner, action, resolve, reject }));
  }

  unblock() {
    this.#ready.push(...this.#blocked.splice(0));
  }

  clockOf(owner) {
    const sleep = (ms, signal) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const abort = () => {
          this.#timers = this.#timers.filter((other) => other !== timer);
          reject(signal.reason);
        };
        const wake = () => resolve(signal?.removeEventListener('abort', abort));
        const timer = { owner, at: this.now + Math.max(0, Math.ceil(ms)), resolve: wake };
        this.#timers.push(timer);
        signal?.addEventListener('abort', abort);
      });
    return { now: () => this.now, sleep };
  }

  /** Runs until nothing is left to do. */
  async run(afterStep) {
    for (await settled(); this.steps < MAX_STEPS; this.steps++) {
      const alive = ({ owner }) => !owner.crashed;
      this.#ready = this.#ready.filter(alive);
      this.#blocked = this.#blocked.filter(alive);
      this.#timers = this.#timers.filter(alive).sort((a, b) => a.at - b.at);
      const [timer] = this.#timers;
      // Now and then time passes although there is work to do, as on a machine that stalls.
      if (timer && (timer.at <= this.now || this.#ready.length === 0 || this.#dice.chance(0.01))) {
        if (timer.at > this.now && this.#ready.length > 0) this.stalledAt = timer.at;
        this.now = Math.max(this.now, timer.at);
        this.#timers.shift().resolve();
      } else if (this.#ready.length > 0) {
        await this.#take(this.#ready.splice(this.#dice.below(this.#ready.length), 1)[0]);
      } else if (this.#blocked.length > 0) {
        throw new Error('deadlock');
      } else {
        return;
      }
      await settled();
      await afterStep();
    }
    throw new Error('the run does not end');
  }

  async #take(step) {
    try {
      const result = await step.action();
      if (result === BLOCKED) this.#blocked.push(step);
      else step.resolve(result);
    } catch (error) {
      step.reject(error);
    }
  }
}
