import { createHash, randomBytes } from 'node:crypto';
import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MAX_FILE_BYTES } from '../src/protocol/file.ts';
import { CELL } from './support/embed-pages.ts';
import { audit, button, colourOf, controlToken, embedRig, stateOf } from './support/embed-rig.ts';
import { noWindowed } from './support/pages.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser } from './support/server.ts';

describe.skipIf(noBrowser)('taking over from the element', () => {
  const rig = embedRig();
  const told = (name) => expect.poll(() => rig.site.told[name]);

  async function takeOver(session, options) {
    const page = await rig.embed(session, { token: await controlToken(session), attributes: 'video=""', ...options });
    await button(page, 'Take over').click();
    await button(page, 'Hand back').waitFor();
    await page.getByRole('img').waitFor();
    return page;
  }

  /** Where a point of the computer's screen is in the viewer's page. */
  async function spot(page, x, y) {
    const [box, { screen }] = [await page.getByRole('img').boundingBox(), await stateOf(page)];
    expect(box.width / box.height).toBeCloseTo(screen.width / screen.height, 1);
    return [box.x + (x / screen.width) * box.width, box.y + (y / screen.height) * box.height];
  }
  const clickRow = async (page, top) => page.mouse.click(...(await spot(page, 60, top + 20)));

  test.skipIf(noWindowed)('a person picks a date from a calendar in the picture of a windowed browser', async () => {
    const session = await rig.hire('/date', { windowed: true });
    const page = await takeOver(session);
    const backdrop = () => expect.poll(() => colourOf(page));
    await backdrop().toBe('red');
    await page.mouse.click(...(await spot(page, 788, 415)));
    await backdrop().toBe('other');
    if (process.env.EMBED_SHOTS) await page.screenshot({ path: join(process.env.EMBED_SHOTS, 'calendar.png') });
    await page.mouse.click(...(await spot(page, 668, 552)));
    await told('date').toBe('2030-01-17');
    await backdrop().toBe('red');
  });

  test('a visitor who may take over can reply to the agent instead', async () => {
    const session = await rig.hire('/form', { playbook: [{ type: 'ask_human', reason: 'Which size?' }] });
    const page = await rig.embed(session, { token: await controlToken(session), attributes: 'video=""' });
    await page.getByRole('textbox', { name: 'Reply' }).fill('Large');
    await button(page, 'Reply').click();
    expect((await session.ended()).result.status).toBe('succeeded');
  });

  test('only a visitor who may take over fetches the input code, and control goes back if it cannot be had', async () => {
    const session = await rig.hire('/form');
    const fetched = (page) =>
      page.evaluate(() =>
        performance
          .getEntriesByType('resource')
          .map(({ name }) => name)
          .join(),
      );
    const watcher = await rig.embed(session, { attributes: 'video=""' });
    await watcher.getByRole('img').waitFor();
    expect(await fetched(watcher)).not.toContain('embed-input.js');

    rig.expectedErrors = /Failed to load resource/;
    await watcher.route('**/embed-input.js', (route) => route.abort());
    await watcher
      .locator('agent-session')
      .evaluate((node, token) => Object.assign(node, { token }), await controlToken(session));
    await button(watcher, 'Take over').click();
    await watcher.getByText('The controls could not be loaded').waitFor();
    await expect.poll(async () => (await session.get('')).body.control.holder).toBe(null);
  });

  test("another site's user types a password with a control token, which nobody else sees", async () => {
    const playbook = [
      { type: 'ask_human', reason: 'Sign in to <b>your</b> account, then hand back' },
      { type: 'type', target: { role: 'textbox', name: 'Note' }, text: 'resumed' },
    ];
    const session = await rig.hire('/form', { playbook });
    const watcher = await rig.embed(session, { attributes: 'video=""' });
    const page = await rig.embed(session, { token: await controlToken(session) });
    await page.getByText('The agent needs a person: Sign in to <b>your</b> account').waitFor();
    await page.getByRole('img').waitFor();
    await audit(page, 'needs-a-person');
    expect(await button(page, 'Stop').count()).toBe(0);
    await button(page, 'Take over').click();
    await page.getByText('You have control').waitFor();
    await watcher.getByText('The screen is private').waitFor();
    expect(await button(watcher, 'Take over').count()).toBe(0);
    await audit(page, 'holding');
    await audit(watcher, 'private');

    await clickRow(page, 50);
    await page.keyboard.type('Tr0ub4dor &é3x');
    await page.keyboard.press('Backspace');
    await page.keyboard.press('Enter');
    await told('password').toBe('Tr0ub4dor &é3');

    await page.keyboard.press('Shift+Escape');
    await page.keyboard.press('Enter');
    await told('note').toBe('resumed');
    await watcher
      .getByRole('log')
      .getByText(/^(The agent has control|Control is free)$/)
      .waitFor();
    await session.ended();
    const traces = [await session.events(), (await session.get('/receipt')).body, rig.server.logs()];
    expect(JSON.stringify(traces)).not.toContain('Tr0ub4dor');
  });

  test('an input method commits once, and select all, copy, cut and paste use the real clipboard', async () => {
    const page = await takeOver(await rig.hire('/form'));
    await clickRow(page, 0);
    const cdp = await page.context().newCDPSession(page);
    const compose = (text) => cdp.send('Input.imeSetComposition', { text, selectionStart: 0, selectionEnd: 0 });
    await compose('ni');
    await told('note').toBe('ni');
    await compose('ni hao');
    await cdp.send('Input.insertText', { text: '你好' });
    await compose('x');
    await compose('');
    await page.keyboard.insertText('🙂');
    await page.keyboard.type('!');
    await told('note').toBe('你好🙂!');

    const clipboard = () => expect.poll(() => page.evaluate(() => navigator.clipboard.readText()));
    await page.keyboard.press('Control+a');
    await page.keyboard.press('Control+c');
    await clipboard().toBe('你好🙂!');
    await page.evaluate(() => navigator.clipboard.writeText('مرحبا'));
    await page.keyboard.press('Control+v');
    await told('note').toBe('مرحبا');
    await page.keyboard.type('2');
    await page.keyboard.press('Control+a');
    await page.keyboard.press('Control+x');
    await clipboard().toBe('مرحبا2');
    await told('note').toBe('');
  });

  test('a select, a dialog, a file chooser, tabs and the address bar are usable', async () => {
    const session = await rig.hire('/form');
    await session.put('/files/résumé 1.bin', 'an earlier file');
    const page = await takeOver(session);
    // The list opens over the button below, so the picture changes there.
    const below = () =>
      page.getByRole('img').evaluate((canvas) => canvas.getContext('2d').getImageData(0, 300, 60, 60).data.join());
    const closed = await below();
    await clickRow(page, 250);
    await expect.poll(async () => (await below()) === closed).toBe(false);
    await page.mouse.click(...(await spot(page, 60, 350)));
    await told('size').toBe('Three');
    expect(rig.site.told.under).toBeUndefined();

    await clickRow(page, 100);
    await page.getByRole('dialog').getByText('Your <b>name</b>?').waitFor();
    await audit(page, 'dialog');
    await page.keyboard.type('Grace');
    await page.keyboard.press('Enter');
    await told('prompt').toBe('Grace');
    await page.getByRole('dialog').waitFor({ state: 'detached' });

    await clickRow(page, 150);
    async function choose(path) {
      const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Choose a file').click()]);
      await chooser.setFiles(path);
    }
    const [large, small] = [join(scratchFolder(), 'large.bin'), join(scratchFolder(), 'résumé 1.bin')];
    const bytes = randomBytes(300_000);
    for (const path of [large, small]) writeFileSync(path, bytes);
    truncateSync(large, MAX_FILE_BYTES + 1);
    await choose(large);
    await page.getByText('large.bin is over the limit').waitFor();
    await audit(page, 'chooser');
    await choose(small);
    await told('upload').toBe(createHash('sha256').update(bytes).digest('hex'));
    expect((await session.get('/files')).body.files).toMatchObject([{ size: 15 }, { name: 'résumé 1 (2).bin' }]);
    await page.getByRole('dialog').waitFor({ state: 'detached' });

    const address = page.getByLabel('Address');
    await clickRow(page, 200);
    await expect.poll(() => address.inputValue()).toBe(`${rig.site.url}/colours`);
    await expect.poll(() => colourOf(page)).toBe('red');
    await button(page, 'Close Colours').waitFor();
    await audit(page, 'tabs');
    await button(page, 'Close Colours').click();
    await expect.poll(() => address.inputValue()).toBe(`${rig.site.url}/form`);
    await address.fill(`${rig.site.url}/colours`);
    await address.press('Enter');
    await expect.poll(() => colourOf(page)).toBe('red');
    await button(page, 'Back').click();
    await expect.poll(() => address.inputValue()).toBe(`${rig.site.url}/form`);

    await button(page, 'Hand back').click();
    await expect.poll(() => page.getByPlaceholder('Private address').inputValue()).toBe('');
    await audit(page, 'private-address');
    await expect.poll(async () => (await session.act({ type: 'navigate', url: '/grid' })).status).toBe(200);
    await expect.poll(() => address.inputValue()).toBe(`${rig.site.url}/grid`);
  });

  test.each([
    [1, 300],
    [1.5, 1100],
    [2, 420],
  ])('at scale %s in a viewer %s px high, the cursor and clicks land on the same cell', async (scale, height) => {
    const session = await rig.hire('/grid', { viewport: { width: 800, height: 600, scale } });
    const options = { token: await controlToken(session), deviceScaleFactor: scale };
    const page = await rig.embed(session, { ...options, viewport: { width: 1000, height: 1200 } });
    await page
      .locator('agent-session')
      .evaluate((element, px) => element.style.setProperty('height', px), `${height}px`);
    await page.emulateMedia({ reducedMotion: 'reduce' });
    await page.getByRole('img').waitFor();
    const [picture, screen] = [await page.getByRole('img').boundingBox(), await page.locator('.screen').boundingBox()];
    expect(screen.width - picture.width + screen.height - picture.height, 'it is letterboxed').toBeGreaterThan(100);

    await session.act({ type: 'click', x: 17.5 * CELL, y: 12.5 * CELL });
    await told('click').toEqual([17, 12]);
    await page.locator('.cursor svg').waitFor();
    const { x, y } = await page.locator('.cursor').evaluate((cursor) => cursor.getBoundingClientRect().toJSON());
    rig.site.forget();
    await page.evaluate(() => document.querySelector('agent-session').takeOver());
    await button(page, 'Hand back').waitFor();
    await page.mouse.click(x, y);
    await told('click').toEqual([17, 12]);
    await page.mouse.click(...(await spot(page, 0.5 * CELL, 14.5 * CELL)));
    await told('click').toEqual([0, 14]);
  });

  test('a click after 500 moves, double and right clicks, the wheel and touch arrive, also after a drop', async () => {
    const [session, network] = [await rig.hire('/grid'), await rig.network()];
    const page = await takeOver(session, { via: network, hasTouch: true });
    const at = (column, row) => spot(page, (column + 0.5) * CELL, (row + 0.5) * CELL);
    await page.getByRole('img').evaluate((canvas) => {
      for (let at = 0; at < 500; at++)
        canvas.dispatchEvent(new PointerEvent('pointermove', { clientX: at, clientY: 200 }));
    });
    await page.mouse.dblclick(...(await at(3, 4)));
    await told('dblclick').toEqual([3, 4]);
    await page.mouse.click(...(await at(5, 6)), { button: 'right' });
    await told('contextmenu').toEqual([5, 6]);
    await page.touchscreen.tap(...(await at(7, 8)));
    await told('touch').toEqual([7, 8]);
    await told('click').toEqual([7, 8]);

    await page.evaluate(() => {
      window.statuses = [];
      addEventListener('session:control', ({ detail }) => window.statuses.push(detail.status));
    });
    network.cut('/input');
    await expect.poll(() => page.evaluate(() => window.statuses)).toEqual(['resuming', 'holding']);
    await page.mouse.wheel(0, 240);
    await told('scroll').toBe(240);
  });

  test('a revoked token ends the takeover, and says so', async () => {
    rig.expectedErrors = /401|net::ERR_/;
    const session = await rig.hire('/form');
    const { id, token } = (await session.post('/tokens', { scopes: ['control'] })).body;
    const page = await takeOver(session, { token });
    await session.delete(`/tokens/${id}`);
    await page.getByText('This link no longer works').waitFor();
    expect(await page.getByRole('img').count()).toBe(0);
    expect((await stateOf(page)).takeover).toBe('idle');
    await audit(page, 'revoked');
  });
});
