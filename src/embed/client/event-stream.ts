import type { StreamMessage } from '../../protocol/stream.ts';
import { Connection } from '../../sdk/connection.ts';
import { followStream } from '../../sdk/stream.ts';
import { isRefusal, type SessionApi } from './session-api.ts';
import { sleep } from './waiting.ts';

const RETRY_MS = 5000;

interface Listeners {
  onMessage(message: StreamMessage): void;
  onDrop(): void;
  /** The session has no room for another viewer of its frames. */
  onFull(): void;
  /** The last event has come. */
  onEnd(): void;
  onRefusal(error: unknown): void;
}

/**
 * A session's events, each once and in order, for as long as it takes. Frames share the connection while they are
 * wanted, because a browser opens only six to a server.
 */
export class EventStream {
  readonly #api: SessionApi;
  readonly #listeners: Listeners;
  #following: AbortController | undefined;
  #after = 0;
  #fps: number | undefined;
  #isClosed = false;

  constructor(api: SessionApi, listeners: Listeners) {
    this.#api = api;
    this.#listeners = listeners;
  }

  /** Starts, or changes the rate of frames. 0 asks for none. */
  follow(fps: number): void {
    if (fps === this.#fps || this.#isClosed) return;
    this.#fps = fps;
    this.#following?.abort();
    this.#following = new AbortController();
    void this.#read(fps, this.#following.signal);
  }

  close(): void {
    this.#isClosed = true;
    this.#following?.abort();
  }

  async #read(fps: number, signal: AbortSignal): Promise<void> {
    const { address, path } = this.#api;
    const { onMessage, onDrop, onFull, onEnd, onRefusal } = this.#listeners;
    // followStream tries again after a 429, and does not tell why.
    const connection = new Connection(address.server, address.token, async (...request) => {
      const response = await fetch(...request);
      if (!response.ok && (await response.clone().text()).includes('too_many_viewers')) onFull();
      return response;
    });
    while (!signal.aborted) {
      try {
        const options = { after: this.#after, frames: fps > 0, signal, onReconnect: onDrop };
        for await (const message of followStream(connection, `${path}/stream${fps ? `?fps=${fps}` : ''}`, options)) {
          if (signal.aborted) return;
          if (message.event === 'event') this.#after = message.data.seq;
          onMessage(message);
        }
        this.close();
        onEnd();
      } catch (error) {
        if (signal.aborted) return;
        if (isRefusal(error)) return onRefusal(error);
        onDrop();
        await sleep(RETRY_MS, signal);
      }
    }
  }
}
