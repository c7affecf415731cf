import { Box3, Euler, MathUtils, type Object3D, Quaternion, Vector3 } from 'three';
import { forkOf, middleOf, pathTo } from './bone-tree.ts';
import { Hand } from './hand.ts';
import type { Humanoid } from './humanoid.ts';
import { Joint } from './joint.ts';
import { Limb } from './limb.ts';
import type { Pose, Stance } from './pose.ts';

const STRIDE_RAD_PER_S = 9;

/** Poses any humanoid's bones from a `Pose`. What the rig lacks is left out; with no bones, the whole model sways. */
export class Skeleton {
  readonly pelvis: Joint;
  readonly chest: Joint;
  readonly head: Joint;
  readonly arms: Limb[];
  readonly hands: Hand[];
  readonly legs: Limb[];
  /** These boxes bound the head and the trunk, relative to the head joint and the pelvis. */
  readonly skull: Box3;
  readonly trunk: Box3;
  /** The pelvis is this high when seated. */
  seatHeight = 0.5;
  readonly #spine: Joint[];
  readonly #neck: Joint[];
  readonly #joints: Joint[];
  readonly #hips: Joint;
  readonly #euler = new Euler(0, 0, 0, 'YXZ');
  readonly #look = new Quaternion();
  readonly #target = new Vector3();
  readonly #seated = new Vector3();
  readonly #knee = new Vector3();

