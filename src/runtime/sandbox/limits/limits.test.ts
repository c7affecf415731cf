import { expect, test } from 'vitest';
import { CpuWindow, parseLimits } from './limits.ts';
import { memoryKbIn, parseStat } from './process-trees.ts';

test('processor time counts for a minute, and not from before the first look', () => {
  const window = new CpuWindow();
  const used = [0, 30, 60, 90, 120].map((atS, index) => window.add(atS * 1000, [500, 540, 541, 542, 543][index]));
  expect(used).toEqual([0, 40, 41, 2, 2]);
});

test('a process that one look missed is not counted twice', () => {
  const window = new CpuWindow();
  const used = [0, 2, 4, 62].map((atS, index) => window.add(atS * 1000, [500, 100, 501, 502][index]));
  expect(used).toEqual([0, 0, 1, 2]);
});

test("a process's name cannot pass for its figures", () => {
  const stat = '42 (a) S 1 1\n1) R 7 42 42 0 -1 0 0 0 0 0 100 50 30 20 20 0 3 0 9';
  expect(parseStat(stat)).toMatchObject({ pid: 42, parent: 7, threads: 3, cpuS: 2 });
  expect(memoryKbIn('Name:\t\rRssAnon: 9\nRssAnon:\t 100 kB\nRssFile:\t 5 kB\nRssShmem:\t 20 kB\n')).toBe(120);
});

test('a limit that could never be passed is refused', () => {
  expect(() => parseLimits({ cpuLimitS: Number.NaN })).toThrow(/cpuLimitS/);
  expect(() => parseLimits({ diskLimitMb: 0 })).toThrow(/diskLimitMb/);
});
