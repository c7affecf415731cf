import { MathUtils, Vector3 } from 'three';
import type { Posture } from './behaviour.ts';
import type { FrameContext } from './hand-postures.ts';
import type { Pose } from './pose.ts';

const MAX_SWIVEL_RAD = 2.3;
const MAX_NECK_RAD = 1.05;

/** Says whether a seated avatar turns its chair from the desk to the user. */
export function facesUser(posture: Posture, isAddressing: boolean): boolean {
  if (posture === 'wave' || posture === 'celebrate' || posture === 'shrug' || posture === 'concern') return true;
  return posture === 'nod' || posture === 'shake' || (posture === 'idle' && isAddressing);
}

/** Shapes the trunk, head and chair for each posture, and tilts them by the emotion blend. */
export class BodyPostures {
  /** The eyes must turn this far beyond the head, with x to the left and y up. */
  readonly glance = new Vector3();
  readonly #moment: FrameContext;
  readonly #goal: Pose;
  readonly #sight = new Vector3();

  constructor(moment: FrameContext, goal: Pose) {
    this.#moment = moment;
    this.#goal = goal;
  }

  /** `userBearing` is the way to the user, in radians from straight ahead. `lean` gets short arms to the keys. */
  shape(userBearing: number, lean: number): void {
    const { behaviour, desk, timeS } = this.#moment;
    const { feelings, posture } = behaviour;
    const goal = this.#goal;
    const breath = Math.sin(timeS * 1.7);
    goal.spine.set((desk ? lean : 0) + breath * 0.012, 0, Math.sin(timeS * 0.6) * 0.015);
    goal.hop = 0;
    goal.shrug = breath * 0.1;
    goal.kick = posture === 'idle' || posture === 'lean-back' ? 1 : 0.3;
    this.#swivelChair(userBearing);
    this.#look();
    goal.head.z = feelings.curiosity * 0.14 - feelings.empathy * 0.2;
    goal.head.x += feelings.concern * 0.08 - feelings.celebration * 0.08;
    if (behaviour.speakingS > 0) goal.head.x += Math.sin(timeS * 6) * 0.035;
    this.#act(posture);
  }

  #swivelChair(userBearing: number): void {
    const { behaviour, stance } = this.#moment;
    const { chair } = this.#goal;
    const { posture } = behaviour;
    const toUser = MathUtils.clamp(userBearing, -MAX_SWIVEL_RAD, MAX_SWIVEL_RAD);
    if (stance.sitting < 1) chair.set(0, 0, 0);
    else if (posture === 'lean-back') chair.set(0.16, toUser * 0.4, -0.3);
    else if (facesUser(posture, behaviour.isAddressing)) chair.set(0.06, toUser * 0.85, -0.24);
    else if (posture === 'think') chair.set(0, toUser * 0.14, -0.02);
    else chair.set(0, 0, 0);
  }

  #look(): void {
    const { skeleton, focus } = this.#moment;
    const { head, spine } = this.#goal;
    const sight = this.#sight.subVectors(focus, skeleton.head.position);
    sight.y -= skeleton.skull.max.y * 0.45;
    const yaw = Math.atan2(sight.x, sight.z);
    const pitch = -Math.atan2(sight.y, Math.hypot(sight.x, sight.z));
    head.y = MathUtils.clamp(yaw * 0.85, -MAX_NECK_RAD, MAX_NECK_RAD);
    head.x = MathUtils.clamp(pitch * 0.6, -0.35, 0.3);
    spine.y = head.y * 0.15;
    this.glance.set(MathUtils.clamp(yaw - head.y, -0.5, 0.5), head.x - pitch, 0);
  }

  #act(posture: Posture): void {
    const { timeS, stance } = this.#moment;
    const goal = this.#goal;
    const { head, spine } = goal;
    switch (posture) {
      case 'type':
        spine.x += 0.03;
        head.x += Math.sin(timeS * 8.5) * 0.025;
        return;
      case 'think':
        head.x = -0.12;
        head.z += 0.1 + Math.sin(timeS * 0.9) * 0.04;
        this.glance.set(Math.sin(timeS * 0.7) * 0.3, 0.45, 0);
        return;
      case 'lean-back':
        spine.x = -0.24 * stance.sitting;
        return;
      case 'wave':
        spine.z -= 0.07;
        head.z -= 0.12;
        return;
      case 'celebrate':
        goal.hop = Math.abs(Math.sin(timeS * 4.5)) * (0.1 - stance.sitting * 0.06);
        goal.kick = 2;
        spine.x = -0.06;
        head.z += Math.sin(timeS * 4.5) * 0.12;
        return;
      case 'concern':
        spine.x += 0.05;
        head.y += Math.sin(timeS * 5) * 0.12;
        goal.shrug = 0.5;
        return;
      case 'shrug':
        goal.shrug = 1;
        head.z += 0.18;
        return;
      case 'nod':
        head.x += 0.08 + Math.sin(timeS * 10) * 0.35;
        return;
      case 'shake':
        head.y += Math.sin(timeS * 10) * 0.55;
        return;
    }
  }
}
