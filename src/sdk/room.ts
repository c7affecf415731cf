import type { Answers } from '../protocol/api/index.ts';
import type { MemberInput, Room, RoomMessage, RoomStreamMessage } from '../protocol/room.ts';
import type { CallOptions, Connection } from './connection.ts';
import { FolderHandle } from './folder.ts';
import { LeaseHandle, type LeaseOptions } from './lease.ts';
import { followStream, type StreamOptions } from './stream.ts';

interface SendOptions extends CallOptions {
  /** The message goes to the members with these ids, in place of those that the text mentions. */
  to?: string[];
}

interface AskOptions extends SendOptions {
  onMessage?: (message: RoomMessage) => void;
}

export class RoomHandle extends FolderHandle {
  readonly id: string;
  readonly #connection: Connection<'id'>;

  /** @internal */
  constructor(connection: Connection, id: string) {
    super(connection.about(id), 'rooms');
    this.id = id;
    this.#connection = connection.about(id);
  }

  info(options?: CallOptions): Promise<Room> {
    return this.#connection.call('GET /api/rooms/:id', options);
  }

  /** Yields each message after `after`, and the room whenever it changes, until the signal aborts. */
  stream(options: Omit<StreamOptions, 'frames' | 'tether'> = {}): AsyncIterable<RoomStreamMessage> {
    return followStream(this.#connection, 'GET /api/rooms/:id/stream', options);
  }

  /** The message goes to the members that it mentions as `@Name`, or else to the lead. */
  send(text: string, { to, signal }: SendOptions = {}): Promise<RoomMessage> {
    return this.#connection.call('POST /api/rooms/:id/messages', { json: { text, to }, signal });
  }

  /** Sends, and returns all that members said in answer, once their turns and hand-offs are over. */
  async ask(text: string, options: AskOptions = {}): Promise<RoomMessage[]> {
    const { seq } = await this.send(text, options);
    const answers: RoomMessage[] = [];
    for await (const { event, data } of this.stream({ after: seq, signal: options.signal })) {
      if (event === 'room' && !data.turns.some(({ originSeq }) => originSeq === seq)) break;
      if (event !== 'event' || data.originSeq !== seq) continue;
      answers.push(data);
      options.onMessage?.(data);
    }
    return answers;
  }

  messages({ after, signal }: { after?: number } & CallOptions = {}): Promise<Answers['GET /api/rooms/:id/messages']> {
    return this.#connection.call('GET /api/rooms/:id/messages', { query: { after }, signal });
  }

  cancelTurn(turnId: string, options?: CallOptions): Promise<Room> {
    return this.#connection.call('DELETE /api/rooms/:id/turns/:turnId', { ...options, turnId });
  }

  /** An outside member's token is in the answer, and is never shown again. */
  addMember(json: MemberInput, options?: CallOptions): Promise<Answers['POST /api/rooms/:id/members']> {
    return this.#connection.call('POST /api/rooms/:id/members', { ...options, json });
  }

  removeMember(agentId: string, options?: CallOptions): Promise<void> {
    return this.#connection.call('DELETE /api/rooms/:id/members/:agentId', { ...options, agentId });
  }

  /** Joins the queue, and returns without waiting for the grant. It starts the computer if none is live. */
  async queue(options?: CallOptions): Promise<LeaseHandle> {
    return new LeaseHandle(this.#connection, await this.#connection.call('POST /api/rooms/:id/leases', options));
  }

  /** Waits in the queue for the computer. An abort leaves the queue. */
  async lease(options?: LeaseOptions): Promise<LeaseHandle> {
    const lease = await this.queue({ signal: options?.signal });
    await lease.granted(options).catch(async (error) => {
      await lease[Symbol.asyncDispose]();
      throw error;
    });
    return lease;
  }

  /** Changes `maxSpendUsd`, for the computer that is running and for later ones. Null is no cap. */
  setCap(maxSpendUsd: string | null, options?: CallOptions): Promise<Room> {
    return this.#connection.call('PATCH /api/rooms/:id', { ...options, json: { maxSpendUsd } });
  }

  /** Deletes the room with its conversation and files. */
  delete(options?: CallOptions): Promise<void> {
    return this.#connection.call('DELETE /api/rooms/:id', options);
  }
}
