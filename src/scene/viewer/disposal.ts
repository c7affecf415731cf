import { Light, type Material, type Mesh, type Object3D, SkinnedMesh, Texture } from 'three';

export function materialsOf(node: Object3D): Material[] {
  return [(node as Partial<Mesh>).material ?? []].flat();
}

export function texturesOf(material: Material): Texture[] {
  return Object.values(material).filter((value) => value instanceof Texture && !value.isRenderTargetTexture);
}

/** Takes a tree out of its scene, and frees what it holds on the GPU. */
export function disposeTree(root: Object3D): void {
  root.removeFromParent();
  root.traverse((node) => {
    (node as Partial<Mesh>).geometry?.dispose();
    if (node instanceof SkinnedMesh) node.skeleton.dispose();
    if (node instanceof Light) node.dispose();
    for (const material of materialsOf(node)) {
      for (const texture of texturesOf(material)) texture.dispose();
      material.dispose();
    }
  });
}
