import { once } from 'node:events';
import { request } from 'node:http';
import { sql } from 'kysely';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Credentials } from '../src/accounts/credentials.ts';
import { saveOrigin, sweepOrigins } from '../src/moderation/origins.ts';
import { addReport } from '../src/moderation/reports.ts';
import { openInput } from './support/input-socket.ts';
import { pathWith, routesOf } from './support/routes.ts';
import { databaseWithSession } from './support/seeded-database.ts';
import { noBrowser, serve } from './support/server.ts';

const MAX_VIEWERS = 2;
const REQUESTS_PER_MINUTE = 300;

/** They never read a body, so none is held. */
const READ_NO_BODY = `
  post ~/stop, post ~/control-links, post ~/cdp-tickets, post /api/rooms/{id}/leases
  put /api/rooms/{id}/leases/{leaseId}, post ~/minutes/{n}, post /api/sign-out
  post /api/agents/{id}/registrations, post ~/kill, post /api/signing-keys
  post /api/batches/{id}/stop, post /api/jobs/{id}/pause, post /api/jobs/{id}/resume
  post /api/ledger/trial`;

/** A query is checked before the body. */
const CONSENT_QUERY = `?response_type=code&client_id=app&code_challenge=${'a'.repeat(43)}&code_challenge_method=S256`;

describe.skipIf(noBrowser)('limits', () => {
  let server;
  let session;
  let ids;

  beforeAll(async () => {
    const limits = ['--max-viewers', String(MAX_VIEWERS), '--requests-per-minute', String(REQUESTS_PER_MINUTE)];
    server = await serve(['--price', '0', '--trust-proxy', '1', ...limits]);
    session = await server.hire({ record: false });
    const room = (await server.api.post('/api/rooms', {})).body.id;
    ids = { sessions: session.id, agents: 'default', memories: 'default', rooms: room };
  });

  /** Opens `count` streams, which stay open until the test ends or `close` is called, and counts those admitted. */
  async function crowd(count, url, headers = {}) {
    const closing = new AbortController();
    const responses = [];
    onTestFinished(() => {
      closing.abort();
      // Held until now, because a response that is garbage collected closes its connection.
      responses.length = 0;
    });
    while (responses.length < count) responses.push(await fetch(url, { headers, signal: closing.signal }));
    for (const refused of responses.filter(({ ok }) => !ok))
      expect(await refused.json()).toMatchObject({ error: 'too_many_viewers' });
    return { admitted: responses.filter(({ ok }) => ok).length, close: () => closing.abort() };
  }

  test('every route that reads a body refuses a huge one before it arrives', async () => {
    const unread = READ_NO_BODY.replaceAll('~', '/api/sessions/{id}')
      .trim()
      .split(/[,\n]\s*/);
    const writes = (await routesOf(server)).filter(({ method }) => ['post', 'put', 'patch'].includes(method));
    for (const { method, path, name } of writes.filter((route) => !unread.includes(route.name))) {
      const headers = { authorization: `Bearer ${server.apiKey}`, 'content-length': 101 * 2 ** 20 };
      // A secret's name is checked before its body, and may not be a number.
      const address = pathWith(path.replace('/secrets/{name}', '/secrets/PIN'), ids);
      const query = path === '/api/oauth/consent' ? CONSENT_QUERY : '';
      const sending = request(server.url + address + query, { method, headers }).on('error', () => {});
      sending.flushHeaders();
      const [{ statusCode }] = await once(sending, 'response');
      sending.destroy();
      expect.soft(statusCode, name).toBe(413);
    }
  });

  test('a body that does not declare its length is cut off at the limit', async () => {
    const sending = request(`${server.url}/api/sign-in/challenge`, { method: 'POST' }).on('error', () => {});
    onTestFinished(() => sending.destroy());
    sending.write(Buffer.alloc(2 ** 20 + 1, ' '));
    expect((await once(sending, 'response'))[0].statusCode).toBe(413);
  });

  test("a session's streams are limited with or without pictures, and watchers cannot keep the hirer out", async () => {
    expect((await crowd(MAX_VIEWERS + 1, session.streamUrl)).admitted).toBe(MAX_VIEWERS);
    const quiet = `${session.streamUrl}&frames=0`;
    const watchers = await crowd(MAX_VIEWERS * 4, quiet);
    expect(watchers.admitted).toBe(MAX_VIEWERS * 3);
    expect((await crowd(1, quiet, { authorization: `Bearer ${session.token}` })).admitted).toBe(1);
    watchers.close();
    await expect.poll(async () => (await crowd(1, quiet)).admitted, { interval: 200 }).toBe(1);
  });

  test('one address cannot take every wall, and a room takes 200 streams', async () => {
    const walls = (count, address) => crowd(count, `${server.url}/api/live`, { 'x-forwarded-for': address });
    expect((await walls(21, '192.0.2.1')).admitted).toBe(20);
    expect((await walls(1, '192.0.2.2')).admitted).toBe(1);
    const owner = { authorization: `Bearer ${server.apiKey}` };
    expect((await crowd(180, `${server.url}/api/live`, owner)).admitted).toBe(179);
    expect((await crowd(201, `${server.url}/api/rooms/${ids.rooms}/stream`, owner)).admitted).toBe(200);
  });

  test('a session takes 20 input sockets, and a message of at most 1 MB', async () => {
    const open = () => openInput(server.url, session.id, { token: session.token });
    const people = await Promise.all(Array.from({ length: 20 }, open));
    for (const person of people) await person.next('ready');
    expect((await (await open()).next('problem')).problem.error).toBe('rate_limited');
    // The byte that passes the limit comes last, or the server would close with data unread, and a reset could
    // overtake its close frame.
    people[0].socket.send('a'.repeat(2 ** 20), { fin: false });
    people[0].socket.send('a');
    expect(await people[0].closed).toBe(1009);
    for (const { socket } of people) socket.terminate();
  });

  test("an address's oldest MCP connection makes way for its 101st, and nobody else's does", async () => {
    const send = (address, message, id?) => {
      const headers = { accept: 'application/json, text/event-stream', 'x-forwarded-for': address };
      return server
        .as()
        .post('/mcp', { jsonrpc: '2.0', id: 1, ...message }, { ...headers, ...(id && { 'mcp-session-id': id }) });
    };
    const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    const open = async (address) =>
      (await send(address, { method: 'initialize', params })).headers.get('mcp-session-id');
    const opened = [await open('192.0.2.3')];
    while (opened.length < 102) opened.push(await open('192.0.2.4'));
    const pings = await Promise.all(opened.slice(0, 3).map((id) => send('192.0.2.3', { method: 'ping' }, id)));
    expect(pings.map(({ status }) => status)).toEqual([200, 404, 200]);
  });

  test("a watch token's requests count against its address", async () => {
    const ask = async (token) => (await server.as(token).get('/api/me', { 'x-forwarded-for': '192.0.2.5' })).status;
    const statuses = await Promise.all(Array.from({ length: REQUESTS_PER_MINUTE + 1 }, () => ask(session.watchToken)));
    expect(statuses.filter((status) => status === 429)).toHaveLength(1);
    expect(await ask(session.token)).toBe(200);
  });

  test('an Idempotency-Key on a WHEP offer covers the offer', async () => {
    const offer = (sdp) => session.post('/whep', sdp, { 'idempotency-key': 'offer' });
    await offer('v=0');
    expect((await offer('v=1')).body.error).toBe('idempotency_conflict');
  });
});

