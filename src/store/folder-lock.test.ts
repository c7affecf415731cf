import { mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { lockFolder } from './folder-lock.ts';

test('a lock that an earlier process with this pid left is taken over, but not one that this process holds', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'lock'));
  writeFileSync(join(folder, 'lock.json'), JSON.stringify({ pid: process.pid, host: hostname(), startedAt: 1 }));
  const unlock = await lockFolder(folder);
  await expect(lockFolder(folder)).rejects.toMatchObject({ code: 'data_dir_locked' });
  await unlock();
});
