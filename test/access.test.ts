import { statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { freePort } from './support/loopback.ts';
import { noBrowser, serve, watch } from './support/server.ts';

describe.skipIf(noBrowser)('access', () => {
  let server;
  let session;

  beforeAll(async () => {
    const port = String(await freePort());
    server = await serve(['--price', '0', '--port', port, '--allow-private', `127.0.0.1:${port}`]);
    session = await server.hire();
  });

  async function signIn() {
    expect((await server.api.post('/api/sign-in-links', { accountId: 'acc_other' })).status).toBe(400);
    const link = (await server.api.post('/api/sign-in-links')).body.url;
    const open = async () => (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie');
    return { setCookie: await open(), secondTime: await open() };
  }

  test("the owner's key and the master key are for this user alone", () => {
    for (const name of ['owner.key', 'master.key'])
      expect(statSync(join(server.dataDir, name)).mode & 0o777).toBe(0o600);
  });

  test('a free agent needs an API key, and a wrong key is refused', async () => {
    expect((await server.as().post('/api/sessions', {})).status).toBe(401);
    expect((await server.as('ac_key_wrong').get('/api/sessions')).status).toBe(401);
    expect((await server.as(session.token).post('/api/sessions', {})).status).toBe(401);
  });

  test("the server's own port is refused even when it is allowed", async () => {
    const { status, body } = await session.act({ type: 'navigate', url: `${server.url}/api/agents` });
    expect({ status, message: body.message }).toEqual({ status: 403, message: expect.stringContaining('own port') });
  });

  test('a private session is a 404 to strangers, and a public one can only be watched', async () => {
    const shown = await server.hire({ visibility: 'public' });
    for (const stranger of [server.as(), server.as(shown.token)]) {
      for (const route of ['', '/events', '/stream', '/observation', '/files']) {
        expect((await stranger.get(session.path + route)).status).toBe(404);
      }
    }
    expect((await server.as().get(shown.path)).body).not.toHaveProperty('token');
    expect((await server.as().get(`${shown.path}/observation`)).status).toBe(403);
    expect((await server.as().get('/api/sessions')).body.sessions.map(({ id }) => id)).toEqual([shown.id]);
  });

  test('a watch token reads, and does nothing else', async () => {
    const watcher = server.as(session.watchToken);
    for (const route of ['', '/events']) expect((await watcher.get(session.path + route)).status).toBe(200);
    for (const route of ['/observation', '/screenshot', '/files', '/playbook']) {
      expect((await watcher.get(session.path + route)).status).toBe(403);
    }
    for (const route of ['/control', '/actions', '/stop', '/tokens', '/secrets', '/instructions', '/control-links']) {
      expect((await watcher.post(session.path + route, {})).status).toBe(403);
    }
  });

  test('only a watch token may stand in a URL', async () => {
    const statusWith = async (secret) => (await server.as().get(`${session.path}?token=${secret}`)).status;
    expect(await Promise.all([session.watchToken, session.token, server.apiKey].map(statusWith))).toEqual([
      200, 401, 401,
    ]);
  });

  test('a token that is revoked or expires stops working, and its stream closes', async () => {
    const mint = async (ttlS) => (await session.post('/tokens', { scopes: ['watch'], ttlS })).body;
    const [revoked, brief] = [await mint(600), await mint(1)];
    const streams = await Promise.all(
      [revoked, brief].map(({ token }) => watch(`${server.url}${session.path}/stream?token=${token}`)),
    );
    expect(streams[0].status).toBe(200);
    expect((await session.delete(`/tokens/${revoked.id}`)).status).toBe(204);
    await Promise.all(streams.map((stream) => stream.closed));
    for (const { token } of [revoked, brief]) {
      await expect.poll(async () => (await server.as(token).get(session.path)).status).toBe(401);
    }
  });

  test('a control link works once, and its ticket is no credential', async () => {
    const ticket = new URL(session.controlUrl).searchParams.get('ticket');
    expect((await server.as(ticket).get(session.path)).status).toBe(401);
    expect(
      (await fetch(`${server.url}/sign-in?ticket=${ticket}`, { redirect: 'manual' })).headers.has('set-cookie'),
    ).toBe(false);
    const { token } = (await server.as().post('/api/tickets', { ticket })).body;
    expect((await server.as(token).get(session.path)).body.access).toBe('control');
    expect((await server.as().post('/api/tickets', { ticket })).status).toBe(401);
  });

  test('a sign-in link works once, and its cookie only from our own origin', async () => {
    const { setCookie, secondTime } = await signIn();
    expect(setCookie).toMatch(/HttpOnly.*SameSite=Strict/);
    expect(secondTime).toBeNull();
    const cookie = setCookie.split(';')[0];
    const post = async (headers) =>
      (await server.as().post(`${session.path}/tokens`, {}, { cookie, ...headers })).status;
    expect(await post({ origin: server.url })).toBe(201);
    for (const origin of ['http://127.0.0.1:1', 'https://other.example', 'null'])
      expect(await post({ origin })).toBe(403);
    expect(await post({})).toBe(403);
    expect(
      (await server.as().get(`${session.path}/screenshot`, { cookie, 'sec-fetch-site': 'same-site' })).status,
    ).toBe(403);

    await server.as().post('/api/sign-out', {}, { cookie, origin: server.url });
    expect(await post({ origin: server.url })).toBe(404);
  });

  test('tokens work from other origins, and cookies are never offered to them', async () => {
    const { headers } = await session.get('', { origin: 'https://other.example' });
    expect(headers.get('access-control-allow-origin')).toBe('*');
    expect(headers.has('access-control-allow-credentials')).toBe(false);
  });

  test('a name that the operator did not give is refused', async () => {
    const statusAs = (host) =>
      new Promise((resolve) => {
        request(`${server.url}/api/agents`, { headers: { host } }, (response) =>
          resolve(response.resume().statusCode),
        ).end();
      });
    expect(await statusAs('rebound.example')).toBe(403);
    expect(await statusAs('localhost')).toBe(200);
  });

  test('an oversized body is refused, and /openapi.json describes the routes', async () => {
    expect((await server.api.post('/api/sessions', { task: 'x'.repeat(1_100_000) })).status).toBe(413);
    const { paths } = (await server.as().get('/openapi.json')).body;
    expect(paths['/api/sessions'].post.requestBody.content['application/json'].schema.properties).toHaveProperty(
      'startUrl',
    );
    expect(paths).toHaveProperty(['/api/sessions/{id}/minutes/{n}']);
  });
});
