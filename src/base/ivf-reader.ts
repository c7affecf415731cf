// IVF is the plainest container that ffmpeg reads and writes: a file header, then a size and a time before each frame.

export const FILE_HEADER_BYTES = 32;
export const FRAME_HEADER_BYTES = 12;
/** The letters "DKIF". */
export const SIGNATURE = 0x444b4946;
export const MAX_FRAME_BYTES = 32 * 2 ** 20;

export interface IvfFrame {
  /** In milliseconds. */
  ts: number;
  data: Uint8Array;
}

/** Reads the frame tag of RFC 6386, section 9.1. */
export function isKeyFrame(vp8: Uint8Array): boolean {
  return vp8.length >= 10 && ((vp8[0] ?? 1) & 1) === 0;
}

/** Takes a file in chunks of any size, and returns its whole frames. */
export class IvfReader {
  /** The picture's size, once the file's header has been read. */
  size: { width: number; height: number } | undefined;
  /** The time of the last frame that has begun to arrive. */
  newestTs: number | undefined;
  /** The part that is being filled: the file's header, a frame's header or a frame's data. */
  #part = new Uint8Array(FILE_HEADER_BYTES);
  #filled = 0;
  /** The time of the frame whose data is being filled. It is undefined while a header is. */
  #ts: number | undefined;

  read(chunk: Uint8Array): IvfFrame[] {
    const frames: IvfFrame[] = [];
    for (let offset = 0; ; ) {
      const piece = chunk.subarray(offset, offset + this.#part.length - this.#filled);
      this.#part.set(piece, this.#filled);
      this.#filled += piece.length;
      offset += piece.length;
      if (this.#filled < this.#part.length) return frames;
      this.#part = new Uint8Array(this.#finishPart(frames));
      this.#filled = 0;
    }
  }

  /** Takes in the part that is now full, and returns the length of the next. */
  #finishPart(frames: IvfFrame[]): number {
    if (this.#ts !== undefined) {
      frames.push({ ts: this.#ts, data: this.#part });
      this.#ts = undefined;
      return FRAME_HEADER_BYTES;
    }
    const header = new DataView(this.#part.buffer);
    if (!this.size) {
      if (header.getUint32(0) !== SIGNATURE) throw new Error('This is not an IVF file.');
      this.size = { width: header.getUint16(12, true), height: header.getUint16(14, true) };
      return FRAME_HEADER_BYTES;
    }
    const length = header.getUint32(0, true);
    if (length > MAX_FRAME_BYTES) throw new Error(`An IVF frame may be at most ${MAX_FRAME_BYTES} bytes.`);
    this.#ts = Number(header.getBigUint64(4, true));
    this.newestTs = this.#ts;
    return length;
  }
}
