import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { rawClient } from './support/cdp-client.ts';
import { noBrowser, serve, watch } from './support/server.ts';
import { startSmallSite } from './support/small-site.ts';

const bearer = (secret) => ({ authorization: `Bearer ${secret}` });

describe.skipIf(noBrowser)('the CDP route', () => {
  let site;
  let server;
  const cdpOf = (session) => `${server.url.replace('http', 'ws')}${session.path}/cdp`;
  const ticketFor = async (session) => (await session.post('/cdp-tickets')).body.cdpUrl;

  beforeAll(async () => {
    site = await startSmallSite();
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
  });

  afterAll(() => site.close());

  test('Playwright connects by header, is watched and logged, and is cut off at the end', async () => {
    const session = await server.hire();
    const stream = await watch(session.streamUrl);
    const browser = await chromium.connectOverCDP(cdpOf(session), { headers: bearer(session.token) });
    await expect.poll(() => stream.frame.length).toBeGreaterThan(0);
    const blank = stream.frame.at(-1).data;
    const page = await browser.newPage();
    await page.goto(site.url);
    await page.getByText('Add one').click();
    expect((await session.get('/observation')).body.text).toContain('Count: 1');
    await expect.poll(() => stream.frame.at(-1).data).not.toBe(blank);

    await session.stop();
    await expect.poll(() => browser.isConnected()).toBe(false);
    expect(await session.events()).toContainEqual(
      expect.objectContaining({ kind: 'action', summary: expect.stringMatching(/^Click .*CDP/), ok: true }),
    );
    await expect(rawClient(cdpOf(session), bearer(session.token))).rejects.toThrow(/409/);
    expect((await session.get('/playbook')).body.message).toMatch(/driven over CDP/);
  });

  test('a ticket lets Puppeteer in once, to its own session only, and is no control link', async () => {
    const [session, other] = [await server.hire({ startUrl: site.url }), await server.hire()];
    const url = await ticketFor(session);
    const ticket = new URL(url).searchParams.get('ticket');
    expect((await server.as().post('/api/tickets', { ticket })).status).toBe(401);
    const browser = await puppeteer.connect({ browserWSEndpoint: url });
    expect(await (await browser.pages())[0].title()).toBe('Counter');
    await browser.close();
    expect((await session.info()).status).toBe('live');
    await expect(rawClient(url)).rejects.toThrow(/401/);
    await expect(rawClient((await ticketFor(session)).replace(session.id, other.id))).rejects.toThrow(/401/);
    await Promise.all([session.stop(), other.stop()]);
  });

  test('watchers, controllers, cookies and other host names are refused', async () => {
    const session = await server.hire({ visibility: 'public' });
    const url = cdpOf(session);
    const { token: controlToken } = (await session.post('/tokens', { scopes: ['control'] })).body;
    const link = (await server.api.post('/api/sign-in-links', {})).body.url;
    const cookie = (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie').split(';')[0];
    expect((await server.as().get('/api/me', { cookie })).status).toBe(200);

    for (const headers of [{}, bearer(session.watchToken), bearer(controlToken), { cookie, origin: server.url }]) {
      await expect(rawClient(url, headers)).rejects.toThrow(/403/);
    }
    await expect(rawClient(`${url}?token=${session.token}`)).rejects.toThrow(/403/);
    await expect(rawClient(url + new URL(session.controlUrl).search)).rejects.toThrow(/401/);
    await expect(rawClient(url, { ...bearer(session.token), host: 'other.example' })).rejects.toThrow(/403/);
    expect((await server.as(controlToken).post(`${session.path}/cdp-tickets`)).status).toBe(403);
    expect((await session.get('/cdp')).body.message).toMatch(/is a WebSocket/);
    await session.stop();
  });

  test("revoking a key cuts off its clients and voids its tickets, and leaves others'", async () => {
    const session = await server.hire();
    const key = (await server.api.post('/api/keys', {})).body;
    const ticket = async () => (await server.as(key.key).post(`${session.path}/cdp-tickets`)).body.cdpUrl;
    const clients = [await rawClient(cdpOf(session), bearer(key.key)), await rawClient(await ticket())];
    const [unused, kept] = [await ticket(), await rawClient(await ticketFor(session))];
    await server.api.delete(`/api/keys/${key.id}`);
    for (const client of clients) expect(await client.closed).toMatch(/revoked/);
    await expect(rawClient(unused)).rejects.toThrow(/401/);
    expect((await kept.send('Browser.getVersion')).product).toMatch(/Chrom/);
    await session.stop();
  });

  test('secrets cut off a client, and refuse the next', async () => {
    const session = await server.hire();
    const client = await rawClient(await ticketFor(session));
    await session.post('/secrets', { secrets: { PIN: { value: '9876', domains: ['*'] } } });
    expect(await client.closed).toMatch(/Secrets were added/);
    await expect(rawClient(cdpOf(session), bearer(session.token))).rejects.toThrow(/403/);
    expect((await session.post('/cdp-tickets')).body.message).toMatch(/with secrets refuses CDP/);
    await session.stop();
  });

  test('commands keep a session from going idle, and a silent connection does not', async () => {
    const session = await server.hire({ idleTimeoutS: 5 });
    const client = await rawClient(await ticketFor(session));
    const until = Date.now() + 6500;
    await expect.poll(() => client.send('Browser.getVersion').then(Date.now), { interval: 200 }).toBeGreaterThan(until);
    expect((await session.ended()).endReason).toBe('idle');
    await client.closed;
  });

  test('a request that offers another upgrade is served as plain HTTP, body and all', async () => {
    const headers = { ...bearer(server.apiKey), connection: 'Upgrade', upgrade: 'h2c' };
    const sent = request(`${server.url}/api/keys`, { method: 'POST', headers }).end('{"name":"offered"}');
    const [response] = await once(sent, 'response');
    expect(await json(response)).toMatchObject({ name: 'offered' });
  });
});
