/** "DKIF" */
const SIGNATURE = 0x444b4946;
const FILE_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 12;
const MAX_FRAME_BYTES = 8 * 1024 * 1024;

export interface Vp8Frame {
  /** When it was captured, in epoch milliseconds. */
  ts: number;
  isKey: boolean;
  data: Uint8Array;
}

/** Returns a function that takes each chunk of an IVF stream, and gives the frames that it completes. */
export function ivfParser(): (chunk: Uint8Array) => Vp8Frame[] {
  let part: 'file' | 'header' | 'frame' = 'file';
  let buffer = new Uint8Array(FILE_HEADER_BYTES);
  let filled = 0;
  let ts = 0;

  function finishPart(frames: Vp8Frame[]): void {
    const fields = new DataView(buffer.buffer);
    let size = FRAME_HEADER_BYTES;
    if (part === 'file' && fields.getUint32(0) !== SIGNATURE) {
      throw new Error('The video is not IVF.');
    }
    if (part === 'frame') frames.push({ ts, isKey: (fields.getUint8(0) & 1) === 0, data: buffer });
    if (part === 'header') {
      size = fields.getUint32(0, true);
      ts = Number(fields.getBigUint64(4, true));
      if (size === 0 || size > MAX_FRAME_BYTES) throw new Error(`The video has a frame of ${size} bytes.`);
    }
    part = part === 'header' ? 'frame' : 'header';
    buffer = new Uint8Array(size);
    filled = 0;
  }

  return (chunk) => {
    const frames: Vp8Frame[] = [];
    for (let at = 0; at < chunk.length; ) {
      const piece = chunk.subarray(at, at + buffer.length - filled);
      buffer.set(piece, filled);
      filled += piece.length;
      at += piece.length;
      if (filled === buffer.length) finishPart(frames);
    }
    return frames;
  };
}
