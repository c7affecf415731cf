import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, vi } from 'vitest';
import { listen } from './loopback.ts';
import { scratchFolder } from './scratch.ts';

const VERSION = '0.3.46';
const FOLDER = fileURLToPath(new URL(`../../.cache/engines/cua-${VERSION}`, import.meta.url));
const run = promisify(execFile);
const has = (program) => spawnSync(program, ['--version']).status === 0;

const children = [];
afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
});

/** The Python of an environment with the real server, or nothing if it cannot be installed. It needs Python 3.12. */
export async function installCua() {
  const [python, mark] = [join(FOLDER, 'bin/python'), join(FOLDER, 'installed')];
  if (existsSync(mark)) return python;
  try {
    rmSync(FOLDER, { recursive: true, force: true });
    mkdirSync(join(FOLDER, '..'), { recursive: true });
    const own = ['python3.12', 'python3.13'].find(has);
    if (own) await run(own, ['-m', 'venv', FOLDER]);
    else await run('micromamba', ['create', '-y', '-q', '-p', FOLDER, '-c', 'conda-forge', 'python=3.12', 'pip']);
    // The newest FastAPI refuses an argument that this server passes it.
    const packages = [`cua-computer-server==${VERSION}`, 'fastapi<0.140'];
    await run(python, ['-m', 'pip', 'install', '--quiet', '--no-compile', ...packages]);
    writeFileSync(mark, '');
    return python;
  } catch (error) {
    console.warn(`cua's server could not be installed: ${error.message}`);
    return undefined;
  }
}

/** The server on a display of its own, with a window manager and an editor that has `file` open. */
export async function startCua(python) {
  const home = scratchFolder();
  const file = join(home, 'note.txt');
  for (const name of [file, join(home, '.Xauthority')]) writeFileSync(name, '');
  const screen = ['-screen', '0', '1024x640x24', '-nolisten', 'tcp', '-noreset'];
  const xvfb = spawn('Xvfb', ['-displayfd', '3', ...screen], { stdio: ['ignore', 'ignore', 'ignore', 'pipe'] });
  // Not killed outright, so that it removes its socket.
  children.push({ kill: () => xvfb.kill() });
  const display = String((await once(xvfb.stdio[3], 'data'))[0]).trim();
  const quiet = { DO_NOT_TRACK: '1', CUA_TELEMETRY_ENABLED: 'false', FASTMCP_CHECK_FOR_UPDATES: 'off' };
  const alone = { DBUS_SESSION_BUS_ADDRESS: 'disabled:', GSETTINGS_BACKEND: 'memory', NO_AT_BRIDGE: '1' };
  const env = { PATH: process.env.PATH, HOME: home, DISPLAY: `:${display}`, LANG: 'C.UTF-8', ...quiet, ...alone };
  const start = (program, ...args) => spawn(program, args, { env, cwd: home, stdio: 'ignore' });

  const spare = await listen(() => {});
  await spare.close();
  const server = start(python, '-m', 'computer_server', '--port', String(spare.port));
  children.push(server, start('openbox'));
  const answers = () => fetch(`${spare.url}/status`).catch(() => server.exitCode !== null);
  await vi.waitUntil(answers, { timeout: 120_000, interval: 250 });
  if (server.exitCode !== null) throw new Error(`cua's server exited with ${server.exitCode}.`);
  children.push(start('mousepad', '--disable-server', file));
  return { url: spare.url, file, kill: () => server.kill('SIGKILL') };
}
