import { MathUtils, Quaternion, Vector3 } from 'three';
import type { LimbBones } from './bone-names.ts';
import { endOf } from './humanoid.ts';
import { Aim, Joint } from './joint.ts';

const BENT_RAD = 0.35;

/** An arm or a leg is two bones and a hinge, which is solved in closed form. */
export class Limb {
  readonly upper: Joint;
  readonly lower: Joint;
  readonly end: Joint;
  readonly upperLength: number;
  readonly lowerLength: number;
  readonly #fromUpperRest = new Quaternion();
  readonly #fromLowerRest = new Quaternion();
  readonly #aim = new Aim();
  readonly #along = new Vector3();
  readonly #out = new Vector3();
  readonly #hinge = new Vector3();
  readonly #bone = new Vector3();

  /** `bulge` is the way that the elbow or knee would stick out, for a limb that rests straight. */
  constructor(parent: Joint, bones: LimbBones, bulge: Vector3) {
    this.upper = new Joint(parent, bones.upper);
    this.lower = new Joint(this.upper, bones.lower);
    this.end = new Joint(this.lower, bones.end ?? endOf(bones));
    const first = this.lower.rest.clone().sub(this.upper.rest);
    const second = this.end.rest.clone().sub(this.lower.rest);
    this.upperLength = first.length();
    this.lowerLength = second.length();
    const hinge = first.angleTo(second) > BENT_RAD ? first.clone().cross(second) : bulge.clone().cross(first);
    this.#aim.set(this.#fromUpperRest, first, hinge.normalize()).invert();
    this.#aim.set(this.#fromLowerRest, second, hinge).invert();
  }

  get length(): number {
    return this.upperLength + this.lowerLength;
  }

  /** Puts the end on `target`, or as near as it reaches. `upper` must be in place. */
  reach(target: Vector3, bulge: Vector3): void {
    const { upper, lower, upperLength: a, lowerLength: b } = this;
    const along = this.#along.subVectors(target, upper.position);
    const span = MathUtils.clamp(along.length(), Math.abs(a - b) + 0.02, (a + b) * 0.999);
    along.normalize();
    const out = this.#out.copy(bulge).projectOnPlane(along).normalize();
    const hinge = this.#hinge.crossVectors(out, along);
    const toHinge = (a * a - b * b + span * span) / (2 * span);
    const bone = this.#bone.copy(along).multiplyScalar(toHinge);
    bone.addScaledVector(out, Math.sqrt(Math.max(0, a * a - toHinge * toHinge)));
    this.#aim.set(upper.rotation, bone, hinge).multiply(this.#fromUpperRest);
    lower.follow();
    bone.copy(upper.position).addScaledVector(along, span).sub(lower.position);
    this.#aim.set(lower.rotation, bone, hinge).multiply(this.#fromLowerRest);
    this.end.follow();
  }
}
