import { type Matrix4, Vector3 } from 'three';
import type { Behaviour } from './behaviour.ts';
import { type Hand, TYPING_CURL } from './hand.ts';
import { Aim } from './joint.ts';
import type { Limb } from './limb.ts';
import type { Desk, HandPose, Stance } from './pose.ts';
import type { Skeleton } from './skeleton.ts';

/** Everything that shapes the pose shares these facts about one frame. */
export interface FrameContext {
  readonly behaviour: Behaviour;
  readonly skeleton: Skeleton;
  readonly stance: Stance;
  /** This maps the desk's space to the figure's. */
  readonly toFigure: Matrix4;
  /** The eyes are on this point, in the figure's space. */
  readonly focus: Vector3;
  /** The desk is set only while the avatar sits facing it. */
  desk: Desk | undefined;
  /** The time stays 0 under reduced motion, which stills everything that swings. */
  timeS: number;
}

/** Places one hand in each posture. All sizes come from the rig, so a big head or a short arm is allowed for. */
export class HandPostures {
  readonly #moment: FrameContext;
  readonly #goal: HandPose;
  readonly #arm: Limb;
  readonly #hand: Hand;
  /** The side is 1 for the left hand, and -1 for the right. */
  readonly #side: number;
  readonly #aim = new Aim();
  readonly #along = new Vector3();
  readonly #palm = new Vector3();

  constructor(moment: FrameContext, goal: HandPose, arm: Limb, hand: Hand, side: number) {
    this.#moment = moment;
    this.#goal = goal;
    this.#arm = arm;
    this.#hand = hand;
    this.#side = side;
  }

  shape(): void {
    const { behaviour, desk } = this.#moment;
    const { posture } = behaviour;
    const isRight = this.#side < 0;
    this.#goal.elbow.set(this.#side * 0.7, -1, -0.4);
    this.#goal.point = 0;
    this.#goal.tap = 0;
    if (posture === 'celebrate') this.#cheer();
    else if (posture === 'shrug') this.#shrug();
    else if (posture === 'wave' && isRight) this.#wave();
    else if (posture === 'point' && isRight) this.#point();
    else if (posture === 'think' && isRight) this.#chin();
    else if (posture === 'concern') this.#cheek();
    else if (!desk) this.#rest();
    else if (isRight && (posture === 'click' || posture === 'scroll')) this.#mouse(desk, posture === 'scroll');
    else this.#keys(desk, posture === 'type');
  }

