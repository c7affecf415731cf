import type { QueuePlace } from '../protocol/control.ts';
import type { RoomLease } from '../protocol/room.ts';
import { type CallOptions, type Connection, leaveUnread } from './connection.ts';
import { ApiError } from './errors.ts';
import { readServerSentEvents } from './server-sent-events.ts';
import { SessionHandle } from './session.ts';

/**
 * A place in a room's queue, and the room's computer once it is granted. It holds a connection open, so the server
 * ends it at once if this process dies. With `await using`, it is released when the block ends.
 */
export class LeaseHandle extends SessionHandle {
  readonly leaseId: string;
  /** This is the place that the server last reported. */
  place: QueuePlace;
  readonly #room: Connection<'id'>;
  readonly #changes = new EventTarget();
  readonly #hangUp = new AbortController();

  /** @internal */
  constructor(room: Connection<'id'>, { id, sessionId, place }: RoomLease) {
    super(room, sessionId, id);
    this.leaseId = id;
    this.place = place;
    this.#room = room;
    // A lease ends with its connection, however that was lost.
    const end = (): void => this.#moveTo({ state: 'ended' });
    this.#follow().then(end, end);
  }

  /** Waits until it is held. Throws `stale_fence` if it ends first. */
  async granted({ signal, onPosition }: LeaseOptions = {}): Promise<void> {
    while (this.place.state === 'waiting') {
      signal?.throwIfAborted();
      onPosition?.(this.place.position);
      const woken = new AbortController();
      await new Promise((wake) => {
        this.#changes.addEventListener('change', wake, woken);
        signal?.addEventListener('abort', wake, woken);
      });
      woken.abort();
    }
    if (this.place.state === 'ended') throw new ApiError({ code: 'stale_fence', message: 'This lease has ended.' });
  }

  /** Each action and observation renews it too. Throws `stale_fence` once it has ended. */
  async renew(options?: CallOptions): Promise<void> {
    await this.#room.call('PUT /api/rooms/:id/leases/:leaseId', { ...options, leaseId: this.leaseId });
  }

  /** Gives up the computer, or the place in the queue. It is safe to repeat. */
  async release(): Promise<void> {
    // Hanging up reaches the gate first, as it needs no credential looked up. The request confirms it.
    this.#hangUp.abort();
    this.#moveTo({ state: 'ended' });
    await this.#room.call('DELETE /api/rooms/:id/leases/:leaseId', { leaseId: this.leaseId });
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    // Releasing fails only when the lease is gone anyway: with the computer, the token or the connection.
    await this.release().catch(() => {});
  }

  async #follow(): Promise<void> {
    const { signal } = this.#hangUp;
    // Hanging up ends the lease, so there could be no second try.
    const input = { leaseId: this.leaseId, signal, byPost: true };
    const { body } = await this.#room.read('GET /api/rooms/:id/leases/:leaseId/stream', leaveUnread, input);
    if (!body) return;
    for await (const { event, data } of readServerSentEvents(body, signal)) {
      if (event === 'place' && !signal.aborted) this.#moveTo(JSON.parse(data));
    }
  }

  #moveTo(place: QueuePlace): void {
    if (JSON.stringify(place) === JSON.stringify(this.place)) return;
    this.place = place;
    this.#changes.dispatchEvent(new Event('change'));
  }
}

export interface LeaseOptions extends CallOptions {
  /** This is told each place in the queue, where 1 is next. */
  onPosition?: (position: number) => void;
}
