import { describe, expect, test } from 'vitest';
import { noChains, PRICE, startChains } from './support/chains.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { noBrowser, serve } from './support/server.ts';

describe.skipIf(noBrowser || noChains || noPostgres)('a server that moves from test money to a real network', () => {
  test('still calls its earlier payments test money, and its books still agree', async () => {
    const { evm } = await startChains({ mainnet: true });
    const env = { DATABASE_URL: await newPostgresUrl() };
    const before = await serve(['--warm', '0'], { env });
    const earlier = await before.hire({ record: false, network: before.chain.network });
    await earlier.stop();
    await before.stop();

    const { network, operatorKey } = evm.settings;
    const flags = ['--warm', '0', '--evm-network', network, '--evm-rpc-url', evm.rpcUrl, '--allow-unjailed'];
    const server = await serve(flags, {
      dataDir: before.dataDir,
      env: { ...env, AGENT_COMPUTER_EVM_OPERATOR_KEY: operatorKey },
    });
    const get = async (path) => (await server.api.get(path)).body;
    await evm.give((await get('/api/wallet')).balances[0].address, 10 * PRICE);
    const later = await server.hire({ record: false });
    await later.stop();

    expect([(await get(earlier.path)).testMoney, (await get(later.path)).testMoney]).toEqual([true, false]);
    const rows = String(await get('/api/wallet/spend.csv'))
      .trim()
      .split('\r\n')
      .slice(1);
    expect(rows.map((row) => row.split(',')[12])).toEqual(['true', 'false']);
    expect(await get('/api/ledger/check')).toMatchObject({
      ok: true,
      payments: 1,
      earlierTestPayments: 1,
      problems: [],
    });
    const usage = await get('/api/usage');
    expect(usage.rows.filter(({ metric }) => metric === 'spend')).toMatchObject([{ amount: String(PRICE) }]);
    expect(await get('/api/wallet/caps')).toMatchObject({ spentTodayUsd: '0.02', perDayUsd: '10.00' });
    expect((await get('/api/agents/default/earnings')).earnings).toMatchObject([{ minutes: 1, earned: String(PRICE) }]);
  });
});
