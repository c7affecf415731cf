import fc from 'fast-check';
import { AnimationClip, Box3, BoxGeometry, Group, Mesh, QuaternionKeyframeTrack, Vector3 } from 'three';
import { describe, expect, test } from 'vitest';
import { Avatar } from '../src/scene/avatar/avatar.ts';
import { GESTURES } from '../src/scene/avatar/behaviour.ts';
import { matchClip } from '../src/scene/avatar/clips.ts';
import { createCharacter } from '../src/scene/character/character.ts';
import { coloursOf } from '../src/scene/character/colours.ts';
import { AgentBus } from '../src/scene/index.ts';
import { Route, Seating } from '../src/scene/stage/seating.ts';
import { Workstation } from '../src/scene/workstation/workstation.ts';
import { CONVENTIONS, makeRig } from './support/scene-rigs.ts';

const desk = new Workstation(2);
const where = (node) => node.getWorldPosition(new Vector3());

function join(body, seating, spot = [1, 0, -0.3]) {
  const bus = new AgentBus();
  const avatar = new Avatar(bus, body, desk);
  avatar.user.set(-2, 1.6, -2);
  const route = new Route(avatar);
  route.spot.set(...spot);
  seating?.routes.push(route);
  return { bus, avatar };
}

function seated(body) {
  const seating = new Seating(desk.chair);
  const { bus, avatar } = join(body, seating);
  seating.update(Number.POSITIVE_INFINITY);
  function run(seconds, each = () => {}) {
    for (let frame = 0; frame < seconds * 30; frame++) {
      seating.update(1 / 30);
      avatar.update(1 / 30, false);
      each();
    }
  }
  run(0.1);
  return { bus, avatar, run, act: (name) => bus.emit('gesture', { name, duration: 60_000 }) };
}

function ownCharacter() {
  const body = createCharacter(coloursOf());
  const bone = (name) => body.scene.getObjectByName(name);
  const [left, right] = ['Left', 'Right'].map((side) => ({
    arm: bone(`${side}UpperArm`),
    elbow: bone(`${side}LowerArm`),
    wrist: bone(`${side}Hand`),
    tips: ['Thumb', 'Index', 'Middle', 'Little'].map((finger) => bone(`${side}${finger}Tip`)),
    knee: bone(`${side}LowerLeg`),
    foot: bone(`${side}Foot`),
  }));
  return { ...body, head: bone('Head'), left, right };
}

function expectOnKeys({ left, right }) {
  for (const [hand, sign] of [
    [left, 1],
    [right, -1],
  ]) {
    const tip = where(hand.tips[2]).sub(desk.keys);
    expect(tip.y, 'height over the keys').toBeGreaterThan(0);
    expect(tip.y, 'height over the keys').toBeLessThan(0.025);
    expect(Math.abs(tip.z), 'from the middle row').toBeLessThan(0.05);
    expect(tip.x * sign, 'on its own half').toBeGreaterThan(0.02);
    expect(tip.x * sign, 'on its own half').toBeLessThan(0.18);
    expect(where(hand.tips[0]).x * sign, 'the thumb is inward').toBeLessThan(where(hand.tips[3]).x * sign);
  }
}

const swapSides = (rig) => ({ ...rig, left: rig.right, right: rig.left });

const RIGS = [
  ['our own character', ownCharacter],
  ...CONVENTIONS.map((naming) => [`${naming} names`, () => makeRig({ naming, twist: 0.9 })]),
  ['an A pose in centimetres', () => makeRig({ droop: 0.8, bend: 0.5, scale: [100, 100, 100] })],
  ['a mirrored armature', () => swapSides(makeRig({ naming: 'unnamed', twist: 1, scale: [-1, 1, 1] }))],
  ['VRM 0, which faces -Z', () => makeRig({ naming: 'vrm', turn: [0, Math.PI, 0] })],
  ['unnamed, Z up, arms down', () => makeRig({ naming: 'unnamed', droop: 1.45, turn: [Math.PI / 2, 0, 0], twist: 2 })],
];

