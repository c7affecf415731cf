import { execFileSync, spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { afterAll, expect } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { openDatabase } from '../../src/store/database.ts';
import { migrateUp } from '../../src/store/migrator.ts';
import { findPostgres } from './find-postgres.js';
import { freePort } from './loopback.ts';
import { skipWithout } from './programs.ts';
import { scratchFolder } from './scratch.ts';

const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url));
const STORE = fileURLToPath(new URL('../../src/store', import.meta.url));
const PGLITE_VERSION = manifest.dependencies['@electric-sql/pglite'];
const NOBODY = 65_534;

const postgresFolder = findPostgres();

export const noPostgres = skipWithout('Postgres', postgresFolder);

/** The engines to run a suite on, for `describe.each`. */
export const engines = noPostgres ? ['pglite'] : ['pglite', 'postgres'];

const opened = [];
let postgres: Promise<{ url: string; stop(): Promise<void> }> | undefined;

afterAll(async () => {
  await Promise.all(opened.splice(0).map((db) => db.destroy()));
  await (await postgres)?.stop();
});

async function execute(url, statement) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
  return true;
}

async function startPostgres() {
  const folder = scratchFolder();
  // Postgres refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: folder } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const initArguments = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(join(postgresFolder, 'initdb'), initArguments, { ...user, stdio: 'pipe' });
  const port = await freePort();
  const settings = ['-D', folder, '-p', String(port), '-h', '127.0.0.1', '-k', '', '-F'];
  const child = spawn(join(postgresFolder, 'postgres'), settings, { ...user, stdio: 'ignore' });
  const url = `postgres://postgres@127.0.0.1:${port}`;
  while (!(await execute(`${url}/postgres`, 'select 1').catch(() => false))) {
    expect(child.exitCode, 'Postgres stopped while starting').toBeNull();
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return {
    url,
    async stop() {
      child.kill('SIGQUIT');
      await once(child, 'exit');
    },
  };
}

/** The URL of an empty database, on a real Postgres that this test file starts. */
export async function newPostgresUrl() {
  postgres ??= startPostgres();
  const { url } = await postgres;
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await execute(`${url}/postgres`, `create database ${name}`);
  return `${url}/${name}`;
}

/** Copying a cluster takes a fraction of the time that making one does, so `make` runs once for each name. */
async function copyTemplate(name, make, folder) {
  const template = join(CACHE, `pglite-cluster-${name}`);
  if (!existsSync(template)) {
    mkdirSync(CACHE, { recursive: true });
    const draft = `${template}-${randomUUID()}`;
    await make(draft);
    try {
      renameSync(draft, template);
    } catch {
      // Another test file made it meanwhile.
      rmSync(draft, { recursive: true });
    }
  }
  cpSync(template, folder, { recursive: true });
  return folder;
}

/** Puts an empty PGlite cluster in `folder`. */
export function copyEmptyPglite(folder) {
  const make = async (draft) => (await openDatabase({ kind: 'pglite', folder: draft })).destroy();
  return copyTemplate(PGLITE_VERSION, make, folder);
}

/** Puts a PGlite cluster in `folder` that has had today's migrations and nothing else. */
export function copyMigratedPglite(folder) {
  const hash = createHash('sha256');
  const migrations = readdirSync(join(STORE, 'migrations')).map((name) => join('migrations', name));
  for (const path of ['migration-list.ts', ...migrations.sort()]) hash.update(readFileSync(join(STORE, path)));
  async function make(draft) {
    const db = await openDatabase({ kind: 'pglite', folder: await copyEmptyPglite(draft) });
    await migrateUp(db).finally(() => db.destroy());
  }
  return copyTemplate(`${PGLITE_VERSION}-${hash.digest('hex').slice(0, 16)}`, make, folder);
}

/** A new database, closed when the test file ends. */
export async function newDatabase(engine = 'pglite', { migrated = true } = {}) {
  const copy = migrated ? copyMigratedPglite : copyEmptyPglite;
  const db = await openDatabase(
    engine === 'postgres'
      ? { kind: 'postgres', url: await newPostgresUrl() }
      : { kind: 'pglite', folder: await copy(join(scratchFolder(), 'db')) },
  );
  opened.push(db);
  if (migrated) await migrateUp(db);
  return db;
}
