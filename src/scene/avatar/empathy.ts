import type { Emotion } from '../bus.ts';

const DECAY_PER_S: Readonly<Record<Emotion, number>> = {
  concern: 0.08,
  celebration: 0.18,
  patience: 0.035,
  curiosity: 0.12,
  empathy: 0.055,
};

export const EMOTIONS = Object.keys(DECAY_PER_S) as readonly Emotion[];

/** Each emotion is a weight from 0 to 1, which events add to and time wears down. */
export class Empathy implements Record<Emotion, number> {
  concern = 0;
  celebration = 0;
  patience = 0;
  curiosity = 0;
  empathy = 0;

  get neutral(): number {
    return Math.max(0, 1 - this.concern - this.celebration - this.patience - this.curiosity - this.empathy);
  }

  add(emotion: Emotion, weight: number): void {
    if (!EMOTIONS.includes(emotion) || !Number.isFinite(weight)) return;
    this[emotion] = Math.min(1, Math.max(0, this[emotion] + weight));
  }

  decay(seconds: number): void {
    for (const emotion of EMOTIONS) this[emotion] = Math.max(0, this[emotion] - DECAY_PER_S[emotion] * seconds);
  }
}
