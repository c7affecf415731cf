import { createHash } from 'node:crypto';
import { clip } from '../base/text.ts';
import type { Observation } from '../protocol/observation.ts';

const REMEMBERED_STEPS = 20;
const WARN_AT_REPEATS = 3;
const STOP_AT_REPEATS = 5;
/** A clock on the page hides a loop, but a counter that goes up is progress, so this limit is looser. */
const STOP_AT_NEAR_REPEATS = 20;
const STOP_AT_SILENT_STEPS = 3;
const STOP_AT_FAILED_STEPS = 6;

export interface StepRecord {
  /** The calls in words, with no refs. It is empty if the model made none. */
  calls: string[];
  fruitless: boolean;
  /** The step's error, or else what the model said. The summary of a run that stalls ends with it. */
  failure?: string;
  said?: string;
  page?: Observation;
  /** The bytes of a screenshot, or their base64. On a canvas, only the picture shows progress. */
  picture?: Uint8Array | string;
}

/** Detects a model that makes no progress, so that the hirer does not pay for it to go on. */
export class StallWatch {
  #recent: { exact: string; near: string }[] = [];
  /** How many steps there have been since the last new one, that one included. */
  #sinceNew = 0;
  #silentSteps = 0;
  #failedSteps = 0;

  reset(): void {
    this.#recent = [];
    this.#silentSteps = 0;
    this.#failedSteps = 0;
  }

  /** Returns why the run must stop, or a warning for the model, or neither. */
  check({ calls, fruitless, failure, said = '', page, picture }: StepRecord): { stop?: string; warning?: string } {
    const lastWords = failure ? `The last error: ${failure}` : said && `It last said: ${said}`;
    const stop = (reason: string) => ({ stop: `${clip(reason, 500)} ${clip(lastWords, 1000)}`.trim() });
    this.#silentSteps = calls.length === 0 ? this.#silentSteps + 1 : 0;
    this.#failedSteps = fruitless ? this.#failedSteps + 1 : 0;
    if (this.#silentSteps >= STOP_AT_SILENT_STEPS) {
      return stop(`The model chose no action ${this.#silentSteps} times in a row.`);
    }
    if (this.#failedSteps >= STOP_AT_FAILED_STEPS) {
      return stop(`Nothing that the model tried worked, ${this.#failedSteps} steps in a row.`);
    }
    if (calls.length === 0) return {};

    const state = page ? describePage(page) : '';
    const step = { exact: digest(calls, state, picture), near: digest(calls, state.replace(/\d+/g, '')) };
    // The same edit on another item repeats some steps, but it also brings a new one each time round.
    const isNew = !this.#recent.some(({ exact }) => exact === step.exact);
    this.#sinceNew = isNew ? 1 : this.#sinceNew + 1;
    this.#recent = [...this.#recent, step].slice(-REMEMBERED_STEPS);
    const repeats = this.#recent.slice(-this.#sinceNew).filter(({ exact }) => exact === step.exact).length;
    const nearRepeats = this.#recent.filter(({ near }) => near === step.near).length;
    const wasEarlier = this.#recent.slice(0, -this.#sinceNew).some(({ exact }) => exact === step.exact);
    if (repeats + Number(wasEarlier) >= STOP_AT_REPEATS || nearRepeats >= STOP_AT_NEAR_REPEATS) {
      return stop(`The model was stuck in a loop: it repeated ${calls.join(', ')} ${nearRepeats} times.`);
    }
    if (repeats < WARN_AT_REPEATS) return {};
    return { warning: `You have done this ${repeats} times with the same outcome. Do something else, or finish.` };
  }
}

/** Returns the page without its refs, which change when a page is loaded again though nothing else has. */
function describePage({ url, text, elements }: Observation): string {
  const refs = new Set(elements.map((element) => element.ref));
  return `${url}\n${text.replace(/[\w-]+/g, (word) => (refs.has(word) ? '' : word))}`;
}

function digest(calls: string[], state: string, picture: StepRecord['picture'] = ''): string {
  return createHash('sha256')
    .update(picture)
    .update(JSON.stringify([calls, state]))
    .digest('base64');
}
