import type { PaymentPayload } from '@x402/core/types';
import { type Hex, isAddressEqual } from 'viem';
import type { Refusal, SendOutcome } from './chain.ts';
import { type Coin, feeCeiling, greatest } from './coins.ts';
import { type Authorization, isPaidIn, readAuthorization } from './evm-authorization.ts';
import { type EvmFees, priceOf } from './evm-fees.ts';
import { type EvmOperator, withMargin } from './evm-operator.ts';
import type { Call } from './evm-repair.ts';
import { type EvmRpc, readSealedReceipt, receiptPauseMs } from './evm-rpc.ts';
import { tryAuthorization } from './evm-trial.ts';
import type { Witness } from './hosted-facilitator.ts';
import { awaitConfirmation, NOT_CONFIRMED, outcomeOf, refusal, type Settler } from './settler.ts';

/** What a key's payment in USDC takes at most: that to an address which held none before. */
export const USUAL_GAS = withMargin(105_000n);
/** A smart wallet runs its own code to check a signature, and may be deployed first, all on the operator's gas. */
const MAX_GAS = 500_000n;
/** Credit may leave only a crumb of a minute to pay, so any payment is worth a fee of this many millionths of a dollar. */
const LEAST_WORTH_USD = 10_000n;

export function evmWitness(rpc: EvmRpc): Witness {
  return {
    async judge(payload) {
      const options = { from: undefined, allowsFactory: () => true };
      const trial = await tryAuthorization(rpc, readAuthorization(payload), options);
      return 'reason' in trial ? trial : null;
    },
    async confirm(payload, transaction) {
      const receipt = await awaitConfirmation(rpc, receiptPauseMs, () => readSealedReceipt(rpc, transaction));
      return !!receipt && isPaidIn(receipt.logs, readAuthorization(payload));
    },
  };
}

interface Parts {
  rpc: EvmRpc;
  operator: EvmOperator;
  fees: EvmFees;
  coin: Coin;
  walletFactories: string[];
}

/** Settles with the operator's key. USDC's smallest unit is a millionth of a dollar, so an amount is also its worth. */
export function settleWithEvmKey({ rpc, operator, fees, coin, walletFactories }: Parts): Settler {
  const { sender, address: from } = operator;
  const allowsFactory = (factory: Hex) => walletFactories.some((known) => isAddressEqual(known as Hex, factory));

  async function judge(signed: Authorization): Promise<Call | Refusal> {
    const trial = await tryAuthorization(rpc, signed, { from, allowsFactory });
    if ('reason' in trial) return trial;
    if (trial.gas > MAX_GAS) return refusal(`wallet_too_costly: its payment takes ${trial.gas} gas, above ${MAX_GAS}`);
    const gas = withMargin(trial.gas);
    if (gas <= USUAL_GAS) return { ...trial, gas };
    // Where even a usual payment costs too much, it is the network that is dear, and that is no verdict.
    const affordableGas = (feeCeiling(coin, signed.value) - fees.l1Fee) / priceOf(await fees.read());
    const isTooCostly = gas > affordableGas && USUAL_GAS <= affordableGas;
    return isTooCostly
      ? refusal('wallet_too_costly: its fee is above the amount, so prepay more minutes')
      : { ...trial, gas };
  }

  async function send(payload: PaymentPayload): Promise<SendOutcome> {
    const signed = readAuthorization(payload);
    let sent = await sender.find(signed.id);
    if (!sent) {
      const call = await judge(signed);
      if ('reason' in call) return outcomeOf(call);
      const priced = await operator.price(call, greatest(signed.value, LEAST_WORTH_USD));
      sent = await sender.submit({
        ...priced,
        purpose: signed.id,
        isKept: false,
        expiresAt: Number(signed.validBefore) * 1000,
      });
    }
    const fate = await sender.confirm(sent);
    if (fate.state === 'waiting')
      return { state: 'unknown', reason: NOT_CONFIRMED, ...(fate.hash && { transaction: fate.hash }) };
    if (fate.state !== 'landed') {
      await sender.release(sent);
      return { state: 'unknown', reason: 'The network did not take the transaction.' };
    }
    if (isPaidIn(fate.receipt.logs, signed)) return { state: 'settled', transaction: fate.receipt.hash };
    // A payment that was reverted is not sent again, or a wallet that passes only the trial could burn gas without end.
    const verdict = await judge(signed);
    return outcomeOf('reason' in verdict ? verdict : refusal('transaction_reverted'));
  }

  return {
    async verify(payload) {
      const verdict = await judge(readAuthorization(payload));
      return 'reason' in verdict ? verdict : null;
    },
    send,
  };
}
