import { Bone, Box3, Group, MathUtils, Matrix4, Mesh, type Object3D, SkinnedMesh, Vector3 } from 'three';
import { bonesByName, type FoundBones, type LimbBones } from './bone-names.ts';
import { bonesByStructure, headAbove } from './bone-structure.ts';
import { branchesOf, distance, middleOf, worldPosition } from './bone-tree.ts';

/** The model stands on the origin, faces +Z and is sized for the desk. It has whichever bones were found. */
export interface Humanoid extends FoundBones {
  root: Group;
  /** These points are a sample of the model's surface at rest. */
  surface: Vector3[];
}

const ARM_M = 0.45;
const HEIGHT_M = { least: 0.95, most: 1.7, noArms: 0.9 };
const SAMPLES_PER_MESH = 3000;

export function createHumanoid(model: Object3D): Humanoid {
  const root = new Group().add(model);
  root.updateMatrixWorld(true);
  const bones = findBones(model);
  standUp(root, bones);
  const size = new Box3().setFromPoints(sampleSurface(root)).getSize(new Vector3());
  root.scale.setScalar(scaleFor(bones, size));
  const box = new Box3().setFromPoints(sampleSurface(root));
  const limbs = bones.legs ?? bones.arms;
  const middle = limbs ? middleOf(limbs.map(({ upper }) => upper)) : box.getCenter(new Vector3());
  root.position.set(-middle.x, -box.min.y, -middle.z);
  return { ...bones, root, surface: sampleSurface(root) };
}

/** A limb ends at its hand or foot, or else among its fingers, or else as far again as its upper bone. */
export function endOf({ upper, lower, end }: LimbBones): Vector3 {
  const next = end ? [end] : branchesOf(lower);
  const position = next.length > 0 ? middleOf(next) : worldPosition(lower);
  if (position.distanceTo(worldPosition(lower)) > distance(upper, lower) * 0.2) return position;
  return worldPosition(lower).multiplyScalar(2).sub(worldPosition(upper));
}

function findBones(model: Object3D): FoundBones {
  const nodes: Object3D[] = [];
  model.traverse((node) => nodes.push(node));
  const joints = nodes.filter((node) => node instanceof Bone);
  // A figure of rigid parts has no skin, and so no bones.
  const candidates = joints.length > 0 ? joints : nodes;
  const named = bonesByName(candidates);
  const shaped = named.arms && named.legs ? {} : bonesByStructure(candidates);
  const hasLength = (limbs?: LimbBones[]) => limbs?.every(({ upper, lower }) => distance(upper, lower) > 0);
  const arms = [named.arms, shaped.arms].find(hasLength);
  const legs = [named.legs, shaped.legs].find(hasLength);
  return { arms, legs, head: named.head ?? (arms && headAbove(arms, upOf({ arms, legs }))) };
}

function upOf({ arms, legs, head }: FoundBones): Vector3 {
  const levels = [legs?.map(({ upper }) => upper), arms?.map(({ upper }) => upper), head && [head]];
  const [low, high] = levels.filter((level) => level !== undefined).map(middleOf);
  if (!low || !high || low.equals(high)) return new Vector3(0, 1, 0);
  // Up is rounded to the nearest axis, so that a stooping model keeps its stoop.
  const rise = high.sub(low).toArray();
  const axis = rise.map(Math.abs).indexOf(Math.max(...rise.map(Math.abs)));
  return new Vector3().setComponent(axis, Math.sign(rise[axis] ?? 1));
}

function standUp(root: Object3D, bones: FoundBones): void {
  const pair = bones.legs ?? bones.arms;
  if (!pair) return;
  const up = upOf(bones);
  const left = worldPosition(pair[0].lower).sub(worldPosition(pair[1].lower));
  const across = worldPosition(pair[0].upper).sub(worldPosition(pair[1].upper));
  if (across.length() > left.length() * 0.1) left.copy(across);
  if (left.projectOnPlane(up).lengthSq() === 0) return;
  left.normalize();
  root.quaternion.setFromRotationMatrix(new Matrix4().makeBasis(left, up, left.clone().cross(up))).invert();
}

/** Arms decide the size, since they must reach the keys. */
function scaleFor({ arms }: FoundBones, size: Vector3): number {
  if (!arms) return HEIGHT_M.noArms / Math.max(size.x, size.y, size.z);
  const [arm] = arms;
  const length = distance(arm.upper, arm.lower) + endOf(arm).distanceTo(worldPosition(arm.lower));
  return MathUtils.clamp(ARM_M / length, HEIGHT_M.least / size.y, HEIGHT_M.most / size.y);
}

function sampleSurface(root: Object3D): Vector3[] {
  root.updateMatrixWorld(true);
  const points: Vector3[] = [];
  root.traverse((node) => {
    if (!(node instanceof Mesh)) return;
    if (node instanceof SkinnedMesh) node.skeleton.update();
    const count = node.geometry.getAttribute('position')?.count ?? 0;
    for (let index = 0; index < count; index += Math.ceil(count / SAMPLES_PER_MESH)) {
      points.push(node.getVertexPosition(index, new Vector3()).applyMatrix4(node.matrixWorld));
    }
  });
  return points;
}
