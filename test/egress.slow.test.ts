import { execFile } from 'node:child_process';
import { createSocket } from 'node:dgram';
import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { createGuardedFetch } from '../src/guard/guarded-fetch.ts';
import { claimDesktop, skipWithoutDesktop } from './support/desktops.ts';
import { claim, noChromium, openSite, refusal, runtimeFor } from './support/pages.ts';

// Only Linux has a second loopback address without being asked.
const noSecondAddress = process.platform !== 'linux';
const [ALLOWED, DENIED] = ['127.0.0.1', '127.0.0.2'];

let site;
let denied;
let deniedConnections = 0;
const lookups = new Map();

/** This process's only resolver. It gives a name the allowed address once, and the denied one ever after. */
function addressOf(host) {
  if (!host.endsWith('.test')) return host.startsWith('127.') ? host : undefined;
  lookups.set(host, (lookups.get(host) ?? 0) + 1);
  return lookups.get(host) === 1 ? ALLOWED : DENIED;
}

function lookup(host, options, callback = options) {
  const address = addressOf(host);
  const answer = options.all ? [[{ address, family: 4 }]] : [address, 4];
  process.nextTick(callback, address ? null : new Error(`${host} is not known here.`), ...answer);
}

beforeAll(async () => {
  site = await openSite();
  denied = createServer((_request, response) => response.end('Denied')).on('connection', () => deniedConnections++);
  if (!noSecondAddress) await once(denied.listen(site.port, DENIED), 'listening');
  // Sockets use the first, so a second lookup at the time of dialling would be answered too.
  vi.spyOn(dns, 'lookup').mockImplementation(lookup);
  vi.spyOn(dns.promises, 'lookup').mockImplementation(promisify(lookup));
  syncBuiltinESMExports();
});

afterAll(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
  denied.close();
});

/** It closes its connection, so that the next request needs a new one. */
const pageOn = (host) =>
  site.add((_request, response) => response.writeHead(200, { connection: 'close' }).end('Allowed'), host);

function watchDenied() {
  const before = deniedConnections;
  return () => deniedConnections - before;
}

async function openUdpSocket() {
  const socket = createSocket('udp4');
  const packets = [];
  await once(socket.on('message', (packet) => packets.push(String(packet))).bind(0, ALLOWED), 'listening');
  onTestFinished(() => void socket.close());
  const { port } = socket.address();
  const send = (text) => `echo -n ${text} > /dev/udp/${ALLOWED}/${port}`;
  return {
    port,
    send,
    /** Loopback keeps order, so whatever was sent before this packet has been counted when it arrives. */
    async expectOnlyOutsiders() {
      await promisify(execFile)('bash', ['-c', send('outside')]);
      await expect.poll(() => packets).toContain('outside');
      expect(packets).toEqual(['outside']);
    },
  };
}

/** Tries STUN, TURN, a peer's candidate and WebTransport, all at one port. With no network, as in a jail, ICE never ends. */
const udpPage = (port, { isolation }) =>
  site.add(`<body><script type="module">
    const at = '${ALLOWED}:${port}';
    const turn = { urls: 'turn:' + at + '?transport=udp', username: 'u', credential: 'c' };
    const [peer, other] = [new RTCPeerConnection({ iceServers: [{ urls: 'stun:' + at }, turn] }), new RTCPeerConnection()];
    const gathered = new Promise((resolve) => { peer.onicecandidate = ({ candidate }) => candidate || resolve() });
    peer.createDataChannel('x');
    await peer.setLocalDescription();
    await other.setRemoteDescription(peer.localDescription);
    await peer.setRemoteDescription(await other.createAnswer());
    await peer.addIceCandidate({ sdpMLineIndex: 0, candidate: 'candidate:1 1 udp 1 ${ALLOWED} ${port} typ host' });
    const transport = new WebTransport('https://' + at);
    const failure = await transport.ready.catch(({ name }) => name);
    if (${isolation === 'process'}) await gathered;
    document.body.append('All tried: ' + failure);
  </script>`);

