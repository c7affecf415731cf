import { createHash, randomBytes } from 'node:crypto';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { chromium } from 'playwright-core';
import { Webhook } from 'standardwebhooks';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Credentials } from '../src/accounts/credentials.ts';
import { noticePicture } from '../src/media/notice.ts';
import { AgentComputer, verifyReceipt } from '../src/sdk/index.ts';
import { PRICE, stockPayer } from './support/chains.ts';
import { noCluster, PUBLIC_URL, startServices } from './support/cluster.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { skipWithoutDesktop } from './support/desktops.ts';
import { openInput } from './support/input-socket.ts';
import { dataOf } from './support/mcp.ts';
import { openSite } from './support/pages.ts';
import { newAgents, roomHas, startCast } from './support/rooms.ts';
import { client, runCli, sessionOf, watch } from './support/server.ts';

// Two API nodes and two runtime nodes. Only local test money has short minutes, so a minute here lasts a minute.

const FORM = '<title>Form</title><input aria-label="Name" autofocus style="font-size:60px">';
const SECRET = 'only-its-node-may-know-this';
const PLACES = ['--max-sessions', '2'];
const WITH_DESKTOPS = PLACES;
const BROWSERS_ONLY = [...PLACES, '--desktop', 'off'];
const SOON = { timeout: 80_000, interval: 200 };
const NOTICE = `data:image/jpeg;base64,${noticePicture({}).bytes.toString('base64')}`;
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

