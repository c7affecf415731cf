import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LinkWatch } from './link-watch.ts';

const FRAME_MS = 67;
const BYTES = { full: { key: 90_000, delta: 8000 }, small: { key: 9000, delta: 1800 } };
const FRAMES_PER_KEY = { full: 240, small: 45 };

/** Plays a moving picture over a link, in pieces of some size. Returns when the size changed, and to which. */
function play({ seconds, kbpsAt, pieceBytes = 1200, holdUpMsAt = () => 0, startMs = 0, bytes = BYTES }) {
  const link = new LinkWatch();
  const changes = [];
  let freeAt = 0;
  let frame = 0;
  let readyAt = 0;
  for (let sentAt = 0; sentAt < seconds * 1000; sentAt += FRAME_MS) {
    const { size } = link;
    let left = bytes[size][frame++ % FRAMES_PER_KEY[size] === 0 ? 'key' : 'delta'];
    for (; left > 0 && link.size === size; left -= pieceBytes) {
      const piece = Math.min(left, pieceBytes);
      freeAt = Math.max(freeAt, readyAt, sentAt + holdUpMsAt(sentAt)) + (piece * 8) / kbpsAt(sentAt);
      // The receiver's clock is not the sender's.
      link.noteArrival(sentAt, freeAt + 5_000_000, piece);
    }
    if (link.size === size) continue;
    changes.push({ at: freeAt, size: link.size });
    [frame, sentAt, readyAt] = [0, freeAt, freeAt + startMs];
  }
  return changes;
}

test('a link that narrows gets the small video within a second, and the full one again once it has widened', () => {
  const shape = { dropAt: fc.integer({ min: 1000, max: 20_000 }), pieceBytes: fc.constantFrom(1200, 4096, 16_384) };
  fc.assert(
    fc.property(fc.record(shape), ({ dropAt, pieceBytes }) => {
      const kbpsAt = (now) => (now >= dropAt && now < 40_000 ? 500 : 5000);
      const changes = play({ seconds: 60, kbpsAt, pieceBytes });
      expect(changes.map(({ size }) => size)).toEqual(['small', 'full']);
      // Behind TLS a key frame arrives in a few large pieces, each of which takes a quarter of a second.
      expect(changes[0].at - dropAt).toBeLessThan(pieceBytes > 4096 ? 1200 : 700);
      expect(changes[1].at).toBeGreaterThan(40_000);
      expect(changes[1].at).toBeLessThan(45_000);
    }),
    { seed: 22, numRuns: 200 },
  );
});

test('a stall of either machine is not taken for a narrow link', () => {
  fc.assert(
    fc.property(fc.integer({ min: 50, max: 3000 }), fc.integer({ min: 4000, max: 9000 }), (stallMs, everyMs) => {
      const holdUpMsAt = (now) => (now > 1000 ? Math.max(0, stallMs - (now % everyMs)) : 0);
      expect(play({ seconds: 60, kbpsAt: () => 100_000, holdUpMsAt })).toEqual([]);
    }),
    { seed: 22, numRuns: 100 },
  );
});

test('an encoder that is slow to start does not make a widened link look narrow', () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 2000 }), fc.constantFrom(1200, 16_384), (startMs, pieceBytes) => {
      const kbpsAt = (now) => (now > 2000 && now < 10_000 ? 500 : 5000);
      expect(play({ seconds: 40, kbpsAt, startMs, pieceBytes }).map(({ size }) => size)).toEqual(['small', 'full']);
    }),
    { seed: 22, numRuns: 100 },
  );
});

test('a link that looks calm and cannot carry the full video is tried less and less often', () => {
  const bytes = { ...BYTES, small: { key: 500, delta: 100 } };
  const tries = play({ seconds: 300, kbpsAt: () => 500, bytes }).filter(({ size }) => size === 'full');
  const gapsS = tries.slice(1).map(({ at }, index) => Math.floor((at - tries[index].at) / 1000));
  expect(gapsS).toEqual([8, 16, 32, 60, 60, 60]);
});
