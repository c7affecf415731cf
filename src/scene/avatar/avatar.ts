import { Group, MathUtils, Matrix4, type Object3D, Vector3 } from 'three';
import type { AgentBus } from '../bus.ts';
import { Behaviour, GESTURES } from './behaviour.ts';
import { facesUser } from './body-postures.ts';
import { isBlinking } from './face.ts';
import { type Desk, Pose, type Stance } from './pose.ts';
import { type AvatarBody, createRig, type Rig } from './rig.ts';
import type { SeatFit } from './seat-fit.ts';
import type { Skeleton } from './skeleton.ts';

/** Any move eases to its end within this time. */
const SETTLE_S = 1.5;

/** The avatar acts out what it hears on a bus. Whoever shows it moves `root` about and sets `stance`. */
export class Avatar {
  readonly root = new Group();
  /** The figure is inside `root`, and rolls and swivels with the chair. */
  readonly figure = new Group();
  readonly stance: Stance = { sitting: 0, walking: 0 };
  /** The user's eye is here, in the space of `root`'s parent. */
  readonly user = new Vector3(0, 1.2, 3);
  readonly behaviour = new Behaviour((name) => this.#clipSeconds(name));
  readonly #desk: Desk | undefined;
  /** Stops listening to the bus. The caller frees `root`. */
  readonly close: () => void;
  // Easing twice gives each move a soft start as well as a soft end.
  readonly #halfway = new Pose();
  readonly #pose = new Pose();
  readonly #toDesk = new Matrix4();
  readonly #point = new Vector3();
  #rig: Rig;
  #timeS = Math.random() * 3;
  #calmS = 0;
  #isNew = true;

  constructor(bus: AgentBus, body: AvatarBody, desk?: Desk) {
    this.#desk = desk;
    this.#rig = createRig(body, this.behaviour, this.stance, desk);
    this.root.add(this.figure.add(this.#rig.root));
    this.close = bus.on('*', (message) => {
      this.#calmS = 0;
      this.behaviour.hear(message);
    });
  }

  /** A calm avatar only breathes, with its eyes open, so its picture can be left standing. */
  get isCalm(): boolean {
    return this.#calmS > SETTLE_S && !isBlinking(this.#timeS);
  }

  /** A clip is made for standing, so the avatar must leave its chair to play one. */
  get needsFloor(): boolean {
    return this.behaviour.act !== undefined && this.behaviour.posture === 'idle' && this.behaviour.act !== 'idle';
  }

  get skeleton(): Skeleton {
    return this.#rig.skeleton;
  }

  get seat(): SeatFit | undefined {
    return this.#rig.seat;
  }

  /** The avatar leans back by this many radians. */
  get recline(): number {
    return Math.max(0, -this.#pose.spine.x);
  }

  /** Says whether `name` is a gesture, or matches one of the model's clips. */
  knows(name: string): boolean {
    return GESTURES.some((gesture) => gesture === name) || this.#clipSeconds(name) !== undefined;
  }

  /** Changes the model, keeping the mood and whatever it is doing. Returns the old one, for the caller to free. */
  wear(body: AvatarBody): Object3D {
    const old = this.#rig.root;
    this.#rig = createRig(body, this.behaviour, this.stance, this.#desk);
    this.figure.remove(old).add(this.#rig.root);
    this.#isNew = true;
    return old;
  }

  /** Returns the point at `share` of the head's height, in the world's space. */
  headPoint(share: number, out: Vector3): Vector3 {
    const { head, skull } = this.#rig.skeleton;
    out.copy(head.position).y += skull.max.y * share;
    return this.figure.localToWorld(out);
  }

  /** Says whether it needs another frame. When `isStill`, it cuts from pose to pose and nothing sways. */
  update(seconds: number, isStill: boolean): boolean {
    const { skeleton, clips, face, moment, goal, body, hands, seat } = this.#rig;
    const { behaviour } = this;
    const pose = this.#pose;
    behaviour.advance(seconds);
    this.#timeS += seconds;
    const easeS = isStill || this.#isNew ? Number.POSITIVE_INFINITY : seconds;
    const { posture } = behaviour;
    const isAtDesk = this.stance.sitting === 1 && posture !== 'lean-back';
    moment.desk = isAtDesk && !facesUser(posture, behaviour.isAddressing) ? this.#desk : undefined;
    moment.timeS = isStill ? 0 : this.#timeS;

    // Goals depend on where the chair and trunk are, so a cut takes a second pass to settle.
    for (let pass = easeS === seconds ? 1 : 3; pass > 0; pass--) {
      this.#positionFigure();
      this.#focus();
      body.shape(this.#userBearing(), seat?.lean ?? 0);
      for (const hand of hands) hand.shape();
      this.#halfway.approach(goal, easeS);
      pose.approach(this.#halfway, easeS);
      skeleton.poseTrunk(pose, this.stance, moment.timeS);
    }
    this.#positionFigure();
    this.#keepAboveDesk();
    clips.reset();
    skeleton.poseLimbs(pose, this.stance, moment.timeS);
    const isOnFoot = this.stance.sitting === 0 && this.stance.walking < 0.1;
    clips.play(isOnFoot && !isStill ? (behaviour.act ?? posture) : undefined, isStill ? 1 : seconds);
    face.show(behaviour, body.glance.x, body.glance.y, moment.timeS, 1 - Math.exp(-easeS * 10));
    const isActive =
      behaviour.isBusy || behaviour.isAddressing || this.stance.walking > 0.1 || this.stance.sitting % 1 > 0;
    this.#calmS = isActive ? 0 : this.#calmS + seconds;
    this.#isNew = false;
    return !isStill || behaviour.isBusy;
  }

  #clipSeconds(name: string): number | undefined {
    const isGesture = GESTURES.some((gesture) => gesture === name);
    const seconds = this.#rig.clips.secondsOf(name);
    // Clips are made for standing, so gestures in the chair are procedural.
    if (isGesture) return this.stance.sitting > 0 || seconds === undefined ? undefined : Math.max(seconds, 1.5);
    return seconds === undefined ? undefined : seconds + (this.stance.sitting > 0 ? 2.5 : 0);
  }

  #positionFigure(): void {
    const { figure, root } = this;
    const { chair } = this.#pose;
    figure.position.set(chair.x, 0, chair.z);
    figure.rotation.y = chair.y;
    root.updateMatrix();
    figure.updateMatrix();
    this.#rig.moment.toFigure.copy(this.#toDesk.multiplyMatrices(root.matrix, figure.matrix)).invert();
  }

  #userBearing(): number {
    const bearing = Math.atan2(this.user.x - this.root.position.x, this.user.z - this.root.position.z);
    return MathUtils.euclideanModulo(bearing - this.root.rotation.y + Math.PI, Math.PI * 2) - Math.PI;
  }

  #focus(): void {
    const { focus, toFigure, timeS } = this.#rig.moment;
    const { gaze, posture, pointer, isAddressing, actS } = this.behaviour;
    const desk = this.#desk;
    const isSocial = facesUser(posture, isAddressing) || (posture === 'think' && gaze === undefined);
    const isOnlooker = this.stance.sitting === 0 && gaze === undefined && timeS % 9 < 5;
    if (!desk || isSocial || isOnlooker) focus.copy(this.user);
    else if (gaze === 'keyboard' || (posture === 'type' && actS < 0.5)) focus.copy(desk.keys);
    else if (typeof gaze === 'object') desk.onScreen(pointer.x, pointer.y, focus);
    else desk.onScreen(0.6 + Math.sin(timeS * 0.5) * 0.2, 0.45 + Math.sin(timeS * 0.23) * 0.2, focus);
    focus.applyMatrix4(toFigure);
  }

  /** A hand on its way between the lap and the keys goes over the desk's edge, not through it. */
  #keepAboveDesk(): void {
    const desk = this.#desk;
    if (!desk || this.stance.sitting < 1) return;
    for (let index = 0; index < 2; index++) {
      const touch = this.#rig.skeleton.hands[index]?.touch;
      const { wrist, facing } = this.#pose.hands[index === 0 ? 0 : 1];
      const tip = this.#point.set(touch?.along ?? 0, touch?.below ?? 0, 0).applyQuaternion(facing);
      tip.add(wrist).applyMatrix4(this.#toDesk);
      const floor = desk.top + 0.015 - Math.max(0, desk.edge - 0.06 - tip.z) * 2.5;
      wrist.y += Math.max(0, floor - Math.min(tip.y, wrist.y));
    }
  }
}
