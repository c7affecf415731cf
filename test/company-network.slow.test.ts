import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request as send } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { Agent, fetch as undiciFetch } from 'undici';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { Connection } from '../src/sdk/connection.ts';
import { followStream } from '../src/sdk/stream.ts';
import { openDatabase } from '../src/store/database.ts';
import { migrateUp } from '../src/store/migrator.ts';
import { createAuthority } from './support/authority.ts';
import { noChains } from './support/chains.ts';
import { startNginx, startOutgoingProxy, startPgBouncer } from './support/company-network.ts';
import { findDaemon } from './support/daemons.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { noHttps } from './support/https.ts';
import { freePort, listen } from './support/loopback.ts';
import { finish, startModelServer } from './support/model-server.ts';
import { skipWithout } from './support/programs.ts';
import { client, runCli, serve, sessionOf } from './support/server.ts';

const noPooler = noPostgres || skipWithout('PgBouncer', findDaemon('pgbouncer'));
const noProxies = ['nginx', 'tinyproxy'].some((name) => skipWithout(name, findDaemon(name)));

async function open(url) {
  const db = await openDatabase({ kind: 'postgres', url, variable: 'DATABASE_URL' });
  onTestFinished(() => db.destroy());
  return db;
}

describe.skipIf(noPooler)('Postgres behind PgBouncer', () => {
  test('is migrated once by nodes that start together, and keeps no lock or setting of ours', async () => {
    const url = await startPgBouncer(await newPostgresUrl());
    const nodes = await Promise.all([open(url), open(url), open(url)]);
    const [db] = nodes;
    await Promise.all(Array.from({ length: 5 }, () => sql`select pg_sleep(0.05)`.execute(db)));
    expect((await Promise.all(nodes.map(migrateUp))).filter((applied) => applied.length > 0)).toHaveLength(1);
    for (const node of nodes) expect(await migrateUp(node)).toEqual([]);
    expect((await sql`select from pg_locks where locktype = 'advisory'`.execute(db)).rows).toEqual([]);
    const limitIn = async (handle) =>
      (await sql`select current_setting('idle_in_transaction_session_timeout') as value`.execute(handle)).rows[0].value;
    for (let turn = 0; turn < 5; turn++) {
      expect([await db.transaction().execute(limitIn), await limitIn(db)]).toEqual(['20s', '0']);
    }
    await expect(open(`${url}?options=-csearch_path%3Dagents`)).rejects.toThrow(/ALTER ROLE/);
  });

  test("with its provider's own authority says what to put in the URL, and that works", async () => {
    const authority = await createAuthority();
    const url = (await startPgBouncer(await newPostgresUrl(), await authority.forSite(['localhost']))).replace(
      '127.0.0.1',
      'localhost',
    );
    const trusting = `sslrootcert=${authority.file}`;
    await expect(open(url)).rejects.toThrow(/add sslmode=verify-full/);
    await expect(open(`${url}?sslmode=require`)).rejects.toThrow(/own authority.*sslrootcert=.*uselibpqcompat=true/);
    await expect(open(`${url}?sslmode=verify-full&sslrootcert=system`)).rejects.toThrow(/leave sslrootcert out/);
    for (const query of [`sslmode=verify-full&${trusting}`, 'sslmode=require&uselibpqcompat=true']) {
      expect((await sql`select 1 as one`.execute(await open(`${url}?${query}`))).rows).toEqual([{ one: 1 }]);
    }
  });
});

