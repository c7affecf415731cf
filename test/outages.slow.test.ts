import { createHash } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { noBrowser, serve } from './support/server.ts';
import { cable, noS3, startS3 } from './support/services.ts';

const UNAVAILABLE = { status: 503, body: { error: 'storage_unavailable' } };

describe.skipIf(noBrowser || noPostgres || noS3)('one process whose storage goes away', () => {
  let server;
  let toStore;
  let toDatabase;

  beforeAll(async () => {
    const s3 = await startS3();
    [toStore, toDatabase] = await Promise.all([cable(s3.location.endpoint), newPostgresUrl().then(cable)]);
    const flags = ['--price', '0', ...s3.flags, '--s3-endpoint', toStore.url];
    server = await serve(flags, { env: { ...s3.env, DATABASE_URL: toDatabase.url } });
  });

  test('a session that is stopped while the store is down gets its own ending, files and recording later', async () => {
    const session = await server.hire();
    await session.put('/files/kept.txt', 'kept');
    const video = await fetch(`${server.url}${session.path}/video?token=${session.watchToken}`);
    let bytes = 0;
    // Past the header, so a frame has been made.
    for await (const chunk of video.body) {
      bytes += chunk.length;
      if (bytes > 100) break;
    }
    toStore.unplug();
    expect(await session.get('/files')).toMatchObject(UNAVAILABLE);
    expect(await session.post('/stop')).toMatchObject(UNAVAILABLE);
    toStore.mend();
    expect(await session.ended()).toMatchObject({ status: 'completed', endReason: 'stopped' });
    const { receipt } = await session.stop();
    expect(receipt.files).toMatchObject([{ name: 'kept.txt' }]);
    const { body } = await session.get('/recording');
    expect(createHash('sha256').update(body).digest('hex')).toBe(receipt.recording.sha256);
  });

  test('a session outlasts a short outage of the database', async () => {
    const session = await server.hire({ record: false });
    toDatabase.unplug();
    await expect.poll(() => session.get('')).toMatchObject(UNAVAILABLE);
    expect(await server.as().get('/readyz')).toMatchObject(UNAVAILABLE);
    expect((await server.as().get('/healthz')).status).toBe(200);
    toDatabase.mend();
    expect((await session.act({ type: 'reload' })).status).toBe(200);
    expect((await session.stop()).receipt.endReason).toBe('stopped');
  });
});
