// Writes the empty database cluster that a first start unpacks: node scripts/empty-cluster.js FILE
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { create } from 'tar';
import { root } from './tools.js';

const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const kept = join(root, '.cache', `empty-cluster-${dependencies['@electric-sql/pglite']}.tar.gz`);

if (!existsSync(kept)) {
  const folder = join(root, '.cache', `cluster-${process.pid}`);
  mkdirSync(folder, { recursive: true });
  const pglite = await PGlite.create(folder);
  // The checkpoint at the close then keeps the log's first segment as a spare, whose space a full disk cannot take.
  await pglite.query('select pg_switch_wal()');
  await pglite.close();
  await create(
    { file: `${folder}.tar.gz`, cwd: folder, gzip: true, portable: true, noMtime: true },
    readdirSync(folder),
  );
  renameSync(`${folder}.tar.gz`, kept);
  rmSync(folder, { recursive: true });
}
copyFileSync(kept, process.argv[2]);
