import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';

/**
 * A joint of our own skeleton, posed in the figure's space as a turn away from rest. That makes a rig's own bone axes,
 * scale and parenting irrelevant: `write` translates into them. A joint may have no bone at all.
 */
export class Joint {
  readonly node: Object3D | undefined;
  readonly parent: Joint | undefined;
  readonly rest: Vector3;
  readonly position: Vector3;
  readonly rotation = new Quaternion();
  /** The carrier is the nearest ancestor in the rig's own tree, which moves this bone whatever we do. */
  carrier: Joint | undefined;
  readonly #toParent = new Matrix4();
  readonly #parentRest = new Quaternion();
  readonly #localRest = new Quaternion();
  readonly #scratch = new Quaternion();
  readonly #mirror = new Vector3(1, 1, 1);

  constructor(parent: Joint | undefined, at: Object3D | Vector3) {
    this.parent = parent;
    this.node = at instanceof Vector3 ? undefined : at;
    this.rest = at instanceof Vector3 ? at.clone() : new Vector3().setFromMatrixPosition(at.matrixWorld);
    this.position = this.rest.clone();
    if (!this.node?.parent) return;
    const { matrixWorld } = this.node.parent;
    this.#toParent.copy(matrixWorld).invert();
    matrixWorld.decompose(new Vector3(), this.#parentRest, new Vector3());
    // three.js puts a mirrored matrix's sign in its x scale.
    if (matrixWorld.determinant() < 0) this.#mirror.set(1, -1, -1);
    this.#localRest.copy(this.node.quaternion);
  }

  /** Moves and turns with the parent, as if welded to it. */
  follow(): this {
    if (!this.parent) return this;
    this.rotation.copy(this.parent.rotation);
    this.position.subVectors(this.rest, this.parent.rest).applyQuaternion(this.rotation).add(this.parent.position);
    return this;
  }

  write(): void {
    const { node, carrier } = this;
    if (!node) return;
    const rotation = this.#scratch.identity();
    node.position.copy(this.position);
    if (carrier) {
      rotation.copy(carrier.rotation).invert();
      node.position.sub(carrier.position).applyQuaternion(rotation).add(carrier.rest);
    }
    node.position.applyMatrix4(this.#toParent);
    rotation.multiply(this.rotation).multiply(this.#parentRest);
    const local = node.quaternion.copy(this.#parentRest).invert().multiply(rotation);
    local.set(local.x, local.y * this.#mirror.y, local.z * this.#mirror.z, local.w).multiply(this.#localRest);
  }
}

/** Makes the orientation whose x axis is `along` and whose y axis is as near to `toward` as it can be. */
export class Aim {
  readonly #x = new Vector3();
  readonly #y = new Vector3();
  readonly #z = new Vector3();
  readonly #basis = new Matrix4();

  set(out: Quaternion, along: Vector3, toward: Vector3): Quaternion {
    this.#x.copy(along).normalize();
    this.#z.crossVectors(this.#x, toward);
    if (this.#z.lengthSq() < 1e-10) this.#z.set(0.6, 0.64, 0.48).cross(this.#x);
    this.#y.crossVectors(this.#z.normalize(), this.#x);
    return out.setFromRotationMatrix(this.#basis.makeBasis(this.#x, this.#y, this.#z));
  }
}
