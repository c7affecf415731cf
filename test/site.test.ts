import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { verifyReceipt } from '../src/sdk/index.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';
import { button, confirm, downloadFrom, flawsOf, link, signIn, visit } from './support/site.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

const MARKUP = '<img src=x onerror="throw 1">';

describe.skipIf(noBrowser)('hiring and watching on the site', () => {
  let site;
  let server;

  beforeAll(async () => {
    site = await startSmallSite();
    server = await serve(['--allow-private', site.endpoint, '--max-sessions', '1', '--three-price', '25']);
  });
  afterAll(() => site.close());

  test('with no model, a new user runs the playbook, sees money leave, and keeps a receipt that verifies', async () => {
    const stranger = await visit(server.url);
    await link(stranger, 'Hire an agent').click();
    await stranger.getByText('Sign in first').waitFor();
    const page = await signIn(server);
    await page.getByText('ANTHROPIC_API_KEY').waitFor();
    await page.getByText('Playbook, not AI').waitFor();
    const price = page.getByRole('region', { name: 'Price' });
    await price.getByText('0.30 test USDC').waitFor();
    await page.getByLabel('Spending cap').fill('$.11');
    await price.getByText('0.10 test USDC').waitFor();
    const balance = async () => Number.parseFloat(await page.getByLabel('Wallet balance').textContent());
    const before = await balance();

    await button(page, 'Hire and run the playbook').click();
    await page.getByText('of at most 0.10 test USDC').waitFor();
    await page.getByRole('log').getByText('Place order').waitFor();
    await page.getByText('Signature checked in your browser').waitFor();
    await page.getByRole('region', { name: 'Result' }).getByText('"total": "$38.00"').waitFor();
    await expect.poll(balance).toBeCloseTo(before - 0.02, 5);
    expect(await flawsOf(page)).toEqual([]);

    const receipt = await downloadFrom(page, button(page, 'With its log'));
    const invoice = await downloadFrom(page, page.getByRole('link', { name: /^invoice/ }));
    const jwks = (await server.api.get('/.well-known/jwks.json')).body;
    expect((await verifyReceipt(JSON.parse(receipt), jwks)).charged).toBe('20000');

    const drop = (name, buffer) =>
      stranger.getByLabel('Drop a receipt').setInputFiles({ name, buffer, mimeType: 'text/plain' });
    await link(stranger, 'Verify a receipt').click();
    await drop('receipt.json', Buffer.from(`\ufeff${receipt}`, 'utf16le'));
    await stranger.getByText('are the whole log').waitFor();
    await stranger.getByText('This was test money').waitFor();
    await drop('copy.csv', invoice);
    await stranger.getByText(/copy.csv is invoice.*byte for byte/).waitFor();
    await drop('copy.csv', Buffer.from('changed'));
    await stranger.getByText('copy.csv is not a file that this receipt names').waitFor();
    expect(await flawsOf(stranger)).toEqual([]);
    await drop('receipt.json', Buffer.from(String(receipt).replaceAll('"20000"', '"1"')));
    await stranger.getByText('differs from the one that was signed').waitFor();

    await page.getByText('Give feedback').click();
    await page.getByLabel('Comment').fill(`Fine ${MARKUP}`);
    await button(page, 'Publish feedback').click();
    await page.getByText('Your feedback is on').waitFor();
    await page.getByText('Save as playbook').click();
    await page.getByLabel('Playbook name').fill('Mugs & 茶?');
    await button(page, 'Save playbook').click();
    await link(page, 'Run it again').click();
    await page.getByText(/\d+ fixed steps, with no model/).waitFor();
    await page.getByLabel('Pay with').selectOption({ label: '$THREE on Solana devnet' });
    await price.getByText('375.00 test THREE').waitFor();
    await button(page, 'Hire and run the playbook').click();
    await page.getByRole('region', { name: 'Receipt' }).getByText('25.00 test THREE').waitFor();
    await page.getByRole('region', { name: 'Result' }).getByText('Done', { exact: true }).waitFor();

    await link(page, 'Dashboard').click();
    const spend = page.getByRole('region', { name: 'Spend' });
    await spend.getByText('0.02 test USDC').waitFor();
    await spend.getByLabel('$THREE').check();
    await spend.getByText('25.00 test THREE').waitFor();
    await expect
      .poll(async () =>
        (await server.api.get('/api/usage?days=2')).body.rows
          .filter(({ metric }) => metric === 'fees')
          .map(({ unit }) => unit)
          .sort(),
      )
      .toEqual(['ETH', 'SOL']);
  });

  test('a hire that cannot be served says what to do, and keeps the form', async () => {
    const page = await signIn(server, undefined, { refusals: ['503', '403'] });
    await page.getByLabel('By hand').check();
    await page.getByLabel('Start page').fill(site.url);
    const other = await server.hire({ record: false });
    await button(page, 'Hire the computer').click();
    await page.getByRole('alert').getByText('No computer on this server is free').waitFor();
    await other.stop();
    await server.api.patch('/api/wallet/caps', { frozen: true });
    await button(page, 'Hire the computer').click();
    await link(page, 'Change your caps').waitFor();
    await server.api.patch('/api/wallet/caps', { frozen: false });
    await page.getByLabel('Spending cap').fill('lots');
    await button(page, 'Hire the computer').click();
    await page.getByRole('alert').getByText('"lots" is not an amount').waitFor();
    expect(await page.getByLabel('Start page').inputValue()).toBe(site.url);
  });

  test('a shared link shows a private session until it is revoked, and a control link lets a person help', async () => {
    const playbook = [
      { type: 'click', target: { role: 'textbox', name: 'Note' } },
      { type: 'ask_human', reason: 'Type the code' },
      { type: 'extract', name: 'echo', after: 'Echo:' },
    ];
    const session = await server.hire({ startUrl: site.url, playbook, record: false });
    const owner = await signIn(server, `/live/${session.id}`);
    const watcher = await visit(`${server.url}/live/${session.id}`, { refusals: ['404', '401'] });
    await watcher.getByText('There is no such session').waitFor();
    const shared = async (name) => {
      await button(owner, `Make a ${name}`).click();
      return owner.getByRole('figure', { name }).locator('code').textContent();
    };
    await watcher.goto(await shared('watch link'));
    const helper = await visit(await shared('control link'));
    await helper.getByText('Type the code').first().waitFor();
    await helper.reload();
    await button(helper, 'Take over').click();
    await watcher.getByText('A person has control').first().waitFor();
    expect(await button(watcher, 'Take over').count()).toBe(0);
    expect(await watcher.getByRole('region', { name: 'Files' }).count()).toBe(0);

    await button(helper, 'Hand back').waitFor();
    await helper.keyboard.type('Ab 12');
    await button(helper, 'Hand back').click();
    expect((await session.ended()).result.output).toEqual({ echo: 'Ab 12' });
    await watcher.getByText('Signature checked').waitFor();
    await owner.getByText('Tokens and links').click();
    await confirm(owner, 'Revoke Watch link (shown above)');
    await button(owner, 'Make a watch link').waitFor();
    await watcher.reload();
    await watcher.getByText('This link no longer works').waitFor();
  });

  test('with a model, the task is plain language, a secret is typed, a follow-up is done, and text stays text', async () => {
    const typeSecret = call('type', { target: { role: 'textbox', name: 'Note' }, text: '{{CODE}}' });
    const model = await startModelServer([
      typeSecret,
      finish(`Done ${MARKUP}`),
      call('click', { target: ADD_ONE.target }),
      finish('Added one'),
    ]);
    const flags = ['--price', '0', '--allow-private', site.endpoint, '--model-base-url', model.baseUrl];
    const page = await signIn(await serve(flags, { env: { ANTHROPIC_API_KEY: 'key' } }));
    await page.getByLabel('Task', { exact: true }).fill(`Enter {{CODE}} ${MARKUP} ${'x'.repeat(5000)}`);
    await page.getByLabel('Start page').fill(site.url);
    await button(page, 'Add a secret').click();
    await page.getByLabel("Secret's name").fill(' CODE ');
    await page.getByLabel('Value', { exact: true }).fill('plum-9931');
    await page.getByLabel('Stay for follow-ups').check();
    await button(page, 'Hire').click();
    const result = page.getByRole('region', { name: 'Result' });
    await result.getByText(`Done ${MARKUP}`).waitFor();
    await page.getByLabel('Tell the agent what to do next').fill('Add one');
    await page.keyboard.press('Enter');
    await result.getByText('Added one').waitFor();
    expect(JSON.stringify(model.requests)).toContain('Echo: {{CODE}}');
    expect(JSON.stringify(model.requests)).not.toContain('plum-9931');
    await page.setViewportSize({ width: 360, height: 700 });
    expect(await flawsOf(page)).toEqual([]);

    await page.getByRole('navigation', { name: 'Pages' }).getByText('Live').click();
    expect(await page.getByRole('list', { name: 'Live sessions' }).getByRole('listitem').textContent()).toContain(
      MARKUP,
    );
    await model.close();
  });
});
