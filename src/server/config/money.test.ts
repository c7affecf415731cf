import { expect, test } from 'vitest';
import { describeModelLoss, planMoney } from './money.ts';
import { parseSettings } from './settings.ts';

const KEY = { AGENT_COMPUTER_EVM_OPERATOR_KEY: ' 0xkey\r' };
const POSTGRES = { ...KEY, DATABASE_URL: 'postgres://db.test/books' };
const BASE = { evmNetwork: 'Base', evmRpcUrl: 'https://node.test', env: POSTGRES };

const plan = (options) => planMoney(parseSettings({ env: {}, ...options }));

test('with no network the money is local, or off at a price of 0', () => {
  expect(plan({ threePrice: '12.5' })).toEqual({
    chains: { kind: 'local' },
    isReal: false,
    price: { usd: '0.02', three: '12.5' },
    payTo: {},
  });
  expect(plan({ price: '0.00', minuteMs: 500 }).chains).toEqual({ kind: 'none' });
});

test('a main network is real money, and a test network is not', () => {
  const evm = { network: 'base', rpcUrl: 'https://node.test', operatorKey: '0xkey' };
  expect(plan(BASE)).toMatchObject({ isReal: true, chains: { kind: 'public', evm } });
  expect(plan({ ...BASE, evmNetwork: 'base-sepolia', env: KEY }).isReal).toBe(false);
});

test('a real price that does not cover the token budget gets a warning', () => {
  expect(describeModelLoss(plan(BASE), 200_000)).toMatch(/earns \$0.02, and may spend \$0.4 .*--price/);
  expect(describeModelLoss(plan(BASE), 10_000)).toBeUndefined();
  expect(describeModelLoss(plan({ ...BASE, price: '0.40' }), 200_000)).toBeUndefined();
  expect(describeModelLoss(plan({}), 200_000)).toBeUndefined();
});

test.each([
  [{ ...BASE, env: KEY }, /Real money needs Postgres, because .* cannot be backed up/],
  [{ ...BASE, minuteMs: 1000 }, /--minute-ms is only for local test money/],
  [{ ...BASE, evmNetwork: 'base-sepolia', minuteMs: 1000 }, /--minute-ms is only for local test money/],
  [{ ...BASE, evmNetwork: 'ethereum' }, /evmNetwork must be one of: base, base-sepolia/],
  [{ ...BASE, evmRpcUrl: undefined }, /needs --evm-rpc-url/],
  [{ ...BASE, env: {} }, /set AGENT_COMPUTER_EVM_OPERATOR_KEY, or --evm-facilitator-url/],
  [{ ...BASE, threePrice: '5' }, /--three-price needs --solana-network/],
  [{ solanaRpcUrl: 'https://node.test' }, /--solana-rpc-url needs --solana-network/],
  [{ env: KEY }, /AGENT_COMPUTER_EVM_OPERATOR_KEY needs --evm-network/],
  [{ price: '0', threePrice: '5' }, /must both be above 0/],
])('settings that cannot work are refused in words: %#', (options, message) => {
  expect(() => plan(options)).toThrow(message);
});
