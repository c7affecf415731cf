import type { StreamMessage } from '../../protocol/stream.ts';
import { sleep } from '../../sdk/sleep.ts';
import { followStream } from '../../sdk/stream.ts';
import { isRefusal, problemOf, type SessionApi } from './session-api.ts';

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
    const { connection, path } = this.#api;
    const { onMessage, onDrop, onFull, onEnd, onRefusal } = this.#listeners;
    const onReconnect = (error: unknown): void => {
      // `onFull` may replace this connection with one that asks for no frames, and then nothing was dropped.
      if (problemOf(error).code === 'too_many_viewers') onFull();
      if (!signal.aborted) onDrop();
    };
    while (!signal.aborted) {
      try {
        const options = { after: this.#after, frames: fps > 0, signal, onReconnect };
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
        onReconnect(error);
        await sleep(RETRY_MS, signal);
      }
    }
  }
}
