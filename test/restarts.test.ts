import { describe, expect, test } from 'vitest';
import { verifyReceipt } from '../src/sdk/index.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { usdcBalance } from './support/main-job.ts';
import { noBrowser, serve, watch } from './support/server.ts';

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

  test('a browser that dies mid-run ends its session, and the minute is credit', async () => {
    const server = await serve(['--warm', '0']);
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
