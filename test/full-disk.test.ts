import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { noChains } from './support/chains.ts';
import { copyEmptyPglite } from './support/databases.ts';
import { noBrowser, runCli, serve } from './support/server.ts';
import { noSmallDisk, smallDisk } from './support/small-disk.ts';

const FULL = { status: 503, body: { error: 'storage_unavailable', message: expect.stringContaining('disk is full') } };
const FLAGS = ['--desktop', 'off'];

describe.skipIf(noBrowser || noChains || noSmallDisk)('a full disk', () => {
  let disk;
  let dataDir;
  let server;
  beforeAll(async () => {
    disk = await smallDisk(160);
    dataDir = join(disk.path, 'data');
    await copyEmptyPglite(join(dataDir, 'db'));
    server = await serve(FLAGS, { dataDir });
  });
  afterEach(() => disk.free());

  const hire = () => server.hire({ network: server.chain.network });
  const readiness = () => server.api.get('/readyz');

  function installLargeSkill() {
    const playbook = `# ${randomBytes(150_000).toString('base64')}\nsteps: [{type: wait, ms: 1}]\n`;
    const files = { 'SKILL.md': '---\nname: large\ndescription: Takes room\n---\nNothing.', 'a.yaml': playbook };
    return server.api.post('/api/agents/default/skills', { files });
  }

  test('with 14 MB left, hires and uploads are refused by name, and an open session still gets its receipt', async () => {
    const session = await hire();
    disk.leave(14);
    expect(await readiness()).toMatchObject(FULL);
    expect(await server.api.post('/api/sessions', {})).toMatchObject(FULL);
    expect(await session.put('/files/a.txt', 'small')).toMatchObject(FULL);
    expect((await session.stop()).receipt).toMatchObject({ endReason: 'stopped', minutesBilled: 1 });
    disk.free();
    expect((await readiness()).status).toBe(200);
  });

  test('an upload that does not fit is refused, with or without a length, and leaves nothing behind', async () => {
    const session = await hire();
    disk.leave(36);
    expect(await session.put('/files/large.bin', new Uint8Array(6 * 2 ** 20))).toMatchObject(FULL);

    const folder = join(dataDir, 'files', session.id);
    const body = new TransformStream();
    const writer = body.writable.getWriter();
    const headers = { authorization: `Bearer ${session.token}` };
    const request = { method: 'PUT', headers, body: body.readable, duplex: 'half' };
    const answer = fetch(`${server.url}${session.path}/files/stream.bin`, request);
    await writer.write(new Uint8Array(1000));
    await expect.poll(() => existsSync(folder) && readdirSync(folder).length).toBe(1);
    disk.leave(0);
    await writer.write(new Uint8Array(50_000));
    await writer.close();
    expect(await (await answer).json()).toMatchObject(FULL.body);
    expect(readdirSync(folder)).toEqual([]);

    disk.free();
    expect((await session.put('/files/a.txt', 'small')).status).toBe(200);
    await session.stop();
  });

  test('filled all at once, it refuses writes by name, answers reads, and goes on once there is room', async () => {
    const session = await hire();
    disk.leave(0);
    expect(await installLargeSkill()).toMatchObject(FULL);
    expect((await session.info()).status).toBe('live');
    disk.free();
    expect((await installLargeSkill()).status).toBe(201);
    expect((await session.stop()).receipt.endReason).toBe('stopped');
    expect((await server.api.get('/api/ledger/check')).body.ok).toBe(true);
  });

  test('a database that finds no room for its log stops, and comes back with all that it had answered', async () => {
    const session = await hire();
    // A folder that 0.1.0 made has no spare segment.
    const log = join(dataDir, 'db', 'pg_wal');
    const [, ...spares] = readdirSync(log)
      .filter((name) => /^[0-9A-F]{24}$/.test(name))
      .sort();
    for (const name of spares) rmSync(join(log, name));
    let answer;
    do {
      disk.leave(14);
      answer = await installLargeSkill();
    } while (answer.status === 201);
    expect(answer).toMatchObject(FULL);
    expect(await server.api.get(session.path)).toMatchObject(FULL);

    disk.free();
    await expect.poll(readiness).toMatchObject({ status: 200 });
    expect((await session.stop()).receipt).toMatchObject({ endReason: 'stopped', minutesBilled: 1 });
    expect((await server.api.get('/api/ledger/check')).body).toMatchObject({ ok: true, payments: 4 });
  });

  test('SIGTERM stops the server, a start says why it cannot go on, and a later one works', async () => {
    const session = await hire();
    disk.leave(0);
    expect(await server.stop('SIGTERM')).toBe(0);
    for (const folder of [dataDir, join(disk.path, 'new')]) {
      disk.leave(folder === dataDir ? 0 : 14);
      const refused = await runCli(['serve', '--port', '0', '--data-dir', folder, ...FLAGS]);
      expect(refused).toMatchObject({ code: 4, stderr: expect.stringContaining('disk is full') });
    }
    disk.free();
    server = await serve(FLAGS, { dataDir });
    await expect.poll(() => server.api.get(`${session.path}/receipt`)).toMatchObject({ status: 200 });
  });
});
