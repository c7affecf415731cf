import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { findPrograms } from '../src/runtime/programs.ts';
import { verifyReceipt } from '../src/sdk/index.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

describe.skipIf(noBrowser)('the site', () => {
  let browser;
  let site;
  let errors = [];

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findPrograms().chromium });
    site = await startSmallSite();
  });
  afterEach(() => {
    const seen = errors;
    errors = [];
    expect(seen).toEqual([]);
  });
  afterAll(() => Promise.all([browser.close(), site.close()]));

  async function visit(url) {
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    await page.goto(url);
    return page;
  }

  const signIn = async (server) => visit((await server.api.post('/api/sign-in-links')).body.url);
  const button = (page, name) => page.getByRole('button', { name, exact: true });

  test('with no model, a new user runs the playbook, sees money leave, and gets the result and a receipt', async () => {
    const server = await serve();
    await (await visit(server.url)).getByText('Sign in first').waitFor();
    const page = await signIn(server);
    await page.getByText('ANTHROPIC_API_KEY').waitFor();
    await page.getByText('Playbook, not AI').waitFor();
    const balance = async () =>
      Number(/[\d.]+(?= test USDC)/.exec(await page.getByLabel('Wallet balance').textContent()));
    const before = await balance();

    await button(page, 'Hire and run the playbook').click();
    await page.getByAltText("The agent's browser").waitFor();
    await page.getByRole('log').getByText('Place order').waitFor();
    await page.getByText('Signature checked').waitFor();
    await page.getByText('"total": "$38.00"').waitFor();
    await expect.poll(balance).toBeCloseTo(before - 0.02, 5);

    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download receipt').click()]);
    const jwks = (await server.api.get('/.well-known/jwks.json')).body;
    expect((await verifyReceipt(JSON.parse(readFileSync(await download.path())), jwks)).charged).toBe('20000');
  });

  test('with a model, the task is plain language, and its text stays text', async () => {
    const markup = '<img src=x onerror="throw 1">';
    const model = await startModelServer([call('click', { target: ADD_ONE.target }), finish(`Done ${markup}`)]);
    const flags = ['--price', '0', '--allow-private', site.endpoint, '--model-base-url', model.baseUrl];
    const page = await signIn(await serve(flags, { env: { ANTHROPIC_API_KEY: 'key' } }));
    await page.getByLabel('Task').fill(`Add one ${markup}`);
    await page.getByLabel('Start page').fill(site.url);
    await button(page, 'Hire').click();
    await page.getByText(`Done ${markup}`).waitFor();
    await page.getByRole('link', { name: 'Sessions' }).click();
    expect(await page.getByRole('listitem').textContent()).toContain(`Add one ${markup}`);
    await model.close();
  });

  test('a control link lets a person help, while a watcher is shown a notice', async () => {
    const server = await serve(['--price', '0', '--allow-private', site.endpoint]);
    const playbook = [
      { type: 'click', target: { role: 'textbox', name: 'Note' } },
      { type: 'ask_human', reason: 'Type the code' },
      { type: 'extract', name: 'echo', after: 'Echo:' },
      { type: 'extract', name: 'count', after: 'Count:' },
    ];
    const session = await server.hire({ startUrl: site.url, playbook });
    const [helper, watcher] = [await visit(session.controlUrl), await visit(session.watchUrl)];
    await helper.getByText('The agent needs a person: Type the code').waitFor();
    await button(helper, 'Take over').click();
    await watcher.getByText('A person has control').waitFor();
    expect(await watcher.getByRole('button').count()).toBe(0);

    await expect.poll(() => helper.getByLabel('Address').inputValue()).toBe(`${site.url}/`);
    const screen = helper.getByLabel('mouse and keyboard');
    await screen.pressSequentially('Ab 12');
    await screen.press('Backspace');
    await screen.click({ position: { x: 22, y: 12 } });
    await button(helper, 'Hand back').click();
    expect((await session.ended()).result.output).toEqual({ echo: 'Ab 1', count: '1' });
    await watcher.getByText('Signature checked').waitFor();
  });
});
