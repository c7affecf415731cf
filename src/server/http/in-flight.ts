import type { IncomingMessage, ServerResponse } from 'node:http';

/** Clients resume these by themselves, on whichever node answers, so nothing waits for them. */
const RESUMABLE = /^\/api\/(live|(sessions|rooms)\/[^/]+\/(stream|video))(\?|$)/;

/** Counts the requests and WebSockets that stopping now would break. */
export class InFlight {
  readonly #open = new Set<ServerResponse>();

  get count(): number {
    return this.#open.size;
  }

  track({ url = '', socket }: IncomingMessage, response: ServerResponse): void {
    if (RESUMABLE.test(url) || socket.destroyed) return;
    this.#open.add(response);
    const done = (): void => {
      this.#open.delete(response);
      socket.off('close', done);
    };
    response.once('close', done);
    // A WebSocket's response never closes.
    socket.once('close', done);
  }
}
