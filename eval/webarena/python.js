import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const VERIFY_MS = 60_000;

/** With `-B`, Python writes no bytecode into the clone. */
const script = (name) => ['-B', fileURLToPath(new URL(name, import.meta.url))];

async function verifyPy(...args) {
  // The verifiers call the app through `requests`, which would obey the user's proxy settings.
  const options = { env: { ...process.env, no_proxy: '127.0.0.1' }, timeout: VERIFY_MS };
  try {
    return (await promisify(execFile)('python3', [...script('verify.py'), ...args], options)).stdout;
  } catch (error) {
    if (error.code === 'ENOENT') throw new Error('WebArena-Infinity needs python3 on the PATH.');
    if (error.killed) throw new Error(`${args[1]} gave no verdict within ${VERIFY_MS / 1000} s.`);
    throw new Error(error.stderr?.trim() || error.message);
  }
}

/** Throws unless every verifier loads, so that a missing package is found before a model is paid. */
export const checkVerifiers = (paths) => verifyPy('load', ...paths);

export const runVerifier = async (path, url) => JSON.parse(await verifyPy('run', path, url));

/** Starts an app's own server on loopback. It exits when its input closes, so it cannot outlive this process. */
export async function spawnApp(folder, port) {
  const child = spawn('python3', [...script('serve.py'), String(port)], {
    cwd: folder,
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  let errors = '';
  child.stderr.on('data', (text) => {
    errors = (errors + text).slice(-2000);
  });
  return {
    assertRunning() {
      if (child.exitCode === null && child.signalCode === null) return;
      throw new Error(`The server in ${folder} stopped.\n${errors}`);
    },
    async close() {
      child.kill('SIGKILL');
      await closed;
    },
  };
}
