import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { withDatabase } from '../src/server/config/storage.ts';
import { scratchFolder } from './support/scratch.ts';
import { newDataDir, noBrowser, runCli, serve } from './support/server.ts';

describe.skipIf(noBrowser)('a backup of a server with its own store', () => {
  const store = scratchFolder();
  let dataDir;
  let session;
  beforeAll(async () => {
    const server = await serve(['--price', '0', '--desktop', 'off', '--store', store]);
    session = await server.hire({ record: false });
    await session.put('/files/a.txt', 'kept');
    await session.stop();
    await server.stop();
    dataDir = server.dataDir;
  });
  const backUp = (folder, ...flags) => runCli(['db', 'backup', folder, '--data-dir', dataDir, ...flags]);

  test('is refused without that store, by its name, and the next try may use the same folder', async () => {
    const folder = scratchFolder();
    expect(await backUp(folder)).toMatchObject({ code: 1, stderr: expect.stringContaining(`kept them in ${store}`) });
    expect(readdirSync(folder)).toEqual([]);
    expect(await backUp(folder, '--store', store)).toMatchObject({ code: 0 });
    expect(existsSync(join(folder, 'files', session.id))).toBe(true);
  });

  test('with a mistyped store says so, and leaves no folder behind', async () => {
    const parent = scratchFolder();
    const refused = await backUp(join(parent, 'backup'), '--store', join(parent, 'typo'));
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`no folder ${join(parent, 'typo')}`) });
    expect(readdirSync(parent)).toEqual([]);
  });

  test('has the frames of an unfinished recording, which a restore puts in the data folder', async () => {
    await withDatabase({ dataDir, env: {} }, (db) =>
      db.updateTable('sessions').set({ recording: 'unfinished' }).execute(),
    );
    mkdirSync(join(dataDir, 'recordings'), { recursive: true });
    for (const id of [session.id, 'ses_live']) writeFileSync(join(dataDir, 'recordings', `${id}.ivf`), 'frames');
    const [folder, restored] = [scratchFolder(), await newDataDir()];
    expect(await backUp(folder, '--store', store, '--with-master-key')).toMatchObject({ code: 0 });
    const restore = await runCli(['db', 'restore', folder, '--data-dir', restored, '--store', scratchFolder()]);
    expect(restore).toMatchObject({ code: 0 });
    expect(readdirSync(join(restored, 'recordings'))).toEqual([`${session.id}.ivf`]);
  });

  test('is refused if it lacks what the database names, unless the files are declared gone', async () => {
    // As on another machine, whose data folder has not seen the server.
    rmSync(join(dataDir, 'store.txt'));
    renameSync(join(store, 'files', session.id), join(store, 'files', 'ses_another'));
    const folder = scratchFolder();
    const refused = await backUp(folder, '--store', store);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`lacks files/${session.id}`) });
    expect(await backUp(folder, '--store', store, '--allow-missing-files')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`Not in this backup: ${store} lacks files/${session.id}.`),
    });
  });
});
