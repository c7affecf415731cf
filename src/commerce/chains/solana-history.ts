import {
  type Address,
  type Blockhash,
  getBase58Decoder,
  isSignature,
  type KeyPairSigner,
  type Signature,
  signBytes,
} from '@solana/kit';
import type { PaymentStatus, Transfer } from './chain.ts';
import type { SolanaRpc } from './solana-operator.ts';
import { BLOCKHASH_LIFETIME, type Decoded, decodeTransaction, tokenTransfersOf } from './solana-transactions.ts';

/** The payment's blockhash may be somewhat newer than the position that was noted just before it was verified. */
const MARGIN_BLOCKS = 150n;
const PAGE = 1000;

type Landed = { signature: Signature; failed: boolean } | null;

export async function readSolanaPosition(rpc: SolanaRpc): Promise<string> {
  const { absoluteSlot, blockHeight } = await rpc.getEpochInfo().send();
  return `${absoluteSlot}/${blockHeight}`;
}

export function fetchTransaction(rpc: SolanaRpc, signature: Signature) {
  return rpc.getTransaction(signature, { encoding: 'base64', maxSupportedTransactionVersion: 0 }).send();
}

/** Counts the matching transfers that a successful transaction made into any of the payee's token `accounts`. */
export async function countSolanaTransfers(rpc: SolanaRpc, signature: string, wanted: Transfer, accounts: string[]) {
  const found = isSignature(signature) ? await fetchTransaction(rpc, signature) : null;
  if (!found?.meta || found.meta.err) return 0;
  const { writable = [], readonly = [] } = found.meta.loadedAddresses ?? {};
  const made = tokenTransfersOf(decodeTransaction(found.transaction[0]).message, [...writable, ...readonly]);
  const toPayee = made.filter(({ mint, destination = '' }) => mint === wanted.asset && accounts.includes(destination));
  return toPayee.filter(({ authority, amount }) => authority === wanted.payer && amount === BigInt(wanted.amount))
    .length;
}

/** Ed25519 is deterministic, so the fee payer can recompute the signature that identifies the transaction. */
async function findBySignature(rpc: SolanaRpc, { transaction }: Decoded, feePayer: KeyPairSigner): Promise<Landed> {
  const bytes = await signBytes(feePayer.keyPair.privateKey, transaction.messageBytes);
  const signature = getBase58Decoder().decode(bytes) as Signature;
  const { value } = await rpc.getSignatureStatuses([signature], { searchTransactionHistory: true }).send();
  const [status] = value;
  return status && status.confirmationStatus !== 'processed' ? { signature, failed: status.err !== null } : null;
}

/** A remote facilitator's signature is unknown, so the payer's recent transactions are compared with the message. */
async function findByPayer(rpc: SolanaRpc, wanted: Decoded, payer: Address, fromSlot: bigint): Promise<Landed> {
  let before: Signature | undefined;
  for (;;) {
    const page = await rpc.getSignaturesForAddress(payer, { limit: PAGE, ...(before && { before }) }).send();
    for (const { signature, slot, err } of page) {
      if (slot < fromSlot) return null;
      const found = await fetchTransaction(rpc, signature);
      if (!found) throw new Error(`The node lists ${signature}, but does not have it yet.`);
      const same = decodeTransaction(found.transaction[0]).messageHash === wanted.messageHash;
      if (same) return { signature, failed: err !== null };
    }
    if (page.length < PAGE) return null;
    before = page.at(-1)?.signature;
  }
}

export async function findSolanaPayment(
  rpc: SolanaRpc,
  wanted: Decoded,
  { payer, position, operator }: { payer: string; position: string; operator: KeyPairSigner | undefined },
): Promise<PaymentStatus> {
  const [slot = 0n, height = 0n] = position.split('/').map(BigInt);
  // Expiry is read first: a payment that is absent after it has expired can never land.
  const final = await rpc.getEpochInfo({ commitment: 'finalized' }).send();
  const expired =
    final.blockHeight > height + BLOCKHASH_LIFETIME + MARGIN_BLOCKS &&
    !(await rpc.isBlockhashValid(wanted.message.lifetimeToken as Blockhash).send()).value;
  const landed =
    operator && operator.address === wanted.message.staticAccounts[0]
      ? await findBySignature(rpc, wanted, operator)
      : await findByPayer(rpc, wanted, payer as Address, slot - MARGIN_BLOCKS);
  if (landed) return landed.failed ? { state: 'dead' } : { state: 'settled', transaction: landed.signature };
  return { state: expired ? 'dead' : 'open' };
}