  constructor({ root, head, arms, legs, surface }: Humanoid) {
    const thighs = legs?.map(({ upper }) => upper) ?? [];
    const chest = arms ? forkOf(arms.map(({ upper }) => upper)) : (head?.parent ?? undefined);
    const hips = (legs && forkOf([...thighs, ...(chest ? [chest] : [])])) ?? root;
    this.pelvis = new Joint(undefined, legs ? middleOf(thighs) : new Vector3(0, 0.06, 0));
    // A joint is written relative to its node's parent, so the root stands in for itself by its only child.
    this.#hips = new Joint(this.pelvis, hips === root ? (root.children[0] as Object3D) : hips);
    this.#spine = chain(this.#hips, chest, this.pelvis.rest.y - 0.1);
    this.chest = this.#spine.at(-1) ?? this.#hips;
    this.#neck = chain(this.chest, head, Number.NEGATIVE_INFINITY);
    const top = Math.max(...surface.slice(0, 100_000).map(({ y }) => y));
    this.head = this.#neck.at(-1) ?? new Joint(this.chest, new Vector3(0, top * 0.75, 0));
    this.arms = arms?.map((arm) => new Limb(this.chest, arm, new Vector3(0, 0, -1))) ?? [];
    this.hands = arms?.map((arm, index) => new Hand(this.arms[index] as Limb, arm, index === 0 ? 1 : -1)) ?? [];
    this.legs = legs?.map((leg) => new Limb(this.pelvis, leg, new Vector3(0, 0, 1))) ?? [];

    const limbs = [...this.arms, ...this.legs].flatMap(({ upper, lower, end }) => [upper, lower, end]);
    this.#joints = [this.#hips, ...this.#spine, ...this.#neck, ...limbs, ...this.hands.flatMap(({ joints }) => joints)];
    const byNode = new Map(this.#joints.map((joint) => [joint.node, joint]));
    for (const joint of this.#joints) {
      const ancestors = joint.node ? pathTo(joint.node).slice(0, -1) : [];
      joint.carrier = ancestors.flatMap((node) => byNode.get(node) ?? []).at(-1);
    }

    const shoulder = this.arms[0]?.upper.rest;
    const neckline = Math.max(this.head.rest.y, (shoulder?.y ?? 0) + 0.09);
    const isTrunk = ({ x, y }: Vector3) =>
      !shoulder || (y > this.pelvis.rest.y && y < shoulder.y && Math.abs(x) < shoulder.x);
    this.skull = boxAround(this.head.rest, surface, ({ x, y }) => y > neckline && Math.abs(x) < 0.4);
    this.trunk = boxAround(this.pelvis.rest, surface, isTrunk);
  }

  /** Places the trunk, which postures measure from. */
  poseTrunk(pose: Pose, { sitting, walking }: Stance, timeS: number): void {
    const { pelvis } = this;
    const bob = walking * (Math.abs(Math.cos(timeS * STRIDE_RAD_PER_S)) - 1) * 0.025;
    pelvis.position.copy(pelvis.rest);
    pelvis.position.y = MathUtils.lerp(pelvis.rest.y + bob, this.seatHeight, sitting) + pose.hop;
    this.#bend(pelvis.rotation, pose.spine, this.#spine.length > 0 ? 0.35 : 1);
    this.#hips.follow();
    for (let index = 0; index < this.#spine.length; index++) {
      const joint = (this.#spine[index] as Joint).follow();
      this.#bend(joint.rotation, pose.spine, 0.35 + (0.65 * (index + 1)) / this.#spine.length);
    }
    this.#bend(this.#look, pose.head, 1);
    for (let index = 0; index < this.#neck.length; index++) {
      (this.#neck[index] as Joint).follow().rotation.slerp(this.#look, (index + 1) / this.#neck.length);
    }
    if (this.#neck.length === 0) this.head.follow();
    for (const arm of this.arms) arm.upper.follow().position.y += pose.shrug * 0.03;
  }

  /** Places the limbs, and writes every joint to its bone. */
  poseLimbs(pose: Pose, stance: Stance, timeS: number): void {
    for (let index = 0; index < this.arms.length; index++) {
      const hand = pose.hands[index === 0 ? 0 : 1];
      this.arms[index]?.reach(hand.wrist, hand.elbow);
      this.hands[index]?.pose(hand, timeS * 17 + index * 1.3);
    }
    for (let index = 0; index < this.legs.length; index++) {
      this.#poseLeg(this.legs[index] as Limb, index === 0 ? 1 : -1, pose, stance, timeS);
    }
    for (const joint of this.#joints) joint.write();
  }

  #poseLeg(leg: Limb, side: number, pose: Pose, { sitting, walking }: Stance, timeS: number): void {
    const hip = leg.upper.follow().position;
    const ankle = leg.end.rest.y;
    const stride = timeS * STRIDE_RAD_PER_S + (side * Math.PI) / 2;
    const foot = this.#target.set(leg.upper.rest.x * 1.1, ankle + Math.max(0, pose.hop), leg.upper.rest.z);
    foot.z += walking * Math.sin(stride) * leg.length * 0.25;
    foot.y += walking * Math.max(0, Math.cos(stride)) * 0.05;
    const dangle = MathUtils.clamp((hip.y - leg.lowerLength - ankle) * 10, 0, 1);
    const swing = dangle * (0.2 + pose.kick * side * Math.sin(timeS * 3.2) * 0.3);
    const drop = Math.cos(swing) * leg.lowerLength + 0.015;
    const ahead = leg.upperLength + Math.sin(swing) * leg.lowerLength;
    foot.lerp(this.#seated.set(hip.x + side * 0.02, Math.max(ankle, hip.y - drop), hip.z + ahead), sitting);
    leg.reach(foot, this.#knee.set(side * 0.1, sitting, 1));
    leg.end.rotation.setFromEuler(this.#euler.set((0.25 * dangle - swing) * sitting, side * 0.1, 0));
  }

  #bend(out: Quaternion, { x, y, z }: Vector3, share: number): void {
    out.setFromEuler(this.#euler.set(x * share, y * share, z * share));
  }
}

/** Makes joints for the bones from below `from` down to `to`, except roots and armatures that lie below `floor`. */
function chain(from: Joint, to: Object3D | undefined, floor: number): Joint[] {
  if (!to || !from.node) return [];
  const above = pathTo(from.node);
  const joints: Joint[] = [];
  for (const node of pathTo(to)) {
    const joint = new Joint(joints.at(-1) ?? from, node);
    if (!above.includes(node) && joint.rest.y >= floor) joints.push(joint);
  }
  return joints;
}

function boxAround(origin: Vector3, surface: Vector3[], belongs: (point: Vector3) => boolean): Box3 {
  const box = new Box3().setFromPoints(surface.filter(belongs)).translate(origin.clone().negate());
  return box.expandByPoint(new Vector3(0.06, 0.1, 0.06)).expandByPoint(new Vector3(-0.06, 0.05, -0.06));
}