describe.skipIf(noCluster)('several nodes', () => {
  let services;
  let site;
  let cast;
  let apiA;
  let apiB;
  let nodeA;
  let nodeB;

  const hire = (api, request) => api.hire({ startUrl: site.add(FORM), record: false, ...request });
  /** The same session, through another API node. */
  const via = (api, session) => sessionOf(api.url, { status: 201, body: session });
  const streamVia = (api, { path, watchToken }, more = '') =>
    watch(`${api.url}${path}/stream?token=${watchToken}${more}`);
  const typing = (text) => ({ type: 'type', target: { role: 'textbox', name: 'Name' }, text });
  const metricsOf = async (node) => String((await client(node.url, apiB.apiKey).get('/metrics')).body);
  const browsersOf = (node) => descendantsOf(node.pid).filter(({ name }) => /chrom/i.test(name));

  /** One session on each runtime node, in their order. */
  async function hireOnEach(api, request) {
    const sessions = await Promise.all([1, 2, 3].map(() => hire(api, request)));
    const nodeIds = await Promise.all(sessions.map(services.nodeIdOf));
    const chosen = [nodeA, nodeB].map(({ nodeId }) => sessions[nodeIds.indexOf(nodeId)]);
    await sessions.find((session) => !chosen.includes(session)).stop();
    return chosen;
  }

  async function expectWhole(session, stream) {
    const { body: bundle } = await via(apiB, session).get('/bundle');
    const receipt = await verifyReceipt(bundle, (await apiB.api.get('/.well-known/jwks.json')).body);
    expect(bundle.events).toHaveLength(receipt.log.size);
    await stream?.closed;
    if (stream) expect(stream.event).toEqual(bundle.events);
    return receipt;
  }

  async function newMember() {
    const { id } = (await apiA.api.post('/api/accounts', { approved: true })).body;
    const { secret } = await new Credentials(services.db).issue({ kind: 'key', for: { accountId: id } });
    const { balances } = (await apiA.as(secret).get('/api/wallet')).body;
    await services.evm.give(balances[0].address, 50 * PRICE);
    return { id, apiKey: secret };
  }

  beforeAll(async () => {
    [site, cast] = await Promise.all([openSite(), startCast()]);
    const limits = ['--sessions-per-hirer', '2', '--requests-per-minute', '200', '--trust-proxy', '1'];
    services = await startServices(['--allow-private', site.endpoint, ...cast.flags, ...limits]);
    // At once, on an empty database, as an orchestrator starts them.
    [apiA, apiB, nodeA, nodeB] = await Promise.all([
      services.startApi(),
      services.startApi(),
      services.startRuntime(BROWSERS_ONLY),
      services.startRuntime(WITH_DESKTOPS),
    ]);
    for (const { api } of [apiA, apiB]) {
      while ((await api.get('/readyz')).body.runtimeNodes < 2) await new Promise((done) => setTimeout(done, 100));
    }
    await services.evm.give((await apiA.api.get('/api/wallet')).body.balances[0].address, 500 * PRICE);
  }, 240_000);

  afterEach(async () => {
    const { sessions } = (await apiB.api.get('/api/open-sessions')).body;
    for (const { id } of sessions) await apiB.api.post(`/api/sessions/${id}/kill`);
    expect((await apiB.api.get('/api/ledger/check')).body).toMatchObject({ ok: true, problems: [] });
  });

  test('hires fill every node, through either API node, and then wait or are refused', async () => {
    const sessions = await Promise.all([apiA, apiB, apiA, apiB].map((api) => hire(api)));
    const nodeIds = await Promise.all(sessions.map(services.nodeIdOf));
    expect(nodeIds.toSorted()).toEqual([nodeA, nodeA, nodeB, nodeB].map(({ nodeId }) => nodeId).toSorted());
    expect(await apiA.api.post('/api/sessions', {})).toMatchObject({ status: 503, body: { error: 'at_capacity' } });

    const queued = await hire(apiB, { queueTimeoutS: 60 });
    expect(queued).toMatchObject({ status: 'provisioning' });
    await sessions[nodeIds.indexOf(await services.nodeIdOf(queued))].stop();
    await expect.poll(async () => (await via(apiA, queued).info()).status).toBe('live');
  });

  test.skipIf(skipWithoutDesktop())('a desktop goes to the node that has desktops', async () => {
    expect((await apiA.api.get('/api/agents')).body.agents[0].tiers).toEqual(['browser', 'desktop']);
    const desktop = await apiA.hire({ tier: 'desktop', record: false });
    expect(await services.nodeIdOf(desktop)).toBe(nodeB.nodeId);
  });

  test('any API node serves a session: stream, takeover, CDP, files and recording', async () => {
    const payer = await stockPayer('evm');
    await services.evm.give(payer.address, 5 * PRICE);
    const request = { startUrl: site.add(FORM), visibility: 'public' };
    const hired = sessionOf(apiA.url, await apiA.as(undefined, payer.fetch).post('/api/sessions', request));
    const session = via(apiB, hired);
    expect(hired.watchUrl).toContain(PUBLIC_URL);

    const [streamA, streamB] = await Promise.all([streamVia(apiA, session), streamVia(apiB, session)]);
    await expect.poll(() => Math.min(streamA.frame.length, streamB.frame.length)).toBeGreaterThan(0);
    const watchersIn = async (api) => (await api.as().get('/api/sessions?status=live')).body.sessions[0].watchers;
    await expect.poll(() => watchersIn(apiA)).toBe(2);

    const person = await openInput(apiB.url, session.id, { token: session.token });
    const own = await watch(`${apiA.url}${session.path}/stream`, { authorization: `Bearer ${session.token}` });
    await person.take();
    await expect.poll(() => streamA.frame.at(-1).data).toBe(NOTICE);
    const [hidden, shown] = [streamA.frame.length, own.frame.length];
    person.type('Ada');
    await expect.poll(() => own.frame.slice(shown).some(({ data }) => data !== NOTICE)).toBe(true);
    expect(await hired.act({ type: 'reload' })).toMatchObject({ status: 409, body: { error: 'control_held' } });
    expect(streamA.frame).toHaveLength(hidden);
    await person.release();

    const { cdpUrl } = (await hired.post('/cdp-tickets')).body;
    const browser = await chromium.connectOverCDP(cdpUrl.replace('agents.test', new URL(apiB.url).host));
    expect(await browser.contexts()[0].pages()[0].getByLabel('Name').inputValue()).toBe('Ada');
    await browser.close();

    const bytes = randomBytes(3_000_000);
    await expect.poll(async () => (await session.put('/files/report.bin', bytes)).status).toBe(200);
    expect(sha256((await hired.get('/files/report.bin')).body)).toBe(sha256(bytes));

    await hired.stop();
    const receipt = await expectWhole(session, streamA);
    await expectWhole(session, streamB);
    expect(receipt).toMatchObject({ issuer: PUBLIC_URL, payments: [{ payer: payer.address, state: 'settled' }] });
    expect(sha256((await session.get('/files/report.bin')).body)).toBe(sha256(bytes));
    const { body: video } = await session.get('/recording');
    expect(sha256(video)).toBe(receipt.recording.sha256);
    expect((await hired.get('/recording', { range: 'bytes=10-19' })).body).toEqual(video.subarray(10, 20));
    expect(await services.s3.keys()).toEqual(
      expect.arrayContaining([`service/recordings/${session.id}.webm`, `service/files/${session.id}/${sha256(bytes)}`]),
    );
  });

  test('the wall shows every node, a revoked token lapses on every node, and a webhook is sent once', async () => {
    const deliveries = [];
    const url = site.add(async (request, response) => {
      deliveries.push({ headers: request.headers, body: Buffer.concat(await request.toArray()) });
      response.writeHead(deliveries.length === 1 ? 500 : 200).end();
    });
    const secret = `whsec_${randomBytes(24).toString('base64')}`;
    const sessions = await hireOnEach(apiA, { visibility: 'public' });
    const wall = await fetch(`${apiB.url}/api/live`);
    let seen = '';
    for await (const text of wall.body.pipeThrough(new TextDecoderStream())) {
      seen += text;
      if (sessions.every(({ id }) => seen.includes(`event: picture\ndata: {"id":"${id}"`))) break;
    }

    const session = await hire(apiA, { webhook: { url, secret } });
    const { id, token } = (await session.post('/tokens', { scopes: ['watch'] })).body;
    const stream = await streamVia(apiB, { ...session, watchToken: token });
    expect(stream.status).toBe(200);
    await session.delete(`/tokens/${id}`);
    await stream.closed;
    expect((await session.info()).status).toBe('live');

    await session.stop();
    const states = async () => (await session.get('/webhooks')).body.deliveries;
    await expect.poll(states).toMatchObject([{ state: 'delivered', attempts: 2 }]);
    const verified = deliveries.map(({ body, headers }) => new Webhook(secret).verify(body, headers).type);
    expect(verified).toEqual(['session.ended', 'session.ended']);
  });

  test('an MCP connection works with each request on another API node', async () => {
    let turn = 0;
    const transport = new StreamableHTTPClientTransport(new URL(`${apiA.url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${apiA.apiKey}` } },
      fetch: (_, init) => fetch(`${[apiA, apiB][turn++ % 2].url}/mcp`, init),
    });
    const host = new Client({ name: 'test', version: '1' });
    await host.connect(transport);
    onTestFinished(() => host.close());
    const call = async (name, input) => dataOf(await host.callTool({ name, arguments: input }));
    const started = await call('session_start', { startUrl: site.add(FORM), record: false });
    // So that one of them runs on another node than the connection.
    for (const sessionId of [started.sessionId, (await hire(apiA)).id, (await hire(apiA)).id]) {
      expect(JSON.stringify(await call('computer_do', { sessionId, action: typing('Grace') }))).toContain('Grace');
      expect(JSON.stringify(await call('session_watch', { sessionId }))).toContain('Name');
    }
    expect(JSON.stringify(await call('session_stop', { sessionId: started.sessionId }))).toContain('stopped');
  });

  test('limits on open sessions and on requests, and bans, hold across nodes', async () => {
    const { id, apiKey } = await newMember();
    const hires = [apiA, apiB, apiA, apiB].map((api) => api.as(apiKey).post('/api/sessions', { record: false }));
    const answers = await Promise.all(hires);
    expect(answers.map(({ status }) => status).toSorted()).toEqual([201, 201, 429, 429]);
    await sessionOf(
      apiA.url,
      answers.find(({ status }) => status === 201),
    ).stop();
    expect((await apiB.as(apiKey).post('/api/sessions', { record: false })).status).toBe(201);
    expect((await apiA.api.post('/api/bans', { kind: 'account', subject: id })).status).toBe(201);
    expect((await apiB.api.get('/api/open-sessions')).body.sessions).toEqual([]);

    // Half of them are passed on to a runtime node, which must count them against the same address.
    const session = await hire(apiA, { visibility: 'public' });
    const statuses = [];
    for (let count = 0; count < 220; count++) {
      const path = count % 4 < 2 ? '/api/server' : session.path;
      const headers = {
        'x-forwarded-for': '192.0.2.7',
        'agent-computer-counted': '1',
        'agent-computer-client': `${count}`,
      };
      statuses.push((await [apiA, apiB][count % 2].as().get(path, headers)).status);
    }
    expect(statuses).toEqual([...Array(200).fill(200), ...Array(20).fill(429)]);
  });

  test("a runtime node answers only other nodes, and a hirer's secret never reaches Redis", async () => {
    const commands = [];
    const session = await services.redis.ask(async (redis) => {
      const monitor = (await redis.monitor()).on('monitor', (_, words) => commands.push(words.join(' ')));
      const hired = await hire(apiA, { secrets: { NAME: { value: SECRET, domains: ['127.0.0.1'] } } });
      const stream = await streamVia(apiB, hired, '&frames=0');
      await hired.act(typing('{{NAME}}'));
      await expect.poll(() => commands.join('\n')).toContain('{{NAME}}');
      stream.close();
      monitor.disconnect();
      return hired;
    });
    for (const secret of [SECRET, session.token, session.watchToken]) expect(commands.join('\n')).not.toContain(secret);

    for (const node of [nodeA, nodeB]) {
      const direct = client(node.url, apiA.apiKey);
      for (const headers of [{}, { 'agent-computer-node-secret': 'x'.repeat(64) }]) {
        expect((await direct.get(session.path, headers)).status).toBe(401);
        expect((await direct.post(`/internal/sessions/${session.id}/end`, { reason: 'idle' }, headers)).status).toBe(
          401,
        );
      }
      expect((await client(node.url).get('/readyz')).body).toMatchObject({ nodeId: node.nodeId, redis: true });
      expect((await client(node.url).get('/metrics')).status).toBe(401);
    }
    expect((await apiA.api.post(`/internal/sessions/${session.id}/end`, { reason: 'idle' })).status).toBe(404);
    const node = [nodeA, nodeB][(await services.nodeIdOf(session)) === nodeA.nodeId ? 0 : 1];
    expect(await metricsOf(node)).toContain('\nagent_computer_sessions_live 1\n');
    const lines = node
      .logs()
      .split('\n')
      .filter((line) => line.includes(session.id));
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ msg: 'session live', nodeId: node.nodeId }]);
  });

  test('hires pass over a runtime node with another secret, and the log names it', async () => {
    const stray = await services.startRuntime(['--max-sessions', '9'], { AGENT_COMPUTER_NODE_SECRET: 'x'.repeat(64) });
    await expect.poll(async () => (await apiA.api.get('/readyz')).body.runtimeNodes).toBe(3);
    // Four fill the others, so by the fifth it has been tried.
    for (let count = 0; count < 4; count++) expect(await services.nodeIdOf(await hire(apiA))).not.toBe(stray.nodeId);
    expect((await apiA.api.post('/api/sessions', {})).status).toBe(503);
    await expect.poll(apiA.logs).toMatch(new RegExp(`${stray.nodeId}.*NODE_SECRET is another`));
    await stray.stop();
  });

  test('a killed API node loses no event and bills nothing twice', async () => {
    const watched = await hire(apiB);
    let inUse = apiA;
    const balanced = (url, init) => fetch(String(url).replace(PUBLIC_URL, inUse.url), init);
    const computer = new AgentComputer({ url: PUBLIC_URL, apiKey: apiA.apiKey, fetch: balanced });
    const events = [];
    const following = (async () => {
      for await (const event of computer.getSession(watched.id).events()) events.push(event);
    })();
    await watched.act(typing('before'));
    await expect.poll(() => JSON.stringify(events)).toContain('before');

    // The node dies while a paid hire is under way, and the client asks again.
    const payer = await stockPayer('evm');
    await services.evm.give(payer.address, 5 * PRICE);
    const loads = [];
    const request = { startUrl: site.add((_, response) => loads.push(response)), record: false };
    const challenge = (await apiA.as().post('/api/sessions', request)).body;
    const headers = { 'payment-signature': await payer.sign(challenge), 'idempotency-key': crypto.randomUUID() };
    const lost = apiA
      .as()
      .post('/api/sessions', request, headers)
      .catch(() => 'lost');
    await expect.poll(() => loads).toHaveLength(1);
    await apiA.stop('SIGKILL');
    expect(await lost).toBe('lost');
    await watched.act(typing('meanwhile'));
    inUse = apiB;
    const again = apiB.as().post('/api/sessions', request, headers);
    loads[0].end('Hello');
    const { receipt } = await sessionOf(apiB.url, await again).stop();
    expect(receipt).toMatchObject({ endReason: 'stopped', minutesBilled: 1, payments: [{ state: 'settled' }] });
    expect(await services.evm.balanceOf(payer.address)).toBe(4 * PRICE);
    expect(loads).toHaveLength(1);

    await watched.stop();
    await following;
    expect(events).toEqual(await watched.events());
    apiA = await services.startApi();
  });

  test('over a minute with Redis restarted and one node cut off from the database', async () => {
    const [cutOff, spared] = await hireOnEach(apiA);
    const [cutStream, sparedStream] = await Promise.all([cutOff, spared].map((session) => streamVia(apiB, session)));
    await expect.poll(() => browsersOf(nodeA).length).toBeGreaterThan(0);
    const browsers = browsersOf(nodeA);
    nodeA.toDatabase.cut();
    await services.redis.stop();

    // With no Redis, actions, events and hires go on.
    expect((await spared.act(typing('no redis'))).status).toBe(200);
    await expect.poll(() => JSON.stringify(sparedStream.event)).toContain('no redis');
    expect((await apiA.api.get('/readyz')).body.redis).toBe(false);
    await cutStream.closed;
    const receipt = await expectWhole(cutOff, cutStream);
    expect(receipt).toMatchObject({
      endReason: 'node_lost',
      minutesBilled: 0,
      creditLeft: expect.stringMatching(/^[1-9]/),
    });
    await (await hire(apiB)).stop();

    // The node cannot know that, and stops the computer once its paid minute is over.
    expect(stillRunning(browsers)).not.toEqual([]);
    await expect.poll(() => stillRunning(browsers), SOON).toEqual([]);
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(cutOff.paidUntil));
    expect((await client(nodeA.url).get('/readyz')).status).toBe(503);

    // The other session's second minute begins with no Redis, which then comes back empty.
    await expect.poll(async () => (await spared.info()).minutesBilled, SOON).toBe(2);
    await services.redis.start();
    nodeA.toDatabase.mend();
    const frames = sparedStream.frame.length;
    await spared.act(typing('redis is back'));
    await expect.poll(() => sparedStream.frame.length).toBeGreaterThan(frames);
    await spared.stop();
    const { minutesBilled, charged } = await expectWhole(spared, sparedStream);
    expect({ minutesBilled, charged }).toEqual({ minutesBilled: 2, charged: String(2 * PRICE) });

    // The node that comes back writes nothing past the receipt, and takes hires again.
    await expect.poll(() => metricsOf(nodeA)).toContain('\nagent_computer_sessions_live 0\n');
    expect(await expectWhole(cutOff)).toEqual(receipt);
    await expect.poll(async () => (await apiA.api.get('/readyz')).body).toMatchObject({ redis: true, runtimeNodes: 2 });
    expect(await hireOnEach(apiA)).not.toContain(undefined);
    await expect
      .poll(() => services.redis.ask((redis) => redis.xlen('agent-computer:chores:events')))
      .toBeGreaterThan(0);
  });

  test("a killed runtime node's sessions end as node_lost within 30 s, and its room goes to another", async () => {
    const computer = new AgentComputer({ url: apiB.url, apiKey: apiB.apiKey });
    const room = await computer.createRoom({ name: 'Desk', members: await newAgents(apiA.api, 'Ada') });
    await apiA.api.put(`/api/rooms/${room.id}/files/notes.txt`, 'kept');
    const { nodeId } = await services.db.selectFrom('rooms').select('nodeId').executeTakeFirst();
    const isFirst = nodeId === nodeA.nodeId;
    const sessions = await hireOnEach(apiA);
    const [lost, spared] = isFirst ? sessions : sessions.toReversed();
    await lost.put('/files/kept.txt', 'kept');
    const stream = await streamVia(apiB, lost);

    const killedAt = Date.now();
    await (isFirst ? nodeA : nodeB).stop('SIGKILL');
    expect(await lost.act({ type: 'reload' })).toMatchObject({ status: 503, body: { error: 'node_unavailable' } });
    expect(String((await lost.get('/files/kept.txt')).body)).toBe('kept');
    await (await hire(apiA)).stop();
    const ended = await lost.ended();
    // The promise itself, and no measure of speed: it is made of two fixed waits, 22 s in all.
    expect(Date.parse(ended.endedAt) - killedAt).toBeLessThan(30_000);
    const receipt = await expectWhole(lost, stream);
    expect(receipt).toMatchObject({ endReason: 'node_lost', minutesBilled: 0, files: [{ name: 'kept.txt' }] });
    expect(Number(receipt.creditLeft)).toBeGreaterThanOrEqual(PRICE);
    expect((await spared.info()).status).toBe('live');

    await expect.poll(async () => (await apiB.api.get(`/api/rooms/${room.id}`)).status).toBe(200);
    await room.send('Are you there?');
    await roomHas(room, ({ lastSeq, turns }) => lastSeq > 1 && turns.length === 0).toBe(true);
    expect(String((await apiA.api.get(`/api/rooms/${room.id}/files/notes.txt`)).body)).toBe('kept');
    [nodeA, nodeB] = [isFirst ? nodeB : nodeA, await services.startRuntime([...BROWSERS_ONLY, '--drain-seconds', '1'])];
  });

  test('SIGTERM drains', async () => {
    const [patient, hurried] = await hireOnEach(apiB);
    // A runtime node whose time runs out ends what is left, and gives the minute back.
    expect(await nodeB.stop('SIGTERM')).toBe(0);
    expect(await expectWhole(hurried)).toMatchObject({ endReason: 'shutdown', minutesBilled: 0 });

    const nodeExit = nodeA.stop('SIGTERM');
    await expect.poll(async () => (await client(nodeA.url).get('/readyz')).status).toBe(503);
    const refusal = async () => (await apiB.api.post('/api/sessions', {})).body.error;
    await expect.poll(refusal).toBe('at_capacity');

    // An API node finishes the request that it has.
    const loads = [];
    const slow = via(apiA, patient).act({ type: 'navigate', url: site.add((_, response) => loads.push(response)) });
    await expect.poll(() => loads).toHaveLength(1);
    const apiExit = apiA.stop('SIGTERM');
    await expect.poll(async () => (await apiA.api.get('/readyz')).status).toBe(503);
    loads[0].end('Hello');
    expect((await slow).status).toBe(200);
    expect(await apiExit).toBe(0);

    expect((await patient.stop()).receipt.endReason).toBe('stopped');
    expect(await nodeExit).toBe(0);
    expect(await services.db.selectFrom('nodes').selectAll().where('id', '=', nodeA.nodeId).execute()).toEqual([]);
  });

  test('nodes stop while Redis is down, and log nothing but JSON', async () => {
    const nodes = await Promise.all([services.startApi(), services.startRuntime()]);
    await services.redis.stop();
    for (const node of nodes) await expect.poll(node.logs).toContain('lost Redis');
    expect(await Promise.all(nodes.map((node) => node.stop('SIGTERM')))).toEqual([0, 0]);
    await services.redis.start();
    const lines = nodes.flatMap((node) => node.logs().trim().split('\n'));
    expect(lines.filter((line) => !/^({|Stopping|No jail)/.test(line))).toEqual([]);
  }, 90_000);

  test('a node with a wrong master key or bucket does not start, and says why', async () => {
    const start = (env, ...flags) =>
      runCli(['serve', '--port', '0', ...services.flags, ...flags], { env: { ...services.env, ...env } });
    const [key, bucket] = await Promise.all([
      start({ AGENT_COMPUTER_MASTER_KEY: 'ab'.repeat(32) }),
      start({}, '--store', 's3://another'),
    ]);
    expect(key).toMatchObject({ code: 1, stderr: expect.stringMatching(/master key/i) });
    expect(bucket).toMatchObject({ code: 1, stderr: expect.stringContaining('Cannot list the bucket "another"') });
  });
});
