import { isSignature } from '@solana/kit';
import type { Transfer } from './chain.ts';
import { catchAnswer, NodeError } from './rpc-request.ts';
import type { SolanaClient } from './solana-rpc.ts';
import { type Decoded, decodeTransaction, tokenTransfersOf } from './solana-transactions.ts';

/** The library's types know only version 0, and a node refuses to show a later transaction to one who asks for that. */
const NEWEST_VERSION = 1 as 0;

/** A transaction of a version that is later still has no readable parts. */
const UNREADABLE = { version: 'unknown', meta: null, transaction: null } as const;

export type Landed = NonNullable<Awaited<ReturnType<typeof fetchTransaction>>>;

/** Returns null if the node does not have the transaction. */
export async function fetchTransaction(client: SolanaClient, signature: string) {
  if (!isSignature(signature)) return null;
  const request = client.getTransaction(signature, {
    encoding: 'base64',
    maxSupportedTransactionVersion: NEWEST_VERSION,
  });
  const found = await request.send().catch(catchAnswer);
  return found instanceof NodeError ? UNREADABLE : found;
}

/** Returns undefined for a transaction of version 1 or later, which no x402 payment is. */
export function decodeLanded({ version, transaction }: Landed): Decoded | undefined {
  return transaction && (version === 'legacy' || Number(version) === 0) ? decodeTransaction(transaction[0]) : undefined;
}

export const hashOf = (landed: Landed): string | undefined => decodeLanded(landed)?.messageHash;

export function loadedAccountsOf({ meta }: Landed): string[] {
  const { writable = [], readonly = [] } = meta?.loadedAddresses ?? {};
  return [...writable, ...readonly];
}

/** Counts the matching transfers that a successful transaction made into any of the payee's token `accounts`. */
export async function countSolanaTransfers(
  client: SolanaClient,
  signature: string,
  wanted: Transfer,
  accounts: string[],
) {
  const found = await fetchTransaction(client, signature);
  const decoded = found?.meta?.err === null && decodeLanded(found);
  if (!decoded) return 0;
  const made = tokenTransfersOf(decoded.message, loadedAccountsOf(found));
  const toPayee = made.filter(({ mint, destination = '' }) => mint === wanted.asset && accounts.includes(destination));
  return toPayee.filter(({ authority, amount }) => authority === wanted.payer && amount === BigInt(wanted.amount))
    .length;
}
