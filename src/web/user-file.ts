import { messageOf } from '../base/errors.ts';
import { decodeTextFile } from '../base/text-file.ts';

export async function readTextFile(file: File, maxMb: number): Promise<string> {
  if (file.size > maxMb * 1024 ** 2) throw new Error(`${file.name} is over ${maxMb} MB, which is the limit.`);
  try {
    return decodeTextFile(new Uint8Array(await file.arrayBuffer()));
  } catch (cause) {
    throw new Error(`Cannot read ${file.name}: ${messageOf(cause)}.`, { cause });
  }
}
