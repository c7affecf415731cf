import {
  type Address,
  type Blockhash,
  getBase58Decoder,
  type KeyPairSigner,
  type Signature,
  signBytes,
} from '@solana/kit';
import { BoundedMap } from '../../base/bounded-map.ts';
import type { PaymentStatus } from './chain.ts';
import { fetchTransaction, hashOf } from './solana-history.ts';
import { clientOver, readBlockTimeMs, type SolanaClient, type SolanaRpc } from './solana-rpc.ts';
import { BLOCKHASH_LIFETIME } from './solana-transactions.ts';
import type { SolanaPayment } from './solana-trial.ts';

/** The node that gave the position may have been ahead of the payer's. */
const MARGIN_SLOTS = 150n;
/** A payment is signed or verified within this long after its position was noted, so its blockhash is no newer. */
const SIGNED_WITHIN_MS = 45_000;
/** No payment lands later than this after its position was noted. */
const LANDS_WITHIN_MS = 300_000;
/** Where nothing shows that a node's index is current, it is given this long to list a payment. */
const INDEXED_WITHIN_MS = 600_000;
const PAGE = 1000;
/** A longer search goes on at the next look-up. */
const MAX_PAGES = 10;
const MAX_FETCHES = 50;
const MAX_REMEMBERED = 50_000;

interface Position {
  slot: bigint;
  height: bigint;
  /** Undefined for a payment that an earlier version stored. */
  notedAt: number | undefined;
}

type Search = PaymentStatus | { state: 'absent' };

export type PaymentFinder = (payment: SolanaPayment, position: string, hint?: string | null) => Promise<PaymentStatus>;

export function formatPosition(epoch: { absoluteSlot: bigint; blockHeight: bigint }, nowMs: number): string {
  return `${epoch.absoluteSlot}/${epoch.blockHeight}/${Math.floor(nowMs)}`;
}

function parsePosition(text: string): Position {
  const [slot = 0n, height = 0n, notedAt] = text.split('/').map(BigInt);
  return { slot: slot - MARGIN_SLOTS, height, notedAt: notedAt === undefined ? undefined : Number(notedAt) };
}

const statusOf = (transaction: string, err: unknown): PaymentStatus =>
  err ? { state: 'dead' } : { state: 'settled', transaction };

