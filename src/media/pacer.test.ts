import { expect, test } from 'vitest';
import { Pacer } from './pacer.ts';

/** The frames of a minute in which the wants never change. */
function minuteOf(wants) {
  const pacer = new Pacer({ fps: 15 });
  const frames = [];
  for (let now = 0; now < 60_000; now++) {
    if (now < pacer.dueAt(wants)) continue;
    frames.push({ now, isKey: pacer.isKeyDue(wants, now) });
    pacer.note({ ...wants, ...frames.at(-1) }, now);
  }
  return frames;
}

test('a picture that always changes is sent at the frame rate, with key frames to seek by', () => {
  const frames = minuteOf({ isChanged: true, wantsKey: false, isWatched: true });
  expect(Math.floor(frames.length / 60)).toBe(15);
  expect(frames.filter(({ isKey }) => isKey)).toHaveLength(3);
});

test('viewers who always ask for key frames get three at once, and then one a second', () => {
  const keys = minuteOf({ isChanged: false, wantsKey: true, isWatched: true }).filter(({ isKey }) => isKey);
  expect(keys.slice(0, 5).map(({ now }) => now)).toEqual([0, 1, 2, 1000, 2000]);
  expect(keys).toHaveLength(62);
});

test('a still picture repeats every second for a viewer, and seldom for a recording', () => {
  const watched = minuteOf({ isChanged: false, wantsKey: false, isWatched: true });
  expect(Math.max(...watched.slice(1).map(({ now }, index) => now - watched[index].now))).toBeLessThan(1000);
  expect(minuteOf({ isChanged: false, wantsKey: false, isWatched: false }).length).toBeLessThan(15);
});

test('a large change is sharpened, and a small one to a sharp picture is not', () => {
  const pacer = new Pacer({ fps: 15 });
  const still = { isChanged: false, wantsKey: false, isWatched: false };
  function countRepeatsAfter(at, bytes) {
    pacer.note({ isChanged: true, isKey: false }, at);
    pacer.noteSize(bytes);
    let repeats = 0;
    for (; pacer.dueAt(still) < at + 5000; repeats++) {
      pacer.note({ isChanged: false, isKey: false }, pacer.dueAt(still));
      pacer.noteSize(100);
    }
    return repeats;
  }
  expect([50_000, 500, 50_000].map((bytes, index) => countRepeatsAfter(index * 6000, bytes))).toEqual([6, 0, 6]);
});
