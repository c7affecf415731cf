import { expect, test } from 'vitest';
import { chooseNodeUrl, planCluster } from './cluster.ts';
import { planMoney } from './money.ts';
import { parseSettings } from './settings.ts';

const env = {
  REDIS_URL: ' redis://127.0.0.1 ',
  DATABASE_URL: 'postgres://127.0.0.1/agents',
  AGENT_COMPUTER_MASTER_KEY: 'ab'.repeat(32),
  AGENT_COMPUTER_NODE_SECRET: 'cd'.repeat(16),
};
const whole = { env, price: 0, publicUrl: 'https://agents.example.com', store: 's3://sessions/a' };

function plan(options, isRuntime = false) {
  const settings = parseSettings(options);
  return planCluster(settings, planMoney(settings), isRuntime);
}

test('with no REDIS_URL serve is one process, and node says all that it lacks', () => {
  expect(plan({ env: { REDIS_URL: ' ' } })).toBeUndefined();
  expect(() => plan({ env: {} }, true)).toThrow(
    /REDIS_URL.*DATABASE_URL.*MASTER_KEY.*NODE_SECRET.*--public-url.*--store.*--price 0/s,
  );
});

test('the terms that nodes compare hold no secret', () => {
  const { redisUrl, terms } = plan(whole);
  expect(redisUrl).toBe('redis://127.0.0.1');
  expect(terms).toMatchObject({ '--price': '0', '--store': 's3://sessions/a' });
  for (const secret of Object.values(env)) expect(JSON.stringify(terms)).not.toContain(secret.trim());
});

test.each([
  [{ env: { ...env, AGENT_COMPUTER_NODE_SECRET: 'short' } }, /NODE_SECRET.*32 or more/],
  [{ env: { ...env, REDIS_URL: '127.0.0.1:6379' } }, /beginning with redis:/],
  [{ price: 0.02 }, /local test chains live in one process\nTo run as one process, unset REDIS_URL/],
  [{ store: 'gs://sessions' }, /store must be a folder, s3:/],
  [{ store: 's3://' }, /store must be a folder, s3:/],
])('%j is refused', (change, message) => {
  expect(() => plan({ ...whole, ...change })).toThrow(message);
});

test('a node announces --node-url, else the address that it listens on, and never the wildcard', () => {
  const listener = { localUrl: 'http://127.0.0.1:4021', port: 4021 };
  expect(chooseNodeUrl(parseSettings({ nodeUrl: 'https://one.internal/' }), listener)).toBe('https://one.internal');
  expect(chooseNodeUrl(parseSettings({}), listener)).toBe(listener.localUrl);
  expect(chooseNodeUrl(parseSettings({ host: '0.0.0.0' }), listener)).toMatch(/^http:\/\/[1-9][\d.]+:4021$/);
});
