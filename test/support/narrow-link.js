import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** A datagram that would wait longer than this is dropped, as a router's full queue does. */
const QUEUE_MS = 250;
const SEGMENT_BYTES = 1460;

/** Relays on loopback that share one link, which is narrow on the way to the viewer. `mbits` may change at any time. */
export class NarrowLink {
  #freeAt = 0;
  #closers = [];

  constructor(mbits) {
    this.mbits = mbits;
  }

  /** Says how long from now these bytes will have crossed, or undefined if they would wait too long. */
  #cross(bytes, maxWaitMs = Number.POSITIVE_INFINITY) {
    const now = performance.now();
    if (this.#freeAt - now > maxWaitMs) return undefined;
    // Timers fire late, and the link must not lose that time.
    this.#freeAt = Math.max(this.#freeAt, now - 5) + (bytes * 8) / (this.mbits * 1000);
    return Math.max(0, this.#freeAt - now);
  }

  /** Returns a port that leads to another. Like a proxy, it takes in far more than it can pass on. */
  async relayTcp(port) {
    const server = createServer({ noDelay: true }, async (near) => {
      const far = connect({ port, host: '127.0.0.1', noDelay: true });
      this.#closers.push(() => near.destroy());
      near.on('error', () => {}).on('close', () => far.destroy());
      near.pipe(far);
      try {
        for await (const chunk of far) {
          for (let at = 0; at < chunk.length && !near.destroyed; at += SEGMENT_BYTES) {
            const segment = chunk.subarray(at, at + SEGMENT_BYTES);
            await sleep(this.#cross(segment.length));
            near.write(segment);
          }
        }
        near.end();
      } catch {
        near.destroy();
      }
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.#closers.push(() => server.close());
    return server.address().port;
  }

  async relayUdp(port) {
    const socket = createSocket({ type: 'udp4', recvBufferSize: 2 ** 20 });
    let viewerPort;
    let isOpen = true;
    let sent = Promise.resolve();
    socket.on('message', (datagram, from) => {
      if (from.port !== port) {
        viewerPort = from.port;
        socket.send(datagram, port, '127.0.0.1');
        return;
      }
      const waitMs = this.#cross(datagram.length, QUEUE_MS);
      if (waitMs === undefined) return;
      sent = Promise.all([sent, sleep(waitMs)]).then(() => isOpen && socket.send(datagram, viewerPort, '127.0.0.1'));
    });
    await once(socket.bind(0, '127.0.0.1'), 'listening');
    this.#closers.push(() => {
      isOpen = false;
      socket.close();
    });
    return socket.address().port;
  }

  /** Shows `<agent-session>` in a Playwright page, with all of its traffic on this link. */
  async embed(page, { url, id, token }, transport) {
    const server = `http://127.0.0.1:${await this.relayTcp(Number(new URL(url).port))}`;
    await page.route('**/whep', async (route) => {
      const response = await route.fetch();
      const sdp = await response.text();
      const [candidate, port] = /(\d+) typ host/.exec(sdp);
      await route.fulfill({ response, body: sdp.replace(candidate, `${await this.relayUdp(Number(port))} typ host`) });
    });
    await page.addScriptTag({ url: `${server}/embed.js` });
    await page.evaluate(
      (html) => document.body.insertAdjacentHTML('beforeend', html),
      `<agent-session session-id="${id}" token="${token}" video="${transport}"></agent-session>`,
    );
    await page.waitForFunction(
      (wanted) => document.querySelector('agent-session').view?.state.transport === wanted,
      transport,
    );
  }

  close() {
    for (const close of this.#closers.splice(0)) close();
  }
}
