import { type Object3D, Vector3 } from 'three';
import type { FoundBones, LimbBones } from './bone-names.ts';
import { branchesOf, chainFrom, distance, forkOf, lengthOf, middleOf, pathTo, worldPosition } from './bone-tree.ts';

interface Twins {
  fork: Object3D;
  roots: [Object3D, Object3D];
  length: number;
}

const MAX_BRANCHES = 16;

/** Finds limbs whatever they are called: they are the two longest pairs of like branches, and the legs fork first. */
export function bonesByStructure(nodes: Object3D[]): FoundBones {
  const all = nodes.flatMap(twinsAt);
  const isInside = (twins: Twins, other: Twins) => other.roots.some((root) => pathTo(twins.fork).includes(root));
  const [legTwins, armTwins] = all
    .filter((twins) => !all.some((other) => isInside(twins, other)))
    .sort((one, other) => other.length - one.length)
    .slice(0, 2)
    .sort((one, other) => pathTo(one.fork).length - pathTo(other.fork).length);
  const legs = legTwins && limbsOf(legTwins);
  const arms = armTwins && limbsOf(armTwins);
  if (!legs || !arms) return {};
  const up = middleOf(arms.map(({ upper }) => upper)).sub(middleOf(legs.map(({ upper }) => upper)));
  const left = up.clone().cross(forwardOf(legs, up));
  const leftFirst = (one: LimbBones, other: LimbBones) =>
    worldPosition(other.upper).sub(worldPosition(one.upper)).dot(left);
  return { arms: arms.sort(leftFirst), legs: legs.sort(leftFirst), head: headAbove(arms, up) };
}

/** The branch of the chest that rises highest is the neck, and the bone after it is the head. */
export function headAbove(arms: LimbBones[], up: Vector3): Object3D | undefined {
  const chest = forkOf(arms.map(({ upper }) => upper));
  const heightOf = (chain: Object3D[]) => middleOf(chain).dot(up);
  const [neck] = (chest ? branchesOf(chest) : [])
    .filter((branch) => !arms.some(({ upper }) => pathTo(upper).includes(branch)))
    .map(chainFrom)
    .sort((one, other) => heightOf(other) - heightOf(one));
  return neck?.find((node) => branchesOf(node).length > 1) ?? neck?.[1] ?? neck?.[0];
}

function twinsAt(fork: Object3D): Twins[] {
  const branches = branchesOf(fork)
    .slice(0, MAX_BRANCHES)
    .map((root) => ({ root, chain: chainFrom(root) }))
    .filter(({ chain }) => chain.length >= 3);
  const isNear = (one: number, other: number) => Math.abs(one - other) <= 0.05 * Math.max(one, other);
  return branches.flatMap((one, index) => {
    const length = lengthOf(one.chain);
    const twin = branches
      .slice(index + 1)
      .find(({ chain }) => chain.length === one.chain.length && isNear(lengthOf(chain), length));
    return twin ? [{ fork, roots: [one.root, twin.root], length }] : [];
  });
}

function limbsOf({ roots }: Twins): [LimbBones, LimbBones] | undefined {
  const [one, other] = roots.map(limbFrom);
  return one && other && [one, other];
}

/** Collar bones, hands and feet are short: the limb is the two longest bones in a row. */
function limbFrom(root: Object3D): LimbBones | undefined {
  const chain = chainFrom(root);
  const limbs = chain.flatMap((upper, index) => {
    const [lower, end] = chain.slice(index + 1);
    return lower && end ? [{ upper, lower, end, size: distance(upper, lower) * distance(lower, end) }] : [];
  });
  const [best] = limbs.sort((one, other) => other.size - one.size);
  // Fingers may hang straight on the forearm.
  return (
    best && { upper: best.upper, lower: best.lower, end: branchesOf(best.lower).length > 2 ? undefined : best.end }
  );
}

/** Toes point forward. Without toes, a model faces +Z as glTF asks, or -Y if its up is Z. */
function forwardOf(legs: LimbBones[], up: Vector3): Vector3 {
  const forward = new Vector3();
  for (const { end } of legs) {
    if (end) forward.add(worldPosition(chainFrom(end).at(-1) ?? end).sub(worldPosition(end)));
  }
  if (forward.projectOnPlane(up).length() > up.length() * 0.05) return forward;
  return Math.abs(up.z) > Math.abs(up.y) ? forward.set(0, -1, 0) : forward.set(0, 0, 1);
}
