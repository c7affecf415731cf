import type { SessionEvent } from '../protocol/event.ts';
import type { Receipt, SignedReceipt } from '../protocol/receipt.ts';
import { canonicalJson } from './canonical-json.ts';
import { type Jwks, verifyJws } from './jws.ts';
import { merkleRoot } from './merkle.ts';
import { VerificationError } from './verification-error.ts';

/** As the API gives it, or as the SDK does: the receipt's own fields with `jws` beside them. */
export type Verifiable = (SignedReceipt | (Receipt & { jws: string })) & { events?: SessionEvent[] };

/**
 * Checks the signature, that `receipt` is what was signed, and that `events`, if given, are the session's whole log.
 * Get the keys from a source that you trust, never from the sender of the receipt.
 *
 * @example const receipt = await verifyReceipt(await session.stop(), jwks);
 */
export async function verifyReceipt(signed: Verifiable, jwks: Jwks): Promise<Receipt> {
  if (typeof signed?.jws !== 'string') {
    throw new VerificationError('This is not a receipt: it must be a JSON object with "receipt" and "jws".');
  }
  const { jws, events, ...fields } = signed;
  const receipt = 'receipt' in fields ? fields.receipt : fields;
  if (canonicalJson(receipt) !== (await verifyJws(jws, jwks)).payload) {
    throw new VerificationError('The readable receipt differs from the one that was signed.');
  }
  if (receipt.version !== 1) throw new VerificationError('This is not a version 1 receipt: upgrade the verifier.');
  if (events && (await merkleRoot(events.map(canonicalJson))) !== receipt.log.root) {
    throw new VerificationError('These events are not the log that the receipt names.');
  }
  return receipt;
}
