import {
  BufferAttribute,
  type BufferGeometry,
  Color,
  type ColorRepresentation,
  CylinderGeometry,
  LatheGeometry,
  Quaternion,
  SphereGeometry,
  Vector2,
  Vector3,
} from 'three';
import { RoundedBoxGeometry } from 'three/addons/geometries/RoundedBoxGeometry.js';
import { mergeGeometries, mergeVertices } from 'three/addons/utils/BufferGeometryUtils.js';

export type Triple = readonly [x: number, y: number, z: number];

/** Collects coloured shapes into one geometry, so that a whole desk is one draw call. */
export class Shapes {
  readonly parts: BufferGeometry[] = [];

  add(colour: ColorRepresentation, ...shapes: BufferGeometry[]): this {
    const { r, g, b } = new Color(colour);
    for (const shape of shapes) {
      shape.deleteAttribute('uv');
      const part = shape.index ? shape : mergeVertices(shape);
      const colours = new BufferAttribute(new Float32Array(part.getAttribute('position').count * 3), 3);
      for (let index = 0; index < colours.count; index++) colours.setXYZ(index, r, g, b);
      this.parts.push(part.setAttribute('color', colours));
    }
    return this;
  }

  merge(): BufferGeometry {
    return mergeGeometries(this.parts);
  }
}

export function block([width, height, depth]: Triple, radius: number, at: Triple = [0, 0, 0]): BufferGeometry {
  return new RoundedBoxGeometry(width, height, depth, radius > 0.015 ? 2 : 1, radius).translate(...at);
}

export function ball(radii: Triple, at: Triple = [0, 0, 0], sides = 12): BufferGeometry {
  return new SphereGeometry(1, sides, Math.ceil(sides * 0.66)).scale(...radii).translate(...at);
}

/** Turns an outline of [radius, height] points, from the bottom up, about the y axis. */
export function lathe(outline: (readonly [number, number])[], sides = 20): BufferGeometry {
  const points = outline.map(([radius, height]) => new Vector2(radius, height));
  return new LatheGeometry(points, sides);
}

/** Builds a disc with soft edges, whose underside is at `at`. */
export function puck(radius: number, height: number, at: Triple = [0, 0, 0], sides = 20): BufferGeometry {
  const bevel = Math.min(height / 2.5, radius / 3);
  const side: [number, number][] = [
    [radius - bevel, 0],
    [radius, bevel],
    [radius, height - bevel],
    [radius - bevel, height],
    [radius - bevel * 1.2, height],
  ];
  return lathe([[0, 0], ...side, [0, height]], sides).translate(...at);
}

export function rod(from: Triple, to: Triple, fromRadius: number, toRadius = fromRadius): BufferGeometry {
  return between(from, to, (length) =>
    new CylinderGeometry(toRadius, fromRadius, length, 10).translate(0, length / 2, 0),
  );
}

/** Builds a rod with round ends, centred on `from` and `to`. Two that share an end bend there without a seam. */
export function sausage(from: Triple, to: Triple, fromRadius: number, toRadius: number, sides = 12): BufferGeometry {
  const steps = sides > 8 ? [0, 1, 2, 3, 4] : [0, 2, 4];
  const angles = steps.map((step) => (step * Math.PI) / 8);
  return between(from, to, (length) => {
    const start = angles.map((angle) => [Math.sin(angle) * fromRadius, -Math.cos(angle) * fromRadius] as const);
    const end = angles.map((angle) => [Math.cos(angle) * toRadius, length + Math.sin(angle) * toRadius] as const);
    return lathe([...start, ...end], sides);
  });
}

function between(from: Triple, to: Triple, upright: (length: number) => BufferGeometry): BufferGeometry {
  const span = new Vector3(...to).sub(new Vector3(...from));
  const shape = upright(span.length());
  const rotation = new Quaternion().setFromUnitVectors(new Vector3(0, 1, 0), span.normalize());
  return shape.applyQuaternion(rotation).translate(...from);
}
