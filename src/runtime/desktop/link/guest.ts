import type { Duplex } from 'node:stream';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { deferred, within } from '../../../base/waiting.ts';
import { failure } from '../../browser/interruption.ts';
import { type Packet, PacketReader, packetOf } from './packets.ts';
import { ANSWERS, type Answer, type Requests } from './requests.ts';

const ANSWER_MS = 30_000;
const MAX_PENDING = 1000;
const MAX_UNSENT_BYTES = 64 * 1024 * 1024;
const MAX_ERROR_CHARS = 2000;

const Head = z.object({ id: z.int(), value: z.unknown().optional(), error: z.string().optional() });
const SCHEMAS: Partial<Record<keyof Requests, z.ZodType>> = ANSWERS;

interface Reply<Value> {
  value: Value;
  body: Buffer;
}

interface Pending {
  op: keyof Requests;
  resolve(reply: Reply<unknown>): void;
  reject(error: Error): void;
}

export interface AskOptions {
  body?: Uint8Array;
  signal?: AbortSignal | undefined;
  timeoutMs?: number;
}

/**
 * The link to the agent program in a desktop. The desktop's user can replace that program, so the link is cut as soon
 * as it breaks the protocol.
 */
export class Guest {
  readonly #loss = deferred<string>();
  /** Resolves, with the reason, once the link is cut. */
  readonly lost = this.#loss.promise;
  /** The factor by which every timeout is stretched for a slow machine. */
  readonly patience: number;
  readonly #socket: Duplex;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #reason: string | undefined;

  constructor(socket: Duplex, patience = 1) {
    this.#socket = socket;
    this.patience = patience;
    const reader = new PacketReader();
    socket.on('error', ignoreError('talking to a desktop')).on('close', () => this.cut('The desktop died.'));
    socket.on('end', () => this.cut('The desktop died.'));
    socket.on('data', (chunk: Buffer) => {
      try {
        if (!this.#reason) for (const packet of reader.read(chunk)) this.#receive(packet);
      } catch (error) {
        this.cut(`The desktop sent ${messageOf(error)}, and was closed.`);
      }
    });
  }

  get isCut(): boolean {
    return this.#reason !== undefined;
  }

  async ask<Op extends keyof Requests>(
    op: Op,
    args: Requests[Op],
    options: AskOptions = {},
  ): Promise<Reply<Answer<Op>>> {
    const { body, signal, timeoutMs = ANSWER_MS * this.patience } = options;
    signal?.throwIfAborted();
    if (this.#pending.size >= MAX_PENDING || this.#socket.writableLength > MAX_UNSENT_BYTES) {
      this.cut('The desktop stopped answering.');
    }
    if (this.#reason) throw failure(this.#reason);
    const id = ++this.#lastId;
    const answered = new Promise<Reply<unknown>>((resolve, reject) => this.#pending.set(id, { op, resolve, reject }));
    this.#socket.write(packetOf({ id, op, args }, body));
    const reply = await within(answered, timeoutMs, signal);
    if (!reply) throw failure('The desktop did not answer in time. A program may be keeping it busy.');
    return reply.value as Reply<Answer<Op>>;
  }

  cut(reason: string): void {
    this.#reason ??= reason;
    this.#socket.destroy();
    for (const { reject } of this.#pending.values()) reject(failure(this.#reason));
    this.#pending.clear();
    this.#loss.resolve(this.#reason);
  }

  #receive({ head, body }: Packet): void {
    const reply = Head.safeParse(head).data;
    const pending = reply && this.#pending.get(reply.id);
    if (!reply || !pending) throw new Error('an answer that was not asked for');
    if (reply.error !== undefined) {
      // A long message is replaced and not clipped, because a secret that is cut short cannot be scrubbed.
      pending.reject(failure(reply.error.length > MAX_ERROR_CHARS ? 'The desktop could not do that.' : reply.error));
    } else {
      const checked = (SCHEMAS[pending.op] ?? z.null()).safeParse(reply.value);
      if (!checked.success) throw new Error(`a malformed answer to "${pending.op}"`);
      pending.resolve({ value: checked.data, body });
    }
    this.#pending.delete(reply.id);
  }
}
