import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { findPrograms } from '../../src/runtime/sandbox/programs.ts';
import { listen } from './loopback.ts';
import { scratchFolder } from './scratch.ts';

/** A Chromium with a debugging port on loopback, as an operator would run one. It resolves no outside names. */
export async function startChromium(moreFlags = []) {
  const flags = ['--headless', '--no-sandbox', '--remote-debugging-port=0', '--disable-background-networking'];
  const child = spawn(
    findPrograms({ chromiumPath: process.env.TEST_CHROMIUM }).chromium,
    [
      ...flags,
      ...moreFlags,
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost',
      `--user-data-dir=${scratchFolder()}`,
    ],
    { stdio: ['ignore', 'ignore', 'pipe'], detached: true },
  );
  const exited = once(child, 'exit');
  const socketUrl = await new Promise((resolve, reject) => {
    createInterface({ input: child.stderr }).on('line', (line) => {
      if (line.includes('ws://')) resolve(line.slice(line.indexOf('ws://')));
    });
    exited.then(() => reject(new Error('Chromium did not start.')));
  });
  return {
    socketUrl,
    url: `http://${new URL(socketUrl).host}`,
    async close() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
      await exited;
    },
  };
}

/** Speaks the session API of a self-hosted Steel 0.5, in front of a real Chromium. */
export async function startSteelStandIn(chromium) {
  const steel = { active: { id: 'idle', status: 'idle' }, calls: [] };
  const sockets = new Set();
  const replace = (session) => {
    for (const socket of sockets) socket.destroy();
    steel.active = { ...session, websocketUrl: 'ws://0.0.0.0:3000/' };
  };
  const server = await listen(async (request, response) => {
    const answer = (body) => response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    if (request.method === 'GET') return answer({ sessions: [steel.active] });
    const body = await json(request);
    const isRelease = request.url.endsWith('/release');
    steel.calls.push(isRelease ? 'release' : 'create');
    replace(isRelease ? { id: 'idle', status: 'idle' } : { id: body.sessionId, status: 'live' });
    return answer(steel.active);
  });
  server.server.on('upgrade', ({ headers }, socket) => {
    const { port, pathname } = new URL(chromium.socketUrl);
    const browser = connect(Number(port), '127.0.0.1');
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    browser.write(`GET ${pathname} HTTP/1.1\r\n${lines.join('')}\r\n`);
    sockets.add(socket);
    for (const [from, to] of [
      [socket, browser],
      [browser, socket],
    ]) {
      from.on('error', () => {}).on('close', () => to.destroy());
      from.pipe(to);
    }
  });
  return Object.assign(steel, {
    url: server.url,
    close() {
      replace(steel.active);
      return server.close();
    },
  });
}
