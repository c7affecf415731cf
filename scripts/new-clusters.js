// Adds to a compiled folder the database clusters that a first start unpacks: node scripts/new-clusters.js DIST
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { PGlite } from '@electric-sql/pglite';
import { create } from 'tar';
import { root } from './tools.js';

const store = resolve(process.argv[2], 'store');
const load = (name) => import(pathToFileURL(join(store, name)).href);

/** Names what the clusters are made from, so that a build makes them again only when that has changed. */
function hashSources() {
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const migrations = readdirSync(join(store, 'migrations')).map((name) => join(store, 'migrations', name));
  const hash = createHash('sha256').update(dependencies['@electric-sql/pglite']);
  for (const path of [process.argv[1], join(store, 'migration-list.js'), ...migrations])
    hash.update(readFileSync(path));
  return hash.digest('hex').slice(0, 16);
}

async function makeClusters(folder) {
  const cluster = join(folder, 'cluster');
  const pack = (name) =>
    create({ file: join(folder, name), cwd: cluster, gzip: true, portable: true, noMtime: true }, readdirSync(cluster));
  mkdirSync(cluster, { recursive: true });
  const pglite = await PGlite.create(cluster);
  // The templates are two thirds of a cluster's files, and no other database is ever made from them.
  await pglite.query('update pg_database set datistemplate = false');
  for (const name of ['template0', 'template1']) await pglite.query(`drop database ${name}`);
  // The checkpoint at the close then keeps the log's first segment as a spare, whose space a full disk cannot take.
  await pglite.query('select pg_switch_wal()');
  await pglite.close();
  await pack('empty.tar.gz');

  const [{ openDatabase }, { migrateUp }] = await Promise.all([load('database.js'), load('migrator.js')]);
  const db = await openDatabase({ kind: 'pglite', folder: cluster });
  await migrateUp(db);
  await db.destroy();
  await pack('migrated.tar.gz');
  rmSync(cluster, { recursive: true });
}

const kept = join(root, '.cache', `clusters-${hashSources()}`);
if (!existsSync(kept)) {
  const draft = `${kept}-${process.pid}`;
  await makeClusters(draft);
  // Another build may have finished meanwhile.
  if (existsSync(kept)) rmSync(draft, { recursive: true });
  else renameSync(draft, kept);
}
cpSync(kept, join(store, 'clusters'), { recursive: true });
