import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { AgentComputer } from '../src/sdk/index.ts';
import { noBrowser, serve } from './support/server.ts';
import { audit, button, confirm, link, signIn, visit } from './support/site.ts';
import { startSmallSite } from './support/small-site.ts';

describe.skipIf(noBrowser)('the hire form, and taking a session back, on the site', () => {
  let site;
  let server;
  let computer;

  beforeAll(async () => {
    site = await startSmallSite();
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
    computer = new AgentComputer({ url: server.url, apiKey: server.apiKey });
  });
  afterAll(() => site.close());

  async function addSecret(page, name) {
    await button(page, 'Add a secret').click();
    await page.getByLabel("Secret's name").fill(name);
    await page.getByLabel('Value', { exact: true }).fill('plum-9931');
  }

  test('the hirer revokes a token, unpublishes, and deletes a file, the recording and the session', async () => {
    const session = await computer.startSession({ startUrl: site.url, visibility: 'public' });
    await session.writeFile('notes.txt', 'Notes');
    const fence = await session.takeOver();
    await session.writeFile('passport.txt', 'Mine', { fence });
    await session.handBack(fence);
    const page = await signIn(server, `/live/${session.id}`, { refusals: ['410'] });
    const files = page.getByRole('region', { name: 'Files' }).getByRole('listitem');
    await files.filter({ hasText: 'passport.txt' }).getByText('Private', { exact: true }).waitFor();
    expect(await files.filter({ hasText: 'notes.txt' }).textContent()).not.toContain('Private');
    await page.getByRole('img', { name: "The agent's screen" }).waitFor();
    await page.getByText('once it has ended').waitFor();
    await page.getByText('Tokens and links').click();
    await page.getByText("The hire's control link").waitFor();
    const tokens = page.getByRole('region', { name: 'Share' }).getByRole('listitem');
    for (const count of [4, 5]) {
      await button(page, 'Make a control link').click();
      await expect.poll(() => tokens.count()).toBe(count);
    }
    expect(await tokens.nth(3).textContent()).toMatch(/^Control link(?! \()/);
    expect(await tokens.nth(4).textContent()).toContain('Control link (shown above)');
    await audit(page, 'live');
    const controlUrl = await page.getByRole('figure', { name: 'Control link' }).locator('code').textContent();
    await confirm(page, 'Revoke Control link (shown above)');
    await expect.poll(() => tokens.count()).toBe(4);
    const late = await visit(controlUrl, { refusals: ['401'] });
    await late.getByRole('heading', { name: 'This link no longer works' }).waitFor();
    await late.close();

    const watcher = computer.getSession(session.id, session.watchToken);
    await confirm(page, "Revoke The hire's watch token");
    await page.getByText("The hire's watch token").waitFor({ state: 'detached' });
    await expect(watcher.info()).rejects.toMatchObject({ status: 401 });

    const stranger = await visit(`${server.url}/live/${session.id}`, { refusals: ['401', '404'] });
    await stranger.getByText('This session is public').waitFor();
    expect(await stranger.getByRole('button', { name: /Unpublish|Delete|Revoke/ }).count()).toBe(0);
    await confirm(page, 'Unpublish this session');
    await stranger.getByText('Session not found', { exact: true }).first().waitFor();
    await stranger.getByText('This session is public').waitFor({ state: 'hidden' });
    await audit(stranger, 'cut off');
    await stranger.close();
    await page.getByText('This session is private').waitFor();
    expect((await session.info()).visibility).toBe('private');

    await session.stop();
    await page.getByText('Signature checked').waitFor();
    await page.getByRole('slider', { name: 'Position in the replay' }).waitFor();
    await button(page, 'Delete notes.txt').click();
    await audit(page, 'ended');
    expect(await session.files()).toHaveLength(2);
    await button(page, 'Really delete notes.txt').click();
    await link(page, 'notes.txt').waitFor({ state: 'detached' });
    expect(await session.files()).toMatchObject([{ name: 'passport.txt' }]);

    await confirm(page, 'Delete the recording of this session');
    await page.getByText('It has no recording').waitFor();
    expect((await session.info()).recording).toBe(null);
    expect(await page.getByRole('button', { name: 'Delete the recording' }).count()).toBe(0);

    await confirm(page, 'Delete the session for good');
    await page.getByRole('heading', { name: 'This session was deleted' }).waitFor();
    await expect(session.info()).rejects.toMatchObject({ code: 'session_deleted' });
    await page.reload();
    await page.getByRole('heading', { name: 'This session was deleted' }).waitFor();
    await audit(page, 'deleted');
  });

  test("refusals name the form's fields, a placeholder fits, and an address on this machine is plain HTTP", async () => {
    const page = await signIn(server, undefined, { refusals: ['400'] });
    async function refusal(text) {
      await button(page, 'Hire the computer').click();
      await expect.poll(() => page.getByRole('alert').textContent()).toContain(text);
    }
    await page.getByLabel('By hand').check();
    await addSecret(page, 'my code');
    await refusal("Secret's name (my code): must be a name such as SHOP_PASSWORD");
    await page.getByLabel("Secret's name").fill('CODE');
    await refusal('Typed only on (CODE): nothing says which site this secret is for. Name a site there, or fill in');
    await audit(page, 'refused');
    for (const width of [360, 600, 900, 1280]) {
      await page.setViewportSize({ width, height: 720 });
      const overflow = await page.getByLabel('Typed only on').evaluate((input) => {
        input.value = input.placeholder;
        const hidden = input.scrollWidth - input.clientWidth;
        input.value = '';
        return hidden;
      });
      expect(overflow, `at ${width} px`).toBe(0);
    }
    await page.getByLabel('Start page').fill('ftp://example.com');
    await page.getByLabel('Only these sites').fill('not/a/site');
    await refusal('Start page: ');
    expect(await page.getByRole('alert').textContent()).toContain('; Only these sites: ');

    await page.getByLabel('Only these sites').clear();
    await page.getByLabel('Start page').fill(site.endpoint);
    await button(page, 'Hire the computer').click();
    await page.waitForURL(/\/live\//);
    const session = computer.getSession(page.url().split('/').at(-1));
    await expect.poll(async () => (await session.observe()).url).toBe(`http://${site.endpoint}/`);
    await page.close();
    await session.stop();
  });

  test('a desktop keeps the profile, its secrets go anywhere, and it records them only if asked', async () => {
    // The form only needs the agent to offer a desktop, and the hire is answered here without starting one.
    const sent = [];
    async function prepare(page) {
      await page.route('**/api/agents?*', async (route) => {
        const { agents } = await (await route.fetch()).json();
        await route.fulfill({ json: { agents: agents.map((agent) => ({ ...agent, tiers: ['browser', 'desktop'] })) } });
      });
      await page.route('**/api/sessions', (route) => {
        sent.push(route.request().postDataJSON());
        return route.fulfill({ status: 503, json: { error: 'at_capacity', message: 'Full.' } });
      });
    }
    const page = await signIn(server, undefined, { prepare, refusals: ['503'] });
    const record = page.getByRole('checkbox', { name: /^Record/ });
    async function hire() {
      sent.length = 0;
      await button(page, 'Hire the computer').click();
      await expect.poll(() => sent).toHaveLength(1);
      return sent[0];
    }
    await page.getByLabel('By hand').check();
    await page.getByLabel('Profile', { exact: true }).fill('shop');
    await addSecret(page, 'CODE');
    expect(await record.isChecked()).toBe(true);
    await hire();
    await page.getByRole('alert').waitFor();

    await page.getByRole('radio', { name: 'Desktop' }).check();
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await page.getByText('a model sees it if the screen shows it').waitFor();
    await page.getByText('A desktop can type it in any window').waitFor();
    expect(await record.isChecked()).toBe(false);
    expect(await page.getByLabel(/Typed only on/).count()).toBe(0);
    await audit(page, 'desktop');
    const request = await hire();
    expect(request).toMatchObject({ tier: 'desktop', record: false, saveProfile: true });
    expect([request.profile, request.secrets]).toEqual(['shop', { CODE: { value: 'plum-9931', domains: ['*'] } }]);
    await record.check();
    expect((await hire()).record).toBe(true);

    await page.getByRole('radio', { name: 'Browser' }).check();
    await page.getByLabel('Typed only on').waitFor();
    expect((await hire()).secrets).toEqual({ CODE: { value: 'plum-9931' } });
  });
});
