import { type Hex, type Log, type PublicClient, pad, toEventSelector } from 'viem';
import { BoundedMap } from '../../base/bounded-map.ts';
import type { PaymentStatus, Transfer } from './chain.ts';
import { type Authorization, isPaidIn, transfersIn, USDC_ABI } from './evm-authorization.ts';
import type { LogSearch } from './evm-logs.ts';
import { type EvmRpc, readSealedReceipt } from './evm-rpc.ts';

const USED = toEventSelector('AuthorizationUsed(address,bytes32)');
const CANCELED = toEventSelector('AuthorizationCanceled(address,bytes32)');
/** A payment is dead only this long after its expiry, when no short reorganisation can bring it back. */
const REORGANISATION_S = 10n;
/** A longer search goes on at the next look-up. */
const SEARCHES_PER_LOOKUP = 30;
/** A payment that expired longer ago than this is worth finding its last possible block for. */
const OLD_S = 120n;
const MAX_UNFINISHED = 10_000;

export async function countEvmTransfers(client: PublicClient, hash: string, transfer: Transfer): Promise<number> {
  if (!/^0x[0-9a-f]{64}$/i.test(hash)) return 0;
  const receipt = await client.request({ method: 'eth_getTransactionReceipt', params: [hash as Hex] });
  return receipt?.status === '0x1' ? transfersIn(receipt.logs, transfer).length : 0;
}

/** Returns the first block in the range that was made at or after a time. Pruned nodes keep every header. */
async function findBlockAt(client: PublicClient, timeS: bigint, first: bigint, last: bigint): Promise<bigint> {
  let [low, high] = [first, last];
  while (low < high) {
    const middle = (low + high) / 2n;
    if ((await client.getBlock({ blockNumber: middle })).timestamp >= timeS) high = middle;
    else low = middle + 1n;
  }
  return high;
}

export type AuthorizationFinder = (signed: Authorization, from: bigint, hint?: string | null) => Promise<PaymentStatus>;

/** Only the token's state can say that a payment is dead. A log or a receipt that is missing says nothing. */
export function createAuthorizationFinder(rpc: EvmRpc, searchLogs: LogSearch): AuthorizationFinder {
  const { client } = rpc;
  /** The block at which each unfinished search goes on. */
  const unfinished = new BoundedMap<bigint>(MAX_UNFINISHED);

  // A payment is sent shortly before it expires, so the search runs backward from there.
  async function findEvent({ id, from, nonce }: Authorization, floor: bigint, start: bigint): Promise<Log | undefined> {
    let toBlock = start;
    for (let searches = 0; searches < SEARCHES_PER_LOOKUP && toBlock >= floor; searches++) {
      const { logs, fromBlock } = await searchLogs([[[USED, CANCELED], pad(from), nonce]], floor, toBlock);
      if (logs[0]) return logs[0];
      toBlock = fromBlock - 1n;
      unfinished.set(id, toBlock);
    }
    // The node's log index may lag behind its state, so a search that found nothing starts anew.
    if (toBlock < floor) unfinished.delete(id);
    return undefined;
  }

  return async (signed, floor, hint) => {
    const hinted = hint ? await readSealedReceipt(rpc, hint) : undefined;
    if (hinted && isPaidIn(hinted.logs, signed)) return { state: 'settled', transaction: hinted.hash };

    // Expiry is judged by the chain's own clock, at the same block as the state, so a node that lags errs toward `open`.
    const head = await client.getBlock();
    const isSpent = await client.readContract({
      address: signed.wanted.asset as Hex,
      abi: USDC_ABI,
      functionName: 'authorizationState',
      args: [signed.from, signed.nonce],
      blockNumber: head.number,
    });
    const expiredForS = head.timestamp - signed.validBefore;
    if (!isSpent) return { state: expiredForS >= REORGANISATION_S ? 'dead' : 'open' };

    const lastBlock = async (): Promise<bigint> =>
      expiredForS > OLD_S ? findBlockAt(client, signed.validBefore, floor, head.number) : head.number;
    const start = unfinished.get(signed.id) ?? (await lastBlock());
    const event = await findEvent(signed, floor, start);
    if (!event && !unfinished.has(signed.id) && expiredForS > OLD_S) {
      // A payer can still cancel a nonce after its expiry, so the next search covers the later blocks too.
      unfinished.set(signed.id, head.number);
    }
    const receipt = event?.transactionHash ? await readSealedReceipt(rpc, event.transactionHash) : undefined;
    if (!receipt) return { state: 'open' };
    unfinished.delete(signed.id);
    return isPaidIn(receipt.logs, signed) ? { state: 'settled', transaction: receipt.hash } : { state: 'dead' };
  };
}
