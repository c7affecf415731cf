import type { PaymentPayload } from '@x402/core/types';
import type { SendOutcome } from './chain.ts';
import type { Witness } from './hosted-facilitator.ts';
import { awaitConfirmation, NOT_CONFIRMED, outcomeOf, refusal, type Settler } from './settler.ts';
import { fetchTransaction, hashOf } from './solana-history.ts';
import type { SolanaOperator } from './solana-operator.ts';
import type { SolanaRpc } from './solana-rpc.ts';
import { STATUS_PAUSE_MS } from './solana-sender.ts';
import { decodeTransaction, tokenTransfersOf } from './solana-transactions.ts';
import type { SolanaJudge, SolanaPayment } from './solana-trial.ts';

/** A replica that lags rejects a payment which the next one takes. */
const SEND_ATTEMPTS = 4;

export function readSolanaPayment({ payload, accepted }: PaymentPayload): SolanaPayment {
  const decoded = decodeTransaction(payload.transaction as string);
  const payer = tokenTransfersOf(decoded.message)[0]?.authority ?? '';
  return { ...decoded, wanted: { asset: accepted.asset, payer, payTo: accepted.payTo, amount: accepted.amount } };
}

export function solanaWitness(rpc: SolanaRpc, { judge }: SolanaJudge): Witness {
  return {
    judge: async (payload) => judge(readSolanaPayment(payload)),
    async confirm(payload, signature) {
      const look = async () => (await fetchTransaction(rpc.client, signature)) ?? undefined;
      const found = await awaitConfirmation(rpc, () => STATUS_PAUSE_MS, look);
      return found?.meta?.err === null && hashOf(found) === readSolanaPayment(payload).messageHash;
    },
  };
}

export function settleWithSolanaKey(operator: SolanaOperator, { inspect, judge }: SolanaJudge): Settler {
  async function send(payload: PaymentPayload): Promise<SendOutcome> {
    const payment = readSolanaPayment(payload);
    const broken = await inspect(payment);
    if (broken) return outcomeOf(broken);
    for (let attempts = 0; attempts < SEND_ATTEMPTS; attempts++) {
      const delivery = await operator.sponsor(payment.transaction);
      if (delivery.state === 'confirmed') return { state: 'settled', transaction: delivery.signature };
      if (!('err' in delivery)) return { state: 'unknown', reason: NOT_CONFIRMED, transaction: delivery.signature };
      if (delivery.state === 'failed') return outcomeOf(refusal('transaction_failed'));
      const verdict = await judge(payment);
      if (verdict) return outcomeOf(verdict);
    }
    return { state: 'unknown', reason: 'The node did not take a transaction that passes its trial.' };
  }

  return { verify: async (payload) => judge(readSolanaPayment(payload)), send };
}
