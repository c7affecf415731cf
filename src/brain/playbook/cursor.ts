import type { ReadyStep, Values } from './params.ts';

interface Frame {
  steps: ReadyStep[];
  index: number;
  params: Values;
  /** How many rounds the loop at `index` has begun. */
  rounds: number;
  /** The items of the `foreach` at `index`, as they were when it began. */
  items?: unknown[] | undefined;
}

/** Where a run stands among nested steps. It outlasts a run that is stopped, so that a later one can go on. */
export class Cursor {
  readonly #frames: Frame[];

  constructor(steps: ReadyStep[], params: Values) {
    this.#frames = [{ steps, index: 0, params, rounds: 0 }];
  }

  get frame(): Frame {
    return this.#frames.at(-1) as Frame;
  }

  /** Undefined once the playbook is over. */
  get current(): ReadyStep | undefined {
    return this.frame.steps[this.frame.index];
  }

  /** The blocks around the current step, outermost first, and then that step. */
  get path(): ReadyStep[] {
    return this.#frames.flatMap(({ steps, index }) => steps[index] ?? []);
  }

  get isInLoop(): boolean {
    return this.#frames.slice(0, -1).some(({ rounds }) => rounds > 0);
  }

  /** The current step, and those that follow it in its own block and the blocks around it. */
  get remaining(): ReadyStep[] {
    const last = this.#frames.length - 1;
    const skipped = ({ rounds }: Frame, level: number): number => (level === last || rounds > 0 ? 0 : 1);
    return this.#frames
      .map((frame, level) => frame.steps.slice(frame.index + skipped(frame, level)))
      .reverse()
      .flat();
  }

  /** Goes into a block of the current step. After a loop's round, that step is the current one again. */
  enter(steps: ReadyStep[], { isRound = false, params = this.frame.params } = {}): void {
    if (isRound) this.frame.rounds++;
    this.#frames.push({ steps, index: 0, params, rounds: 0 });
  }

  advance(): void {
    Object.assign(this.frame, { index: this.frame.index + 1, rounds: 0, items: undefined });
    if (this.current || this.#frames.length === 1) return;
    this.#frames.pop();
    if (this.frame.rounds === 0) this.advance();
  }
}
