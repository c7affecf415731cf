import { hasCode } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { clip } from '../base/text.ts';
import { anySignal, sleepOrAbort } from '../base/waiting.ts';
import type { Driver } from '../ports/driver.ts';
import type { Observation, ObservationQuery, Obstacle } from '../protocol/observation.ts';

const LOOK_AGAIN_MS = 2000;

/** Ends a run. The computer has already put it in the log. */
export class LoginExpired extends Error {}

interface Run {
  driver: Driver;
  signal: AbortSignal;
  observe(query?: ObservationQuery): Promise<Observation>;
}

const needsPerson = (obstacle: Obstacle | undefined): boolean =>
  obstacle?.kind === 'challenge' || obstacle?.kind === 'block';

/** What every brain does about an obstacle, before any model is asked: it calls a person, or ends the run. */
export class Obstacles {
  /** The obstacle on the page that was seen last. */
  latest: Obstacle | undefined;
  readonly #run: Run;
  #news: string[] = [];
  /** Whether a person has been asked about the challenge that is showing. They are not asked twice in a row. */
  #hasAsked = false;

  constructor(run: Run) {
    this.#run = run;
  }

  /** Whether `pass` would do anything about this page. */
  stops({ obstacle }: Observation): boolean {
    this.latest = obstacle;
    this.#hasAsked &&= needsPerson(obstacle);
    return obstacle?.kind === 'login_expired' || (needsPerson(obstacle) && !this.#hasAsked);
  }

  /** Returns the page to go on from. Throws `LoginExpired` or `human_timeout`. */
  async pass(page: Observation, query?: ObservationQuery): Promise<Observation> {
    const { obstacle } = page;
    if (!this.stops(page) || !obstacle) return page;
    if (obstacle.kind === 'login_expired') throw new LoginExpired(obstacle.message);
    this.#hasAsked = true;
    await this.#ask(obstacle);
    return this.pass(await this.#run.observe(query), query);
  }

  /** Returns what a model has not been told yet. */
  takeNews(): string[] {
    return this.#news.splice(0);
  }

  async #ask({ message }: Obstacle): Promise<void> {
    const { driver, signal } = this.#run;
    const over = new AbortController();
    const either = anySignal(signal, over.signal);
    const withdraw = (): void => over.abort(new Error('The site let the browser in by itself.'));
    this.#untilGone(either).then(withdraw, ignoreError('watching a challenge'));
    try {
      const { note } = await driver.act({ type: 'ask_human', reason: clip(message, 1000) }, either);
      this.#news.push(`A challenge or a block came up, so a person was asked. ${note}`);
    } catch (error) {
      if (!over.signal.aborted && !hasCode(error, 'control_held')) throw error;
    } finally {
      over.abort();
    }
  }

  /** A slow check may yet pass with nobody's help. */
  async #untilGone(signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleepOrAbort(LOOK_AGAIN_MS, signal);
      signal.throwIfAborted();
      const { obstacle, text } = await this.#run.driver.observe({ mode: 'text' }, signal);
      // A page that could not be read is told by its header alone.
      if (!needsPerson(obstacle) && text.includes('\n\n')) return;
    }
  }
}
