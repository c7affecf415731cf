import type { BusMessage, BusPayloads, GazeTarget } from '../bus.ts';
import { Empathy } from './empathy.ts';

const ACT_SECONDS = {
  idle: 0.1,
  wave: 2.6,
  nod: 1.2,
  shake: 1.3,
  think: 3,
  celebrate: 3.2,
  concern: 2.6,
  point: 2.2,
  shrug: 1.9,
  type: 1,
  click: 0.9,
  scroll: 1.1,
} as const;

type ActName = keyof typeof ACT_SECONDS;
export type Posture = ActName | 'lean-back';

export const GESTURES = Object.keys(ACT_SECONDS) as readonly ActName[];

interface Act {
  /** The name is a posture, or one of the model's own clips. */
  name: string;
  seconds: number;
}

const MAX_ACTS = 3;
const MAX_ACT_S = 60;
/** An act is cut to this length when another waits, so that the body does not fall behind the screen. */
const HURRIED_S = 0.7;
const THINK_AFTER_S = 0.5;
const GAZE_S = 3;
const WAVE_EVERY_S = 5;

export function speechSeconds(text: string): number {
  return Math.min(9, 1.2 + text.length * 0.055);
}

/** Decides what the avatar is doing, from bus messages and the passing of time alone. */
export class Behaviour {
  readonly feelings = new Empathy();
  holder: BusPayloads['control']['holder'] = null;
  /** When this agent last took control. A short turn may begin and end between two frames. */
  tookControlAt = 0;
  /** The pointer was last here, with both coordinates from 0 to 1. */
  readonly pointer = { x: 0.5, y: 0.5 };
  gaze: GazeTarget | undefined;
  /** The current act has run for this long. */
  actS = 0;
  speakingS = 0;
  readonly #acts: Act[] = [];
  readonly #clipSeconds: (name: string) => number | undefined;
  #isThinking = false;
  #needsHelp = false;
  #gazeS = 0;
  #failures = 0;

  constructor(clipSeconds: (name: string) => number | undefined = () => undefined) {
    this.#clipSeconds = clipSeconds;
  }

  get act(): string | undefined {
    return this.#acts[0]?.name;
  }

  get posture(): Posture {
    const { act } = this;
    if (act !== undefined) return isAct(act) ? act : 'idle';
    if (this.holder === 'person') return 'lean-back';
    if (this.#needsHelp) return this.actS % WAVE_EVERY_S < ACT_SECONDS.wave ? 'wave' : 'idle';
    return this.#isThinking && this.actS > THINK_AFTER_S ? 'think' : 'idle';
  }

  /** The avatar is addressing the user when it has turned to them. */
  get isAddressing(): boolean {
    return this.gaze === 'user' || (this.#needsHelp && this.holder !== 'person');
  }

  /** The avatar is busy while time alone will still change something that shows. */
  get isBusy(): boolean {
    const isAboutToThink = this.#isThinking && this.actS <= THINK_AFTER_S;
    return this.#acts.length > 0 || this.#gazeS > 0 || this.feelings.neutral < 1 || isAboutToThink;
  }

  hear({ type, payload }: BusMessage): void {
    const { feelings } = this;
    switch (type) {
      case 'speak':
        this.speakingS = speechSeconds(payload.text);
        this.#look('user', this.speakingS);
        feelings.add((payload.sentiment ?? 0) > 0 ? 'celebration' : 'concern', Math.abs(payload.sentiment ?? 0) * 0.5);
        return;
      case 'think':
        this.#isThinking = true;
        feelings.add('curiosity', 0.25);
        return;
      case 'gesture':
        this.#gesture(payload);
        return;
      case 'emote':
        feelings.add(payload.trigger, payload.weight ?? 1);
        return;
      case 'look-at':
        this.#look(payload.target, GAZE_S);
        return;
      case 'perform-skill':
        this.#perform(payload);
        return;
      case 'skill-done':
        this.#isThinking = false;
        this.#failures = 0;
        feelings.add('celebration', 0.1);
        feelings.add('concern', -0.3);
        return;
      case 'skill-error':
      case 'pay-failed':
        this.#fail();
        return;
      case 'control':
        this.#onControl(payload);
        return;
    }
  }

  advance(seconds: number): void {
    this.feelings.decay(seconds);
    this.speakingS = Math.max(0, this.speakingS - seconds);
    this.#gazeS = Math.max(0, this.#gazeS - seconds);
    if (this.#gazeS === 0) this.gaze = undefined;
    this.actS += seconds;
    const act = this.#acts[0];
    if (!act || this.actS < (this.#acts.length > 1 ? Math.min(act.seconds, HURRIED_S) : act.seconds)) return;
    this.#acts.shift();
    this.actS = 0;
  }

  #look(target: GazeTarget, seconds: number): void {
    this.gaze = target;
    this.#gazeS = seconds;
    if (typeof target === 'object') Object.assign(this.pointer, { x: target.x, y: target.y });
  }

  #gesture({ name, duration }: BusPayloads['gesture']): void {
    const seconds = this.#clipSeconds(name) ?? (isAct(name) ? ACT_SECONDS[name] : undefined);
    if (seconds === undefined) return;
    this.#acts.length = 0;
    this.#queue(name, duration && duration > 0 ? duration / 1000 : seconds);
  }

  #perform({ animationHint: hint = '', args }: BusPayloads['perform-skill']): void {
    this.#isThinking = false;
    this.feelings.add('patience', 0.15);
    if (this.gaze === 'user') this.#gazeS = 0;
    if (!isAct(hint)) return;
    const typingS = hint === 'type' ? Math.min(2.5, (args?.text?.length ?? 0) * 0.06) : 0;
    this.#queue(hint, ACT_SECONDS[hint] + typingS);
  }

  #fail(): void {
    this.#isThinking = false;
    this.#failures += 1;
    this.feelings.add('concern', 0.7);
    this.feelings.add('celebration', -1);
    if (this.#failures > 1) this.feelings.add('empathy', 0.4);
    this.#queue('concern', ACT_SECONDS.concern);
  }

  #onControl({ holder, needsHelp }: BusPayloads['control']): void {
    if (holder === 'person') this.#acts.length = 0;
    this.#isThinking = false;
    if (needsHelp && !this.#needsHelp && this.#acts.length === 0) this.actS = 0;
    if (holder === 'self') this.tookControlAt = performance.now();
    this.holder = holder;
    this.#needsHelp = needsHelp;
  }

  #queue(name: string, seconds: number): void {
    if (this.#acts.length === 0) this.actS = 0;
    if (this.#acts.length === MAX_ACTS) this.#acts.splice(1, 1);
    this.#acts.push({ name, seconds: Math.min(seconds, MAX_ACT_S) });
  }
}

function isAct(name: string): name is ActName {
  return Object.hasOwn(ACT_SECONDS, name);
}
