export const MAX_HEAD_BYTES = 8 * 1024 * 1024;
/** This fits a JPEG of noise on the largest screen. */
export const MAX_BODY_BYTES = 16 * 1024 * 1024;
const PREFIX_BYTES = 8;

/** A packet is sent as two big-endian 32-bit lengths, then the head as JSON, then the body. */
export interface Packet {
  head: unknown;
  body: Buffer;
}

export function packetOf(head: unknown, body: Uint8Array = new Uint8Array()): Buffer {
  const json = Buffer.from(JSON.stringify(head));
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(json.length, 0);
  prefix.writeUInt32BE(body.length, 4);
  return Buffer.concat([prefix, json, body]);
}

/** Splits a stream into packets, and buffers at most one. It cannot be used again after it has thrown. */
export class PacketReader {
  /** The buffer that is being filled: either a prefix, or the packet that the prefix announced. */
  #part = Buffer.alloc(PREFIX_BYTES);
  #filled = 0;
  #headBytes: number | undefined;

  *read(chunk: Buffer): Generator<Packet> {
    for (let taken = 0; taken < chunk.length; ) {
      const copied = chunk.copy(this.#part, this.#filled, taken);
      taken += copied;
      this.#filled += copied;
      if (this.#filled < this.#part.length) return;
      if (this.#headBytes === undefined) this.#begin();
      else yield this.#end(this.#headBytes);
    }
  }

  #begin(): void {
    const [head, body] = [this.#part.readUInt32BE(0), this.#part.readUInt32BE(4)];
    if (head === 0 || head > MAX_HEAD_BYTES || body > MAX_BODY_BYTES) throw new Error('a packet of a forbidden size');
    this.#expect(head + body, head);
  }

  #end(headBytes: number): Packet {
    const whole = this.#part;
    this.#expect(PREFIX_BYTES, undefined);
    try {
      return { head: JSON.parse(whole.toString('utf8', 0, headBytes)), body: whole.subarray(headBytes) };
    } catch {
      throw new Error('a packet whose head is not JSON');
    }
  }

  #expect(bytes: number, headBytes: number | undefined): void {
    this.#part = Buffer.alloc(bytes);
    this.#filled = 0;
    this.#headBytes = headBytes;
  }
}
