import type { GivenFile } from '../protocol/given-file.ts';
import type { NewFile } from './folder.ts';

/** A multiple of three, so that the pieces join with no padding between them. */
const PIECE_BYTES = 3 * 8192;

/** Puts a file in the form in which it travels with a hire. */
export async function toGivenFile(file: NewFile | GivenFile): Promise<GivenFile> {
  if (!('content' in file)) return file;
  const bytes = new Uint8Array(await new Blob([file.content]).arrayBuffer());
  let base64 = '';
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    base64 += btoa(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + PIECE_BYTES)));
  }
  return { name: file.name, base64 };
}
