import { failure } from '../interruption.ts';
import { parseChord } from '../keys.ts';
import type { SliderState } from '../page/reading.ts';
import { type ActionContext, askIfThere, eventually, watch } from './act.ts';
import { aimAt, askAbout, obstacleError, reachField, type Subject } from './aiming.ts';

const MAX_PRESSES = 400;
/** A value that is more steps away than this is approached with larger steps first. */
const FEW_STEPS = 25;
const MAX_MOVES = 12;
const ANSWER_MS = 250;

/** Moves an ARIA slider to a value as a person would: with its keys, and with the mouse where they do not get there. */
export async function slideTo(act: ActionContext, subject: Subject, text: string): Promise<void> {
  const { document, label } = subject;
  const wanted = Number(text.trim().replace(/\s*%$/, '') || Number.NaN);
  const read = async (): Promise<SliderState> => {
    const state = await askAbout(act, subject, document.call('readSlider', subject.id));
    if (!state) throw obstacleError(act, subject, { obstacle: 'gone' });
    return state;
  };
  const { now, min, max } = await read();
  if (now === undefined)
    throw failure(`${label} does not tell its value, so it cannot be set. Drag it, or press keys.`);
  if (!Number.isFinite(wanted) || wanted < (min ?? wanted) || wanted > (max ?? wanted))
    throw failure(`${label} takes a number${min === undefined || max === undefined ? '' : ` from ${min} to ${max}`}.`);
  await reachField(act, subject);
  await askAbout(act, subject, watch(act, document));
  await act.run.mayInput();
  const obstacle = await askAbout(act, subject, document.call('focusSlider', subject.id));
  if (obstacle) throw obstacleError(act, subject, obstacle);

  const slider = new Slider(act, subject, read, wanted, now);
  await slider.approach();
  const requireWanted = (value: number | undefined): void => {
    if (value === undefined || isClose(value, wanted)) return;
    throw failure(
      `${label} is at ${value}, and not ${wanted}. Its steps may pass over that value, or the page refuses it.`,
    );
  };
  requireWanted(slider.value);
  act.checks.push(async () => requireWanted((await askIfThere(act, document.call('readSlider', subject.id)))?.now));
}

function isClose(one: number, other: number): boolean {
  return Math.abs(one - other) < 1e-9;
}

class Slider {
  value: number;
  readonly #act: ActionContext;
  readonly #subject: Subject;
  readonly #read: () => Promise<SliderState>;
  readonly #wanted: number;
  #presses = 0;

  constructor(act: ActionContext, subject: Subject, read: () => Promise<SliderState>, wanted: number, value: number) {
    this.#act = act;
    this.#subject = subject;
    this.#read = read;
    this.#wanted = wanted;
    this.value = value;
  }

  get #gap(): number {
    return isClose(this.#wanted, this.value) ? 0 : this.#wanted - this.value;
  }

  async approach(): Promise<void> {
    for (const [more, less] of [
      ['ArrowRight', 'ArrowLeft'],
      ['ArrowUp', 'ArrowDown'],
    ] as const) {
      if (this.#gap === 0) return;
      const [towards, back] = this.#gap > 0 ? [more, less] : [less, more];
      const isRising = this.#gap > 0;
      const step = await this.#press(towards);
      if (step === 0) continue;
      // The keys are reversed in a right-to-left page.
      const [up, down] = step > 0 === isRising ? [towards, back] : [back, towards];
      const keys: [string, string] = isRising ? [up, down] : [down, up];
      const isFar = (): boolean => Math.abs(this.#gap / step) > FEW_STEPS;
      if (Math.abs(this.#gap / step) > MAX_PRESSES) await this.#drag();
      if (isFar()) await this.#stepWith('PageUp', 'PageDown');
      return this.#stepWith(...keys);
    }
    await this.#drag();
  }

  /** Presses until the value is reached or passed, or stops coming closer. */
  async #stepWith(more: string, less: string): Promise<void> {
    while (this.#gap !== 0 && this.#presses < MAX_PRESSES) {
      const gap = this.#gap;
      await this.#press(gap > 0 ? more : less);
      if (this.#gap / gap >= 1 || this.#gap / gap < 0) return;
    }
  }

  /** Returns how far the key moved the value. */
  async #press(key: string): Promise<number> {
    const { run, input, tab } = this.#act;
    await run.mayInput();
    if (!(await this.#read()).isFocused)
      await askAbout(this.#act, this.#subject, this.#subject.document.call('focusSlider', this.#subject.id));
    if (!(await this.#read()).isFocused) return 0;
    this.#presses += 1;
    await run.mayInput();
    await input.press(tab, parseChord(key));
    return this.#awaitMove();
  }

  async #awaitMove(): Promise<number> {
    const before = this.value;
    await eventually(this.#act, ANSWER_MS, async () => {
      this.value = (await this.#read()).now ?? before;
      return this.value !== before;
    });
    return this.value - before;
  }

  /** Holds the handle, and corrects its place by the value that the page reports. */
  async #drag(): Promise<void> {
    const { run, input, tab } = this.#act;
    const { id, min = 0, max = 100, isVertical, isTrack, trackPx } = await this.#read();
    if (this.#gap === 0 || trackPx === 0 || max <= min) return;
    const start = await aimAt(this.#act, { ...this.#subject, id, point: undefined });
    let pxPerUnit = (isVertical ? -trackPx : trackPx) / (max - min);
    // A track is aimed at in its middle, wherever its handle is.
    let offset = isTrack ? (this.value - (min + max) / 2) * pxPerUnit : 0;
    const point = () => (isVertical ? { x: start.x, y: start.y + offset } : { x: start.x + offset, y: start.y });
    const moveBy = async (distance: number): Promise<void> => {
      offset += distance;
      await run.mayInput();
      await input.move(tab, point());
    };
    try {
      await run.mayInput();
      await input.hold(tab, point());
      for (let moves = 0; moves < MAX_MOVES && this.#gap !== 0; moves++) {
        const distance = this.#gap * pxPerUnit;
        // Some handles take the first move only as the start of a drag.
        if (moves === 0) await moveBy(Math.sign(distance));
        await moveBy(distance - (moves === 0 ? Math.sign(distance) : 0));
        const moved = await this.#awaitMove();
        // Some tracks answer only the release, which is then at the likeliest place.
        if (moved === 0) break;
        if (moves === 0) pxPerUnit = distance / moved;
      }
    } finally {
      await input.release();
    }
    this.value = (await this.#read()).now ?? this.value;
  }
}
