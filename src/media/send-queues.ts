import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** This is enough to keep 5 Mbit/s flowing over a round trip of 100 ms. */
const MAX_UNSENT_BYTES = 64 * 1024;
const POLL_MS = { first: 15, last: 250 };
const READ_EVERY_MS = 15;

/** Call this with the size of each write. It resolves when the connection can take more. */
export type Pace = (bytes: number) => Promise<void>;

/**
 * Tells when a viewer's connection is behind. A write succeeds until the kernel's buffer is full, and that holds many
 * seconds of pictures which are stale when they arrive. Node can neither shrink nor query that buffer, but Linux lists
 * its size in /proc. On other systems only Node's own buffer counts.
 */
export class SendQueues {
  #reading: Promise<Map<string, number>> | undefined;
  #readAt = 0;

  paceOf(socket: Socket, signal: AbortSignal): Pace {
    const key = `${hex(socket.localPort)} ${hex(socket.remotePort)}`;
    let atMost = 0;
    return async (bytes) => {
      atMost += bytes;
      for (let waitMs = POLL_MS.first; atMost > MAX_UNSENT_BYTES && !signal.aborted; waitMs *= 1.5) {
        atMost = ((await this.#read()).get(key) ?? 0) + socket.writableLength;
        if (atMost > MAX_UNSENT_BYTES) await sleep(Math.min(waitMs, POLL_MS.last));
      }
    };
  }

  /** All connections that are waiting share one read of /proc. */
  #read(): Promise<Map<string, number>> {
    this.#reading ??= sleep(Math.max(0, this.#readAt + READ_EVERY_MS - Date.now())).then(async () => {
      this.#reading = undefined;
      this.#readAt = Date.now();
      // Systems other than Linux have neither table.
      const tables = ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'latin1').catch(() => ''));
      return unsentByPorts((await Promise.all(tables)).join(''));
    });
    return this.#reading;
  }
}

const hex = (port = 0): string => port.toString(16).toUpperCase().padStart(4, '0');

/**
 * Parses the send queues of established connections. If two have the same ports, the shorter queue counts, so that
 * neither is held up wrongly.
 */
function unsentByPorts(table: string): Map<string, number> {
  const unsent = new Map<string, number>();
  for (const [, local, remote, queue = ''] of table.matchAll(/^ *\d+: \w+:(\w{4}) \w+:(\w{4}) 01 (\w{8}):/gm)) {
    const key = `${local} ${remote}`;
    unsent.set(key, Math.min(Number.parseInt(queue, 16), unsent.get(key) ?? Number.POSITIVE_INFINITY));
  }
  return unsent;
}
