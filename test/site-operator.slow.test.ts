import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { beforeAll, describe, expect, test } from 'vitest';
import { noBrowser, serve, sessionOf } from './support/server.ts';
import { button, flawsOf, signIn, visit } from './support/site.ts';
import { signInWith } from './support/wallet-sign-in.ts';

const REPORT = '<img src=x onerror=alert(1)> It posts the same advert on every page of our forum.';

describe.skipIf(noBrowser)('the site', () => {
  let server;
  beforeAll(async () => {
    server = await serve(['--price', '0']);
  });

  test('a watcher reports a session, and the operator reads that as text, kills, bans and unbans', async () => {
    const signer = privateKeyToAccount(generatePrivateKey());
    await server.api.post('/api/accounts', { address: signer.address, approved: true });
    const member = await signInWith(server, { address: signer.address, signer });
    const hire = async (request) => sessionOf(server.url, await member.post('/api/sessions', request));
    const [reported, other] = [await hire({ record: false }), await hire({ record: false, visibility: 'public' })];

    const watching = await visit(reported.watchUrl, { viewport: { width: 360, height: 800 } });
    await watching.getByText('Report this session').click();
    await watching.getByLabel('What did you see?').fill(REPORT);
    expect(await flawsOf(watching)).toEqual([]);
    await button(watching, 'Send report').click();
    await watching.getByText('Your report was sent').waitFor();
    await watching.close();

    const page = await signIn(server, '/dashboard/operator', { viewport: { width: 360, height: 800 } });
    const card = (name) => page.getByRole('region', { name });
    async function confirm(within, label) {
      await button(card(within), label).first().click();
      await button(card(within), `Really ${label[0].toLowerCase()}${label.slice(1)}`).click();
    }
    await card('Reports').getByText(REPORT).waitFor();
    expect(await flawsOf(page)).toEqual([]);
    await confirm('Reports', `Kill ${reported.id}`);
    expect((await reported.ended()).endReason).toBe('operator');
    await card('Reports').getByText('Cut off').waitFor();
    await confirm('Open sessions', `Ban account ${member.id}`);
    expect((await other.ended()).endReason).toBe('operator');
    await page.getByText('No session is open').waitFor();

    await page.getByLabel('What to ban').selectOption('address');
    await page.getByLabel('Its id or address').fill('192.0.2.1');
    await button(page, 'Ban').click();
    await card('Bans').getByText('192.0.2.1').waitFor();
    await confirm('Bans', `Unban ${member.id}`);
    await expect.poll(async () => (await member.get('/api/keys')).status).toBe(200);
    await confirm('Reports', 'Close report 1');
    await page.getByText('No report is open').waitFor();
  });

  test('a banned wallet is told so, and can then sign in to withdraw', async () => {
    const signer = privateKeyToAccount(generatePrivateKey());
    await server.api.post('/api/accounts', { address: signer.address });
    await server.api.post('/api/bans', { kind: 'wallet', subject: signer.address, reason: 'Spam' });
    async function prepare(page) {
      await page.exposeFunction('answer', (method, raw) =>
        method === 'personal_sign' ? signer.signMessage({ message: { raw } }) : [signer.address],
      );
      await page.addInitScript(() => {
        const provider = { request: ({ method, params }) => window.answer(method, params?.[0]) };
        const detail = { info: { name: 'Test wallet', uuid: '1' }, provider };
        const announce = () => dispatchEvent(new CustomEvent('eip6963:announceProvider', { detail }));
        addEventListener('eip6963:requestProvider', announce);
      });
    }
    const page = await visit(`${server.url}/dashboard/wallet`, { prepare, refusals: ['403'] });
    await button(page, 'Sign in with a wallet').click();
    await page.getByText('banned this wallet (Spam)').waitFor();
    await button(page, 'Sign in to withdraw').click();
    await page.getByRole('region', { name: 'Wallet' }).waitFor();
    await button(page, 'Sign out').click();
    await button(page, 'Sign in with a wallet').waitFor();
  });
});
