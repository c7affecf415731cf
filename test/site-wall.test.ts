import { beforeAll, describe, expect, test } from 'vitest';
import { openSite } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';
import { button, flawsOf, signIn, visit } from './support/site.ts';

describe.skipIf(noBrowser)('the live wall', () => {
  let server;
  let site;

  beforeAll(async () => {
    site = await openSite();
    server = await serve(['--price', '0', '--max-sessions', '2', '--allow-private', site.endpoint]);
  });

  const tilesOn = (page) => page.getByRole('list', { name: 'Live sessions' }).getByRole('listitem');
  const painted = (colour) => site.add(`<body style="background: ${colour}">`);

  /** Red, green and blue in a corner of the first thumbnail, each as 0 or 1. */
  const colourOn = (page) =>
    page.evaluate(() => {
      const image = document.querySelector('.thumbnail img');
      const context = new OffscreenCanvas(9, 9).getContext('2d');
      if (image?.complete) context.drawImage(image, 0, 0);
      return [...context.getImageData(4, 4, 1, 1).data.slice(0, 3)].map((part) => Number(part > 200)).join('');
    });

  test('tiles come, move and go by themselves, over one connection, and only for those who may see them', async () => {
    const requests = [];
    const stranger = await visit(`${server.url}/live`, {
      prepare: (page) => page.on('request', (request) => requests.push(request.url())),
    });
    await stranger.getByText('No agent is working right now').waitFor();
    const owner = await signIn(server, '/live');
    const secret = await server.hire({ record: false });
    const open = await server.hire({ startUrl: painted('#f00'), visibility: 'public', record: false });
    await expect.poll(() => tilesOn(owner).count()).toBe(2);
    await expect.poll(() => colourOn(stranger)).toBe('100');
    expect(await tilesOn(stranger).count()).toBe(1);
    await open.act({ type: 'navigate', url: painted('#00f') });
    await expect.poll(() => colourOn(stranger)).toBe('001');
    await stranger.getByText('0 watching').waitFor();
    const watcher = await visit(open.watchUrl);
    await stranger.getByText('1 watching').waitFor();

    const { fence } = (await open.post('/control')).body;
    await open.act({ type: 'navigate', url: painted('#0f0'), fence });
    await expect.poll(() => colourOn(stranger)).not.toBe('001');
    expect(await colourOn(stranger)).not.toBe('010');
    expect(await flawsOf(owner)).toEqual([]);

    // A watcher counts from its first frames. Its request for video may come later, and cross the session's end.
    await watcher.close();
    await Promise.all([open.stop(), secret.stop()]);
    await stranger.getByText('No agent is working right now').waitFor();
    expect(requests.filter((url) => /\/api\/(live|sessions)/.test(url))).toHaveLength(1);
  });

  test('the wall and the dashboard cope with 500 sessions, and with a very long task', async () => {
    const waiting = { playbook: [{ type: 'wait', ms: 60_000 }], keepAlive: true, queueTimeoutS: 600, record: false };
    for (let first = 0; first < 500; first += 20) {
      await Promise.all(
        Array.from({ length: 20 }, (_, index) => server.hire({ ...waiting, task: `Job ${first + index}` })),
      );
    }
    await server.hire({ ...waiting, task: `100% ${'W'.repeat(5000)}` });
    const page = await signIn(server, '/live', { viewport: { width: 360, height: 700 } });
    // Two are live and 200 wait for capacity. The rest found the queue full, and have ended.
    await page.getByText('202 sessions').waitFor();
    expect(await tilesOn(page).count()).toBe(202);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await tilesOn(page).last().scrollIntoViewIfNeeded();
    await tilesOn(page).last().locator('img').waitFor();

    await page.goto(`${server.url}/dashboard/sessions`);
    const rows = page.getByRole('list', { name: 'Sessions' }).getByRole('listitem');
    await rows.getByText('100% W').waitFor();
    expect(await flawsOf(page)).toEqual([]);
    await button(page, 'Next').click();
    await rows.getByText('100% W').waitFor({ state: 'detached' });
    expect(await rows.count()).toBe(20);
    await page.getByLabel('Search tasks').fill('0%');
    await expect.poll(() => rows.count()).toBe(1);
    await page.getByLabel('Search tasks').fill('jOB 49');
    await expect.poll(() => rows.count()).toBe(11);
    await page.getByLabel('Status').selectOption('Cut off');
    await page.getByText('No session matches').waitFor();
    await server.stop('SIGKILL');
  }, 180_000);
});