describe.skipIf(noPooler || noProxies || noHttps)('a server behind nginx, PgBouncer and an outgoing proxy', () => {
  const hooks = [];
  const others = [];
  let authority;
  let proxy;
  let nginx;
  let server;
  let url;
  let secureFetch;

  beforeAll(async () => {
    authority = await createAuthority();
    const tls = await authority.forSite(['127.0.0.1', 'shop.example', 'model.example']);
    const model = await startModelServer(finish('Answered through the proxy.'));
    const page = async (request, response) => {
      if (request.method === 'POST') hooks.push(JSON.parse(await text(request)).type);
      response.setHeader('content-type', 'text/html').end(`<h1>Welcome to ${request.headers.host}</h1>`);
    };
    const [shop, plain, secureModel] = await Promise.all([
      listen(page, tls),
      listen(page),
      listen(model.server.listeners('request')[0], tls),
    ]);
    others.push(model, shop, plain, secureModel);
    proxy = await startOutgoingProxy({
      'shop.example': shop.port,
      'plain.example': plain.port,
      'model.example': secureModel.port,
    });
    const port = await freePort();
    url = `https://127.0.0.1:${port}`;
    const flags = `--price 0 --public-url ${url} --trust-proxy 1 --max-sessions 1 --ffmpeg off --trust-ca ${authority.file}
      --allow-private 127.0.0.0/8 --allow-unresolved --model openai-compatible/scripted --model-base-url https://model.example/v1`;
    const env = { HTTPS_PROXY: proxy.url, DATABASE_URL: await startPgBouncer(await newPostgresUrl()) };
    server = await serve(flags.split(/\s+/), { env, isBehindProxy: true });
    nginx = await startNginx(port, server.url, tls);
    const dispatcher = new Agent({ connect: { ca: authority.cert } });
    others.push({ close: () => dispatcher.destroy() });
    secureFetch = (address, init) => undiciFetch(address, { ...init, dispatcher });
  }, 300_000);
  afterAll(() => Promise.all(others.map((other) => other.close())));

  async function hire(request = {}) {
    const session = sessionOf(
      server.url,
      await client(url, server.apiKey, secureFetch).post('/api/sessions', { queueTimeoutS: 120, ...request }),
    );
    onTestFinished(session.stop);
    return { ...session, outside: client(url + session.path, session.token, secureFetch) };
  }

  test('reaches pages through the proxy, under the same policy', async () => {
    const session = await hire();
    const visit = async (address) => JSON.stringify((await session.act({ type: 'navigate', url: address })).body);
    expect(await visit('https://shop.example/')).toContain('Welcome to shop.example');
    expect(await visit('http://plain.example/')).toContain('Welcome to plain.example');
    expect(await visit('https://banned.example/')).toContain('outgoing proxy answered 403 for banned.example');
    expect(await visit('http://wiki.corp/')).toContain('--allow-private wiki.corp:80');
    expect(await visit(others[2].url)).toContain('Welcome to 127.0.0.1');
    expect(new Set(proxy.reached)).toEqual(new Set(['shop.example', 'plain.example', 'banned.example']));
    expect(JSON.stringify(await session.events()) + server.logs()).not.toContain('letmein');
  });

  test("calls the operator's model, a hirer's model and a webhook through the proxy", async () => {
    const webhook = { url: 'https://shop.example/hook', secret: `whsec_${randomBytes(32).toString('base64')}` };
    const own = (baseUrl) => ({ model: { id: 'openai-compatible/scripted', apiKey: 'hirers-key', baseUrl } });
    for (const request of [{ webhook }, own('https://model.example/v1')]) {
      const { result } = await (await hire({ task: 'Say so', ...request })).ended();
      expect(result).toMatchObject({ status: 'succeeded', summary: 'Answered through the proxy.' });
    }
    await expect.poll(() => hooks).toContain('session.ended');
    const { result } = await (await hire({ task: 'Say so', ...own('https://models.corp/v1') })).ended();
    expect(JSON.stringify(result)).toContain('--allow-private');
    expect(proxy.reached).not.toContain('models.corp');
  });

  test.skipIf(noChains)('starts and takes money with a proxy set, whose refusal of a password it names', async () => {
    const env = { HTTPS_PROXY: proxy.url.replace('letmein', 'wrong') };
    const paid = await serve(['--ffmpeg', 'off'], { env });
    onTestFinished(() => paid.stop());
    const session = sessionOf(paid.url, await paid.api.post('/api/sessions', {}));
    await session.stop();
    expect((await session.info()).minutesBilled).toBe(1);
    const model = ['--model', 'openai-compatible/any', '--model-base-url', 'https://model.example/v1'];
    expect((await runCli(['doctor', ...model], { env })).stdout).toContain(
      'check the user and password in HTTPS_PROXY',
    );
  });

  test('passes a takeover, an upload, a stream and a long wait through nginx', async () => {
    const session = await hire();
    const bytes = randomBytes(5 * 2 ** 20);
    expect((await session.outside.put('/files/big.bin', bytes)).status).toBeLessThan(300);
    expect((await session.outside.get('/files/big.bin')).body.equals(bytes)).toBe(true);

    const stream = await secureFetch(session.streamUrl);
    expect(Buffer.from((await stream.body.getReader().read()).value).toString()).toContain('event: open');
    const socket = new WebSocket(`${url.replace('http', 'ws')}${session.path}/input`, { ca: authority.cert });
    const replies = [];
    socket.on('message', (data) => replies.push(JSON.parse(data).type));
    await once(socket, 'open');
    for (const message of [{ type: 'hello', token: session.token }, { type: 'take' }])
      socket.send(JSON.stringify(message));
    await expect.poll(() => replies).toContain('granted');
    socket.close();

    const queued = hire();
    // This is longer than the patience that nginx would have without our sample.
    await sleep(2000);
    await session.stop();
    expect((await queued).id).not.toBe(session.id);
    await expect.poll(nginx.log).toContain('/stream');
    expect(nginx.log()).not.toContain(session.watchToken);
  });

  test("keeps a link's token out of nginx's logs while the server is down", async () => {
    const port = await freePort();
    const orphan = await startNginx(port, `http://127.0.0.1:${await freePort()}`, await authority.forSite());
    expect((await secureFetch(`https://127.0.0.1:${port}/live/ses_x?token=hidden`)).status).toBe(502);
    await expect.poll(orphan.log).toContain('upstream=502 connect=-');
    expect(orphan.log()).not.toContain('hidden');
  });

  test("streams events through a tunnel that, like Cloudflare's quick ones, holds a GET back until it ends", async () => {
    const tunnel = await listen((request, response) => {
      const { method, headers } = request;
      const onward = send(server.url + request.url, { method, headers }, async (answer) => {
        const held = method === 'GET' && (await buffer(answer).catch(() => ''));
        response.writeHead(answer.statusCode, answer.headers);
        return method === 'GET' ? response.end(held) : answer.pipe(response);
      });
      request.pipe(onward.on('error', () => {}));
    });
    onTestFinished(tunnel.close);
    const session = await hire();
    const connection = new Connection(tunnel.url, session.watchToken).about(session.id);
    for await (const { event } of followStream(connection, 'GET /api/sessions/:id/stream', { frames: false })) {
      if (event === 'event') break;
    }
    expect((await session.info()).status).toBe('live');
    expect((await server.as().post(`${session.path}/stream`)).status).toBe(404);
  });
});
