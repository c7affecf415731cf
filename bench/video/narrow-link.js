import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const LINK_MBITS = 5;
/** A datagram that would wait longer than this is dropped, as a router's full queue does. */
const QUEUE_MS = 250;
const SLICE_BYTES = 4096;

/** Says how long from now these bytes will have crossed, or undefined if they would wait too long. */
function wire(maxWaitMs = Number.POSITIVE_INFINITY) {
  let freeAt = 0;
  return (bytes) => {
    const now = performance.now();
    if (freeAt - now > maxWaitMs) return undefined;
    // Timers fire late, and the link must not lose that time.
    freeAt = Math.max(freeAt, now - 5) + (bytes * 8) / (LINK_MBITS * 1000);
    return Math.max(0, freeAt - now);
  };
}

/** A loopback port that leads to another, and is narrow on the way back. */
export async function narrowTcp(port) {
  const server = createServer({ noDelay: true }, async (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    const cross = wire();
    near.on('error', () => {}).on('close', () => far.destroy());
    near.pipe(far);
    try {
      for await (const chunk of far) {
        for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
          const slice = chunk.subarray(at, at + SLICE_BYTES);
          await sleep(cross(slice.length));
          near.write(slice);
        }
      }
      near.end();
    } catch {
      near.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, close: () => server.close() };
}

export async function narrowUdp(port) {
  const socket = createSocket({ type: 'udp4', recvBufferSize: 2 ** 20 });
  const cross = wire(QUEUE_MS);
  let viewerPort;
  let isOpen = true;
  let sent = Promise.resolve();
  socket.on('message', (datagram, from) => {
    if (from.port !== port) {
      viewerPort = from.port;
      socket.send(datagram, port, '127.0.0.1');
      return;
    }
    const waitMs = cross(datagram.length);
    if (waitMs === undefined) return;
    sent = Promise.all([sent, sleep(waitMs)]).then(() => isOpen && socket.send(datagram, viewerPort, '127.0.0.1'));
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return {
    port: socket.address().port,
    close() {
      isOpen = false;
      socket.close();
    },
  };
}