describe.each(RIGS)('%s', (_name, make) => {
  test('rests its fingertips on the keys, and moves them to type', () => {
    const rig = make();
    const { run, act } = seated(rig);
    run(1);
    expectOnKeys(rig);
    act('type');
    const heights = [];
    run(2, () => heights.push(where(rig.left.tips[2]).y - desk.keys.y));
    expect(Math.max(...heights) - Math.min(...heights)).toBeGreaterThan(0.015);
    expect(Math.min(...heights)).toBeGreaterThan(-0.005);
  });

  test('reaches the mouse, waves over its shoulder, and leans away for a person', () => {
    const rig = make();
    const { run, act, bus } = seated(rig);
    act('click');
    run(1.5);
    expect(where(rig.right.tips[2]).distanceTo(desk.mouse)).toBeLessThan(0.06);
    const atWork = where(rig.head);
    act('wave');
    run(1.5);
    expect(where(rig.right.wrist).y).toBeGreaterThan(where(rig.right.arm).y + 0.1);
    bus.emit('control', { holder: 'person', needsHelp: false });
    run(2);
    expect(where(rig.head).z).toBeLessThan(atWork.z - 0.25);
    for (const { wrist } of [rig.left, rig.right]) expect(where(wrist).z).toBeLessThan(desk.edge - 0.1);
  });

  test('puts no joint through the desk or the floor, in any gesture or between two', () => {
    const rig = make();
    const { run, act } = seated(rig);
    const slab = new Box3(new Vector3(-1, desk.top - desk.thickness, desk.edge), new Vector3(1, desk.top, 1));
    const joints = [rig.left, rig.right].flatMap(({ tips, ...rest }) => [...tips, ...Object.values(rest)]);
    const faults = new Set();
    for (const name of GESTURES.flatMap((gesture) => [gesture, 'type'])) {
      act(name);
      run(0.8, () => {
        for (const joint of joints) {
          if (slab.containsPoint(where(joint)) || !(where(joint).y > 0)) faults.add(`${joint.name} in ${name}`);
        }
      });
    }
    expect([...faults]).toEqual([]);
  });
});

test('hands land on the keys whatever the names, axes, size, heading and rest pose', () => {
  const between = (min, max) => fc.double({ min, max, noNaN: true });
  const options = fc.record({
    naming: fc.constantFrom(...CONVENTIONS),
    droop: between(0, 1.4),
    bend: between(0, 0.9),
    twist: between(0, 6),
    turn: fc.tuple(fc.constantFrom(0, Math.PI / 2, -Math.PI / 2), between(-3, 3), fc.constant(0)),
    scale: between(0.01, 100).map((size) => [size, size, size]),
  });
  const property = fc.property(options, (each) => {
    const rig = makeRig(each);
    seated(rig).run(0.5);
    expectOnKeys(rig);
  });
  fc.assert(property, { seed: 8, numRuns: 40 });
});

test('a rig without fingers or legs still types, and a model without bones sits on the chair', () => {
  const rig = makeRig({ hasFingers: false, hasLegs: false });
  seated(rig).run(1);
  expect(where(rig.left.wrist).distanceTo(desk.keys)).toBeLessThan(0.22);
  expect(where(rig.left.wrist).y).toBeGreaterThan(desk.top);

  const statue = new Mesh(new BoxGeometry(30, 80, 30));
  const { run, act } = seated({ scene: new Group().add(statue), animations: [] });
  act('celebrate');
  run(1);
  where(statue);
  const box = new Box3().setFromObject(statue);
  expect(box.min.y).toBeGreaterThan(0.4);
  expect(box.max.y).toBeLessThan(1.7);
});

test('the head turns to where the pointer is', () => {
  const rig = ownCharacter();
  const { bus, run } = seated(rig);
  const headings = [0, 1].map((x) => {
    bus.emit('look-at', { target: { x, y: 0.5 } });
    run(1.5);
    return rig.head.getWorldDirection(new Vector3()).x;
  });
  expect(headings[0]).toBeGreaterThan(0.2);
  expect(headings[1]).toBeLessThan(-0.3);
});

test.each([
  ['ARKit', ['mouthSmileLeft', 'mouthFrownLeft', 'jawOpen']],
  ['VRM', ['Fcl_ALL_Joy', 'Fcl_ALL_Sorrow', 'Fcl_MTH_A']],
  ['plain', ['Happy', 'Sad', 'MouthOpen']],
])('the emotion blend and speech drive %s morphs, and wear off', (_name, names) => {
  const rig = makeRig();
  const face = rig.head.children.find((child) => child.isMesh);
  face.morphTargetDictionary = Object.fromEntries(names.map((name, index) => [name, index]));
  face.morphTargetInfluences = [0, 0, 0];
  const weights = face.morphTargetInfluences;
  const { bus, run, avatar } = seated(rig);
  bus.emit('emote', { trigger: 'concern', weight: 1 });
  run(1);
  expect(avatar.behaviour.feelings.concern).toBeCloseTo(0.92);
  expect(weights[1]).toBeGreaterThan(0.9);
  run(13);
  expect(avatar.behaviour.feelings.neutral).toBe(1);
  expect(weights[1]).toBeLessThan(0.01);
  bus.emit('speak', { text: 'Hello there', sentiment: 1 });
  run(0.5);
  expect(weights[0]).toBeGreaterThan(0.6);
  expect(weights[2]).toBeGreaterThan(0);
});

