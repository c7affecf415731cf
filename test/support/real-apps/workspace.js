import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { missingFor } from './installed.js';

const START_MS = 90_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Sets an app up in a workspace of its own, and adds `folder` and `close` to what `setUp` returns. */
export async function startApp(name, setUp) {
  const missing = missingFor(name);
  if (missing.length > 0) throw new Error(`${name} needs ${missing.join(', ')}. Run .ci/install-real-apps.`);
  const workspace = openWorkspace();
  try {
    return { name, ...(await setUp(workspace)), folder: workspace.folder, close: workspace.close };
  } catch (error) {
    await workspace.close();
    throw error;
  }
}

/** A scratch folder and the programs that run in it. Both go on `close`, or when this process exits. */
function openWorkspace() {
  const folder = mkdtempSync(join(tmpdir(), 'ac-app-'));
  const servers = [];
  const kill = () => {
    for (const { child } of servers) killGroup(child);
  };
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  const abandon = () => {
    kill();
    remove();
  };
  process.once('exit', abandon);

  return {
    folder,
    path: (...parts) => join(folder, ...parts),

    /** Runs a program to its end, and returns what it printed. */
    async run(program, args, input) {
      const running = promisify(execFile)(program, args, { cwd: folder, maxBuffer: MAX_OUTPUT_BYTES });
      // A program that stops before it has read its input is reported by its exit code.
      running.child.stdin.on('error', () => {}).end(input);
      return (await running).stdout;
    },

    /** Starts a server, and waits until `isUp` stops throwing. */
    async serve(program, args, { env, isUp }) {
      const options = { cwd: folder, env: { ...process.env, ...env }, stdio: ['ignore', 'ignore', 'pipe'] };
      // It leads a process group, so that its workers can be killed with it.
      const child = spawn(program, args, { ...options, detached: true });
      await once(child, 'spawn');
      servers.push({ child, exited: once(child, 'exit') });
      let errors = '';
      child.stderr.on('data', (text) => {
        errors = (errors + text).slice(-2000);
      });
      for (const giveUpAt = Date.now() + START_MS; ; await sleep(100)) {
        const problem = await isUp().then(() => null, String);
        if (problem === null) return;
        if (child.exitCode !== null || Date.now() > giveUpAt) {
          throw new Error(`${program} did not start: ${problem}\n${errors}`);
        }
      }
    },

    async close() {
      process.off('exit', abandon);
      kill();
      await Promise.all(servers.splice(0).map(({ exited }) => exited));
      remove();
    },
  };
}

function killGroup({ pid }) {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** The `url` has no slash at its end. The `endpoint` is what `allowPrivate` takes. */
export async function freeAddress() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return { port, endpoint: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

export async function fetchOk(url, init) {
  const response = await fetch(url, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text.slice(0, 500)}`);
  return text;
}
