import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { findPostgres } from '../test/support/find-postgres.js';
import { freePort } from './peer.js';

const NOBODY = 65_534;

/** The server's environment for an engine. For Postgres it starts one, with its default settings. */
export async function databaseEnv(engine, atEnd) {
  if (engine !== 'postgres') return {};
  const programs = findPostgres();
  if (!programs) throw new Error('Postgres is not installed: install it, or add --engine pglite.');
  const folder = mkdtempSync(join(tmpdir(), 'ac-bench-pg-'));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  // Postgres refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: folder } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const setup = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(join(programs, 'initdb'), setup, { ...user, stdio: 'pipe' });
  const port = await freePort();
  const flags = ['-D', folder, '-p', String(port), '-h', '127.0.0.1', '-k', ''];
  const child = spawn(join(programs, 'postgres'), flags, { ...user, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  atEnd(() => child.kill('SIGQUIT') && exited);
  await new Promise((ready, failed) => {
    createInterface(child.stderr).on('line', (line) => line.includes('ready to accept connections') && ready());
    exited.then(() => failed(new Error('Postgres stopped while starting.')));
  });
  return { DATABASE_URL: `postgres://postgres@127.0.0.1:${port}/postgres` };
}
