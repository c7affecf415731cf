import { openChainReader } from '../commerce/chains/chain-reader.ts';
import type { Receipt } from '../protocol/receipt.ts';
import type { Anchor } from '../protocol/session.ts';
import { anchorText } from '../provenance/anchors.ts';
import { receiptHash } from '../verify/receipt.ts';
import { VerificationError } from '../verify/verification-error.ts';

export interface Audit {
  payments: number;
  anchors: number;
  /** Each sentence names something that could not be checked. */
  unchecked: string[];
}

/** Finds each of a verified receipt's settled payments on chain, and each anchor on a network that has a node here. */
export async function auditOnChain(receipt: Receipt, anchors: Anchor[], rpcUrls: string[]): Promise<Audit> {
  const readers = await Promise.all(rpcUrls.map(openChainReader));
  const findReader = (network: string) => readers.find((reader) => reader.network === network);
  const audit: Audit = { payments: 0, anchors: 0, unchecked: [] };

  const timesListed = new Map<string, number>();
  for (const { state, network, transaction, ...transfer } of receipt.payments) {
    if (state !== 'settled' || !transaction) {
      audit.unchecked.push(`A payment of ${transfer.amount} was still pending when the receipt was signed.`);
      continue;
    }
    const reader = findReader(network);
    if (!reader) throw new VerificationError(`Its payments are on ${network}, and no --rpc serves that network.`);
    // One transaction may carry several equal payments, but one transfer must not be counted twice.
    const key = JSON.stringify([network, transaction, transfer]);
    const count = (timesListed.get(key) ?? 0) + 1;
    timesListed.set(key, count);
    if ((await reader.countTransfers(transaction, transfer)) < count) {
      const what = `${transfer.amount} from ${transfer.payer} to ${transfer.payTo}`;
      throw new VerificationError(`${network} does not show ${what} in transaction ${transaction}.`);
    }
    audit.payments++;
  }

  const hash = await receiptHash(receipt);
  for (const { phase, network, transaction } of anchors) {
    const reader = findReader(network);
    if (!transaction || !reader) {
      audit.unchecked.push(
        `The ${phase} anchor ${transaction ? `is on ${network}, which no --rpc serves` : 'is not written'}.`,
      );
      continue;
    }
    if ((await reader.readMemo(transaction)) !== anchorText(receipt.sessionId, phase === 'close' ? hash : undefined)) {
      throw new VerificationError(`Transaction ${transaction} does not ${phase} this job.`);
    }
    audit.anchors++;
  }
  return audit;
}
