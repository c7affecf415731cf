import { beforeAll, describe, expect, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { connectHost, httpTransport, textOf } from './support/mcp.ts';
import { sdkOf } from './support/rooms.ts';
import { noBrowser, runCli, serve } from './support/server.ts';
import { audit, button, signIn } from './support/site.ts';

describe.skipIf(noChains || noBrowser)('caps and prices, as people meet them', () => {
  let server;

  beforeAll(async () => {
    server = await serve(['--warm', '0']);
  });

  const cli = (...args) =>
    runCli([...args, '--server', server.url], { env: { AGENT_COMPUTER_API_KEY: server.apiKey } });
  const setPrice = async (id, usd) =>
    expect((await server.api.patch(`/api/agents/${id}`, { prices: { browser: { usd } } })).status).toBe(200);

  test("a session's page warns of its cap, and the page and the CLI change it", async () => {
    const session = await server.hire({ maxSpendUsd: '0.06' });
    const page = await signIn(server, `/live/${session.id}`);
    const cost = page.getByRole('region', { name: 'Cost' });
    await cost.getByText('It stops at its cap after 3 minutes').waitFor();
    await audit(page, 'near-cap');
    await cost.getByLabel('Spending cap').fill('$.20');
    await button(page, 'Change the cap').click();
    await cost.getByText('of at most 0.20 test USDC').waitFor();
    await audit(page, 'cap-raised');

    expect((await cli('sessions', 'cap', session.id, '$0.24')).stdout).toContain('is now $0.24');
    await cost.getByText('of at most 0.24 test USDC').waitFor();
    expect(await cli('sessions', 'cap', session.id, 'lots')).toMatchObject({ code: 2 });
    await cli('sessions', 'cap', session.id, 'none');
    expect((await session.info()).maxSpendUsd).toBeNull();
    await session.stop();
  });

  test("a session's page warns of the daily cap, and gives a cap to a session that had none", async () => {
    const { spentTodayUsd } = (await server.api.get('/api/wallet/caps')).body;
    await server.api.patch('/api/wallet/caps', { perDayUsd: (Number(spentTodayUsd) + 0.04).toFixed(2) });
    const session = await server.hire({});
    const page = await signIn(server, `/live/${session.id}`);
    const cost = page.getByRole('region', { name: 'Cost' });
    await cost.getByText("Your wallet's limits stop it after 2 minutes").waitFor();
    await audit(page, 'near-daily-cap');
    await cost.getByLabel('Spending cap').fill('0.01');
    await button(page, 'Change the cap').click();
    await cost.getByText('It stops at its cap after 1 minute.').waitFor();
    await session.stop();
    await server.api.patch('/api/wallet/caps', { perDayUsd: null });
  });

  test('a session that reached its cap says so on its page, in the CLI and over MCP', async () => {
    const brief = await serve(['--warm', '0', '--minute-ms', '1000']);
    const session = await brief.hire({ maxSpendUsd: '0.04' });
    await session.ended();
    const words = 'Stopped by its spending cap';
    const page = await signIn(brief, `/live/${session.id}`);
    await page.getByRole('region', { name: 'Result' }).getByText(words).waitFor();
    expect(await page.getByText(/Add funds|payment.* failed/).count()).toBe(0);
    await audit(page, 'cap-reached');
    const host = await connectHost(httpTransport(`${brief.url}/mcp`, brief.apiKey));
    expect(textOf(await host.use('session_watch', { sessionId: session.id }))).toContain(words);
    expect((await runCli(['sessions', 'stop', session.id, '--data-dir', brief.dataDir])).stdout).toContain(words);

    const room = await sdkOf(brief).createRoom({
      name: 'Thrifty',
      members: ['default'],
      maxSpendUsd: '0.04',
    });
    await page.goto(`${brief.url}/rooms/${room.id}`);
    await button(page, 'Start it now').click();
    await page.getByText('A cap has stopped the computer before minute 3.').waitFor();
    expect(await page.getByText('The computer will stop before minute 3.').count()).toBe(1);
    await audit(page, 'room-capped');
  });

  test('a room keeps the price that was shown, and a new cap reaches its running computer', async () => {
    const page = await signIn(server, '/rooms');
    await button(page, 'New room').click();
    await page.getByLabel('Name').fill('Office');
    await page.getByRole('checkbox').first().check();
    await page.getByLabel('Most to spend').fill('0.10');
    await button(page, 'Create').click();
    const card = page.getByRole('region', { name: 'Spending' });
    expect(await card.getByLabel('Most to pay for a minute').inputValue()).toBe('0.02');
    const room = sdkOf(server).getRoom(page.url().split('/').at(-1));
    const lease = await room.lease();
    await card.getByLabel('Most to spend').fill('0.5');
    await button(page, 'Change the cap').click();
    await card.getByText('Changed').waitFor();
    expect((await lease.info()).maxSpendUsd).toBe('0.50');
    await audit(page, 'room-spending');
    await cli('sessions', 'cap', room.id, '0.75');
    expect([(await room.info()).maxSpendUsd, (await lease.info()).maxSpendUsd]).toEqual(['0.75', '0.75']);
    await page.close();
    await room.delete();
  });

  test('the hire page pays no more than it showed, and says when no network takes payments', async () => {
    const { id } = (await server.api.post('/api/agents', { name: 'Fickle' })).body;
    const page = await signIn(server, undefined, { refusals: ['409'] });
    await page.getByRole('combobox', { name: 'Agent', exact: true }).selectOption('Fickle');
    await setPrice(id, '0.05');
    await button(page, 'Hire and run the playbook').click();
    await page.getByText('A minute now costs $0.05, more than the $0.02 that was agreed.').waitFor();
    await audit(page, 'price-changed');

    await page.route(/\/api\/agents(\?.*)?$/, async (route) => {
      const json = await (await route.fetch()).json();
      for (const { prices } of json.agents) prices.browser.offers = [];
      await route.fulfill({ json });
    });
    await page.reload();
    await page.getByText('No network can take a payment just now').waitFor();
    expect(await button(page, 'Hire and run the playbook').isDisabled()).toBe(true);
    await audit(page, 'no-network');
  });

  test('a batch that a higher price has stopped goes on once that price is agreed to', async () => {
    const { demo } = (await server.api.get('/api/server')).body;
    const playbook = [{ type: 'navigate', url: `${demo.startUrl}?word={{word}}` }];
    const batch = await sdkOf(server).startBatch({ playbook, rows: [{ word: 'one' }], maxPriceUsd: '0.01' });
    const page = await signIn(server, `/batches/${batch.id}`);
    await page.getByText('A minute now costs $0.02').waitFor();
    await audit(page, 'batch-price-changed');
    await page.getByLabel('Most to pay for a minute, in dollars').fill('0.02');
    await button(page, 'Resume').click();
    await expect.poll(async () => (await batch.info()).counts.succeeded).toBe(1);
  });
});
