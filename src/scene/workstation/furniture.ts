import { BoxGeometry, type BufferGeometry, TorusGeometry } from 'three';
import { ball, block, lathe, puck, rod, Shapes, type Triple } from '../shapes.ts';
import { DESK, KEYS, PAINT, WALL_Z } from './layout.ts';

export const BULB: Triple = [0.56, DESK.top + 0.4, 0.62];

/** Builds the desk and everything on it or by it, which is all that casts a shadow. */
export function furnitureShape(): BufferGeometry {
  const shapes = new Shapes();
  addDesk(shapes);
  addLamp(shapes);
  addMug(shapes, [-0.6, DESK.top, 0.46]);
  addBookStack(shapes, [-0.88, DESK.top, 0.86]);
  addPlant(shapes, [-0.89, DESK.top + 0.066, 0.87], 0.3, PAINT.cream, 7);
  addPlant(shapes, [1.32, 0, 0.52], 1.35, PAINT.clay, 11);
  addShelf(shapes, [0.72, 1.42, WALL_Z - 0.08]);
  return shapes.merge();
}

export function keyboardShape(): BufferGeometry {
  const shapes = new Shapes();
  shapes.add(PAINT.teal, block([0.76, 0.004, 0.27], 0.002, [KEYS.x - 0.09, DESK.top + 0.002, KEYS.z + 0.005]));
  shapes.add(PAINT.sand, block([0.39, 0.016, 0.15], 0.008, [KEYS.x, DESK.top + 0.011, KEYS.z]));
  const pitch = 0.0335;
  const key = (colour: string, column: number, row: number, span = 1) => {
    const top = pitch * span - 0.006;
    const cap = new BoxGeometry(top, 0.012, pitch - 0.006);
    shapes.add(colour, cap.translate(KEYS.x + column * pitch, KEYS.y - 0.006, KEYS.z + (row - 1.5) * pitch));
  };
  for (let row = 0; row < 4; row++) {
    for (let column = -5; column <= 5; column++) {
      const isAccent = (row === 3 && column === 5) || (row === 1 && column === -5);
      if (row > 0 || Math.abs(column) > 2) key(isAccent ? PAINT.clay : PAINT.cream, column, row);
    }
  }
  key(PAINT.mustard, 0, 0, 5);
  return shapes.merge();
}

function addDesk(shapes: Shapes): void {
  const { top, thickness, edge, depth, width, x } = DESK;
  shapes.add(PAINT.wood, block([width, thickness, depth], 0.019, [x, top - thickness / 2, edge + depth / 2]));
  for (const [z, splay] of [
    [edge + 0.1, -0.05],
    [edge + depth - 0.1, 0.04],
  ] as const) {
    const legX = x - width / 2 + 0.14;
    shapes.add(PAINT.darkWood, rod([legX - 0.07, 0, z + splay], [legX, top - thickness, z], 0.016, 0.03));
  }
  const drawersX = x + width / 2 - 0.24;
  shapes.add(PAINT.cream, block([0.38, 0.6, 0.58], 0.02, [drawersX, 0.34, edge + depth / 2]));
  shapes.add(PAINT.darkWood, block([0.32, 0.06, 0.5], 0.005, [drawersX, 0.03, edge + depth / 2]));
  for (const [index, colour] of [PAINT.sage, PAINT.mustard, PAINT.clay].entries()) {
    const y = 0.155 + index * 0.185;
    shapes.add(colour, block([0.33, 0.165, 0.02], 0.009, [drawersX, y, edge + 0.068]));
    shapes.add(PAINT.cream, ball([0.017, 0.017, 0.014], [drawersX, y + 0.02, edge + 0.05], 8));
  }
}

function addLamp(shapes: Shapes): void {
  const foot: Triple = [0.68, DESK.top, 0.82];
  const elbow: Triple = [0.74, DESK.top + 0.3, 0.86];
  const [x, y, z] = BULB;
  shapes.add(PAINT.mustard, puck(0.075, 0.024, foot));
  shapes.add(PAINT.ink, rod(foot, elbow, 0.008), rod(elbow, [x + 0.025, y + 0.08, z + 0.025], 0.008));
  shapes.add(PAINT.ink, ball([0.016, 0.016, 0.016], elbow, 8));
  const outline: [number, number][] = [
    [0, 0.05],
    [0.092, -0.02],
    [0.1, -0.02],
    [0.092, 0.02],
    [0.068, 0.06],
    [0.032, 0.085],
    [0, 0.09],
  ];
  shapes.add(PAINT.mustard, lathe(outline).rotateX(0.35).rotateZ(-0.3).translate(x, y, z));
}

