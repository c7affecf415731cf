import { expect, test } from 'vitest';
import { describeWithheldModel, planMoney } from './money.ts';
import { parseSettings } from './settings.ts';

const KEY = { AGENT_COMPUTER_EVM_OPERATOR_KEY: ' 0xkey\r' };
const POSTGRES = { ...KEY, DATABASE_URL: 'postgres://db.test/books' };
const BASE = { evmNetwork: 'Base', evmRpcUrl: 'https://node.test', env: POSTGRES };

const plan = (options) => planMoney(parseSettings({ env: {}, ...options }));

test('with no network the money is local, or off at a price of 0', () => {
  expect(plan({ threePrice: '12.5' })).toEqual({
    chains: { kind: 'local' },
    isReal: false,
    modelFloor: 0n,
    price: { usd: '0.02', three: '12.5' },
    payTo: {},
  });
  expect(plan({ price: '0.00', minuteMs: 500 }).chains).toEqual({ kind: 'none' });
});

test('a main network is real money, and a test network is not', () => {
  const evm = { network: 'base', rpcUrls: ['https://node.test'], operatorKey: '0xkey' };
  expect(plan(BASE)).toMatchObject({ isReal: true, chains: { kind: 'public', evm } });
  expect(plan({ ...BASE, evmNetwork: 'base-sepolia', env: KEY }).isReal).toBe(false);
});

test('a real price that does not cover the token budget keeps the model from strangers', () => {
  expect(describeWithheldModel(plan(BASE))).toMatch(/earns \$0.02, and may spend \$0.40? .*--model-price 0.4/);
  const covered = [{ tokensPerMinute: 10_000 }, { price: '0.40' }, { modelPrice: '0.40' }, { inputTokenPrice: 0 }];
  for (const change of covered) expect(describeWithheldModel(plan({ ...BASE, ...change }))).toBeUndefined();
  expect(describeWithheldModel(plan({}))).toBeUndefined();
});

test.each([
  [{ ...BASE, env: KEY }, /Real money needs Postgres, because .* cannot be backed up/],
  [{ ...BASE, minuteMs: 1000 }, /--minute-ms is only for local test money/],
  [{ ...BASE, evmNetwork: 'base-sepolia', minuteMs: 1000 }, /--minute-ms is only for local test money/],
  [{ ...BASE, evmNetwork: 'ethereum' }, /evmNetwork must be one of: base, base-sepolia/],
  [{ ...BASE, evmRpcUrl: undefined }, /needs --evm-rpc-url/],
  [{ ...BASE, env: {} }, /set AGENT_COMPUTER_EVM_OPERATOR_KEY, or --evm-facilitator-url/],
  [{ ...BASE, threePrice: '5' }, /--three-price needs --solana-network/],
  [{ evmBackupRpcUrl: ['https://node.test'] }, /--evm-backup-rpc-url needs --evm-network/],
  [
    { ...BASE, evmFacilitatorUrl: 'https://x.test', env: { AGENT_COMPUTER_EVM_FACILITATOR_KEY_ID: 'id' } },
    /KEY_SECRET go together/,
  ],
  [{ solanaRpcUrl: 'https://node.test' }, /--solana-rpc-url needs --solana-network/],
  [{ env: KEY }, /AGENT_COMPUTER_EVM_OPERATOR_KEY needs --evm-network/],
  [{ modelPrice: '0.01' }, /may not be below it/],
  [{ price: '0', threePrice: '5' }, /must both be above 0/],
])('settings that cannot work are refused in words: %#', (options, message) => {
  expect(() => plan(options)).toThrow(message);
});
