import { MathUtils } from 'three';
import type { Desk } from './pose.ts';
import type { Skeleton } from './skeleton.ts';

/** `height` and `z` place the pelvis, above the floor and along the desk's z. The back is `back` behind it. */
export interface SeatFit {
  height: number;
  z: number;
  /** The trunk bends toward the keys by this many radians. */
  lean: number;
  back: number;
}

const SHOULDER_ABOVE_DESK_M = 0.25;
const THIGH_M = 0.085;

/** Raises the chair until the shoulders are over the desk, and rolls it in until the hands reach the keys. */
export function fitSeat({ arms, hands, pelvis, trunk, legs }: Skeleton, desk: Desk): SeatFit {
  const [arm, hand] = [arms[0], hands[0]];
  const highest = desk.top - desk.thickness - (legs.length > 0 ? THIGH_M : 0);
  const nearest = desk.edge - trunk.max.z - 0.04;
  const back = -trunk.min.z;
  if (!arm || !hand) return { height: highest - 0.06, z: nearest - 0.05, lean: 0, back };
  const rise = arm.upper.rest.y - pelvis.rest.y;
  const height = MathUtils.clamp(desk.top + SHOULDER_ABOVE_DESK_M - rise, 0.36, highest);
  const drop = height + rise - desk.keys.y - hand.touch.below;
  const reach = Math.sqrt(Math.max(0.01, (arm.length * 0.8) ** 2 - drop ** 2)) + hand.touch.along;
  const wanted = desk.keys.z - reach - (arm.upper.rest.z - pelvis.rest.z) - rise * 0.06;
  const z = Math.min(wanted, nearest);
  return { height, z, lean: Math.min(0.35, 0.08 + (wanted - z) / rise), back };
}
