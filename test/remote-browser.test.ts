import { chromium as playwright } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { rawClient } from './support/cdp-client.ts';
import { noChains } from './support/chains.ts';
import { freePort } from './support/loopback.ts';
import { claim, openSite, refusal, runtimeFor } from './support/pages.ts';
import { startChromium, startSteelStandIn } from './support/remote-browser.ts';
import { noBrowser, runCli, serve, watch } from './support/server.ts';
import { ADD_ONE, startSmallSite, typeNote } from './support/small-site.ts';

describe.skipIf(noBrowser)('remote browsers', () => {
  let site;
  let chromium;
  const textOf = async (session, action) => (await session.act(action)).body.observation.text;
  const visit = (session, path) => textOf(session, { type: 'navigate', url: site.url + path });

  async function contextCount() {
    const direct = await rawClient(chromium.socketUrl);
    const { browserContextIds } = await direct.send('Target.getBrowserContexts');
    direct.socket.close();
    return browserContextIds.length;
  }

  beforeAll(async () => {
    [site, chromium] = await Promise.all([startSmallSite(), startChromium()]);
  });

  afterAll(() => Promise.all([site.close(), chromium.close()]));

  describe.skipIf(noChains)('--remote-cdp', () => {
    let server;

    beforeAll(async () => {
      server = await serve(['--remote-cdp', chromium.url]);
    });

    test('a paid session is driven, watched and taken over, and its receipt says what was lost', async () => {
      const session = await server.hire({ startUrl: site.url, viewport: { width: 900, height: 600 } });
      const stream = await watch(session.streamUrl);
      expect(await textOf(session, ADD_ONE)).toContain('Count: 1');
      expect(await textOf(session, typeNote('héllo'))).toContain('Echo: héllo');
      await visit(session, '/me');
      expect(await textOf(session, { type: 'back' })).toContain('Add one');
      expect(await textOf(session, ADD_ONE)).toMatch(/Count: [12]/);
      await expect.poll(() => stream.frame.at(-1)?.width).toBe(900);
      const { fence } = (await session.post('/control')).body;
      expect((await session.act(ADD_ONE)).body.error).toBe('control_held');
      expect((await session.act({ ...ADD_ONE, fence })).status).toBe(200);

      const { receipt } = await session.stop();
      expect(receipt).toMatchObject({ isolation: 'remote', minutesBilled: 1 });
      expect(receipt.lostGuarantees).toEqual(expect.arrayContaining(['jail', 'egress_policy', 'file_transfer']));
      expect(await contextCount()).toBe(0);
    });

    test("sessions see nothing of each other's cookies or pages, also over CDP", async () => {
      const [first, second] = [await server.hire(), await server.hire()];
      await visit(first, '/login');
      expect(await visit(first, '/me')).toContain('cookie-value-9');
      expect(await visit(second, '/me')).toContain('a stranger');

      const cdpUrl = async (session) => (await session.post('/cdp-tickets')).body.cdpUrl;
      const [own, other] = [await rawClient(await cdpUrl(first)), await rawClient(await cdpUrl(second))];
      const [{ targetId, browserContextId }] = (await own.send('Target.getTargets')).targetInfos;
      await other.send('Target.setDiscoverTargets', { discover: true });
      await other.send('Target.getTargets');
      await expect(other.send('Target.attachToTarget', { targetId, flatten: true })).rejects.toThrow(/No target/);
      await expect(other.send('Storage.getCookies', { browserContextId })).rejects.toThrow(/browser context/);
      expect(JSON.stringify(other.messages)).not.toContain(targetId);

      const [context] = (await playwright.connectOverCDP(await cdpUrl(second))).contexts();
      expect((await first.act({ type: 'tab', op: 'new', url: site.url })).status).toBe(200);
      expect(await context.cookies()).toEqual([]);
      expect(context.pages()).toHaveLength(1);
      await Promise.all([first.stop(), second.stop()]);
    });

    test.each([
      ['allowDomains', ['shop.example']],
      ['allowDomains', []],
      ['denyDomains', ['shop.example']],
      ['proxy', 'http://proxy.example:8080'],
    ])('%s %j is refused before any payment is asked for', async (field, value) => {
      const { status, body } = await server.as().post('/api/sessions', { [field]: value });
      expect({ status, detail: body.detail }).toEqual({ status: 400, detail: { field } });
    });

    test('a killed server leaves no context behind', async () => {
      await server.hire();
      expect(await contextCount()).toBe(1);
      await server.stop('SIGKILL');
      await expect.poll(contextCount).toBe(0);
    });
  });

  test('downloads and uploads fail in words, and logins can be saved and loaded', async () => {
    const pages = await openSite();
    const runtime = await runtimeFor([], { remote: { kind: 'cdp', url: chromium.socketUrl } });
    const session = await claim(runtime);
    const file = pages.add((_request, response) =>
      response.writeHead(200, { 'content-disposition': 'attachment; filename=a.txt' }).end('a'),
    );
    await session.go(pages.add(`<a href="${file}">Get</a><input type="file" aria-label="File">`));
    await session.click('link', 'Get');
    await expect.poll(() => session.events.find(({ code }) => code === 'download_failed')?.message).toMatch(/remote/);
    await session.driver.writeFile('b.txt', Buffer.from('b'));
    const { ref } = (await session.driver.observe()).elements.at(-1);
    await expect(session.act({ type: 'upload', ref, files: ['b.txt'] })).rejects.toMatchObject(
      refusal('action_failed', /remote browser/),
    );

    await session.go(`${site.url}/login`);
    const next = await claim(runtime, { storage: await session.computer.exportStorage() });
    expect((await next.go(`${site.url}/me`)).text).toContain('cookie-value-9');
    await runtime.close();
  });

  test('a browser that goes away is lost, and one that is not there fails without naming its address', async () => {
    const doomed = await startChromium();
    const { computer } = await claim(await runtimeFor([], { remote: { kind: 'cdp', url: doomed.url } }));
    await doomed.close();
    expect((await computer.ended).reason).toBe('lost');

    const url = `ws://127.0.0.1:${await freePort()}/?token=operators-own`;
    const error = await claim(await runtimeFor([], { remote: { kind: 'cdp', url } })).catch((cause) => cause);
    expect(error.code).toBe('start_failed');
    expect(error.message).not.toMatch(/127|operators-own/);
  });

  test("Steel serves one session at a time, each released before the next, and never in another program's place", async () => {
    const steel = await startSteelStandIn(chromium);
    const server = await serve(['--price', '0', '--max-sessions', '8', '--steel-url', steel.url]);
    const first = await server.hire({ startUrl: `${site.url}/login` });
    expect((await server.api.post('/api/sessions', {})).body.error).toBe('at_capacity');
    const queued = await server.hire({ queueTimeoutS: 60 });
    expect((await first.stop()).receipt.isolation).toBe('remote');
    await expect.poll(async () => (await queued.info()).status).toBe('live');
    expect(await visit(queued, '/me')).toContain('a stranger');
    await queued.stop();
    expect(steel.calls).toEqual(['create', 'release', 'create', 'release']);

    steel.active = { id: '11111111-1111-4111-8111-111111111111', status: 'live' };
    expect((await server.api.post('/api/sessions', {})).body.error).toBe('start_failed');
    expect(steel.calls).toHaveLength(4);
    await expect.poll(server.logs).toContain("another program's session");
    await server.stop();
    await steel.close();
  });

  test.each([
    [['--remote-cdp', 'localhost:9222'], /--remote-cdp .*must be a ws:/],
    [['--remote-cdp', 'ws://127.0.0.1:1', '--steel-url', 'http://127.0.0.1:1'], /Give one/],
    [['--remote-cdp', 'ws://127.0.0.1:1', '--public-url', 'https://agents.example'], /--allow-unjailed/],
  ])('serve %j is refused', async (flags, message) => {
    const { code, stderr } = await runCli(['serve', '--port', '0', ...flags]);
    expect(code).not.toBe(0);
    expect(stderr).toMatch(message);
  });
});