const TRIED = { type: 'wait', text: 'All tried: WebTransportError', ms: 60_000 };

describe.skipIf(noSecondAddress)('a name whose address changes between lookups', () => {
  it('leads a fetch that is not guarded to the denied server', async () => {
    const [url, reached] = [pageOn('plain.test'), watchDenied()];
    const read = async () => (await fetch(url)).text();
    expect([await read(), await read(), reached()]).toEqual(['Allowed', 'Denied', 1]);
  });

  it('does not lead the guarded fetch there, even after a check has passed', async () => {
    const guarded = createGuardedFetch({ allowPrivate: [{ host: ALLOWED, port: site.port }] });
    onTestFinished(() => guarded.close());
    const [url, checked, reached] = [pageOn('fetch.test'), pageOn('checked.test'), watchDenied()];
    expect(await (await guarded.fetch(url)).text()).toBe('Allowed');
    await guarded.check(checked);
    for (const each of [url, checked])
      await expect(guarded.fetch(each)).rejects.toMatchObject(refusal('egress_denied'));
    expect(reached()).toBe(0);
  });

  it.skipIf(noChromium).each(['auto', 'process'])(
    'does not lead a page there, with %s isolation',
    async (isolation) => {
      const session = await claim(await runtimeFor([site], { isolation }));
      const reached = watchDenied();
      const url = site.add(
        `<link rel="icon" href="data:,"><body>Allowed<script>
        const socket = new WebSocket('ws://' + location.host);
        socket.onerror = async () => document.body.append(', then ' + (await fetch(location.href)).status);
      </script>`,
        `${isolation}.test`,
      );
      await session.go(url);
      await session.act({ type: 'wait', text: 'Allowed, then 403' });
      await expect(session.go(url)).rejects.toMatchObject(refusal('egress_denied', /private address/));
      expect(reached()).toBe(0);
      await session.computer.close();
    },
  );
});

describe.skipIf(noChromium).each(['auto', 'process'])('a page, with %s isolation', (isolation) => {
  it('sends no UDP by WebRTC or WebTransport, even to an allowed address', async () => {
    const udp = await openUdpSocket();
    const session = await claim(await runtimeFor([site, { endpoint: `${ALLOWED}:${udp.port}` }], { isolation }));
    await session.go(udpPage(udp.port, session.computer));
    await session.act(TRIED);
    await udp.expectOnlyOutsiders();
    await session.computer.close();
  });
});

describe.skipIf(skipWithoutDesktop())('a desktop', () => {
  let desktop;

  beforeAll(async () => {
    desktop = await claimDesktop(await runtimeFor([site]), { settings: { allowDomains: [ALLOWED, 'test'] } });
    await desktop.launch('terminal');
  });

  it('is not led to a denied server by a name whose address changes, in a request or a tunnel', async () => {
    const [plain, tunnelled, reached] = [pageOn('curl.test'), pageOn('tunnel.test'), watchDenied()];
    const request = `curl -s -o /dev/null -w '%{http_code} ' ${plain}`;
    const tunnel = `curl -s -o /dev/null -w '%{http_connect} ' --proxytunnel ${tunnelled}`;
    expect(await desktop.run([request, request, tunnel, tunnel].join('; '))).toBe('200 403 200 403');
    expect(reached()).toBe(0);
  });

  it('sends no UDP from a program or from its browser, and has no network but its own loopback', async () => {
    const udp = await openUdpSocket();
    const printed = await desktop.run(`${udp.send('inside')} && echo sent; tail -n +3 /proc/net/dev | cut -d: -f1`);
    expect(printed.split(/\s+/)).toEqual(['sent', 'lo']);
    await desktop.go(udpPage(udp.port, desktop.computer));
    await desktop.act(TRIED);
    await udp.expectOnlyOutsiders();
  });
});
