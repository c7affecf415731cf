import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { AgentComputer, verifyReceipt } from '../src/sdk/index.ts';
import { receiptHash } from '../src/verify/receipt.ts';
import { noChains } from './support/chains.ts';
import { noBrowser, runCli, serve, sessionOf, watch } from './support/server.ts';
import { startSmallSite, typeNote } from './support/small-site.ts';
import { tablesIn } from './support/tables.ts';
import { noFfmpeg } from './support/video.ts';

const MARK = 'mark-of-the-erased';

describe.skipIf(noBrowser || noChains || noFfmpeg)('what a hirer can take back', () => {
  let server;
  let site;

  beforeAll(async () => {
    site = await startSmallSite();
    server = await serve(['--allow-private', site.endpoint]);
    return site.close;
  });

  const hire = (request) => server.hire({ record: false, ...request });
  const cli = (...args) => runCli(['sessions', ...args, '--data-dir', server.dataDir]);
  const statusWith = async (secret, session) => (await server.as(secret).get(session.path)).status;
  const ticketOf = (controlUrl) => ({ ticket: new URL(controlUrl).searchParams.get('ticket') });
  const newKey = async (terms) => (await server.api.post('/api/keys', terms)).body;

  async function recordedSession(request, headers) {
    const session = sessionOf(server.url, await server.api.post('/api/sessions', request, headers));
    await expect.poll(() => existsSync(join(server.dataDir, 'recordings', `${session.id}.ivf`))).toBe(true);
    return session;
  }

  test("a session's tokens and links are listed, and each can be revoked, a link also after it was used", async () => {
    const session = await hire();
    const handle = new AgentComputer(server).getSession(session.id);
    const embed = (await session.post('/tokens', { name: 'Help desk' })).body;
    const { tokens } = await handle.tokens();
    const named = Object.fromEntries(tokens.map((token) => [token.name, token]));
    expect(named).toMatchObject({
      token: { scopes: ['own'] },
      watchToken: { scopes: ['watch'], parentId: named.token.id },
      controlUrl: { kind: 'link', parentId: named.token.id },
      'Help desk': { id: embed.id, parentId: named.token.id },
    });
    for (const { expiresAt } of tokens) expect(Date.parse(expiresAt)).toBeGreaterThan(Date.now());
    expect(JSON.stringify(tokens)).not.toContain('ac_');
    expect((await cli('tokens', session.id)).stdout).toMatch(/^ID +KIND +SCOPES +EXPIRES +NAME\n.*Help desk/s);

    const stream = await watch(session.streamUrl);
    expect((await cli('revoke', session.id, named.watchToken.id)).code).toBe(0);
    await stream.closed;
    const control = (await server.as().post('/api/tickets', ticketOf(session.controlUrl))).body.token;
    expect([await statusWith(session.watchToken, session), await statusWith(control, session)]).toEqual([401, 200]);
    await handle.revokeToken(named.controlUrl.id);
    expect([await statusWith(control, session), await statusWith(embed.token, session)]).toEqual([401, 200]);
    await session.stop();
  });

  test('all that a key made ends with it, and none of it outlasts a key that expires', async () => {
    const { id, key, expiresAt } = await newKey({ ttlS: 600 });
    const session = sessionOf(server.url, await server.as(key).post('/api/sessions', { record: false }));
    const embed = (await session.post('/tokens', { ttlS: 86_400 })).body;
    const control = (await server.as().post('/api/tickets', ticketOf(session.controlUrl))).body;
    const unused = (await server.as(key).post(`${session.path}/control-links`)).body;
    for (const token of (await session.get('/tokens')).body.tokens) expect(token.expiresAt).toBe(expiresAt);
    const stream = await watch(session.streamUrl);

    await server.api.delete(`/api/keys/${id}`);
    await stream.closed;
    for (const secret of [session.token, session.watchToken, embed.token, control.token]) {
      expect(await statusWith(secret, session)).toBe(401);
    }
    expect((await server.as().post('/api/tickets', ticketOf(unused.controlUrl))).status).toBe(401);
    expect((await server.api.post(`${session.path}/stop`)).body.endReason).toBe('stopped');
  });

  test('a sign-in ends with the key that made its link, and signing out breaks no watch link', async () => {
    const { id, key } = await newKey({ scopes: ['read', 'hire', 'wallet', 'agents', 'diary', 'admin'] });
    const signIn = async () => server.signIn((await server.as(key).post('/api/sign-in-links')).body.url);
    const [first, second] = [await signIn(), await signIn()];
    const session = sessionOf(server.url, await first.post('/api/sessions', { record: false }));
    await first.post('/api/sign-out');
    expect(await statusWith(session.watchToken, session)).toBe(200);
    await session.stop();
    await server.api.delete(`/api/keys/${id}`);
    expect([(await second.get('/api/me')).status, await statusWith(session.watchToken, session)]).toEqual([401, 401]);
  });

  test('a member that is removed from a room stops watching it', async () => {
    const roomId = (await server.api.post('/api/rooms', { record: false })).body.id;
    const { token } = (await server.api.post(`/api/rooms/${roomId}/members`, { agentId: 'default', outside: true }))
      .body;
    const joined = sessionOf(server.url, await server.as(token).post('/api/sessions', { roomId }));
    const stream = await watch(joined.streamUrl);
    expect(stream.status).toBe(200);
    await server.api.delete(`/api/rooms/${roomId}/members/default`);
    await stream.closed;
    expect(await statusWith(joined.watchToken, joined)).toBe(401);
    await server.api.delete(`/api/rooms/${roomId}`);
  });

  test('unpublishing cuts off strangers and nobody else, and a kill unpublishes', async () => {
    const session = await hire({ visibility: 'public' });
    const [stranger, invited] = [await watch(`${server.url}${session.path}/stream`), await watch(session.streamUrl)];
    expect((await cli('unpublish', session.id)).code).toBe(0);
    await stranger.closed;
    expect(await statusWith(undefined, session)).toBe(404);
    expect((await session.stop()).visibility).toBe('private');
    await invited.closed;
    expect(invited.event.at(-1)).toMatchObject({ endReason: 'stopped' });

    const [killed, ended] = [await hire({ visibility: 'public' }), await hire({ visibility: 'public' })];
    await ended.stop();
    for (const each of [killed, ended]) {
      expect(await statusWith(undefined, each)).toBe(200);
      await server.api.post(`${each.path}/kill`);
      expect(await statusWith(undefined, each)).toBe(404);
    }
    expect((await server.as().get('/api/sessions')).body.sessions).toEqual([]);
  });

  test('one file, or the recording, can be deleted alone', async () => {
    const session = await recordedSession({ startUrl: site.url });
    for (const name of 'abcdef') await session.put(`/files/${name}.txt`, name);
    expect((await session.delete('/files/a.txt')).status).toBe(204);
    expect((await session.delete('/recording')).body.error).toBe('session_not_ended');
    await session.stop();
    await Promise.all(['b', 'c'].map((name) => session.delete(`/files/${name}.txt`)));
    expect((await session.get('/recording')).status).toBe(200);
    expect(await cli('delete', session.id, '--file', 'f.txt', '--file', 'nope', '--file', 'e.txt')).toMatchObject({
      code: 1,
      stderr: 'This session has no file named "nope". Deleted before that: f.txt.\n',
    });
    expect((await cli('delete', session.id, '--file', 'd.txt', '--recording')).stdout).toBe(
      'Deleted d.txt, the recording.\n',
    );
    expect((await session.get('/files')).body.files.map(({ name }) => name)).toEqual(['e.txt']);
    expect([(await session.get('/recording')).status, (await session.get('/receipt')).status]).toEqual([410, 200]);
    expect(readdirSync(join(server.dataDir, 'recordings'))).toEqual([]);
  });

  test("a deleted session leaves no word behind, while the books and the hirer's own copy still verify", async () => {
    const webhook = { url: site.url, secret: `whsec_${btoa('x'.repeat(32))}` };
    const playbook = [typeNote(MARK), { type: 'extract', name: 'echo', after: 'Echo:' }];
    const request = {
      task: MARK,
      startUrl: `${site.url}/${MARK}`,
      playbook,
      keepAlive: true,
      webhook,
      visibility: 'public',
    };
    const key = { 'idempotency-key': 'the hire' };
    const session = await recordedSession(request, key);
    const handle = new AgentComputer(server).getSession(session.id);
    expect((await handle.result()).output).toEqual({ echo: MARK });
    await handle.writeFile(`${MARK}.txt`, MARK);
    await expect(handle.delete()).rejects.toMatchObject({ code: 'session_not_ended' });
    await handle.stop();
    const copy = await handle.bundle();
    const books = (await server.api.get('/api/ledger/check')).body;

    expect((await server.as(session.watchToken).delete(session.path)).status).toBe(403);
    await handle.delete();
    expect((await cli('delete', session.id)).code).toBe(0);
    const detail = { receiptHash: await receiptHash(copy.receipt) };
    for (const route of [
      '',
      '/events',
      '/receipt',
      '/bundle',
      '/files',
      `/files/${MARK}.txt`,
      '/recording',
      '/playbook',
      '/stream',
    ]) {
      expect(await session.get(route), route).toMatchObject({
        status: 410,
        body: { error: 'session_deleted', detail },
      });
    }
    expect(await statusWith(undefined, session)).toBe(404);
    expect((await server.api.post('/api/sessions', request, key)).status).toBe(410);
    expect((await server.api.get('/api/sessions')).body.sessions.map(({ id }) => id)).not.toContain(session.id);
    expect((await server.api.get('/api/ledger/check')).body).toEqual({ ...books, ok: true });
    expect(await verifyReceipt(copy, (await server.api.get('/.well-known/jwks.json')).body)).toEqual(copy.receipt);

    await server.stop();
    expect(readdirSync(server.dataDir, { recursive: true }).filter((path) => path.includes(session.id))).toEqual([]);
    const tables = new Map(await tablesIn(server.dataDir));
    expect(JSON.stringify([...tables.values()])).not.toContain(MARK);
    const rowsOf = (name) => tables.get(name).filter((row) => JSON.stringify(row).includes(session.id));
    expect(['events', 'receipts', 'deliveries'].flatMap(rowsOf)).toEqual([]);
    expect(rowsOf('minutes')).toHaveLength(1);
  });

  test('each session keeps the expiries that it ended with, whatever a later process is told', async () => {
    await server.stop();
    server = await serve(['--price', '0', '--allow-private', site.endpoint], { dataDir: server.dataDir });
    const kept = await recordedSession({ startUrl: site.url });
    await kept.put('/files/a.txt', 'a');
    await kept.stop();
    await server.stop();

    const brief = ['--retention-hours', '0', '--log-retention-days', '0.00003'];
    server = await serve(['--price', '0', ...brief], { dataDir: server.dataDir });
    const session = await hire();
    await session.put('/files/a.txt', 'a');
    await session.stop();
    expect(await session.get('/files/a.txt')).toMatchObject({ status: 410, body: { error: 'file_expired' } });
    await expect.poll(async () => (await session.get('/events')).body.error).toBe('session_deleted');
    for (const route of ['/events', '/files/a.txt', '/recording']) {
      expect((await server.api.get(kept.path + route)).status, route).toBe(200);
    }
  });
});
