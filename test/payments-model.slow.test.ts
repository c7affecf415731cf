import { beforeAll, describe, expect, test } from 'vitest';
import { AgentComputer } from '../src/sdk/index.ts';
import { noChains, PRICE, startChains, stockPayer } from './support/chains.ts';
import { startFacilitator } from './support/chains-facilitator.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { finish, startModelServer } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';
import { audit, signIn, visit } from './support/site.ts';

const TASK = { task: 'Say that you are done.' };
/** The default budget of 200,000 tokens a minute costs this much at the default $2 a million. */
const BUDGET_USD = '0.4';

const instruct = (server, { id, token }) =>
  server.as(token).post(`/api/sessions/${id}/instructions`, { instruction: TASK.task });

describe.skipIf(noChains || noPostgres || noBrowser)("the operator's model, sold for real money", () => {
  let evm;
  let model;
  let start;

  beforeAll(async () => {
    const chains = await startChains({ mainnet: true });
    const [facilitator, till] = [await startFacilitator(chains), await stockPayer('evm')];
    ({ evm } = chains);
    model = await startModelServer(finish('Done.'));
    const flags = [
      ...['--warm', '0', '--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
      ...['--evm-network', 'base', '--evm-rpc-url', evm.rpcUrl],
      ...['--evm-facilitator-url', facilitator.url, '--evm-pay-to', till.address],
    ];
    start = async (more = []) => serve([...flags, ...more], { env: { DATABASE_URL: await newPostgresUrl() } });
    return model.close;
  });

  async function newStranger(server) {
    const payer = await stockPayer('evm');
    await evm.give(payer.address, 100 * PRICE);
    return new AgentComputer({ url: server.url, x402Client: payer.client, maxTotalUsd: 100 });
  }

  async function fund(api) {
    await evm.give((await api.get('/api/wallet')).body.balances[0].address, 100 * PRICE);
  }

  test('at a price below its budget it is kept from strangers, and the site says why', async () => {
    const server = await start();
    expect(server.logs()).toContain(`--model-price ${BUDGET_USD}`);
    const [stranger, asked] = [await newStranger(server), model.requests.length];
    await expect(stranger.startSession(TASK)).rejects.toMatchObject({ code: 'model_not_allowed' });
    const byHand = await stranger.startSession();
    const refusal = await instruct(server, byHand);
    expect(refusal.body.message).toContain('only approved accounts');
    expect((await byHand.stop()).charged).toBe(String(PRICE));
    expect(model.requests).toHaveLength(asked);

    const page = await visit((await server.api.post('/api/accounts', {})).body.signInUrl);
    await page.getByText('only approved accounts may use it').waitFor();
    expect(await page.getByText('No AI model is set').count()).toBe(0);
    await audit(page, 'model-withheld');
    for (const path of ['/agents', '/agents/default']) {
      await page.goto(server.url + path);
      await page.getByText('the model is for approved accounts').waitFor();
    }

    await fund(server.api);
    const approved = await (await server.hire(TASK)).ended();
    expect(approved).toMatchObject({ outcome: 'succeeded', charged: String(PRICE) });
  });

  test('with a price of its own, only the hires that ask for it pay that price, and only they get it', async () => {
    const server = await start(['--model-price', BUDGET_USD]);
    const stranger = await newStranger(server);
    const agreedToLess = stranger.startSession({ ...TASK, maxPriceUsd: '0.02' });
    await expect(agreedToLess).rejects.toMatchObject({ code: 'price_changed' });
    const withModel = await stranger.startSession(TASK);
    expect((await withModel.result()).summary).toBe('Done.');
    expect(await withModel.stop()).toMatchObject({ charged: '400000', testMoney: false });

    const byHand = await stranger.startSession();
    const refusal = await instruct(server, byHand);
    expect(refusal.body.message).toContain(`costs $${BUDGET_USD}`);
    expect((await byHand.stop()).charged).toBe(String(PRICE));

    const page = await signIn(server);
    const price = page.getByRole('region', { name: 'Price' });
    await price.getByText('0.40 USDC').first().waitFor();
    await audit(page, 'model-price');
    await page.getByText('By hand').click();
    await price.getByText('0.02 USDC').first().waitFor();
  });
});
