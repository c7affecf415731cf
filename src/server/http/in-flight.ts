import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Context } from 'hono';

/** Counts the requests and WebSockets that stopping now would break. */
export class InFlight {
  readonly #open = new Set<ServerResponse>();

  get count(): number {
    return this.#open.size;
  }

  track({ socket }: IncomingMessage, response: ServerResponse): void {
    if (socket.destroyed) return;
    this.#open.add(response);
    const done = (): void => {
      this.#open.delete(response);
      socket.off('close', done);
    };
    response.once('close', done);
    // A WebSocket's response never closes.
    socket.once('close', done);
  }

  forget(c: Context): void {
    this.#open.delete(c.env.outgoing);
  }
}
