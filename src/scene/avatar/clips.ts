import {
  type AnimationClip,
  type Interpolant,
  type KeyframeTrack,
  type Object3D,
  PropertyBinding,
  Quaternion,
  Vector3,
} from 'three';
import { wordsOf } from './bone-names.ts';

/** A clip is matched to a gesture by these words, best first. */
const SLOTS: Readonly<Record<string, string[]>> = {
  idle: ['idle', 'breath'],
  wave: ['wave', 'waving', 'hello', 'greet'],
  nod: ['nod', 'yes', 'agree'],
  shake: ['shake', 'no', 'disagree'],
  think: ['think', 'ponder'],
  celebrate: ['celebrat', 'cheer', 'victory', 'dance'],
  concern: ['concern', 'sad', 'worr'],
  point: ['point'],
  shrug: ['shrug'],
};

const FADE_PER_S = 4;

/** Finds the clip for a gesture, or for part of a name. The shortest name wins: `Idle` over `Pistol_Idle`. */
export function matchClip(clips: readonly AnimationClip[], name: string): AnimationClip | undefined {
  const plainFirst = clips.toSorted((one, other) => one.name.length - other.name.length);
  const parts = Object.hasOwn(SLOTS, name) ? (SLOTS[name] ?? []) : [name.toLowerCase()];
  // A short word must stand alone, or `no` would match `Nod` and `Snore`.
  const has = (clip: AnimationClip, part: string) =>
    part.length < 3 ? wordsOf(clip.name).includes(part) : clip.name.toLowerCase().includes(part);
  return parts.flatMap((part) => plainFirst.filter((clip) => has(clip, part)))[0];
}

interface Channel {
  node: Object3D;
  isRotation: boolean;
  curve: Interpolant;
}

interface Layer {
  clip: AnimationClip;
  channels: Channel[];
  weight: number;
  timeS: number;
}

/** Blends a model's own clips over the procedural pose. AnimationMixer can blend only toward the rest pose. */
export class Clips {
  readonly #model: Object3D;
  readonly #clips: readonly AnimationClip[];
  readonly #head: Object3D | undefined;
  readonly #byName = new Map<string, Layer | undefined>();
  readonly #layers: Layer[] = [];
  readonly #rests: { node: Object3D; position: Vector3; quaternion: Quaternion }[] = [];
  readonly #rotation = new Quaternion();
  readonly #position = new Vector3();

  constructor(model: Object3D, clips: readonly AnimationClip[], head: Object3D | undefined) {
    this.#model = model;
    this.#clips = clips.filter(({ duration }) => duration > 0);
    this.#head = head;
    if (clips.length === 0) return;
    model.traverse((node) => {
      this.#rests.push({ node, position: node.position.clone(), quaternion: node.quaternion.clone() });
    });
  }

  secondsOf(name: string): number | undefined {
    return matchClip(this.#clips, name)?.duration;
  }

  /** Undoes the last frame's clips. Call before posing. */
  reset(): void {
    if (this.#layers.length === 0) return;
    for (const rest of this.#rests) {
      rest.node.position.copy(rest.position);
      rest.node.quaternion.copy(rest.quaternion);
    }
  }

  /** Fades in the clip that matches `name`, and fades out all others. */
  play(name: string | undefined, seconds: number): void {
    const wanted = name === undefined ? undefined : this.#findOrCreateLayer(name);
    for (const layer of this.#layers) {
      const change = (layer === wanted ? seconds : -seconds) * FADE_PER_S;
      layer.weight = Math.min(1, Math.max(0, layer.weight + change));
      layer.timeS = layer.weight > 0 ? (layer.timeS + seconds) % layer.clip.duration : 0;
      if (layer !== wanted) this.#blend(layer);
    }
    if (wanted) this.#blend(wanted);
  }

  #blend({ channels, timeS, weight }: Layer): void {
    if (weight === 0) return;
    for (const { node, isRotation: isTurn, curve } of channels) {
      const values = curve.evaluate(timeS);
      if (isTurn) node.quaternion.slerp(this.#rotation.fromArray(values), weight);
      else node.position.lerp(this.#position.fromArray(values), weight);
    }
  }

  #findOrCreateLayer(name: string): Layer | undefined {
    if (this.#byName.has(name)) return this.#byName.get(name);
    const clip = matchClip(this.#clips, name);
    let layer = this.#layers.find((each) => each.clip === clip);
    if (clip && !layer) {
      // An idle figure still looks where it is told to.
      const isFree = ({ node }: Channel) => name !== 'idle' || node !== this.#head;
      const channels = clip.tracks.flatMap((track) => this.#createChannel(track) ?? []).filter(isFree);
      layer = { clip, channels, weight: 0, timeS: 0 };
      this.#layers.push(layer);
    }
    this.#byName.set(name, layer);
    return layer;
  }

  #createChannel(track: KeyframeTrack): Channel | undefined {
    const { nodeName, propertyName } = PropertyBinding.parseTrackName(track.name);
    const node = PropertyBinding.findNode(this.#model, nodeName) as Object3D | null;
    if (!node || (propertyName !== 'quaternion' && propertyName !== 'position')) return undefined;
    const curve = (track as KeyframeTrack & { createInterpolant(): Interpolant }).createInterpolant();
    return { node, isRotation: propertyName === 'quaternion', curve };
  }
}
