import { FILE_HEADER_BYTES, FRAME_HEADER_BYTES, type IvfFrame, SIGNATURE } from '../base/ivf-reader.ts';
import type { Screen } from '../ports/picture.ts';

export function ivfHeader(fourcc: string, { width, height }: Screen): Buffer {
  const header = Buffer.alloc(FILE_HEADER_BYTES);
  header.writeUInt32BE(SIGNATURE, 0);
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