/** A payment is dead only once its blockhash has expired, and a node whose history covers its whole life lacks it. */
export function createPaymentFinder(rpc: SolanaRpc, operator: KeyPairSigner | undefined): PaymentFinder {
  /** The message hashes of other transactions, so that each is fetched once. */
  const hashes = new BoundedMap<string | undefined>(MAX_REMEMBERED);

  /** Ed25519 is deterministic, so the fee payer can recompute the signature that identifies the transaction. */
  async function findBySignature(client: SolanaClient, payment: SolanaPayment, key: KeyPairSigner, minSlot: bigint) {
    const bytes = await signBytes(key.keyPair.privateKey, payment.transaction.messageBytes);
    const signature = getBase58Decoder().decode(bytes) as Signature;
    const { context, value } = await client
      .getSignatureStatuses([signature], { searchTransactionHistory: true })
      .send();
    const [status] = value;
    if (status && status.confirmationStatus !== 'processed') return statusOf(signature, status.err);
    return { state: status || context.slot < minSlot ? 'open' : 'absent' } as const;
  }

  /** A facilitator's signature is unknown, so the payer's transactions of that time are compared with the message. */
  async function findByPayer(
    client: SolanaClient,
    payment: SolanaPayment,
    from: Position,
    minSlot: bigint,
  ): Promise<Search> {
    const latestMs = (from.notedAt ?? Number.POSITIVE_INFINITY) + LANDS_WITHIN_MS;
    let before: Signature | undefined;
    let fetches = 0;
    let isWhole = true;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const options = { limit: PAGE, minContextSlot: minSlot, ...(before && { before }) };
      const page = await client.getSignaturesForAddress(payment.wanted.payer as Address, options).send();
      const recent = page.filter(({ slot }) => slot >= from.slot);
      for (const { signature, blockTime, err } of recent) {
        if (Number(blockTime) * 1000 > latestMs) continue;
        if (!hashes.has(signature)) {
          if (++fetches > MAX_FETCHES) return { state: 'open' };
          const found = await fetchTransaction(client, signature);
          if (found) hashes.set(signature, hashOf(found));
          else isWhole = false;
        }
        if (hashes.get(signature) === payment.messageHash) return statusOf(signature, err);
      }
      if (recent.length < PAGE) return { state: isWhole ? 'absent' : 'open' };
      before = page.at(-1)?.signature;
    }
    return { state: 'open' };
  }

  function search(client: SolanaClient, payment: SolanaPayment, from: Position, minSlot = 0n): Promise<Search> {
    return operator && operator.address === payment.message.staticAccounts[0]
      ? findBySignature(client, payment, operator, minSlot)
      : findByPayer(client, payment, from, minSlot);
  }

  /** Returns a finalized slot by which the blockhash had expired, and its time. */
  async function findExpiry({ message }: SolanaPayment, { height, notedAt }: Position) {
    const { client } = rpc;
    const { absoluteSlot: slot, blockHeight } = await client.getEpochInfo({ commitment: 'finalized' }).send();
    // A blockhash that is newer than the slot is not valid there either.
    if (notedAt === undefined && blockHeight <= height + BLOCKHASH_LIFETIME + MARGIN_SLOTS) return undefined;
    const at = await readBlockTimeMs(client, slot);
    if (at < (notedAt ?? 0) + SIGNED_WITHIN_MS) return undefined;
    const options = { commitment: 'finalized', minContextSlot: slot } as const;
    const { value: isValid } = await client.isBlockhashValid(message.lifetimeToken as Blockhash, options).send();
    return isValid ? undefined : { slot, at };
  }

  /** Someone uses the token in nearly every block, so its newest transaction shows how far an index has come. */
  async function isIndexed(client: SolanaClient, mint: string, slot: bigint): Promise<boolean> {
    const [newest] = await client.getSignaturesForAddress(mint as Address, { limit: 1 }).send();
    return !!newest && newest.slot >= slot;
  }

  async function searchExpired(payment: SolanaPayment, from: Position, expiry: { slot: bigint; at: number }) {
    const isLongAgo = rpc.isLocal || expiry.at >= (from.notedAt ?? 0) + INDEXED_WITHIN_MS;
    async function askNode(client: SolanaClient): Promise<Search> {
      const isCurrent = isLongAgo || (await isIndexed(client, payment.wanted.asset, expiry.slot));
      const found = await search(client, payment, from, expiry.slot);
      if (found.state !== 'absent') return found;
      const isWhole = isCurrent && (await client.getFirstAvailableBlock().send()) <= from.slot;
      return isWhole ? found : { state: 'open' };
    }
    const asked = await Promise.allSettled(rpc.nodes.each.map((call) => askNode(clientOver(call))));
    const answers = asked.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    const failure = asked.find((result) => result.status === 'rejected');
    if (failure && answers.length === 0) throw failure.reason;
    const isGone = answers.some(({ state }) => state === 'absent' || state === 'dead');
    return answers.find((answer) => answer.state === 'settled') ?? ({ state: isGone ? 'dead' : 'open' } as const);
  }

  return async (payment, position, hint) => {
    const hinted = hint ? await fetchTransaction(rpc.client, hint) : null;
    if (hint && hinted?.meta && hashOf(hinted) === payment.messageHash) return statusOf(hint, hinted.meta.err);
    const from = parsePosition(position);
    // Expiry is read first: only a payment that is absent after it has expired can never land.
    const expiry = await findExpiry(payment, from);
    if (expiry) return searchExpired(payment, from, expiry);
    const found = await search(rpc.client, payment, from);
    return found.state === 'absent' ? { state: 'open' } : found;
  };
}
