import { randomBytes } from 'node:crypto';
import {
  type Address,
  appendTransactionMessageInstructions,
  createKeyPairSignerFromBytes,
  createKeyPairSignerFromPrivateKeyBytes,
  createTransactionMessage,
  getBase58Encoder,
  type Instruction,
  type KeyPairSigner,
  partiallySignTransactionMessageWithSigners,
  pipe,
  setTransactionMessageFeePayer,
  setTransactionMessageLifetimeUsingBlockhash,
  type Transaction,
} from '@solana/kit';
import type { SolanaFees } from './solana-fees.ts';
import type { SolanaRpc } from './solana-rpc.ts';
import { COMPUTE_BUDGET_PROGRAM, MEMO_PROGRAM, SET_UNIT_LIMIT, SET_UNIT_PRICE } from './solana-transactions.ts';

export interface Draft {
  feePayer: Address;
  units: number;
  instructions: Instruction[];
  memo?: string | undefined;
}

/**
 * Takes a key in base58, as wallets export it, or as the JSON array that `solana-keygen` writes. The key has 64 bytes,
 * or is a seed of 32.
 */
export function solanaSigner(secret: string): Promise<KeyPairSigner> {
  const bytes = secret.startsWith('[') ? Uint8Array.from(JSON.parse(secret)) : getBase58Encoder().encode(secret);
  return bytes.length === 32 ? createKeyPairSignerFromPrivateKeyBytes(bytes) : createKeyPairSignerFromBytes(bytes);
}

export function budgetInstructions(units: number, price: bigint): Instruction[] {
  const [limit, bid] = [Buffer.alloc(5, SET_UNIT_LIMIT), Buffer.alloc(9, SET_UNIT_PRICE)];
  limit.writeUInt32LE(units, 1);
  bid.writeBigUInt64LE(price, 1);
  return [limit, bid].map((data) => ({ programAddress: COMPUTE_BUDGET_PROGRAM, data }));
}

/** Builds a transaction in x402's layout at today's fee, signed by the signers that its instructions hold. */
export async function buildTransaction({ client }: SolanaRpc, fees: SolanaFees, draft: Draft): Promise<Transaction> {
  // The default memo is random, because two equal transactions in one block would count as one.
  const { feePayer, units, instructions, memo = randomBytes(16).toString('hex') } = draft;
  const budget = budgetInstructions(units, await fees.readPrice(units));
  const { value: lifetime } = await client.getLatestBlockhash().send();
  const note = { programAddress: MEMO_PROGRAM, data: new TextEncoder().encode(memo) };
  const message = pipe(
    createTransactionMessage({ version: 0 }),
    (built) => setTransactionMessageFeePayer(feePayer, built),
    (built) => setTransactionMessageLifetimeUsingBlockhash(lifetime, built),
    (built) => appendTransactionMessageInstructions([...budget, ...instructions, note], built),
  );
  return partiallySignTransactionMessageWithSigners(message);
}
