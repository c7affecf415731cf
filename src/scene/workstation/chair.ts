import { Group, type Material, Mesh, type Vector3 } from 'three';
import { ball, block, puck, rod, Shapes } from '../shapes.ts';
import { PAINT } from './layout.ts';

const PELVIS_ABOVE_SEAT_M = 0.07;

export class Chair {
  readonly root = new Group();
  readonly #seat: Mesh;
  readonly #back: Mesh;

  constructor(material: Material) {
    const base = new Shapes().add(PAINT.steel, rod([0, 0.07, 0], [0, 0.27, 0], 0.028));
    for (let spoke = 0; spoke < 5; spoke++) {
      const [x, z] = [Math.sin(spoke * 1.257) * 0.24, Math.cos(spoke * 1.257) * -0.24];
      base.add(PAINT.cream, rod([0, 0.1, 0], [x, 0.062, z], 0.022, 0.015));
      base.add(PAINT.ink, ball([0.028, 0.032, 0.028], [x, 0.032, z], 8));
    }
    const seat = new Shapes()
      .add(PAINT.clay, block([0.42, 0.07, 0.36], 0.034, [0, -0.035, -0.005]))
      .add(PAINT.cream, puck(0.13, 0.025, [0, -0.09, 0], 14))
      .add(PAINT.steel, rod([0, -0.29, 0], [0, -0.08, 0], 0.018));
    const back = new Shapes()
      .add(PAINT.clay, block([0.36, 0.2, 0.06], 0.029, [0, 0.2, -0.03]))
      .add(PAINT.cream, block([0.07, 0.29, 0.022], 0.01, [0, 0.07, -0.068]))
      .add(PAINT.cream, block([0.07, 0.022, 0.2], 0.01, [0, -0.072, 0.02]));
    this.#seat = new Mesh(seat.merge(), material);
    this.#back = new Mesh(back.merge(), material);
    this.root.add(new Mesh(base.merge(), material), this.#seat.add(this.#back));
    this.root.traverse((part) => Object.assign(part, { castShadow: true, receiveShadow: true }));
    this.adjust(0.52, 0.15, 1);
  }

  /** Moves `share` of the way to fit a pelvis at `height`, with a back that far behind it. */
  adjust(height: number, back: number, share: number): void {
    this.#seat.position.y += (height - PELVIS_ABOVE_SEAT_M - this.#seat.position.y) * share;
    this.#back.position.z += (-back - 0.01 - this.#back.position.z) * share;
  }

  moveTo(at: Vector3, swivel: number, recline: number): void {
    this.root.position.copy(at);
    this.#seat.rotation.y = swivel;
    this.#back.rotation.x = -0.06 - recline * 0.7;
  }
}