test('stored reports and tokens are capped, and addresses are forgotten after 30 days', async () => {
  const db = await databaseWithSession('pglite');
  const report = (address) => addReport(db, { sessionId: 's', text: 'Spam', address });
  const oldReports = (count, address) =>
    sql`insert into reports (session_id, text, address, created_at)
        select 's', 'Spam', ${address}, now() - interval '2 hours' from generate_series(1, ${count}::int)`.execute(db);
  await oldReports(19, 'a');
  await report('a');
  await expect(report('a')).rejects.toThrow('20 reports from this address');
  await oldReports(4979, 'b');
  await report('c');
  await expect(report('d')).rejects.toThrow('5000 reports are waiting');

  const issue = (sessionId) => new Credentials(db).issue({ kind: 'token', for: { sessionId } });
  await sql`insert into credentials (id, hash, kind, session_id, scopes)
            select n, n, 'token', 's', '[]' from generate_series(1, 9999) n`.execute(db);
  await issue('s');
  await expect(issue('s')).rejects.toThrow('10000 tokens');
  await issue('other');

  await saveOrigin(db, 's', '192.0.2.1');
  const keptAfter = async (days) => {
    await db
      .updateTable('origins')
      .set({ createdAt: new Date(Date.now() - days * 86_400_000) })
      .execute();
    await sweepOrigins(db);
    return (await db.selectFrom('origins').selectAll().execute()).length;
  };
  expect([await keptAfter(29), await keptAfter(31)]).toEqual([1, 0]);
});
