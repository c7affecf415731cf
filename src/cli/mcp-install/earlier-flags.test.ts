import { expect, test } from 'vitest';
import { mergeFlags, readEarlierFlags } from './earlier-flags.ts';

test('earlier flags stay unless they are given anew, and each is accounted for', () => {
  const earlier = '--max-spend=2 --share a --all-tools --share b --chromium c'.split(' ');
  const { words, account } = mergeFlags(earlier, '--warm 0 --share d --remote-cdp e'.split(' '));
  expect(words.join(' ')).toBe('--max-spend=2 --share d --all-tools --remote-cdp e --warm 0');
  expect(account.join(' ')).toMatch(/^Replaced --share a --share b with --share d.*Added --warm 0.*Kept --max-spend=2/);
});

test('an entry whose flags cannot be carried over is refused', () => {
  const wsl = { command: 'wsl.exe', args: ['--distribution', 'U', '--exec', 'node', 'main.js', 'mcp', '--all-tools'] };
  expect(readEarlierFlags(wsl)).toEqual(['--all-tools']);
  for (const args of ['-c|main.js mcp --max-spend 2', '--env-file=a|main.js|mcp'])
    expect(() => readEarlierFlags({ args: args.split('|') })).toThrow('would be lost');
});
