import { BufferAttribute, BufferGeometry, SphereGeometry, Vector3 } from 'three';
import { mergeVertices } from 'three/addons/utils/BufferGeometryUtils.js';

/** These are half of the head's width, height and depth. Its shape is between a ball and a box. */
const HALF = { x: 0.215, y: 0.172, z: 0.17 };
const BOXINESS = 2.9;
const VISOR = { x: 0.172, y: 0.118, drop: 0.008 };

export function skullShape(): BufferGeometry {
  const shape = new SphereGeometry(1, 32, 22);
  const [positions, normals] = [shape.getAttribute('position'), shape.getAttribute('normal')];
  const point = new Vector3();
  for (let index = 0; index < positions.count; index++) {
    const { x, y, z } = point.fromBufferAttribute(positions, index);
    const size = (Math.abs(x) ** BOXINESS + Math.abs(y) ** BOXINESS + Math.abs(z) ** BOXINESS) ** (1 / BOXINESS);
    positions.setXYZ(index, (x * HALF.x) / size, (y * HALF.y) / size, (z * HALF.z) / size);
    point.set(power(x, BOXINESS - 1) / HALF.x, power(y, BOXINESS - 1) / HALF.y, power(z, BOXINESS - 1) / HALF.z);
    normals.setXYZ(index, ...point.normalize().toArray());
  }
  return shape;
}

export function visorShape(): BufferGeometry {
  const shape = sheet(40, 7, (around, out) => {
    const angle = -around * Math.PI * 2;
    const reach = Math.min(1, Math.sin((out * Math.PI) / 2) * 1.02);
    const [x, y] = [power(Math.cos(angle), 0.6) * VISOR.x, power(Math.sin(angle), 0.6) * VISOR.y];
    return onFace(x * reach, y * reach - VISOR.drop, out < 1 ? 0.004 : -0.003);
  });
  const welded = mergeVertices(shape);
  welded.computeVertexNormals();
  return welded;
}

/** Returns the point of the head's front at x and y, raised by `lift`. */
export function onFace(x: number, y: number, lift: number): number[] {
  const rest = 1 - Math.abs(x / HALF.x) ** BOXINESS - Math.abs(y / HALF.y) ** BOXINESS;
  return [x, y, HALF.z * Math.max(0, rest) ** (1 / BOXINESS) + lift];
}

/** Builds a grid whose corners `pointAt` positions, with u and v from 0 to 1. */
export function sheet(columns: number, rows: number, pointAt: (u: number, v: number) => number[]): BufferGeometry {
  const positions = [];
  const corners = [];
  for (let row = 0; row <= rows; row++) {
    for (let column = 0; column <= columns; column++) {
      positions.push(...pointAt(column / columns, row / rows));
      const [here, above] = [row * (columns + 1) + column, (row + 1) * (columns + 1) + column];
      if (row < rows && column < columns) corners.push(here, here + 1, above + 1, here, above + 1, above);
    }
  }
  return new BufferGeometry()
    .setAttribute('position', new BufferAttribute(new Float32Array(positions), 3))
    .setIndex(corners);
}

function power(value: number, exponent: number): number {
  return Math.sign(value) * Math.abs(value) ** exponent;
}
