import type { FileEntry } from '../protocol/file.ts';
import type { Member, MemberInput, Room, RoomLease, RoomMessage, RoomStreamMessage } from '../protocol/room.ts';
import type { CallOptions, Connection, RequestOptions } from './connection.ts';
import { LeaseHandle, type LeaseOptions } from './lease.ts';
import type { WriteOptions } from './session.ts';
import { followStream, type StreamOptions } from './stream.ts';

interface SendOptions extends CallOptions {
  /** Members' ids, in place of those that the text mentions. */
  to?: string[];
}

interface AskOptions extends SendOptions {
  onMessage?: (message: RoomMessage) => void;
}

/** One room on a server. */
export class RoomHandle {
  readonly id: string;
  readonly #connection: Connection;
  readonly #path: string;

  /** @internal */
  constructor(connection: Connection, id: string) {
    this.id = id;
    this.#connection = connection;
    this.#path = `/api/rooms/${encodeURIComponent(id)}`;
  }

  info(options?: CallOptions): Promise<Room> {
    return this.#call('GET', '', options);
  }

  /** Each message after `after`, and the room whenever it changes. It goes on until the signal aborts. */
  stream(options: Omit<StreamOptions, 'frames' | 'tether'> = {}): AsyncIterable<RoomStreamMessage> {
    // A room's stream resumes as a session's does, and none of its messages is a last event.
    return followStream(this.#connection, `${this.#path}/stream`, options) as AsyncIterable<never>;
  }

  /** Goes to the members that it mentions as `@Name`, or else to the lead. */
  send(text: string, { to, signal }: SendOptions = {}): Promise<RoomMessage> {
    return this.#call('POST', '/messages', { json: { text, to }, signal });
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

  messages({
    after,
    signal,
  }: { after?: number } & CallOptions = {}): Promise<{ messages: RoomMessage[]; next?: number }> {
    return this.#call('GET', '/messages', { query: { after }, signal });
  }

  cancelTurn(turnId: string, options?: CallOptions): Promise<Room> {
    return this.#call('DELETE', `/turns/${encodeURIComponent(turnId)}`, options);
  }

  /** An outside member's token is in the answer, and is never shown again. */
  addMember(json: MemberInput, options?: CallOptions): Promise<Member & { token?: string }> {
    return this.#call('POST', '/members', { ...options, json });
  }

  removeMember(agentId: string, options?: CallOptions): Promise<void> {
    return this.#call('DELETE', `/members/${encodeURIComponent(agentId)}`, options);
  }

  /** Joins the queue, and returns without waiting for the grant. It starts the computer if none is live. */
  async queue(options?: CallOptions): Promise<LeaseHandle> {
    return new LeaseHandle(this.#connection, this.#path, await this.#call<RoomLease>('POST', '/leases', options));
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

  async files(options?: CallOptions): Promise<FileEntry[]> {
    return (await this.#call<{ files: FileEntry[] }>('GET', '/files', options)).files;
  }

  readFile(name: string, options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.bytes(`${this.#path}/files/${encodeURIComponent(name)}`, options);
  }

  /** While you hold the lease, write through that instead: this waits in the queue. */
  writeFile(
    name: string,
    body: string | Blob | BufferSource,
    { ifExists, signal }: WriteOptions = {},
  ): Promise<FileEntry> {
    return this.#call('PUT', `/files/${encodeURIComponent(name)}`, { body, query: { ifExists }, signal });
  }

  /** For the room's owner. */
  deleteFile(name: string, options?: CallOptions): Promise<void> {
    return this.#call('DELETE', `/files/${encodeURIComponent(name)}`, options);
  }

  /** With its conversation and files. */
  delete(options?: CallOptions): Promise<void> {
    return this.#call('DELETE', '', options);
  }

  #call<Answer>(method: string, route: string, options?: RequestOptions): Promise<Answer> {
    return this.#connection.json(method, this.#path + route, options);
  }
}
