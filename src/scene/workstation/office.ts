import {
  type BufferGeometry,
  CircleGeometry,
  Color,
  ExtrudeGeometry,
  Shape,
  ShapeGeometry,
  TorusGeometry,
} from 'three';
import { ball, block, puck, Shapes } from '../shapes.ts';
import { BULB } from './furniture.ts';
import { FLOOR, PAINT, WALL_Z } from './layout.ts';

const WINDOW = { x: -0.44, y: 1.68, radius: 0.26 };
const WALL = { width: 3, height: 2.12, corner: 0.7 };

export function floorShape(radius: number): Shapes {
  const shapes = new Shapes();
  shapes.add(PAINT.sand, puck(radius, 0.1, [0, -0.108, 0], 64));
  const rug = (colour: string, share: number, layer: number) =>
    shapes.add(
      colour,
      new CircleGeometry(radius * share, 56).rotateX(-Math.PI / 2).translate(0, layer * 0.002 - 0.006, 0),
    );
  rug(PAINT.sage, 0.76, 0);
  rug(PAINT.cream, 0.7, 1);
  rug(PAINT.sage, 0.68, 2);
  return shapes;
}

/** Builds the floor, and the piece of wall behind the desk. */
export function officeShape(floorRadius: number): BufferGeometry {
  const shapes = floorShape(floorRadius);
  for (const part of shapes.parts) part.translate(FLOOR.x, 0, FLOOR.z);
  const { width, height, corner } = WALL;
  const outline = new Shape()
    .moveTo(-width / 2, 0)
    .lineTo(width / 2, 0)
    .absarc(width / 2 - corner, height - corner, corner, 0, Math.PI / 2)
    .absarc(corner - width / 2, height - corner, corner, Math.PI / 2, Math.PI);
  const bevel = { bevelSize: 0.015, bevelThickness: 0.015, bevelSegments: 2 };
  const wall = new ExtrudeGeometry(outline, { depth: 0.04, curveSegments: 10, ...bevel });
  shapes.add(PAINT.peach, wall.translate(FLOOR.x, 0, WALL_Z + 0.015));
  shapes.add(PAINT.cream, block([width, 0.09, 0.025], 0.008, [FLOOR.x, 0.04, WALL_Z - 0.005]));
  shapes.add(PAINT.cream, new TorusGeometry(WINDOW.radius, 0.026, 8, 40).translate(WINDOW.x, WINDOW.y, WALL_Z - 0.01));
  shapes.add(PAINT.darkWood, block([0.24, 0.3, 0.02], 0.008, [0.2, 1.7, WALL_Z - 0.008]));
  shapes.add(PAINT.cream, block([0.2, 0.26, 0.02], 0.003, [0.2, 1.7, WALL_Z - 0.011]));
  shapes.add(PAINT.clay, ball([0.05, 0.05, 0.003], [0.22, 1.74, WALL_Z - 0.021], 16));
  shapes.add(PAINT.teal, block([0.13, 0.05, 0.004], 0.002, [0.2, 1.63, WALL_Z - 0.022]));
  return shapes.merge();
}

/** Builds what gives off its own light: the sunset in the window, and the lamp's bulb. */
export function glowShape(): BufferGeometry {
  const { x, y, radius } = WINDOW;
  const shapes = new Shapes();
  const onWall = (shape: BufferGeometry, layer: number) =>
    shape.rotateY(Math.PI).translate(x, y, WALL_Z - 0.003 * layer);
  shapes.add('#fff', onWall(new CircleGeometry(radius, 32), 1));
  paintSky(shapes.parts[0] as BufferGeometry);
  shapes.add('#fff6d0', onWall(new CircleGeometry(0.075, 24).translate(0.06, -0.04, 0), 2));
  shapes.add('#d98a9c', onWall(hill(-0.2, 3.5, 0.08), 3));
  shapes.add('#8f6fa8', onWall(hill(-0.55, 3.5, 0.1), 4));
  for (const [cloudX, cloudY, size] of [
    [-0.12, 0.11, 0.05],
    [-0.07, 0.13, 0.04],
    [0.13, 0.17, 0.035],
  ] as const) {
    shapes.add('#fff3ec', onWall(new CircleGeometry(size, 14).scale(1.5, 0.55, 1).translate(cloudX, cloudY, 0), 2));
  }
  shapes.add('#fff3cf', ball([0.04, 0.04, 0.04], BULB, 10));
  return shapes.merge();
}

function paintSky(sky: BufferGeometry): void {
  const [positions, colours] = [sky.getAttribute('position'), sky.getAttribute('color')];
  for (let index = 0; index < positions.count; index++) {
    const height = (positions.getY(index) - WINDOW.y) / WINDOW.radius;
    const { r, g, b } = new Color('#ffd08a').lerp(new Color('#8ec5f0'), Math.max(0, height));
    colours.setXYZ(index, r, g, b);
  }
}

/** Builds the part of the window below a wavy line between two angles of its rim. */
function hill(right: number, left: number, rise: number): BufferGeometry {
  const { radius } = WINDOW;
  const [endX, endY] = [Math.cos(right) * radius, Math.sin(right) * radius];
  const outline = new Shape().absarc(0, 0, radius, right, left, true);
  outline.bezierCurveTo(-0.1, endY + rise * 2, 0.05, endY - rise, endX, endY);
  return new ShapeGeometry(outline, 12);
}