function addMug(shapes: Shapes, [x, y, z]: Triple): void {
  const outline: [number, number][] = [
    [0.03, 0],
    [0.042, 0.01],
    [0.045, 0.088],
    [0.041, 0.092],
    [0.037, 0.088],
    [0.036, 0.06],
  ];
  shapes.add(PAINT.clay, lathe(outline, 16).translate(x, y, z));
  shapes.add(
    PAINT.clay,
    new TorusGeometry(0.025, 0.007, 6, 12).translate(-0.052, 0.048, 0).rotateY(0.6).translate(x, y, z),
  );
  shapes.add('#5a3522', puck(0.038, 0.004, [x, y + 0.07, z], 12));
}

function addBookStack(shapes: Shapes, [x, y, z]: Triple): void {
  for (const [index, colour] of [PAINT.teal, PAINT.mustard].entries()) {
    const position = (shape: BufferGeometry) =>
      shape.rotateY(0.15 - index * 0.4).translate(x, y + 0.017 + index * 0.033, z);
    shapes.add(colour, position(block([0.17, 0.032, 0.23], 0.004)));
    shapes.add(PAINT.cream, position(new BoxGeometry(0.164, 0.021, 0.233).translate(0.004, 0, 0)));
  }
}

function addPlant(shapes: Shapes, at: Triple, size: number, pot: string, leaves: number): void {
  const position = (shape: BufferGeometry) => shape.scale(size, size, size).translate(...at);
  const outline: [number, number][] = [
    [0.085, 0],
    [0.115, 0.04],
    [0.135, 0.2],
    [0.13, 0.225],
    [0.115, 0.225],
    [0.11, 0.19],
  ];
  shapes.add(pot, position(lathe(outline, 16)));
  shapes.add('#5c4030', position(puck(0.115, 0.01, [0, 0.185, 0], 10)));
  for (let index = 0; index < leaves; index++) {
    // Leaves follow the golden angle, as in a real plant. Later ones are lower and lean further.
    const age = index / leaves;
    const length = 0.5 - age * 0.3;
    const sprout = (shape: BufferGeometry) => {
      shape.rotateX(0.06 + age * 0.5).rotateY(index * 2.4);
      return position(shape.translate(0, 0.19, 0));
    };
    const leaf = ball([0.062, 0.125, 0.012], [0, 0.11, 0], 8).rotateX(0.15 + age * 0.4);
    shapes.add(index % 2 ? PAINT.leaf : PAINT.paleLeaf, sprout(leaf.translate(0, length, 0)));
    shapes.add(PAINT.leaf, sprout(rod([0, 0, 0], [0, length + 0.01, 0], 0.005)));
  }
}

function addShelf(shapes: Shapes, [x, y, z]: Triple): void {
  shapes.add(PAINT.wood, block([0.56, 0.028, 0.16], 0.012, [x, y - 0.014, z]));
  for (const [index, colour] of [PAINT.teal, PAINT.cream, PAINT.clay, PAINT.ink, PAINT.mustard].entries()) {
    const height = 0.19 - (index % 3) * 0.022;
    const book = block([0.038, height, 0.12], 0.004, [0, height / 2, 0]).rotateZ(index === 4 ? -0.28 : 0);
    shapes.add(colour, book.translate(x + 0.22 - index * 0.041 - (index === 4 ? 0.04 : 0), y + 0.002, z));
  }
  shapes.add(PAINT.cream, puck(0.045, 0.06, [x - 0.17, y, z], 12));
  shapes.add(PAINT.leaf, ball([0.036, 0.062, 0.036], [x - 0.17, y + 0.095, z], 10));
  shapes.add('#ff8fae', ball([0.014, 0.012, 0.014], [x - 0.175, y + 0.16, z], 6));
}
