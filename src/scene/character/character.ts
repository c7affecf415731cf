import {
  Bone,
  BufferAttribute,
  type BufferGeometry,
  Color,
  Group,
  MathUtils,
  Mesh,
  MeshStandardMaterial,
  Skeleton,
  SkinnedMesh,
  TorusGeometry,
  Vector3,
} from 'three';
import { ball, block, lathe, puck, rod, Shapes, sausage, type Triple } from '../shapes.ts';
import type { Colours } from './colours.ts';
import { featuresMesh } from './features.ts';
import { skullShape, visorShape } from './head.ts';

const HEAD_Y = 1.175;
const ARM_Y = 0.915;
const DARK = '#2a2c3f';

class Figure {
  readonly root = new Group();
  readonly shapes = new Shapes();
  readonly bones: Bone[] = [];

  bone(name: string, parent: Bone | undefined, at: Triple): Bone {
    const bone = Object.assign(new Bone(), { name });
    bone.position.set(...at);
    (parent ?? this.root).attach(bone);
    this.bones.push(bone);
    return bone;
  }

  /** Adds shapes that move with one bone, or blend from the first to the second as they rise. */
  add(bones: Bone | [Bone, Bone], colour: string | Color, ...shapes: BufferGeometry[]): void {
    const [low, high] = Array.isArray(bones) ? bones : [bones, bones];
    const [from = 0, to = 0] = [low, high].map((bone) => bone.getWorldPosition(new Vector3()).y);
    this.shapes.add(colour, ...shapes);
    for (const part of this.shapes.parts.slice(-shapes.length)) {
      const positions = part.getAttribute('position');
      const indices = new BufferAttribute(new Uint16Array(positions.count * 4), 4);
      const weights = new BufferAttribute(new Float32Array(positions.count * 4), 4);
      for (let index = 0; index < positions.count; index++) {
        const share = MathUtils.smoothstep(positions.getY(index), from, to);
        indices.setXY(index, this.bones.indexOf(low), this.bones.indexOf(high));
        weights.setXY(index, 1 - share, share);
      }
      part.setAttribute('skinIndex', indices).setAttribute('skinWeight', weights);
    }
  }
}

/** Builds our own character, a small robot in a hoodie. It is an ordinary skinned humanoid, posed like any other. */
export function createCharacter(colours: Colours): { scene: Group; animations: [] } {
  const figure = new Figure();
  const hips = figure.bone('Hips', undefined, [0, 0.56, 0]);
  const spine = figure.bone('Spine', hips, [0, 0.68, 0]);
  const chest = figure.bone('Chest', spine, [0, 0.82, 0]);
  const neck = figure.bone('Neck', chest, [0, 0.97, 0]);
  const head = figure.bone('Head', neck, [0, 1.02, 0]);
  addTrunk(figure, colours, hips, chest);
  addHead(figure, colours, neck, head);
  for (const side of [1, -1]) {
    addArm(figure, colours, chest, side);
    addLeg(figure, colours, hips, side);
  }
  const body = new SkinnedMesh(figure.shapes.merge(), new MeshStandardMaterial({ vertexColors: true, roughness: 0.6 }));
  figure.root.add(body).updateMatrixWorld(true);
  body.bind(new Skeleton(figure.bones));
  const visor = new Mesh(visorShape(), new MeshStandardMaterial({ color: '#262a4a', roughness: 0.3 }));
  visor.userData.isFlat = true;
  for (const part of [visor, featuresMesh(colours.glow)]) {
    part.position.y = HEAD_Y;
    head.attach(part);
  }
  return { scene: figure.root, animations: [] };
}

function addTrunk(figure: Figure, { top, trim, trousers, shell }: Colours, hips: Bone, chest: Bone): void {
  const shade = new Color(top).multiplyScalar(0.72);
  const outline: [number, number][] = [
    [0.13, 0.565],
    [0.16, 0.59],
    [0.172, 0.64],
    [0.173, 0.71],
    [0.166, 0.79],
    [0.155, 0.86],
    [0.14, 0.915],
    [0.11, 0.955],
    [0.05, 0.975],
  ];
  figure.add([hips, chest], top, lathe(outline, 24).scale(1, 1, 0.8));
  figure.add(hips, shade, ring(0.143, 0.02).scale(1, 1, 0.8).translate(0, 0.58, 0));
  figure.add(hips, trousers, ball([0.146, 0.085, 0.115], [0, 0.55, 0], 16));
  figure.add([hips, chest], shade, ball([0.1, 0.05, 0.03], [0, 0.675, 0.116], 14));
  figure.add(chest, shade, ring(0.085, 0.036).rotateX(0.16).translate(0, 0.968, -0.005));
  figure.add(chest, shade, ball([0.115, 0.08, 0.055], [0, 0.9, -0.115], 14));
  for (const x of [0.04, -0.04]) {
    figure.add(chest, shell, rod([x, 0.94, 0.105], [x * 1.1, 0.84, 0.134], 0.005));
    figure.add(chest, trim, ball([0.011, 0.015, 0.011], [x * 1.1, 0.83, 0.135], 8));
  }
}

