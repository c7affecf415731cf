import { getSignatureFromTransaction, type Signature, type Transaction } from '@solana/kit';
import { ignoreError } from '../../base/ignored-errors.ts';
import { catchAnswer, NodeError } from './rpc-request.ts';
import { awaitConfirmation } from './settler.ts';
import type { SolanaFees } from './solana-fees.ts';
import type { SolanaRpc } from './solana-rpc.ts';
import { encodeTransaction } from './solana-transactions.ts';

/** A transaction is confirmed within about a second. */
export const STATUS_PAUSE_MS = 1000;
/** One that no node has seen after this long has been dropped. */
const REBROADCAST_MS = 1900;

export type Delivery =
  | { state: 'confirmed' | 'waiting'; signature: Signature }
  /** A `rejected` transaction was not taken by the node. A `failed` one is in a block, and has paid its fee. */
  | { state: 'rejected' | 'failed'; err: unknown };

/** Broadcasts a signed transaction and waits a while for it. A repeat cannot land twice. */
export async function deliver(rpc: SolanaRpc, fees: SolanaFees, transaction: Transaction): Promise<Delivery> {
  const { clock, client, nodes } = rpc;
  const signature = getSignatureFromTransaction(transaction);
  const wire = encodeTransaction(transaction);
  const checked = { encoding: 'base64', preflightCommitment: 'confirmed' };
  // If no node answers, the transaction may be out all the same.
  const sending = nodes.call('sendTransaction', [wire, checked]).catch(catchAnswer);
  const answer = await sending.catch(ignoreError('broadcasting a transaction'));
  if (answer instanceof NodeError) {
    const err = (answer.data as { err?: unknown } | undefined)?.err ?? answer.message;
    if (err !== 'AlreadyProcessed') return { state: 'rejected', err };
  }

  let sentAt = clock.now();
  async function look(): Promise<Delivery | undefined> {
    const [status] = (await client.getSignatureStatuses([signature]).send()).value;
    if (status && status.confirmationStatus !== 'processed') {
      return status.err ? { state: 'failed', err: status.err } : { state: 'confirmed', signature };
    }
    if (status || clock.now() - sentAt < REBROADCAST_MS) return undefined;
    sentAt = clock.now();
    // A repeat goes to every node, because the first may be the one that drops it.
    await Promise.any(nodes.each.map((call) => call('sendTransaction', [wire, { ...checked, skipPreflight: true }])));
    return undefined;
  }

  const found = await awaitConfirmation(rpc, () => STATUS_PAUSE_MS, look);
  if (!found) fees.noteUnconfirmed();
  return found ?? { state: 'waiting', signature };
}
