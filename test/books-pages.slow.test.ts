import { describe, expect, test } from 'vitest';
import { noChains, PRICE, stockPayer } from './support/chains.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { serveOnEvm } from './support/public-server.ts';
import { startRoughNetwork } from './support/rough-network/index.ts';
import { noBrowser } from './support/server.ts';
import { audit, button, signIn } from './support/site.ts';

describe.skipIf(noBrowser || noChains || noPostgres)('the books on the site, with real money', () => {
  test("the wallet shows its credit, its daily cap and its least withdrawal, and the agent's page its earnings", async () => {
    const { evm } = await startRoughNetwork({ mainnet: true });
    const { address: till } = await stockPayer('evm');
    const server = await serveOnEvm(evm, ['--evm-pay-to', till], { env: { DATABASE_URL: await newPostgresUrl() } });
    await evm.give((await server.api.get('/api/wallet')).body.balances[0].address, 50 * PRICE);
    const page = await signIn(server, '/agents/default');
    const earnings = page.getByRole('region', { name: 'Earnings' });
    await earnings.getByText('No paid minutes yet.').waitFor();

    await (await server.hire({ record: false, prepayMinutes: 3 })).stop();
    await page.reload();
    await earnings.getByText(`Paid on Base to ${till}`).waitFor();
    expect(await earnings.textContent()).toMatch(/0\.02.*1 minute in 1 session.*0\.06.* was received/);
    await audit(page, 'earnings');

    await page.goto(`${server.url}/dashboard/wallet`);
    await page.getByRole('region', { name: 'Credit' }).getByText(/0\.04/).waitFor();
    expect(await page.getByLabel('Any 24 hours').inputValue()).toBe('10.00');
    await page.getByText('Withdraw', { exact: true }).click();
    await page.getByLabel('To this address').fill(till);
    await page.getByLabel('Amount').fill('0.05');
    await button(page, 'Send').click();
    await page.getByText(/The least that can be withdrawn is .*0\.10/).waitFor();
    await audit(page, 'credit');
  });
});