test('clips fill slots by part of their name, and play only on foot', () => {
  const clips = ['Pistol_Idle', 'Idle_Loop', 'Snore', 'Head|No', 'HeadNod'].map((name) => new AnimationClip(name, 1));
  const matches = ['idle', 'shake', 'nod', 'wave', 'SNO'].map((name) => matchClip(clips, name)?.name);
  expect(matches).toEqual(['Idle_Loop', 'Head|No', 'HeadNod', undefined, 'Snore']);

  const rig = makeRig({ naming: 'vrm' });
  const turn = [0, Math.SQRT1_2, 0, Math.SQRT1_2];
  const track = new QuaternionKeyframeTrack(`${rig.head.name}.quaternion`, [0, 2], [...turn, ...turn]);
  const { bus, run, avatar } = seated({ ...rig, animations: [new AnimationClip('Silly_Dance', 2, [track])] });
  bus.emit('gesture', { name: 'silly' });
  run(2.5);
  expect(avatar.stance.sitting).toBe(0);
  expect(rig.head.quaternion.y).toBeCloseTo(Math.SQRT1_2);
  run(5);
  expectOnKeys(rig);
});

test('whoever holds control takes the seat, once the last sitter has left it', () => {
  const seating = new Seating(desk.chair);
  const [one, other] = [join(ownCharacter(), seating), join(makeRig(), seating, [-1.5, 0, 0])];
  function hand(holder) {
    for (const each of [one, other]) each.bus.emit('control', { holder: each === holder ? 'self' : 'other' });
    for (let frame = 0; frame < 200; frame++) {
      seating.update(1 / 30);
      expect(one.avatar.stance.sitting * other.avatar.stance.sitting).toBe(0);
    }
    return seating.sitter;
  }
  expect(hand(undefined)).toBeUndefined();
  expect(hand(one)).toBe(one.avatar);
  expect(hand(other)).toBe(other.avatar);
  expect(one.avatar.root.position.x).toBe(1);
});

test('a turn that begins and ends between two frames still takes the seat', () => {
  const seating = new Seating(desk.chair);
  const [, brief] = [join(makeRig(), seating), join(makeRig(), seating, [-1.5, 0, 0])];
  for (const holder of ['self', null]) brief.bus.emit('control', { holder });
  seating.update(Number.POSITIVE_INFINITY);
  expect(seating.sitter).toBe(brief.avatar);
});

test('with reduced motion it cuts to each pose, holds still, and asks for no more frames', () => {
  const rig = ownCharacter();
  const { bus, avatar } = seated(rig);
  bus.emit('gesture', { name: 'wave' });
  avatar.update(0.01, true);
  const raised = where(rig.right.wrist);
  expect(raised.y).toBeGreaterThan(where(rig.right.arm).y + 0.1);
  avatar.update(0.2, true);
  expect(where(rig.right.wrist).distanceTo(raised)).toBeLessThan(0.001);
  expect(avatar.update(5, true)).toBe(false);
  expectOnKeys(rig);
});

test('it is calm only once a move has ended, and never while it waits for help', () => {
  const { bus, avatar } = seated(ownCharacter());
  const calmDuring = (seconds) =>
    Array.from({ length: seconds * 10 }, () => avatar.update(0.1, false) && avatar.isCalm).includes(true);
  expect(calmDuring(3)).toBe(true);
  bus.emit('gesture', { name: 'wave' });
  expect([calmDuring(3), calmDuring(3)]).toEqual([false, true]);
  bus.emit('control', { holder: 'self', needsHelp: true });
  expect(calmDuring(12)).toBe(false);
  bus.emit('control', { holder: 'person', needsHelp: true });
  expect([calmDuring(1), calmDuring(3)]).toEqual([false, true]);
});
