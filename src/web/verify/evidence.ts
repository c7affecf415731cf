import { decodeTextFile } from '../../base/text-file.ts';
import { type Receipt, verifyReceipt } from '../../sdk/index.ts';
import type { Jwks } from '../../verify/jws.ts';
import { sha256Hex } from '../../verify/merkle.ts';
import type { Verifiable } from '../../verify/receipt.ts';

const MAX_FILE_BYTES = 1024 ** 3;
const MAX_JSON_BYTES = 128 * 1024 ** 2;

export interface Finding {
  receipt: Receipt;
  /** This is true if the keys were dropped with the receipt, and so are not this server's. */
  hasOwnKeys: boolean;
  hasLog: boolean;
  /** Each other file is listed with what the receipt knows it as, if anything. */
  files: { name: string; knownAs: string | undefined }[];
}

/** Returns undefined for a file that is not JSON, such as a recording. */
function parseJsonBytes(bytes: Uint8Array): Record<string, unknown> | undefined {
  if (bytes.length > MAX_JSON_BYTES) return undefined;
  try {
    return JSON.parse(decodeTextFile(bytes)) ?? undefined;
  } catch {
    return undefined;
  }
}

async function read(file: File) {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over 1 GB, which is more than this page reads.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return { name: file.name, json: parseJsonBytes(bytes), sha256: await sha256Hex(bytes) };
}

/** Sorts dropped files into a receipt, keys and others, and checks them. Its errors are written to be shown. */
export async function verifyFiles(dropped: File[], serverKeys: () => Promise<Jwks>): Promise<Finding> {
  const all = await Promise.all(dropped.map(read));
  const signed = all.findLast(({ json }) => json?.jws !== undefined);
  const keys = all.findLast(({ json }) => Array.isArray(json?.keys));
  if (!signed)
    throw new Error('None of these files is a receipt. A receipt is a JSON file with "receipt" and "jws" in it.');
  const jwks = (keys?.json as Jwks | undefined) ?? (await serverKeys());
  const receipt = await verifyReceipt(signed.json as unknown as Verifiable, jwks);
  const knownAs = (hash: string): string | undefined =>
    receipt.recording?.sha256 === hash ? 'the recording' : receipt.files.find(({ sha256 }) => sha256 === hash)?.name;
  const others = all.filter((each) => each !== signed && each !== keys);
  return {
    receipt,
    hasOwnKeys: keys !== undefined,
    hasLog: signed.json?.events !== undefined,
    files: others.map(({ name, sha256 }) => ({ name, knownAs: knownAs(sha256) })),
  };
}
