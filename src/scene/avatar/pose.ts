import { Quaternion, Vector3 } from 'three';

/** A pose is in the figure's space: x is its left, y is up, z is ahead, and the origin is on the floor below it. */
export class HandPose {
  readonly wrist = new Vector3();
  /** Its x axis runs along the fingers, and its y axis out of the palm. */
  readonly facing = new Quaternion();
  /** The elbow sticks out in this direction. */
  readonly elbow = new Vector3();
  curl = 0;
  point = 0;
  tap = 0;

  approach(goal: HandPose, share: number): void {
    this.wrist.lerp(goal.wrist, share);
    this.facing.slerp(goal.facing, share);
    this.elbow.lerp(goal.elbow, share);
    this.curl += (goal.curl - this.curl) * share;
    this.point += (goal.point - this.point) * share;
    this.tap += (goal.tap - this.tap) * share;
  }
}

const BODY_PER_S = 9;
const HEAD_PER_S = 13;
const HANDS_PER_S = 17;

export class Pose {
  /** These angles are in radians: x bends forward, y turns to the left, and z tilts to the right. */
  readonly spine = new Vector3();
  readonly head = new Vector3();
  /** For the chair, x and z are how far it has rolled, and y is its swivel in radians. */
  readonly chair = new Vector3();
  /** The left hand comes first. */
  readonly hands = [new HandPose(), new HandPose()] as const;
  hop = 0;
  shrug = 0;
  /** This scales the swing of dangling feet. */
  kick = 0;

  /** Eases toward `goal`. An infinite time arrives at once. */
  approach(goal: Pose, seconds: number): void {
    const body = 1 - Math.exp(-seconds * BODY_PER_S);
    const hands = 1 - Math.exp(-seconds * HANDS_PER_S);
    this.spine.lerp(goal.spine, body);
    this.chair.lerp(goal.chair, body);
    this.head.lerp(goal.head, 1 - Math.exp(-seconds * HEAD_PER_S));
    this.hands[0].approach(goal.hands[0], hands);
    this.hands[1].approach(goal.hands[1], hands);
    this.hop += (goal.hop - this.hop) * hands;
    this.shrug += (goal.shrug - this.shrug) * hands;
    this.kick += (goal.kick - this.kick) * body;
  }
}

/** Whoever moves the avatar about sets its stance. Each value runs from 0, for not at all, to 1. */
export interface Stance {
  sitting: number;
  walking: number;
}

/** A desk is in the space of the avatar's parent. The desk's near edge runs along x, with the seat at lower z. */
export interface Desk {
  top: number;
  thickness: number;
  edge: number;
  /** This is the middle of the keys' upper surface. */
  keys: Vector3;
  /** This is the top of the mouse, which may move. */
  mouse: Vector3;
  /** Maps a point of the picture, with both coordinates from 0 to 1, onto the monitor. */
  onScreen(x: number, y: number, out: Vector3): Vector3;
}
