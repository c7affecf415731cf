import { Mesh, type Object3D, Vector3 } from 'three';

export function worldPosition(node: Object3D): Vector3 {
  return new Vector3().setFromMatrixPosition(node.matrixWorld);
}

export function distance(one: Object3D, other: Object3D): number {
  return worldPosition(one).distanceTo(worldPosition(other));
}

export function middleOf(nodes: Object3D[]): Vector3 {
  return nodes.reduce((sum, node) => sum.add(worldPosition(node)), new Vector3()).divideScalar(nodes.length);
}

/** Lists the nodes from the root down to this one. */
export function pathTo(node: Object3D): Object3D[] {
  const path = [node];
  node.traverseAncestors((ancestor) => path.unshift(ancestor));
  return path;
}

export function forkOf(nodes: Object3D[]): Object3D | undefined {
  const [first = [], ...others] = nodes.map(pathTo);
  return first.findLast((node) => others.every((path) => path.includes(node)));
}

/** Lists the children that continue the skeleton, without the rigid parts that hang on a bone. */
export function branchesOf(node: Object3D): Object3D[] {
  const holdsMeshes = (child: Object3D) =>
    child.type === 'Group' && child.children.every((each) => each instanceof Mesh);
  return node.children.filter((child) => !(child instanceof Mesh || holdsMeshes(child)));
}

/** Finds the line of bones that reaches furthest from `node`. */
export function chainFrom(node: Object3D): Object3D[] {
  const chains = branchesOf(node).map((child) => [node, ...chainFrom(child)]);
  return chains.sort((one, other) => lengthOf(other) - lengthOf(one))[0] ?? [node];
}

export function lengthOf(chain: Object3D[]): number {
  return chain.reduce((total, node, index) => total + distance(node, chain[index + 1] ?? node), 0);
}
