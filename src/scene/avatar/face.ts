import { MathUtils, Mesh, type Object3D } from 'three';
import type { Behaviour } from './behaviour.ts';
import { wordsOf } from './bone-names.ts';

// ARKit's names come first. Whole-face moods, as in VRM and simpler models, serve where those are missing.
const CHANNELS = {
  blink: [/eyeblink/, /blink$|eyes?closed?$/, /blink[lr]$/],
  smile: [/mouthsmile/, /(smile|happy|joy|fun)$/],
  frown: [/mouthfrown/, /(frown|sad|sorrow)$/],
  worry: [/browinnerup/],
  wonder: [/eyewide/, /surprised?$/],
  squint: [/cheeksquint/],
  jaw: [/jawopen/, /mouthopen|^(viseme)?aa?$|mtha$/],
  up: [/lookup/],
  down: [/lookdown/],
  left: [/lookoutl|lookinr/, /^lookleft/],
  right: [/lookinl|lookoutr/, /^lookright/],
};

type Channel = keyof typeof CHANNELS;

interface Drive {
  value: number;
  targets: { influences: number[]; index: number }[];
}

const BLINK_EVERY_S = 3.7;
const BLINK_S = 0.16;

export function isBlinking(timeS: number): boolean {
  return timeS % BLINK_EVERY_S > BLINK_EVERY_S - BLINK_S;
}

/** Shows the emotion blend, speech, blinks and gaze on whichever morph targets a model has. */
export class Face {
  readonly #drives: Record<Channel, Drive>;

  constructor(model: Object3D) {
    const meshes: Mesh[] = [];
    model.traverse((node) => node instanceof Mesh && meshes.push(node));
    const drives = Object.entries(CHANNELS).map(([channel, patterns]) => [
      channel,
      { value: 0, targets: meshes.flatMap((mesh) => targetsOf(mesh, patterns)) },
    ]);
    this.#drives = Object.fromEntries(drives);
  }

  /** `aside` and `above` are how far the eyes turn from the head, in radians. `share` eases the change. */
  show({ feelings, speakingS }: Behaviour, aside: number, above: number, timeS: number, share: number): void {
    const drives = this.#drives;
    const joy = feelings.celebration;
    const worry = Math.min(1, feelings.concern * 1.3 + feelings.empathy * 0.6) * (1 - joy);
    const squint = MathUtils.smoothstep(joy, 0.35, 0.6);
    const syllable = speakingS > 0 && timeS > 0 ? 0.3 + 0.3 * Math.sin(timeS * 15) * Math.sin(timeS * 4.3) : 0;
    set(drives.smile, (0.35 + joy * 0.9 - feelings.curiosity * 0.2) * (1 - worry), share);
    set(drives.frown, worry, share);
    set(drives.worry, worry, share);
    set(drives.wonder, feelings.curiosity * 0.6 * (1 - squint), share);
    set(drives.squint, squint, share);
    set(drives.blink, (isBlinking(timeS) ? 1 : feelings.patience * 0.12) * (1 - drives.squint.value), 1);
    set(drives.jaw, Math.max(syllable, squint * 0.75), Math.min(1, share * 2));
    set(drives.up, above * 2, share);
    set(drives.down, -above * 2, share);
    set(drives.left, aside * 2, share);
    set(drives.right, -aside * 2, share);
  }
}

function targetsOf({ morphTargetDictionary = {}, morphTargetInfluences: influences }: Mesh, patterns: RegExp[]) {
  if (!influences) return [];
  const morphs = Object.entries(morphTargetDictionary).map(([name, index]) => ({
    name: wordsOf(name).join(''),
    index,
  }));
  const matches = patterns.map((pattern) => morphs.filter(({ name }) => pattern.test(name)));
  const best = matches.find((found) => found.length > 0) ?? [];
  // VRM has each mood for the whole face and again for its parts, which would add up.
  const whole = best.filter(({ name }) => name.includes('all'));
  return (whole.length > 0 ? whole : best).map(({ index }) => ({ influences, index }));
}

function set(drive: Drive, goal: number, share: number): void {
  drive.value += (MathUtils.clamp(goal, 0, 1) - drive.value) * share;
  for (const target of drive.targets) target.influences[target.index] = drive.value;
}
