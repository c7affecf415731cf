import { createHash } from 'node:crypto';
import type { Picture } from '../../../ports/picture.ts';
import type { Observation } from '../../../protocol/observation.ts';

const REMEMBERED_TURNS = 20;
const WARN_AT_REPEATS = 3;
const STOP_AT_REPEATS = 5;
/** A clock on the page hides a loop, but a counter that goes up is progress, so this limit is looser. */
const STOP_AT_NEAR_REPEATS = 20;
const STOP_AT_SILENT_TURNS = 3;
const STOP_AT_FAILED_TURNS = 6;

export interface TurnRecord {
  /** The calls in words, with no refs. Empty if the model made none. */
  calls: string[];
  /** Whether none of them worked. */
  fruitless: boolean;
  page: Observation | undefined;
  /** On a canvas, only the picture shows progress. */
  picture: Picture | undefined;
}

export type Stall = { stop: string } | { warning: string } | undefined;

/** Notices a model that is getting nowhere, so that nobody pays for it to go on. */
export class StallWatch {
  #recent: { exact: string; near: string }[] = [];
  #silentTurns = 0;
  #failedTurns = 0;

  see({ calls, fruitless, page, picture }: TurnRecord): Stall {
    this.#silentTurns = calls.length === 0 ? this.#silentTurns + 1 : 0;
    this.#failedTurns = fruitless ? this.#failedTurns + 1 : 0;
    if (this.#silentTurns >= STOP_AT_SILENT_TURNS) {
      return { stop: `The model chose no action ${this.#silentTurns} times in a row.` };
    }
    if (this.#failedTurns >= STOP_AT_FAILED_TURNS) {
      return { stop: `Nothing that the model tried worked, ${this.#failedTurns} turns in a row.` };
    }
    if (calls.length === 0) return undefined;

    const state = page ? stateOf(page) : '';
    const turn = { exact: digest(calls, state, picture), near: digest(calls, state.replace(/\d+/g, '')) };
    this.#recent = [...this.#recent, turn].slice(-REMEMBERED_TURNS);
    const repeats = this.#recent.filter(({ exact }) => exact === turn.exact).length;
    const nearRepeats = this.#recent.filter(({ near }) => near === turn.near).length;
    if (repeats >= STOP_AT_REPEATS || nearRepeats >= STOP_AT_NEAR_REPEATS) {
      return { stop: `The model was stuck in a loop: it repeated ${calls.join(', ')} ${nearRepeats} times.` };
    }
    if (repeats < WARN_AT_REPEATS) return undefined;
    return { warning: `You have done this ${repeats} times with the same outcome. Do something else, or finish.` };
  }
}

/** Refs change when a page is loaded again, though nothing else has. */
function stateOf({ url, text, elements }: Observation): string {
  const refs = new Set(elements.map((element) => element.ref));
  return `${url}\n${text.replace(/[\w-]+/g, (word) => (refs.has(word) ? '' : word))}`;
}

function digest(calls: string[], state: string, picture?: Picture): string {
  return createHash('sha256')
    .update(picture?.bytes ?? '')
    .update(JSON.stringify([calls, state]))
    .digest('base64');
}
