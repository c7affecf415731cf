import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { skipWithout } from './programs.ts';
import { scratchFolder } from './scratch.ts';

const MB = 1024 * 1024;
const UNSHARE = ['--user', '--map-root-user', '--mount'];

export const noSmallDisk = skipWithout('mount namespaces', spawnSync('unshare', [...UNSHARE, 'true']).status === 0);

const holders = [];
afterAll(() => {
  for (const holder of holders) holder.stdin.end();
});

/** A tmpfs in a mount namespace of its own, which goes when the test file ends. Its path leads through /proc. */
export async function smallDisk(sizeMb) {
  const point = scratchFolder();
  const script = 'mount -t tmpfs -o "size=$1m" small "$2" && echo mounted && cat';
  const holder = spawn('unshare', [...UNSHARE, 'sh', '-c', script, 'sh', String(sizeMb), point], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  holders.push(holder);
  await once(holder.stdout, 'data');
  const path = `/proc/${holder.pid}/root${point}`;
  const filler = join(path, 'filler');
  const free = () => rmSync(filler, { force: true });
  return {
    path,
    free,
    /** Takes the room at once, as another program would. */
    leave(mb) {
      free();
      const { bavail, bsize } = statfsSync(path);
      const count = mb === 0 ? [] : [`count=${Math.floor((bavail * bsize) / MB) - mb}`];
      spawnSync('dd', ['if=/dev/zero', `of=${filler}`, 'bs=1M', ...count]);
    },
  };
}
