import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { listen } from './loopback.ts';

const IVF_HEADER_BYTES = 32;
const RTP_HEADERS_BYTES = 40;

/** Passes datagrams between a browser and one loopback port, while `faults.udp` lets it. */
async function relayUdp(port, faults) {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  let browser;
  socket.on('message', (packet, from) => {
    if (from.port !== port) browser = from;
    if (faults.udp === 'dropped') return;
    const isMedia = from.port === port && packet[0] >> 6 === 2;
    if (faults.udp === 'garbled' && isMedia) packet.fill(7, Math.min(RTP_HEADERS_BYTES, packet.length - 1));
    if (from.port !== port) socket.send(packet, port, '127.0.0.1');
    else if (browser) socket.send(packet, browser.port, browser.address);
  });
  return socket;
}

/** Well-formed IVF whose key frame is not VP8. */
function undecodableVideo() {
  const frame = Buffer.alloc(12 + 500, 0x10);
  frame.writeUInt32LE(500, 0);
  frame.writeBigUInt64LE(BigInt(Date.now()), 4);
  return Buffer.concat([Buffer.from('DKIF'.padEnd(IVF_HEADER_BYTES, '\0')), frame]);
}

/**
 * A network between a browser and the server, which carries HTTP, WebSockets and WebRTC, and breaks them on request.
 * `faults`: `udp` ('dropped', 'garbled'), `video` ('stalled', 'garbled'), `isDown`.
 */
export async function breakableNetwork(target) {
  const faults = {};
  const open = new Set();
  const relays = [];
  const requests = [];

  async function answerThroughRelay(answer, outgoing) {
    const sdp = await text(answer);
    const relay = await relayUdp(Number(/ 127\.0\.0\.1 (\d+) typ host/.exec(sdp)[1]), faults);
    relays.push(relay);
    const candidate = `a=candidate:1 1 udp 1 127.0.0.1 ${relay.address().port} typ host\r\n`;
    const { 'content-length': _, ...headers } = answer.headers;
    outgoing.writeHead(201, headers).end(sdp.replace(/(a=candidate.*\r\n)+/, candidate));
  }

  function track(url, socket) {
    const entry = { url, socket };
    open.add(entry);
    socket.on('close', () => open.delete(entry));
  }

  const listening = await listen((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    if (faults.isDown) return outgoing.destroy();
    requests.push(`${method} ${url}`);
    track(url, outgoing);
    const upstream = request(target + url, { method, headers }, (answer) => {
      if (method === 'POST' && url.endsWith('/whep') && answer.statusCode === 201) {
        return answerThroughRelay(answer, outgoing);
      }
      outgoing.writeHead(answer.statusCode, answer.headers);
      if (method !== 'GET' || !url.endsWith('/video')) return answer.pipe(outgoing);
      if (faults.video === 'garbled') outgoing.write(undecodableVideo());
      answer.on('data', (chunk) => faults.video || outgoing.write(chunk)).on('end', () => outgoing.end());
    });
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
    outgoing.on('close', () => upstream.destroy());
  });

  listening.server.on('upgrade', ({ url, headers }, socket) => {
    if (faults.isDown) return socket.destroy();
    track(url, socket);
    const upstream = connect(new URL(target).port, '127.0.0.1');
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    for (const [from, to] of [
      [socket, upstream],
      [upstream, socket],
    ]) {
      from.on('error', () => to.destroy()).on('close', () => to.destroy());
      from.pipe(to);
    }
  });

  function cut(route = '') {
    for (const { url, socket } of open) if (url.includes(route)) socket.destroy();
  }

  return {
    url: listening.url,
    faults,
    requests,
    cut,
    openUrls: () => [...open].map(({ url }) => url),
    close() {
      cut();
      for (const relay of relays) relay.close();
      return listening.close();
    },
  };
}
