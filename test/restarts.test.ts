import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { verifyReceipt } from '../src/sdk/index.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { usdcBalance } from './support/main-job.ts';
import { startModelServer } from './support/model-server.ts';
import { noBrowser, runCli, serve, watch } from './support/server.ts';

describe.skipIf(noBrowser)('a server that stops', () => {
  async function receiptOf(server, session) {
    const signed = (await server.as(session.token).get(`${session.path}/receipt`)).body;
    const { events } = (await server.api.get(`${session.path}/events`)).body;
    return verifyReceipt({ ...signed, events }, (await server.api.get('/.well-known/jwks.json')).body);
  }

  test('by Ctrl+C ends its sessions with receipts, and starts again with its keys, answers and chain', async () => {
    const first = await serve();
    const { network } = first.chain;
    const hire = (server) => server.api.post('/api/sessions', { network }, { 'idempotency-key': 'once' });
    const hired = (await hire(first)).body;
    const stream = await watch(hired.streamUrl);
    const started = descendantsOf(first.pid);
    expect(await first.stop('SIGINT')).toBe(0);
    await stream.closed;
    expect(stream.event.at(-1)).toMatchObject({ kind: 'lifecycle', endReason: 'shutdown' });
    await expect.poll(() => stillRunning(started)).toEqual([]);

    const second = await serve([], { dataDir: first.dataDir });
    expect(second.apiKey).toBe(first.apiKey);
    expect((await hire(second)).body).toEqual(hired);
    const receipt = await receiptOf(second, { ...hired, path: `/api/sessions/${hired.id}` });
    expect(receipt).toMatchObject({ endReason: 'shutdown', charged: '0', creditLeft: '20000' });
    expect(await usdcBalance(second.chain, second.chain.payTo)).toBe(20_000n);
  });

  test('by SIGKILL leaves no process, and the next start closes what was open and gives the minute back', async () => {
    const first = await serve();
    const { network } = first.chain;
    const session = await first.hire({ network });
    const started = descendantsOf(first.pid);
    expect(started.some(({ name }) => /chrom|edge/i.test(name))).toBe(true);
    await first.stop('SIGKILL');
    await expect.poll(() => stillRunning(started)).toEqual([]);

    const second = await serve([], { dataDir: first.dataDir });
    expect((await second.api.get(session.path)).body).toMatchObject({ status: 'failed', endReason: 'node_lost' });
    expect(await receiptOf(second, session)).toMatchObject({ charged: '0', creditLeft: '20000' });
    const next = await (await second.hire({ network })).stop();
    expect(next.receipt).toMatchObject({ charged: '20000', creditUsed: '20000', creditLeft: '0', payments: [] });
    expect(await usdcBalance(second.chain, second.chain.payTo)).toBe(20_000n);
  });

  test.skipIf(noPostgres)('and stays away has its sessions closed by another on the same database', async () => {
    const env = { DATABASE_URL: await newPostgresUrl(), AGENT_COMPUTER_MASTER_KEY: 'ab'.repeat(32) };
    const lost = await serve(['--price', '0'], { env });
    const session = await lost.hire();
    const other = await serve(['--price', '0'], { env });
    const statusOf = async () => (await other.api.get(session.path)).body;
    expect((await statusOf()).status).toBe('live');
    await lost.stop('SIGKILL');

    // In place of waiting for its heartbeat to grow old.
    const database = new pg.Client(env.DATABASE_URL);
    await database.connect();
    await database
      .query(`update nodes set heartbeat_at = now() - interval '1 minute' where id in (select node_id from sessions)`)
      .finally(() => database.end());
    await expect.poll(statusOf).toMatchObject({ endReason: 'node_lost' });
    expect((await receiptOf(other, session)).endReason).toBe('node_lost');

    const wrongKey = await runCli(['serve', '--port', '0'], { env: { DATABASE_URL: env.DATABASE_URL } });
    expect(wrongKey).toMatchObject({ code: 1, stderr: expect.stringContaining('Restore master.key') });
  });

  test("a browser that dies, or the operator's model failing, ends the session, and the minute is credit", async () => {
    const model = await startModelServer({ status: 401 });
    const flags = ['--warm', '0', '--model-base-url', model.baseUrl];
    const server = await serve(flags, { env: { ANTHROPIC_API_KEY: 'revoked' } });
    const tasked = await server.hire({ task: 'Look' });
    expect(await tasked.ended()).toMatchObject({ status: 'failed', endReason: 'brain_failed', charged: '0' });
    const keptAlive = await server.hire({ task: 'Look', keepAlive: true });
    expect(await keptAlive.ended()).toMatchObject({ endReason: 'brain_failed', charged: '20000' });
    await model.close();

    const session = await server.hire({ playbook: [{ type: 'wait', ms: 60_000 }] });
    const browser = descendantsOf(server.pid).find(({ name }) => /chrom|edge/i.test(name));
    process.kill(browser.pid, 'SIGKILL');
    expect(await session.ended()).toMatchObject({ status: 'failed', endReason: 'computer_lost', charged: '0' });
    expect((await receiptOf(server, session)).creditLeft).toBe('20000');
  });

  test('files are swept once their time is up, and the receipt stays', async () => {
    const server = await serve(['--price', '0', '--retention-hours', '0']);
    const session = await server.hire();
    await session.put('/files/note.txt', 'hello');
    await session.stop();
    await expect.poll(async () => (await session.get('/files')).body.files).toEqual([]);
    expect((await receiptOf(server, session)).files).toHaveLength(1);
  });
});
