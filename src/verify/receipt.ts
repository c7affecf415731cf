import type { SessionEvent } from '../protocol/event.ts';
import type { Checkpoint, EventProof } from '../protocol/proofs.ts';
import type { Receipt, SignedReceipt } from '../protocol/receipt.ts';
import { canonicalJson } from './canonical-json.ts';
import { type Jwks, verifyJws } from './jws.ts';
import { MerkleTree, rootByPath, sha256Hex } from './merkle.ts';
import { VerificationError } from './verification-error.ts';

/** Evidence that may accompany a receipt. Each part that is present is checked against the receipt. */
interface Evidence {
  events?: SessionEvent[];
  proof?: EventProof;
  /** Checkpoints that were kept from the stream while the session ran. Checking them needs `events`. */
  checkpoints?: { jws: string }[];
}

/** A receipt as the API returns it, or as the SDK does, with its own fields and `jws` side by side. */
export type Verifiable = (SignedReceipt | (Receipt & { jws: string })) & Evidence;

/** Returns the hex SHA-256 of a receipt's RFC 8785 form, by which diaries, anchors and feedback refer to it. */
export function receiptHash(receipt: Receipt): Promise<string> {
  return sha256Hex(new TextEncoder().encode(canonicalJson(receipt)));
}

/**
 * Checks the signature, that the readable receipt is what was signed, and any evidence beside it. Get the keys from a
 * source that you trust, never from the sender of the receipt.
 *
 * @example const receipt = await verifyReceipt(await session.stop(), jwks);
 */
export async function verifyReceipt(signed: Verifiable, jwks: Jwks): Promise<Receipt> {
  if (typeof signed?.jws !== 'string')
    fail('This is not a receipt: it must be a JSON object with "receipt" and "jws".');
  const { jws, events, proof, checkpoints = [], ...fields } = signed;
  const receipt = 'receipt' in fields ? fields.receipt : fields;
  const { payload } = await verifyJws(jws, jwks);
  if (requireCanonical(receipt) !== payload) fail('The readable receipt differs from the one that was signed.');
  if (receipt.version !== 1) fail('This is not a version 1 receipt: upgrade the verifier.');
  if (!Array.isArray(checkpoints)) fail('"checkpoints" must be a list.');
  if (proof !== undefined) await verifyProof(receipt, proof);
  if (events !== undefined || checkpoints.length > 0) await verifyLog(receipt, events, checkpoints, jwks);
  return receipt;
}

/** Checks a recording against a receipt that `verifyReceipt` has returned. */
export async function verifyRecording(receipt: Receipt, recording: Uint8Array<ArrayBuffer>): Promise<void> {
  verifyRecordingHash(receipt, await sha256Hex(recording));
}

export function verifyRecordingHash({ recording }: Receipt, sha256: string): void {
  if (!recording) fail('This receipt names no recording.');
  if (recording.sha256 !== sha256) fail('This file is not the recording that the receipt names.');
}

async function verifyProof({ log }: Receipt, proof: EventProof): Promise<void> {
  const isWhole = Number.isInteger(proof?.event?.seq) && Array.isArray(proof.path);
  const root = isWhole && (await rootByPath(requireCanonical(proof.event), proof.event.seq - 1, log.size, proof.path));
  if (root !== log.root) fail('This event is not in the log that the receipt names.');
}

async function verifyLog(receipt: Receipt, events: unknown, signed: { jws: string }[], jwks: Jwks): Promise<void> {
  if (!Array.isArray(events)) fail('"events" must be the list of all events: download the bundle.');
  if (signed.some((checkpoint) => typeof checkpoint?.jws !== 'string')) fail('A checkpoint has no "jws".');
  const payloads = await Promise.all(signed.map(({ jws }) => verifyJws(jws, jwks)));
  const checkpoints: Checkpoint[] = payloads.map(({ payload }) => JSON.parse(payload));
  const leaves = events.map(requireCanonical);
  const tree = new MerkleTree();
  for (const { checkpoint, sessionId, size, root } of checkpoints.sort((a, b) => a.size - b.size)) {
    if (checkpoint !== 1 || sessionId !== receipt.sessionId) fail('A checkpoint is not of this session.');
    await tree.append(leaves.slice(tree.size, size));
    if ((await tree.root()) !== root) fail(`The first ${size} events are not those that a checkpoint signed.`);
  }
  await tree.append(leaves.slice(tree.size));
  if ((await tree.root()) !== receipt.log.root) fail('These events are not the log that the receipt names.');
}

function requireCanonical(value: unknown): string {
  try {
    return canonicalJson(value);
  } catch {
    fail('It holds what cannot have been signed: broken Unicode, an endless number, or too deep a nesting.');
  }
}

function fail(message: string): never {
  throw new VerificationError(message);
}
