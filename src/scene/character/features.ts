import { type BufferAttribute, type BufferGeometry, Mesh, MeshBasicMaterial } from 'three';
import { Shapes } from '../shapes.ts';
import { onFace, sheet } from './head.ts';

/** An oval lies on the visor. `arch` lifts its middle, `slant` its end at +x, and `sag` lowers its bottom edge. */
interface Oval {
  x: number;
  y: number;
  width: number;
  height: number;
  arch?: number;
  slant?: number;
  sag?: number;
  /** Below 1, the oval is squarer. */
  roundness?: number;
}

const SIDES = [
  ['Left', 1],
  ['Right', -1],
] as const;

/** Lists what each ARKit morph adds to each feature. */
function morphs(): Record<string, Record<string, Partial<Oval>>> {
  const sided = SIDES.flatMap(([side, sign]) => {
    const [eye, brow, cheek] = [`eye${side}`, `brow${side}`, `cheek${side}`];
    const shift = (move: Partial<Oval>) => ({ [eye]: move, [brow]: move });
    return Object.entries({
      eyeBlink: { [eye]: { height: -0.031, width: 0.003, y: -0.008, arch: -0.005 } },
      eyeWide: { [eye]: { height: 0.007, width: 0.004 }, [brow]: { y: 0.008, height: 0.006, width: 0.022 } },
      cheekSquint: { [eye]: { height: -0.026, width: 0.008, arch: 0.026, y: -0.01 }, [cheek]: { width: 0.004 } },
      eyeLookUp: shift({ y: 0.014 }),
      eyeLookDown: shift({ y: -0.012 }),
      eyeLookOut: shift({ x: sign * 0.018 }),
      eyeLookIn: shift({ x: -sign * 0.018 }),
      mouthSmile: { mouth: { arch: -0.011, y: 0.007, width: 0.007 } },
      mouthFrown: { mouth: { arch: 0.008, y: -0.007 } },
    }).map(([name, change]) => [name + side, change]);
  });
  const worried = SIDES.flatMap(([side, sign]) => [
    [`brow${side}`, { slant: -sign * 0.011, height: 0.005, width: 0.024, y: -0.002 }],
    [`eye${side}`, { height: -0.005, y: -0.005 }],
  ]);
  return { ...Object.fromEntries(sided), browInnerUp: Object.fromEntries(worried), jawOpen: { mouth: { sag: 0.024 } } };
}

/** Builds the glowing eyes, brows, cheeks and mouth, with ARKit's morph names like any other avatar's face. */
export function featuresMesh(glow: string): Mesh {
  const geometry = draw(glow, {});
  const changes = Object.entries(morphs());
  geometry.morphAttributes.position = changes.map(([name, change]) =>
    Object.assign(draw(glow, change).getAttribute('position') as BufferAttribute, { name }),
  );
  const mesh = new Mesh(geometry, new MeshBasicMaterial({ vertexColors: true, toneMapped: false }));
  mesh.userData.isFlat = true;
  return mesh;
}

function draw(glow: string, changes: Record<string, Partial<Oval>>): BufferGeometry {
  const shapes = new Shapes();
  const add = (name: string, colour: string, oval: Oval) => shapes.add(colour, ovalShape(oval, changes[name] ?? {}));
  for (const [side, sign] of SIDES) {
    add(`eye${side}`, glow, { x: sign * 0.07, y: 0.008, width: 0.025, height: 0.036, roundness: 0.85 });
    add(`brow${side}`, glow, { x: sign * 0.072, y: 0.064, width: 0, height: 0, roundness: 0.5 });
    add(`cheek${side}`, '#e8748f', { x: sign * 0.118, y: -0.05, width: 0.018, height: 0.0095 });
  }
  add('mouth', glow, { x: 0, y: -0.056, width: 0.022, height: 0.005, roundness: 0.5 });
  return shapes.merge();
}

function ovalShape(oval: Oval, change: Partial<Oval>): BufferGeometry {
  const value = (key: keyof Oval) => (oval[key] ?? 0) + (change[key] ?? 0);
  return sheet(16, 3, (u, v) => {
    const across = -Math.cos(u * Math.PI);
    const fullness = Math.max(0, Math.sin(u * Math.PI)) ** (oval.roundness ?? 1);
    const middle = value('y') + value('arch') * (1 - across * across) + value('slant') * across;
    const y = middle + fullness * (value('height') * (v * 2 - 1) - value('sag') * (1 - v));
    return onFace(value('x') + across * value('width'), y, 0.007);
  });
}
