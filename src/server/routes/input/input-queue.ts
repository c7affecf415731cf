import type { InputRequest } from '../../../protocol/input.ts';

export const MAX_QUEUED = 2000;
const MAX_WHEEL = 1_000_000;

/** Returns the one request that does what two in a row would, if there is one. */
function merged(earlier: InputRequest, later: InputRequest): InputRequest | undefined {
  if (earlier.type === 'move' && later.type === 'move') return later;
  if (earlier.type === 'compose' && later.type === 'compose') return later;
  if (earlier.type === 'touch' && later.type === 'touch') {
    return earlier.phase === 'move' && later.phase === 'move' ? later : undefined;
  }
  if (earlier.type !== 'wheel' || later.type !== 'wheel' || earlier.modifiers !== later.modifiers) return undefined;
  const [dx, dy] = [earlier.dx + later.dx, earlier.dy + later.dy];
  return Math.max(Math.abs(dx), Math.abs(dy)) <= MAX_WHEEL ? { ...later, dx, dy } : undefined;
}

/** Runs a person's requests in order. Moves that are still waiting merge, so a click never queues behind them. */
export class InputQueue {
  readonly #run: (request: InputRequest) => Promise<void>;
  #waiting: InputRequest[] = [];
  #running: Promise<void> | undefined;

  /** `run` must not reject. */
  constructor(run: (request: InputRequest) => Promise<void>) {
    this.#run = run;
  }

  /** Returns false if the queue is full. */
  add(request: InputRequest): boolean {
    const last = this.#waiting.at(-1);
    const both = last && merged(last, request);
    if (both) this.#waiting.pop();
    if (this.#waiting.length >= MAX_QUEUED) return false;
    this.#waiting.push(both ?? request);
    this.#running ??= this.#drain();
    return true;
  }

  async idle(): Promise<void> {
    await this.#running;
  }

  clear(): void {
    this.#waiting = [];
  }

  async #drain(): Promise<void> {
    for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) await this.#run(next);
    this.#running = undefined;
  }
}
