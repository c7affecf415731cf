import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Behaviour } from '../src/scene/avatar/behaviour.ts';
import { EMOTIONS } from '../src/scene/avatar/empathy.ts';
import { AgentBus } from '../src/scene/index.ts';
import { SessionCues } from '../src/scene/session-cues.ts';
import { parseOutline } from '../src/scene/viewer/model-outline.ts';
import { scratchFolder } from './support/scratch.ts';

const ada = { kind: 'agent', id: 'ada' };
const control = (holder, reason) => ({ kind: 'control', holder, needsHuman: reason ? { reason } : null });
const step = (type, rest) => ({ kind: 'action', actor: ada, action: { type }, summary: type, ok: true, ...rest });
const result = (status) => ({ kind: 'log', topic: 'result', message: status, result: { status } });

function audience(memberId) {
  const bus = new AgentBus(memberId);
  const behaviour = new Behaviour();
  bus.on('*', (message) => behaviour.hear(message));
  const cues = new SessionCues(bus, { screen: () => ({ width: 1000, height: 500 }), memberId });
  function wait(seconds) {
    for (let tenth = 0; tenth < seconds * 10; tenth++) behaviour.advance(0.1);
    return behaviour.posture;
  }
  function after(event, seconds = 0) {
    cues.hear(event);
    return wait(seconds);
  }
  return { bus, behaviour, cues, wait, after };
}

test('the bus sends each message under its type and under *, and keeps the last 200', () => {
  const bus = new AgentBus('ada');
  const heard = [];
  const stops = [bus.on('speak', (message) => heard.push(message)), bus.on('*', (message) => heard.push(message))];
  bus.emit('speak', { text: 'Hi' }, 'greet');
  for (const stop of stops) stop();
  for (let count = 0; count < 250; count++) bus.emit('think', { thought: String(count) });
  const envelope = { type: 'speak', payload: { text: 'Hi' }, agentId: 'ada', sourceSkill: 'greet' };
  expect(heard).toMatchObject([envelope, envelope]);
  expect([bus.history.length, bus.history[0].payload.thought]).toEqual([200, '50']);
});

test('the posture follows a session from its first step to its result', () => {
  const { after, wait, behaviour } = audience();
  expect(after(control(ada), 1)).toBe('think');
  expect(after(step('click', { point: { x: 250, y: 400 } }))).toBe('click');
  expect(behaviour.pointer).toEqual({ x: 0.25, y: 0.8 });
  expect(wait(2)).toBe('think');
  expect(after(step('type'))).toBe('type');
  expect(after(step('click', { ok: false }), 1.6)).toBe('concern');
  expect(behaviour.feelings.empathy).toBe(0);
  after(step('click', { ok: false }), 6);
  expect(behaviour.feelings.empathy).toBeGreaterThan(0);
  expect(after(control(ada, 'Solve the puzzle'))).toBe('wave');
  expect(after(control({ kind: 'person', id: 'me' }, 'Solve the puzzle'), 9)).toBe('lean-back');
  expect(after(control(ada), 1)).toBe('think');
  expect(after(result('succeeded'))).toBe('celebrate');
  expect(wait(5)).toBe('idle');
  expect(after(result('incomplete'))).toBe('shrug');
});

test("a caller's steps are acted out, with no model to think between them", () => {
  const { after, wait } = audience();
  expect(after(step('scroll', { actor: { kind: 'caller', id: 'key' } }))).toBe('scroll');
  expect(wait(3)).toBe('idle');
});

test('in a room, each member acts only its own steps', () => {
  const members = [audience('ada'), audience('bo')];
  const all = (event) => members.map(({ after }) => after(event));
  all(control(ada));
  expect(members.map(({ behaviour }) => behaviour.holder)).toEqual(['self', 'other']);
  expect(all(step('type'))).toEqual(['type', 'idle']);
  expect(all(result('succeeded'))).toEqual(['celebrate', 'idle']);
});

