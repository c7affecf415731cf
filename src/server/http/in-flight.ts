import type { IncomingMessage, ServerResponse } from 'node:http';

/** Clients resume these by themselves, on whichever node answers, so nothing waits for them. */
const RESUMABLE = /^\/api\/(live|(sessions|rooms)\/[^/]+\/(stream|video))(\?|$)/;

/** Counts the requests and WebSockets that stopping now would break. */
export class InFlight {
  #count = 0;

  get count(): number {
    return this.#count;
  }

  track({ url = '', socket }: IncomingMessage, response: ServerResponse): void {
    if (RESUMABLE.test(url) || socket.destroyed) return;
    this.#count++;
    // A WebSocket's response never closes.
    const done = (): void => {
      response.off('close', done);
      socket.off('close', done);
      this.#count--;
    };
    response.once('close', done);
    socket.once('close', done);
  }
}
