import type { Size } from './frame-feed.ts';

// IVF is the plainest container that ffmpeg reads and writes: a file header, then a size and a time before each frame.

const FILE_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 12;
const SIGNATURE = 'DKIF';
export const MAX_FRAME_BYTES = 32 * 2 ** 20;

export interface IvfFrame {
  /** In milliseconds. */
  ts: number;
  data: Uint8Array;
}

export function ivfHeader(fourcc: string, { width, height }: Size): Buffer {
  const header = Buffer.alloc(FILE_HEADER_BYTES);
  header.write(SIGNATURE, 0, 'latin1');
  header.writeUInt16LE(FILE_HEADER_BYTES, 6);
  header.write(fourcc, 8, 'latin1');
  header.writeUInt16LE(width, 12);
  header.writeUInt16LE(height, 14);
  header.writeUInt32LE(1000, 16);
  header.writeUInt32LE(1, 20);
  return header;
}

export function ivfFrame({ ts, data }: IvfFrame): Buffer {
  const header = Buffer.alloc(FRAME_HEADER_BYTES);
  header.writeUInt32LE(data.length, 0);
  header.writeBigUInt64LE(BigInt(ts), 4);
  return Buffer.concat([header, data]);
}

/** RFC 6386, section 9.1. */
export function isKeyFrame(vp8: Uint8Array): boolean {
  return vp8.length >= 10 && ((vp8[0] ?? 1) & 1) === 0;
}

/** Takes a file in chunks of any size, and gives its whole frames. */
export class IvfReader {
  #pending: Uint8Array[] = [];
  /** How many more bytes the frame that has begun needs. Until they have come, nothing is joined. */
  #missing = 0;
  #size: Size | undefined;

  /** Known once the file's header has come. */
  get size(): Size | undefined {
    return this.#size;
  }

  read(chunk: Uint8Array): IvfFrame[] {
    this.#pending.push(chunk);
    this.#missing -= chunk.length;
    if (this.#missing > 0) return [];
    let bytes = Buffer.concat(this.#pending);
    const frames: IvfFrame[] = [];
    if (!this.#size && bytes.length >= FILE_HEADER_BYTES) {
      if (bytes.toString('latin1', 0, 4) !== SIGNATURE) throw new Error('This is not an IVF file.');
      this.#size = { width: bytes.readUInt16LE(12), height: bytes.readUInt16LE(14) };
      bytes = bytes.subarray(FILE_HEADER_BYTES);
    }
    while (this.#size && bytes.length >= FRAME_HEADER_BYTES) {
      const length = bytes.readUInt32LE(0);
      if (length > MAX_FRAME_BYTES) throw new Error(`An IVF frame may be at most ${MAX_FRAME_BYTES} bytes.`);
      const end = FRAME_HEADER_BYTES + length;
      this.#missing = end - bytes.length;
      if (this.#missing > 0) break;
      frames.push({ ts: Number(bytes.readBigUInt64LE(4)), data: bytes.subarray(FRAME_HEADER_BYTES, end) });
      bytes = bytes.subarray(end);
    }
    this.#pending = [bytes];
    return frames;
  }
}
