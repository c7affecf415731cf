import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { verifyReceipt } from '../src/sdk/index.ts';
import { startHostSite } from './support/embed-pages.ts';
import { audit, button, clickButton, colourOf, controlToken, embedRig, stateOf } from './support/embed-rig.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';

test('the script is under 20 KB gzipped, and the module loads under Node', async () => {
  const script = readFileSync(new URL('../dist/bundles/embed/embed.js', import.meta.url));
  expect(gzipSync(script).length).toBeLessThan(20_000);
  const { defineAgentSession } = await import('../dist/embed/index.js');
  expect(defineAgentSession()).toBeUndefined();
});

describe.skipIf(noBrowser)('<agent-session>', () => {
  const rig = embedRig(['--max-sessions', '1']);

  test('shows a queued session start, work and complete, and hands over a receipt that verifies', async () => {
    const first = await rig.hire('/colours');
    const { demo } = (await rig.server.api.get('/api/server')).body;
    const session = await rig.hire('', { ...demo, queueTimeoutS: 80, keepAlive: true, record: true });
    const page = await rig.embed(session, { token: session.token });
    await page.getByText('Getting a computer ready').waitFor();
    await audit(page, 'provisioning');
    await page.evaluate(() => {
      window.heard = [];
      addEventListener('session:event', ({ detail }) => window.heard.push(detail.kind));
      addEventListener('session:end', ({ detail }) => window.heard.push(detail.endReason));
    });
    await first.stop();
    await page.getByText('Latest result').waitFor();
    await page.getByRole('log').getByText('Place order').waitFor();
    await page.locator('.cost').getByText('0.02 test USDC').waitFor();
    await page.getByRole('img').waitFor();
    await audit(page, 'live');

    await button(page, 'Copy the watch link').click();
    await page.getByText('Watch link copied').waitFor();
    const link = new URL(await page.evaluate(() => navigator.clipboard.readText()));
    expect(link.origin + link.pathname).toBe(`${rig.server.url}/live/${session.id}`);
    expect((await rig.server.as().get(session.path + link.search)).body.access).toBe('watch');
    await button(page, 'Full screen').click();
    await page.locator('.frame:fullscreen').waitFor();
    await button(page, 'Full screen').click();
    await page.locator('.frame:not(:fullscreen)').waitFor();

    await button(page, 'Stop').click();
    expect((await session.info()).status).toBe('live');
    await button(page, 'Confirm stop').click();
    await page.getByText('Completed').waitFor();
    await page.getByText('"total": "$38.00"').waitFor();
    await audit(page, 'completed');
    const [file] = await Promise.all([page.waitForEvent('download'), button(page, 'Download receipt').click()]);
    const jwks = (await rig.server.api.get('/.well-known/jwks.json')).body;
    expect((await verifyReceipt(JSON.parse(readFileSync(await file.path())), jwks)).sessionId).toBe(session.id);
    expect(await page.evaluate(() => window.heard)).toEqual(expect.arrayContaining(['action', 'payment', 'stopped']));
  });

  test('a session that is not there, or a server that is no URL, is said so', async () => {
    rig.expectedErrors = /404/;
    const page = await rig.embed({ id: 'ses_none', watchToken: '' });
    await page.getByText('Session not found').waitFor();
    await audit(page, 'not-found');
    await page.locator('agent-session').evaluate((element) => element.setAttribute('server', 'nonsense'));
    await page.getByText('This session cannot be shown').waitFor();
  });

  test('parts can be hidden and themed', async () => {
    const session = await rig.hire('/colours');
    const page = await rig.embed(session);
    await clickButton(session, 'Green');
    const element = page.locator('agent-session');
    for (const name of ['time', 'cost', 'control', 'cursor', 'steps', 'address', 'controls', 'header']) {
      await page.locator(`[part="${name}"]`).waitFor({ state: name === 'cursor' ? 'attached' : 'visible' });
      await element.evaluate((node, hidden) => node.setAttribute('hide', hidden), name);
      expect(await page.locator(`[part="${name}"]`).evaluate((node) => node.checkVisibility()), name).toBe(false);
    }
    await element.evaluate((node) => node.style.setProperty('--agent-bg', 'rgb(1, 2, 3)'));
    const style = await page.locator('.frame').evaluate((frame) => getComputedStyle(frame).background);
    expect(style).toContain('rgb(1, 2, 3)');
  });

  test("a ticket gives control, and slotted content takes the picture's place and its input", async () => {
    const session = await rig.hire('/colours');
    const ticket = new URL(session.controlUrl).searchParams.get('ticket');
    const page = await rig.embed(session, { token: '', attributes: `ticket="${ticket}"` });
    await button(page, 'Take over').click();
    const keyboard = page.getByLabel("The computer's keyboard");
    await keyboard.waitFor({ state: 'attached' });
    await page.locator('agent-session').evaluate((element) => {
      element.append(Object.assign(document.createElement('div'), { id: 'own', slot: 'screen' }));
    });
    await keyboard.waitFor({ state: 'detached' });
    expect(await page.locator('#own').boundingBox()).toEqual(await page.locator('.screen').boundingBox());
    await page.locator('#own').evaluate((element) => element.remove());
    await keyboard.waitFor({ state: 'attached' });
  });

  test('the scene is fetched only once a page has one of its elements', async () => {
    const [session, network] = [await rig.hire('/colours'), await rig.network()];
    const page = await rig.embed(session, { via: network, attributes: 'video=""' });
    await page.getByRole('img').waitFor();
    expect(network.requests.filter((line) => line.includes('/scene/'))).toEqual([]);
    await page.evaluate(() =>
      document.body.append(Object.assign(document.createElement('agent-3d'), { hidden: true })),
    );
    await expect.poll(() => page.evaluate(() => customElements.get('agent-stage') !== undefined)).toBe(true);
  });

  test('the owner instructs the agent, whose words stay text; a failure says what to do', async () => {
    const markup = '<img src=x onerror="throw 1">';
    const green = call('click', { target: { role: 'button', name: 'Green' } });
    const model = await startModelServer([green, finish(`Done ${markup}`)]);
    const flags = ['--price', '0', '--allow-private', rig.site.endpoint, '--model-base-url', model.baseUrl];
    const server = await serve(flags, { env: { ANTHROPIC_API_KEY: 'key' } });
    const session = await server.hire({ startUrl: `${rig.site.url}/colours`, record: false });
    const page = await rig.embed(session, { token: session.token, via: server });
    await page.getByLabel('Tell the agent').fill('Make it green');
    await page.keyboard.press('Enter');
    await page.getByText(`Done ${markup}`).waitFor();
    await expect.poll(() => colourOf(page)).toBe('green');

    await model.close();
    const failing = await server.hire({ task: 'Find the cheapest teapot and put it in the cart', record: false });
    await page.locator('agent-session').evaluate((node, next) => void Object.assign(node, next), {
      sessionId: failing.id,
      token: failing.token,
    });
    await page.getByText("Check the model's name, key and quota").waitFor({ timeout: 80_000 });
    await audit(page, 'failed');
    await server.stop();
  });

  describe('in an iframe', () => {
    test('an allowed site sends a control token by message, and hears events', async () => {
      const session = await rig.hire('/colours');
      const { page, hears, command } = await rig.frame(rig.host, `/embed/${session.id}?auth=message&hide=steps,cost`);
      await hears({ source: 'agent-computer', type: 'ready' });
      await command('setToken', await controlToken(session));
      await button(page.frameLocator('iframe'), 'Take over').waitFor();
      expect((await command('getState')).result).toMatchObject({ phase: 'live', session: { access: 'control' } });
      await command('takeOver');
      await hears({ type: 'session:control', detail: { status: 'holding' } });
      await command('handBack');
      await expect.poll(async () => (await session.info()).control.holder).toBeNull();
      expect((await command('remove')).error.message).toContain('There is no command "remove"');
      rig.expectedErrors = /403/;
      expect((await command('stop')).error.code).toBe('forbidden');
      await session.stop();
      await hears({ type: 'session:end' });
    });

    test("a control link's ticket gives control, also after a reload", async () => {
      const session = await rig.hire('/colours');
      const page = await rig.visit(session.controlUrl.replace('/live/', '/embed/'));
      await button(page, 'Take over').waitFor();
      await page.reload();
      await button(page, 'Take over').waitFor();
    });

    test('a control token in the URL is not used, and bad queries are named', async () => {
      rig.expectedErrors = /404/;
      const session = await rig.hire('/colours');
      const { page, hears } = await rig.frame(rig.host, `/embed/${session.id}?token=${await controlToken(session)}`);
      await hears({ type: 'session:error', detail: expect.objectContaining({ code: 'unauthorized' }) });
      await page.frameLocator('iframe').getByText('Session not found').waitFor();
      const { status, body } = await rig.server.as().get(`/embed/${session.id}?view=4d`);
      expect([status, body.message]).toEqual([400, expect.stringContaining('view')]);
    });

    test('any other site can neither frame it nor command it', async () => {
      rig.expectedErrors = /frame-ancestors/;
      const [session, stranger] = [await rig.hire('/colours'), await startHostSite()];
      const path = `/embed/${session.id}?token=${session.watchToken}`;
      const { page, heard } = await rig.frame(stranger, path);
      await expect.poll(() => rig.errors.join()).toContain('frame-ancestors');

      // A window that it opened is not framed, so only the bridge's own check stands in the way.
      const opening = page.waitForEvent('popup');
      await page.evaluate((url) => void Object.assign(window, { popup: open(url) }), rig.server.url + path);
      const popup = await opening;
      await popup.getByText('Live', { exact: true }).waitFor();
      await popup.evaluate(() => addEventListener('message', () => Object.assign(window, { hasHeard: true })));
      await page.evaluate(() =>
        window.popup.postMessage({ source: 'agent-computer', type: 'command', command: 'pause' }, '*'),
      );
      await expect.poll(() => popup.evaluate(() => window.hasHeard)).toBe(true);
      expect((await stateOf(popup)).isPaused).toBe(false);
      expect(await heard()).toEqual([]);
      await stranger.close();
    });

    test("the cookie serves on the server's own origin, and not inside another site's frame", async () => {
      rig.expectedErrors = /404/;
      const session = await rig.hire('/colours');
      const url = `${rig.server.url}/embed/${session.id}`;
      const page = await rig.visit((await rig.server.api.post('/api/sign-in-links')).body.url);
      await expect.poll(() => page.context().cookies()).toHaveLength(1);
      await page.goto(url);
      await button(page, 'Take over').click();
      await button(page, 'Hand back').click();
      await page.goto(rig.host.publish(rig.server.url, `<iframe src="${url}"></iframe>`));
      await page.frameLocator('iframe').getByText('Session not found').waitFor();
    });
  });
});
