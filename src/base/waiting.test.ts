import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { withTimeout } from './waiting.ts';

test('a timeout fires though garbage is collected meanwhile', async () => {
  setFlagsFromString('--expose-gc');
  const collecting = setInterval(runInNewContext('gc'), 10);
  onTestFinished(() => clearInterval(collecting));
  const reason = await new Promise((resolve) => {
    withTimeout(200, new AbortController().signal).addEventListener('abort', ({ target }) => resolve(target.reason));
  });
  expect(reason.name).toBe('TimeoutError');
});

test('another signal aborts it first, with its own reason', () => {
  const other = new AbortController();
  const signal = withTimeout(60_000, undefined, other.signal);
  other.abort('stopped');
  expect(signal.reason).toBe('stopped');
});
