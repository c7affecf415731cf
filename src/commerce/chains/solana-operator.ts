import { randomUUID } from 'node:crypto';
import {
  appendTransactionMessageInstructions,
  createKeyPairSignerFromBytes,
  createKeyPairSignerFromPrivateKeyBytes,
  createTransactionMessage,
  getBase58Encoder,
  getBase64EncodedWireTransaction,
  type Instruction,
  type KeyPairSigner,
  pipe,
  type Rpc,
  type SolanaRpcApi,
  setTransactionMessageFeePayerSigner,
  setTransactionMessageLifetimeUsingBlockhash,
  signTransactionMessageWithSigners,
} from '@solana/kit';
import { toFacilitatorSvmSigner } from '@x402/svm';
import { ExactSvmScheme } from '@x402/svm/exact/facilitator';
import type { Facilitator } from './facilitator.ts';
import { MEMO_PROGRAM } from './solana-transactions.ts';

/** The payer builds the transaction and the operator pays its fee. These limits cap that fee at 20,000 lamports. */
const FEE_LIMITS = { maxRequiredSignatures: 2, maxComputeUnits: 200_000, maxPriorityFeeMicroLamports: 50_000 };

export type SolanaRpc = Rpc<SolanaRpcApi>;

export interface SolanaOperator {
  signer: KeyPairSigner;
  facilitator: Facilitator;
  /** Sends a transaction, and waits until it has succeeded. */
  transact(instructions: Instruction[], memo?: string): Promise<string>;
}

/**
 * Takes a key in base58, as wallets export it, or as the JSON array that `solana-keygen` writes. The key has 64 bytes,
 * or is a seed of 32.
 */
export function solanaSigner(secret: string): Promise<KeyPairSigner> {
  const bytes = secret.startsWith('[') ? Uint8Array.from(JSON.parse(secret)) : getBase58Encoder().encode(secret);
  return bytes.length === 32 ? createKeyPairSignerFromPrivateKeyBytes(bytes) : createKeyPairSignerFromBytes(bytes);
}

export function createSolanaOperator(rpc: SolanaRpc, network: string, signer: KeyPairSigner): SolanaOperator {
  const sender = toFacilitatorSvmSigner(signer, { [network]: rpc } as Parameters<typeof toFacilitatorSvmSigner>[1]);

  // The default memo is random, because two equal transactions in one block would count as one.
  async function transact(instructions: Instruction[], memo: string = randomUUID()): Promise<string> {
    const { value: lifetime } = await rpc.getLatestBlockhash().send();
    const note = { programAddress: MEMO_PROGRAM, data: new TextEncoder().encode(memo) };
    const message = pipe(
      createTransactionMessage({ version: 0 }),
      (draft) => setTransactionMessageFeePayerSigner(signer, draft),
      (draft) => setTransactionMessageLifetimeUsingBlockhash(lifetime, draft),
      (draft) => appendTransactionMessageInstructions([...instructions, note], draft),
    );
    const wire = getBase64EncodedWireTransaction(await signTransactionMessageWithSigners(message));
    const signature = await sender.sendTransaction(wire, network);
    await sender.confirmTransaction(signature, network);
    return signature;
  }

  return { signer, transact, facilitator: new ExactSvmScheme(sender, undefined, FEE_LIMITS) };
}