  /** Sets the way that the fingers point and the palm faces. x is outward, for either hand. */
  #face(x: number, y: number, z: number, palmX: number, palmY: number, palmZ: number): void {
    this.#along.set(x * this.#side, y, z).normalize();
    this.#palm
      .set(palmX * this.#side, palmY, palmZ)
      .projectOnPlane(this.#along)
      .normalize();
    this.#aim.set(this.#goal.facing, this.#along, this.#palm);
  }

  /** Puts the wrist at an offset from the shoulder, in arm lengths. */
  #fromShoulder(out: number, up: number, ahead: number): Vector3 {
    const { wrist } = this.#goal;
    return wrist
      .set(out * this.#side, up, ahead)
      .multiplyScalar(this.#arm.length)
      .add(this.#arm.upper.position);
  }

  /** Moves the wrist back from where the fingertips are to be. */
  #touch(share: number): void {
    const { along, below } = this.#hand.touch;
    this.#goal.wrist.addScaledVector(this.#along, -along * share).addScaledVector(this.#palm, -below);
  }

  #keys(desk: Desk, isTyping: boolean): void {
    const { timeS, toFigure } = this.#moment;
    const goal = this.#goal;
    const beat = timeS * 8.5 + (this.#side * Math.PI) / 2;
    goal.wrist.copy(desk.keys).x += this.#side * 0.085;
    if (isTyping) {
      goal.wrist.x += Math.sin(beat * 0.37) * 0.025;
      goal.wrist.y += Math.max(0, Math.sin(beat)) * 0.022;
      goal.wrist.z += Math.sin(beat * 0.61) * 0.02;
    }
    goal.wrist.applyMatrix4(toFigure);
    this.#face(-0.22, 0.04, 1, 0, -1, 0);
    this.#touch(1);
    this.#overDesk();
    goal.tap = isTyping ? 1 : 0;
  }

  #mouse(desk: Desk, isScrolling: boolean): void {
    const { toFigure, behaviour } = this.#moment;
    this.#goal.wrist.copy(desk.mouse).applyMatrix4(toFigure);
    this.#face(0.1, 0.14, 1, 0, -1, 0);
    this.#touch(0.8);
    this.#overDesk();
    this.#goal.wrist.y -= 0.012;
    this.#goal.point = Math.max(0, Math.sin(behaviour.actS * (isScrolling ? 16 : 7))) * 1.4;
  }

  /** Low shoulders need wide elbows, or the forearms would sink into the desk. */
  #overDesk(): void {
    const drop = (this.#arm.upper.position.y - this.#goal.wrist.y) / this.#arm.upperLength;
    this.#goal.elbow.set(this.#side * 0.8, -Math.min(1, Math.max(0, drop * 1.5 - 0.35)), -0.3);
    this.#goal.curl = TYPING_CURL;
  }

  #rest(): void {
    const { skeleton, stance, timeS } = this.#moment;
    const goal = this.#goal;
    goal.curl = 0.25;
    goal.elbow.set(this.#side * 0.7, -0.2, -1);
    if (stance.sitting > 0.5) {
      const leg = skeleton.legs[0];
      const out = Math.abs(leg?.upper.rest.x ?? 0.1) + 0.06;
      const ahead = Math.max((leg?.upperLength ?? 0.3) * 0.4, skeleton.trunk.max.z);
      goal.wrist.set(this.#side * out, 0.125, ahead).add(skeleton.pelvis.position);
      this.#face(-0.35, -0.15, 1, -0.1, -1, 0);
      return;
    }
    const swing = -stance.walking * this.#side * Math.cos(timeS * 9) * 0.35;
    this.#fromShoulder(0.27, -0.92, 0.1 + swing);
    this.#face(0.2, -1, 0.15 + swing, -1, 0, -0.2);
  }

  /** Keeps a raised hand beside the head. */
  #clearHead(): void {
    const { skull, head } = this.#moment.skeleton;
    const { wrist } = this.#goal;
    wrist.x = this.#side * Math.max(this.#side * wrist.x, this.#side * head.position.x + skull.max.x + 0.11);
  }

  #wave(): void {
    const swing = Math.sin(this.#moment.timeS * 9);
    this.#fromShoulder(0.55, 0.45, 0.3);
    this.#clearHead();
    this.#goal.wrist.x += this.#side * swing * 0.05;
    this.#face(0.25 + swing * 0.5, 1, 0.05, 0, 0, 1);
    this.#goal.elbow.set(this.#side * 0.6, -1, 0);
    this.#goal.curl = 0;
  }

  #cheer(): void {
    this.#fromShoulder(0.5, 0.72 + Math.sin(this.#moment.timeS * 9) * 0.14, 0.2);
    this.#clearHead();
    this.#face(0.45, 1, 0.1, -0.2, 0, 1);
    this.#goal.elbow.set(this.#side, -0.6, -0.1);
    this.#goal.curl = 0.02;
  }

  #shrug(): void {
    this.#fromShoulder(0.55, -0.15, 0.42);
    this.#face(1, 0.2, 0.6, 0, 1, 0);
    this.#goal.elbow.set(this.#side * 0.2, -1, -0.3);
    this.#goal.curl = 0.1;
  }

  #point(): void {
    const { wrist } = this.#goal;
    wrist.subVectors(this.#moment.focus, this.#arm.upper.position).normalize();
    wrist.z = Math.max(wrist.z, 0.4);
    wrist.x = Math.min(wrist.x - 0.2, 0.1);
    const { x, y, z } = wrist.normalize();
    this.#fromShoulder(x * this.#side * 0.92, y * 0.92, z * 0.92);
    this.#face(x * this.#side, y + 0.1, z, -0.5, -1, 0);
    this.#goal.curl = 1;
    this.#goal.point = 1;
  }

  /** Puts the wrist at an offset from the head, which it turns with. */
  #fromHead(out: number, up: number, ahead: number): void {
    const { head } = this.#moment.skeleton;
    this.#goal.wrist
      .set(out * this.#side, up, ahead)
      .applyQuaternion(head.rotation)
      .add(head.position);
    this.#goal.elbow.set(this.#side * 0.7, -1, 0.3);
  }

  #chin(): void {
    const { skull } = this.#moment.skeleton;
    this.#fromHead(skull.max.x * 0.3, -0.015, skull.max.z * 0.9 + 0.045);
    this.#face(-0.45, 1, 0.1, -0.3, 0, -1);
    this.#goal.wrist.addScaledVector(this.#along, -this.#hand.touch.along * 0.7);
    this.#goal.curl = 0.85;
    this.#goal.point = 0.75 + Math.sin(this.#moment.timeS * 5) * 0.15;
  }

  #cheek(): void {
    const { skull } = this.#moment.skeleton;
    this.#fromHead(skull.max.x * 0.72 + 0.035, skull.max.y * 0.08, skull.max.z * 0.8 + 0.02);
    this.#face(0.4, 1, 0.05, -1, 0, -0.8);
    this.#goal.wrist.addScaledVector(this.#along, -this.#hand.touch.along * 0.6);
    this.#goal.curl = 0.15;
  }
}
