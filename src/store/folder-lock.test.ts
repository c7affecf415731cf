import { mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { lockFolder } from './folder-lock.ts';

function lockedByFirstVersion(pid) {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'lock'));
  writeFileSync(join(folder, 'lock.json'), JSON.stringify({ pid, host: hostname(), startedAt: 1 }));
  return folder;
}

test('a lock that an earlier process with this pid left is taken over, but not one that this process holds', async () => {
  const folder = lockedByFirstVersion(process.pid);
  const unlock = await lockFolder(folder);
  await expect(lockFolder(folder)).rejects.toMatchObject({ code: 'data_dir_locked' });
  await unlock();
  await (await lockFolder(folder))();
});

test('a folder on which 0.1.0 is running is refused', async () => {
  await expect(lockFolder(lockedByFirstVersion(process.ppid))).rejects.toMatchObject({ code: 'data_dir_locked' });
});
