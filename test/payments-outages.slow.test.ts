import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { noPostgres } from './support/databases.ts';
import { connectHost, httpTransport, textOf } from './support/mcp.ts';
import { openRoughShop } from './support/rough-shop.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli } from './support/server.ts';
import { audit, signIn, visit } from './support/site.ts';

const WORDS = 'The payment network was unavailable';
const CAUSE = /run out of ETH/;
/** The time limit ends the wait for the network, which would otherwise take five minutes. */
const LIMIT_S = 80;

async function untilLive(session) {
  for await (const event of session.events()) if (event.status === 'live') return session;
}

// The cases share one test, because each needs a real minute to pass.
test.skipIf(noChains || noPostgres || noBrowser)(
  'a session outlasts a node that answers 429, and one that the lack of gas ends says so everywhere',
  async () => {
    const shop = await openRoughShop();
    const { server, db } = shop;
    const { evm, solana } = shop.network;
    const playbook = join(scratchFolder(), 'wait.json');
    writeFileSync(playbook, JSON.stringify(Array(3).fill({ type: 'wait', ms: 60_000 })));
    const flags = ['--playbook', playbook, '--network', evm.network, '--max-duration', String(LIMIT_S)];
    const running = runCli(['run', ...flags, '--data-dir', server.dataDir]);
    const stranded = await untilLive(await shop.sdkOf().startSession({ network: evm.network, maxDurationS: LIMIT_S }));
    await expect.poll(() => db.selectFrom('minutes').select('index').execute(), { timeout: 50_000 }).toHaveLength(2);
    await evm.setGas('0');

    const hire = async (payer) => untilLive(await shop.sdkOf(payer).startSession({ network: solana.network }));
    const patient = await Promise.all([hire(), hire(await shop.newPayer('solana'))]);
    const boundaries = await Promise.all(patient.map(async (session) => Date.parse((await session.info()).paidUntil)));
    const outage = (async () => {
      await sleep(Math.min(...boundaries) - 25_000 - Date.now());
      solana.set({ failRate: 1, failures: ['rate limit'] });
      await sleep(Math.max(...boundaries) + 15_000 - Date.now());
      solana.set();
    })();

    const page = await signIn(server, `/live/${stranded.id}`);
    await page.getByRole('log').getByText('Waiting, unbilled').waitFor({ timeout: 120_000 });
    await page.getByRole('status').getByText('Waiting', { exact: true }).waitFor();
    await page.getByRole('region', { name: 'Cost' }).getByText(CAUSE).waitFor();
    await audit(page, 'waiting-for-gas');
    const result = page.getByRole('region', { name: 'Result' });
    for (const text of [WORDS, CAUSE]) await result.getByText(text).waitFor();
    expect(await page.getByText('Add funds').count()).toBe(0);
    await audit(page, 'network-unavailable');
    const ending = { status: 'failed', endReason: 'network_unavailable', minutesBilled: 1 };
    expect(await stranded.info()).toMatchObject(ending);

    const embed = await visit(`${server.url}/embed/${stranded.id}?token=${stranded.watchToken}`);
    for (const text of [WORDS, CAUSE, 'The wait was not billed']) await embed.getByText(text).first().waitFor();
    if (process.env.SITE_SHOTS) await embed.screenshot({ path: `${process.env.SITE_SHOTS}/embed-unavailable.png` });
    const host = await connectHost(httpTransport(`${server.url}/mcp`, server.apiKey));
    for (const tool of ['session_watch', 'computer_observe']) {
      const text = textOf(await host.use(tool, { sessionId: stranded.id }));
      for (const words of [WORDS, CAUSE]) expect(text).toMatch(words);
    }
    const said = { code: 4, stdout: expect.stringContaining(WORDS), stderr: expect.stringMatching(CAUSE) };
    expect(await running).toMatchObject(said);
    const refusal = { status: 503, body: { message: expect.stringMatching(CAUSE) } };
    expect(await server.api.post('/api/sessions', { network: evm.network })).toMatchObject(refusal);

    await page.goto(`${server.url}/dashboard/wallet`);
    await page.getByText(/run out of ETH.* send 0.005 ETH on Base Sepolia to 0x/).waitFor();
    await audit(page, 'owner-warned');

    await outage;
    const onlyBase = shop.sdkOf(await shop.newPayer('evm'));
    await expect
      .poll(() => onlyBase.startSession().catch((error) => error))
      .toMatchObject({
        code: 'chain_unavailable',
        message: expect.stringMatching(/pay USDC on Solana.*run out of ETH/),
      });
    for (const session of patient) {
      await expect.poll(() => session.info(), { timeout: 90_000 }).toMatchObject({ status: 'live', minutesBilled: 2 });
      expect((await session.stop()).payments).toHaveLength(2);
    }
    await shop.checkBooks();
  },
);