function addHead(figure: Figure, { shell, trim }: Colours, neck: Bone, head: Bone): void {
  figure.add(neck, DARK, rod([0, 0.95, 0], [0, 1.04, 0], 0.048));
  figure.add(head, shell, skullShape().translate(0, HEAD_Y, 0));
  for (const side of [1, -1]) {
    const ear = (radius: number, from: number, height: number) =>
      puck(radius, height, [0, from, 0])
        .rotateZ((-side * Math.PI) / 2)
        .translate(0, HEAD_Y - 0.005, 0);
    figure.add(head, trim, ear(0.072, 0.195, 0.048));
    figure.add(head, shell, ear(0.036, 0.235, 0.016));
  }
  figure.add(head, DARK, rod([0, HEAD_Y + 0.16, 0], [0.012, HEAD_Y + 0.235, -0.01], 0.008, 0.005));
  figure.add(head, trim, puck(0.032, 0.016, [0, HEAD_Y + 0.166, 0], 12));
  figure.add(head, trim, ball([0.026, 0.026, 0.026], [0.014, HEAD_Y + 0.25, -0.012]));
}

function addArm(figure: Figure, { top, shell }: Colours, chest: Bone, side: number): void {
  const name = side > 0 ? 'Left' : 'Right';
  const at = (out: number, ahead = 0, up = 0): Triple => [side * out, ARM_Y + up, ahead];
  const upper = figure.bone(`${name}UpperArm`, chest, at(0.145));
  const lower = figure.bone(`${name}LowerArm`, upper, at(0.345));
  const hand = figure.bone(`${name}Hand`, lower, at(0.535));
  figure.add(upper, top, sausage(at(0.145), at(0.345), 0.053, 0.047));
  figure.add(lower, top, sausage(at(0.345), at(0.485), 0.047, 0.044));
  figure.add(lower, new Color(top).multiplyScalar(0.72), sausage(at(0.5), at(0.51), 0.037, 0.036));
  figure.add(hand, shell, ball([0.05, 0.025, 0.044], at(0.572)));
  const finger = (label: string, root: Triple, middle: Triple, tip: Triple) => {
    const first = figure.bone(`${name}${label}1`, hand, root);
    const second = figure.bone(`${name}${label}2`, first, middle);
    figure.bone(`${name}${label}Tip`, second, tip);
    figure.add(first, shell, sausage(root, middle, 0.0145, 0.014, 8));
    figure.add(second, shell, sausage(middle, tip, 0.014, 0.013, 8));
  };
  finger('Index', at(0.6, 0.025), at(0.628, 0.03), at(0.651, 0.034));
  finger('Middle', at(0.605), at(0.634), at(0.659));
  finger('Little', at(0.6, -0.025), at(0.625, -0.03), at(0.646, -0.034));
  finger('Thumb', at(0.562, 0.03, -0.004), at(0.577, 0.056, -0.008), at(0.595, 0.07, -0.01));
}

function addLeg(figure: Figure, { trousers, shell, trim }: Colours, hips: Bone, side: number): void {
  const name = side > 0 ? 'Left' : 'Right';
  const at = (height: number, ahead = 0): Triple => [side * 0.078, height, ahead];
  const upper = figure.bone(`${name}UpperLeg`, hips, at(0.53));
  const lower = figure.bone(`${name}LowerLeg`, upper, at(0.3));
  const foot = figure.bone(`${name}Foot`, lower, at(0.085));
  figure.add(upper, trousers, sausage(at(0.53), at(0.3), 0.066, 0.056));
  figure.add(lower, trousers, sausage(at(0.3), at(0.13), 0.056, 0.05));
  figure.add(foot, trim, block([0.112, 0.09, 0.185], 0.044, at(0.055, 0.03)));
  figure.add(foot, shell, block([0.12, 0.032, 0.198], 0.016, at(0.016, 0.031)));
}

function ring(radius: number, thickness: number): BufferGeometry {
  return new TorusGeometry(radius, thickness, 8, 22).rotateX(Math.PI / 2);
}
