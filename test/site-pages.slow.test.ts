import { beforeAll, describe, expect, test } from 'vitest';
import { openSite } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';
import { button, flawsOf, signIn } from './support/site.ts';

const TABS = ['', '/sessions', '/wallet', '/keys', '/profiles', '/secrets', '/playbooks', '/embed'].map(
  (tab) => `/dashboard${tab}`,
);
const PAGES = [
  '/live',
  '/hire',
  '/agents',
  '/agents/default',
  ...TABS,
  '/computer',
  '/verify',
  '/docs/api',
  '/reference',
];

const ASKS = `<input aria-label="Note" autofocus oninput="document.title = this.value"
  onkeydown="if (event.key === '?') { event.preventDefault(); alert('Hello') }">`;

describe.skipIf(noBrowser)('the whole site', () => {
  let server;
  let site;

  beforeAll(async () => {
    site = await openSite();
    server = await serve(['--allow-private', site.endpoint]);
  });

  test.each([
    [360, 'dark'],
    [1440, 'light'],
  ])(
    'at %i px and %s, every page passes axe, fits, and links only to what is there',
    async (width, colorScheme) => {
      const page = await signIn(server, undefined, { viewport: { width, height: 700 }, colorScheme });
      const links = new Set();
      for (const path of PAGES) {
        await page.goto(server.url + path);
        expect(await flawsOf(page), path).toEqual([]);
        for (const href of await page.locator('a[href]').evaluateAll((all) => all.map((a) => a.href.split('#')[0])))
          links.add(href);
      }
      const docs = (await server.api.get('/manual/contents.json')).body.map(({ name }) => `/docs/${name}`);
      for (const href of [...links].filter((each) => each.startsWith(server.url))) {
        const { pathname } = new URL(href);
        if (pathname.startsWith('/docs/')) expect(docs).toContain(pathname);
        expect((await server.api.get(pathname)).status, href).toBe(200);
      }
    },
    180_000,
  );

  test("the theater's 3D view shares the viewer's connection, and takes keys again after a dialog", async () => {
    const session = await server.hire({ startUrl: site.add(ASKS), record: false });
    await session.act({ type: 'click', target: { role: 'textbox', name: 'Note' } });
    const page = await signIn(server, `/live/${session.id}`, { viewport: { width: 420, height: 800 } });
    const show = (name) => page.getByRole('radiogroup', { name: 'View' }).getByText(name).click();
    const flat = page.getByRole('img', { name: "The agent's screen" });
    await flat.waitFor();
    const view = await page.locator('agent-session').evaluateHandle((node) => node.view);
    await page.getByLabel('Tell the agent').waitFor({ state: 'hidden' });

    await show('3D');
    await page.getByRole('img', { name: 'A 3D view of the agent' }).waitFor();
    expect(page.url()).toContain('view=3d');
    expect(await page.locator('agent-3d').evaluate((node, first) => node.view === first, view)).toBe(true);
    await button(page, 'Take over').click();
    await page.locator('agent-3d textarea:focus').waitFor({ state: 'attached' });
    await page.keyboard.type('a?');
    await button(page, 'OK').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.keyboard.type('b');

    await show('Screen');
    await flat.waitFor();
    await page.locator('textarea:focus').waitFor({ state: 'attached' });
    await page.keyboard.type('c');
    await button(page, 'Hand back').click();
    await expect.poll(async () => (await session.get('/observation')).body.title).toBe('abc');
    await page.close();
    await session.stop();
  });
});
