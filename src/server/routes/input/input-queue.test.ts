import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputQueue, MAX_QUEUED } from './input-queue.ts';

const number = fc.integer({ min: -500, max: 500 });
const request = fc.oneof(
  fc.record({ type: fc.constant('move'), x: number, y: number }),
  fc.record({ type: fc.constant('wheel'), x: number, y: number, dx: number, dy: number }),
  fc.record({ type: fc.constantFrom('down', 'up'), x: number, y: number }),
  fc.record({ type: fc.constant('key'), down: fc.boolean(), key: fc.constantFrom('a', 'b') }),
);

/** What a page can tell: each press with the pointer and the scrolling before it, and both at the end. */
function effectOf(requests) {
  const state = { x: 0, y: 0, dx: 0, dy: 0 };
  const presses = [];
  for (const each of requests) {
    if (each.type === 'wheel') Object.assign(state, { dx: state.dx + each.dx, dy: state.dy + each.dy });
    if (each.type === 'move' || each.type === 'wheel') Object.assign(state, { x: each.x, y: each.y });
    else presses.push({ each, state: { ...state } });
  }
  return { presses, state };
}

test('merging never changes what the input does', async () => {
  const steps = fc.array(fc.tuple(request, fc.boolean()), { maxLength: 60 });
  const property = fc.asyncProperty(steps, async (sent) => {
    const ran = [];
    const queue = new InputQueue(async (each) => void ran.push(each));
    for (const [each, pauses] of sent) {
      queue.add(each);
      if (pauses) await null;
    }
    await queue.idle();
    expect(effectOf(ran)).toEqual(effectOf(sent.map(([each]) => each)));
  });
  await fc.assert(property, { seed: 6 });
});

test('a click after 500 moves waits for two of them', async () => {
  const ran = [];
  const queue = new InputQueue(async ({ type, x }) => void ran.push(`${type} ${x}`));
  for (let x = 0; x < 500; x++) queue.add({ type: 'move', x, y: 0 });
  queue.add({ type: 'down', x: 499, y: 0 });
  await queue.idle();
  expect(ran).toEqual(['move 0', 'move 499', 'down 499']);
});

test('refuses more than it can hold', () => {
  const queue = new InputQueue(() => new Promise(() => {}));
  const taken = Array.from({ length: MAX_QUEUED + 2 }, () => queue.add({ type: 'key', down: true, key: 'a' }));
  expect(taken.indexOf(false)).toBe(MAX_QUEUED + 1);
});
