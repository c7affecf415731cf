import { type Object3D, Quaternion, Vector3 } from 'three';
import { type LimbBones, nameOf } from './bone-names.ts';
import { branchesOf, chainFrom, worldPosition } from './bone-tree.ts';
import { Aim, Joint } from './joint.ts';
import type { Limb } from './limb.ts';
import type { HandPose } from './pose.ts';

export const TYPING_CURL = 0.3;

const FIST_RAD = 1.25;
const FINGER_RADIUS_M = 0.011;

interface Finger {
  joints: Joint[];
  /** The knuckles are the joints that bend, which those inside the palm do not. */
  knuckles: Set<Joint>;
  /** The fingertip has no bone. */
  tip: Joint;
  isThumb: boolean;
}

export class Hand {
  readonly joints: Joint[];
  /** Typing fingertips are this far from the wrist: along the hand, and out of the palm. */
  readonly touch = { along: 0, below: 0 };
  readonly #arm: Limb;
  readonly #fingers: Finger[];
  readonly #fromRest = new Quaternion();
  readonly #curlAxis = new Vector3();
  readonly #forearm: Vector3;
  readonly #rotation = new Quaternion();
  readonly #from = new Vector3();
  readonly #to = new Vector3();

  /** `side` is 1 for the left hand and -1 for the right. */
  constructor(arm: Limb, bones: LimbBones, side: number) {
    this.#arm = arm;
    const wrist = arm.end;
    this.#forearm = wrist.rest.clone().sub(arm.lower.rest).normalize();
    const chains = fingerChains(bones);
    const thumb = thumbOf(chains, wrist.rest);
    const fingers = chains.filter((chain) => chain !== thumb);
    const knuckles = fingers.map((chain) => knuckleOf(chain, wrist.rest));
    const along = knuckles.reduce((sum, knuckle) => sum.add(knuckle).sub(wrist.rest), new Vector3());
    if (along.lengthSq() < 1e-8) along.copy(this.#forearm);
    along.normalize();
    const thumbPosition = thumb && knuckleOf(thumb, wrist.rest);
    const palm = palmOf(along, knuckles, thumbPosition, side);
    new Aim().set(this.#fromRest, along, palm).invert();
    this.#curlAxis.crossVectors(along, palm).normalize();

    const fromThumb = (chain: Object3D[]) => knuckleOf(chain, wrist.rest).distanceTo(thumbPosition ?? wrist.rest);
    fingers.sort((one, other) => fromThumb(one) - fromThumb(other));
    this.#fingers = [...fingers, ...(thumb ? [thumb] : [])].map((chain) => createFinger(chain, wrist, chain === thumb));
    this.joints = this.#fingers.flatMap((finger) => finger.joints);

    this.#curl(TYPING_CURL, 0, 0, 0);
    const tips = this.#fingers.filter(({ isThumb }) => !isThumb).map(({ tip }) => tip.position.clone().sub(wrist.rest));
    this.touch.along = tips.length > 0 ? Math.max(...tips.map((tip) => tip.dot(along))) : arm.lowerLength * 0.5;
    this.touch.below = Math.max(0.02, ...tips.map((tip) => tip.dot(palm))) + FINGER_RADIUS_M;
  }

  /** Call once the arm is in place. */
  pose(pose: HandPose, phase: number): void {
    const { lower, end } = this.#arm;
    end.rotation.copy(pose.facing).multiply(this.#fromRest);
    // The forearm takes half of the twist, or the wrist would be wrung thin.
    this.#from.copy(this.#forearm).applyQuaternion(end.rotation);
    this.#to.copy(this.#forearm).applyQuaternion(lower.rotation);
    lower.rotation.slerp(this.#rotation.setFromUnitVectors(this.#from, this.#to).multiply(end.rotation), 0.5);
    this.#curl(pose.curl, pose.point, pose.tap, phase);
  }

  #curl(curl: number, point: number, tap: number, phase: number): void {
    for (let index = 0; index < this.#fingers.length; index++) {
      const { joints, knuckles, tip, isThumb } = this.#fingers[index] as Finger;
      const lift = tap * Math.max(0, Math.sin(phase + index * 2.4)) * 0.3;
      const amount = isThumb ? curl * 0.3 : curl * (index === 0 ? 1 - point : 1) - lift;
      this.#rotation.setFromAxisAngle(this.#curlAxis, amount * FIST_RAD);
      for (const joint of joints) {
        joint.follow();
        if (knuckles.has(joint)) joint.rotation.multiply(this.#rotation);
      }
      tip.follow();
    }
  }
}

function fingerChains({ lower, end }: LimbBones): Object3D[][] {
  const roots = branchesOf(end ?? lower);
  if (!end && roots.length < 2) return [];
  return roots
    .map(chainFrom)
    .filter((chain) => chain.length > 1)
    .slice(0, 6);
}

function reachOf(chain: Object3D[], wrist: Vector3): number {
  return Math.max(...chain.map((node) => worldPosition(node).distanceTo(wrist)));
}

function isInPalm(node: Object3D, chain: Object3D[], wrist: Vector3): boolean {
  return worldPosition(node).distanceTo(wrist) < reachOf(chain, wrist) * 0.35;
}

function knuckleOf(chain: Object3D[], wrist: Vector3): Vector3 {
  const knuckle = chain.find((node) => !isInPalm(node, chain, wrist));
  return knuckle ? worldPosition(knuckle) : wrist.clone();
}

function thumbOf(chains: Object3D[][], wrist: Vector3): Object3D[] | undefined {
  const named = chains.find((chain) => chain.some((node) => /thumb/i.test(nameOf(node))));
  if (named || chains.length < 3) return named;
  return chains.toSorted((one, other) => reachOf(one, wrist) - reachOf(other, wrist))[0];
}

/** Finds the way the palm faces from the row of knuckles, or else as if the arm had been lowered from a T. */
function palmOf(along: Vector3, knuckles: Vector3[], thumb: Vector3 | undefined, side: number): Vector3 {
  const row = thumb ? knuckles.toSorted((one, other) => one.distanceTo(thumb) - other.distanceTo(thumb)) : [];
  const [first, last] = [row[0], row.at(-1)];
  if (first && last && !first.equals(last)) {
    return along.clone().cross(first.clone().sub(last)).multiplyScalar(side).normalize();
  }
  return new Vector3(0, -1, 0).applyQuaternion(new Quaternion().setFromUnitVectors(new Vector3(side, 0, 0), along));
}

function createFinger(chain: Object3D[], wrist: Joint, isThumb: boolean): Finger {
  const joints: Joint[] = [];
  for (const node of chain) joints.push(new Joint(joints.at(-1) ?? wrist, node));
  const [before = wrist, last = wrist] = joints.slice(-2);
  const knuckles = joints.filter(({ node }) => node && !isInPalm(node, chain, wrist.rest));
  // A fourth knuckle, or a bone that says so, only marks the tip.
  const hasTip = knuckles.length > 3 || /end|tip|nub/i.test(last.node ? nameOf(last.node) : '');
  const tip = last.rest.clone().lerp(before.rest, hasTip ? 0 : -0.85);
  return { joints, knuckles: new Set(knuckles), tip: new Joint(last, tip), isThumb };
}
