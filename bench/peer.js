import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { WebSocket } from 'undici';
import { DRAWN_FRAME_BYTES } from './pages.js';

export const PEER_VERSION = '0.41.2';

/** Installs a package into `.cache/` with no install script, so that it downloads no browser of its own. */
export function installPackage(name, version) {
  const folder = resolve('.cache', `${name.replace('@', '').replace('/', '-')}-${version}`);
  const installed = join(folder, 'node_modules', name);
  if (!existsSync(installed)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    execFileSync('npm', ['install', `${name}@${version}`, ...flags], { cwd: folder, stdio: ['ignore', 2, 2] });
  }
  return installed;
}

export function installPeer() {
  const installed = installPackage('agent-browser', PEER_VERSION);
  const binary = join(installed, 'bin', `agent-browser-${process.platform}-${process.arch}`);
  chmodSync(binary, 0o755);
  return binary;
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** One agent-browser session, driven through its native binary, which is its quickest way in. */
export async function peerSession({ binary, chromium, home, moreEnv }) {
  const streamPort = await freePort();
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: home,
    DO_NOT_TRACK: '1',
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
    AGENT_BROWSER_SOCKET_DIR: home,
    AGENT_BROWSER_SESSION: `s${streamPort}`,
    AGENT_BROWSER_EXECUTABLE_PATH: chromium,
    AGENT_BROWSER_STREAM_PORT: String(streamPort),
    AGENT_BROWSER_IDLE_TIMEOUT_MS: '300000',
    ...moreEnv,
  };
  const options = { env, cwd: home, maxBuffer: 2 ** 28, timeout: 120_000 };
  const run = async (...args) => (await promisify(execFile)(binary, args, options)).stdout;
  return {
    run,
    open: (url) => run('open', url),
    setViewport: (width, height) => run('set', 'viewport', String(width), String(height)),
    streamUrl: `ws://127.0.0.1:${streamPort}`,
    firstFrame: () =>
      new Promise((drawn, failed) => {
        const socket = new WebSocket(`ws://127.0.0.1:${streamPort}`);
        const timer = setTimeout(() => failed(new Error('agent-browser sent no frame of the page.')), 30_000).unref();
        socket.onerror = () => failed(new Error("agent-browser's stream could not be read."));
        socket.onmessage = ({ data }) => {
          const message = JSON.parse(data);
          if (message.type !== 'frame' || message.data.length * 0.75 < DRAWN_FRAME_BYTES) return;
          clearTimeout(timer);
          socket.close();
          drawn();
        };
      }),
    observe: () => run('snapshot'),
    refOf: async (name) => `@${new RegExp(`"${name}".*?ref=(e\\d+)`).exec(await run('snapshot'))[1]}`,
    clickAndObserve: (ref) => run('batch', '--bail', `click ${ref}`, 'snapshot'),
    close: () => run('close'),
  };
}
