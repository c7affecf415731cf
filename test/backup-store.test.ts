import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';

describe.skipIf(noBrowser)("a backup that would lack the server's files", () => {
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

  test('is refused with the name of the right store, and the next try may use the same folder', async () => {
    const folder = scratchFolder();
    expect(await backUp(folder)).toMatchObject({ code: 1, stderr: expect.stringContaining(`kept them in ${store}`) });
    expect(readdirSync(folder)).toEqual([]);
    expect(await backUp(folder, '--store', store)).toMatchObject({ code: 0 });
    expect(existsSync(join(folder, 'files', session.id))).toBe(true);
  });

  test('is refused for what the database names, unless the files are declared gone', async () => {
    // As on another machine, whose data folder has not seen the server.
    rmSync(join(dataDir, 'store.txt'));
    renameSync(join(store, 'files', session.id), join(store, 'files', 'ses_another'));
    const folder = scratchFolder();
    const refused = await backUp(folder, '--store', store);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`such as files/${session.id}`) });
    expect(await backUp(folder, '--store', store, '--allow-missing-files')).toMatchObject({ code: 0 });
  });
});