test('a late viewer sees the present state, and none of the past acted out', () => {
  const { cues, bus, wait } = audience();
  const past = [control(ada, 'Old plea'), control(ada), step('type'), result('succeeded'), control(ada, 'New plea')];
  for (const event of past) cues.recall(event);
  cues.catchUp();
  expect(wait(0)).toBe('wave');
  expect(bus.history.filter(({ type }) => type !== 'control')).toMatchObject([{ payload: { text: 'New plea' } }]);
});

test('after any run of events, feelings stay in range and the body soon comes to rest', () => {
  const event = fc.constantFrom(
    ...[ada, null, { kind: 'person', id: 'me' }].flatMap((holder) => [control(holder), control(holder, 'Help')]),
    ...['click', 'type', 'wait', 'constructor'].flatMap((type) => [step(type), step(type, { ok: false })]),
    ...['succeeded', 'failed', 'incomplete'].map(result),
    { kind: 'error', code: 'internal', message: 'Oh' },
  );
  const property = fc.property(fc.array(fc.tuple(event, fc.nat(3)), { maxLength: 60 }), (script) => {
    const { after, behaviour } = audience();
    for (const [each, tenths] of script) {
      after(each, tenths / 10);
      const weights = EMOTIONS.map((emotion) => behaviour.feelings[emotion]);
      expect(weights.filter((weight) => !(weight >= 0 && weight <= 1))).toEqual([]);
    }
    expect(after({ kind: 'lifecycle', status: 'completed', endReason: 'stopped' }, 6)).toBe('idle');
  });
  fc.assert(property, { seed: 8, numRuns: 100 });
});

test.each([
  [{ asset: { version: '1.0' } }, 'not a glTF 2.0'],
  [{ nodes: [{ children: [1] }, { children: [0] }] }, 'no tree'],
  [{ nodes: Array(5001).fill({}) }, '5,001 nodes'],
  [{ accessors: [{ count: 2e9 }] }, '2,000,000,000 elements'],
  [
    { nodes: [{ mesh: 0 }, { mesh: 0 }], meshes: [{ primitives: [{ indices: 0 }] }], accessors: [{ count: 3e6 }] },
    '2,000,000 triangles',
  ],
])('a model is refused before it is decoded: %#', (json, message) => {
  const bytes = new TextEncoder().encode(JSON.stringify({ asset: { version: '2.0' }, ...json }));
  expect(() => parseOutline(bytes.buffer)).toThrow(message);
});

test('the import rules keep the viewer, the avatar and three.js in their places', () => {
  const folder = scratchFolder();
  const files = {
    'tsconfig.json': '{}',
    'src/scene/bus.ts': 'export {};',
    'src/scene/session-cues.ts': "import 'node:fs';",
    'src/scene/viewer/viewer.ts': "import '../bus.ts';",
    'src/scene/avatar/good.ts': "import '../bus.ts';",
    'src/scene/avatar/bad.ts': "import '../session-cues.ts';",
    'src/scene/workstation/desk.ts': "import '../avatar/good.ts';",
    'src/embed/script.ts': "import '../scene/bus.ts';",
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const args = ['src', '--config', resolve('.dependency-cruiser.cjs'), '--output-type', 'json'];
  const { stdout } = spawnSync(resolve('node_modules/.bin/depcruise'), args, { cwd: folder, encoding: 'utf8' });
  const broken = JSON.parse(stdout).summary.violations.map(({ rule, from }) => `${from}: ${rule.name}`);
  expect(broken.sort()).toEqual([
    'src/embed/script.ts: scene-is-loaded-lazily',
    'src/scene/avatar/bad.ts: avatar-hears-only-the-bus',
    'src/scene/session-cues.ts: scene-needs-only-three',
    'src/scene/viewer/viewer.ts: viewer-knows-no-agent',
    'src/scene/workstation/desk.ts: props-know-no-agent',
  ]);
});
