import { type Instruction, type KeyPairSigner, partiallySignTransaction, type Transaction } from '@solana/kit';
import { nameNetwork } from '../../protocol/tokens.ts';
import { NOT_CONFIRMED, type OnErrand } from './settler.ts';
import type { SolanaFees } from './solana-fees.ts';
import type { SolanaRpc } from './solana-rpc.ts';
import { type Delivery, deliver, STATUS_PAUSE_MS } from './solana-sender.ts';
import { buildTransaction } from './solana-signing.ts';
import { isLackOfGas } from './solana-trial.ts';
import { chainUnavailable } from './unavailable.ts';

/** Enough to open a token account, or to write a memo of some hundred bytes. */
const OWN_UNITS = 200_000;
/** A replica may not know a blockhash that another has just given out. */
const BLOCKHASH_ATTEMPTS = 6;

export interface SolanaOperator {
  signer: KeyPairSigner;
  /** Signs a transaction as its fee payer, and sends it. */
  sponsor(transaction: Transaction): Promise<Delivery>;
  /** Sends a transaction, and waits until it has succeeded. */
  transact(instructions: Instruction[], memo?: string): Promise<string>;
}

export interface SolanaOperatorOptions {
  rpc: SolanaRpc;
  fees: SolanaFees;
  signer: KeyPairSigner;
  /** Returns the error to throw when the key has no SOL. */
  onNoGas(): Error;
  onErrand: OnErrand | undefined;
}

/** The system program's error for an account that cannot pay the rent of a new one. */
const isLackOfRent = (err: unknown): boolean => /"Custom":1\b/.test(JSON.stringify(err));

export function createSolanaOperator({ rpc, fees, signer, onNoGas, onErrand }: SolanaOperatorOptions): SolanaOperator {
  async function sponsor(transaction: Transaction): Promise<Delivery> {
    const delivery = await deliver(rpc, fees, await partiallySignTransaction([signer.keyPair], transaction));
    if ('err' in delivery && isLackOfGas(delivery.err)) throw onNoGas();
    return delivery;
  }

  async function transact(instructions: Instruction[], memo?: string): Promise<string> {
    const draft = { feePayer: signer.address, units: OWN_UNITS, instructions, memo };
    const transaction = await buildTransaction(rpc, fees, draft);
    for (let attempts = 1; ; attempts++) {
      const delivery = await sponsor(transaction);
      if (delivery.state === 'confirmed') {
        await onErrand?.(delivery.signature);
        return delivery.signature;
      }
      if (!('err' in delivery)) throw chainUnavailable(NOT_CONFIRMED);
      if (isLackOfRent(delivery.err)) throw onNoGas();
      if (delivery.err !== 'BlockhashNotFound' || attempts >= BLOCKHASH_ATTEMPTS) {
        throw chainUnavailable(
          `${nameNetwork(rpc.network)} did not take the operator's transaction. Try again shortly.`,
        );
      }
      await rpc.clock.sleep(STATUS_PAUSE_MS);
    }
  }

  return { signer, sponsor, transact };
}
