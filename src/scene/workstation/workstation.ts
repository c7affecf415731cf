import { Group, Mesh, MeshBasicMaterial, MeshLambertMaterial, PointLight, Vector3 } from 'three';
import { ball, Shapes } from '../shapes.ts';
import { Chair } from './chair.ts';
import { BULB, furnitureShape, keyboardShape } from './furniture.ts';
import { DESK, KEYS, MOUSE, PAINT } from './layout.ts';
import { Monitor } from './monitor.ts';
import { glowShape, officeShape } from './office.ts';

export class Workstation {
  readonly root = new Group();
  readonly monitor: Monitor;
  readonly chair: Chair;
  readonly lamp = new PointLight('#ffb866', 0.55, 2.2, 1.6);
  readonly top = DESK.top;
  readonly thickness = DESK.thickness;
  readonly edge = DESK.edge;
  readonly keys = new Vector3(KEYS.x, KEYS.y, KEYS.z);
  readonly mouse: Vector3;
  readonly #mouseGoal = new Vector3();

  constructor(floorRadius: number) {
    const paint = new MeshLambertMaterial({ vertexColors: true });
    this.monitor = new Monitor(paint);
    this.chair = new Chair(paint);
    const mouseShape = new Shapes()
      .add(PAINT.cream, ball([0.034, 0.026, 0.052], [0, -0.026, 0]))
      .add(PAINT.clay, ball([0.004, 0.008, 0.01], [0, -0.006, 0.022], 6));
    const mouse = new Mesh(mouseShape.merge(), paint);
    this.mouse = mouse.position.copy(MOUSE);
    const furniture = Object.assign(new Mesh(furnitureShape(), paint), { castShadow: true });
    const solids = [furniture, mouse, new Mesh(officeShape(floorRadius), paint), new Mesh(keyboardShape(), paint)];
    for (const solid of solids) solid.receiveShadow = true;
    const glow = new Mesh(glowShape(), new MeshBasicMaterial({ vertexColors: true, toneMapped: false }));
    this.lamp.position.set(BULB[0] - 0.03, BULB[1] - 0.07, BULB[2] - 0.03);
    this.root.add(...solids, glow, this.lamp, this.monitor.root, this.chair.root);
  }

  onScreen(x: number, y: number, out: Vector3): Vector3 {
    return this.monitor.pointAt(x, y, out);
  }

  /** Slides the mouse `share` of the way to where it would be for a pointer at x and y, each from 0 to 1. */
  slideMouse(x: number, y: number, share: number): void {
    this.mouse.lerp(this.#mouseGoal.set(MOUSE.x - (x - 0.5) * 0.07, MOUSE.y, MOUSE.z - (y - 0.5) * 0.06), share);
  }
}
