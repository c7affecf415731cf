import { type Address, getPublicKeyFromAddress, type SignatureBytes, verifySignature } from '@solana/kit';
import { z } from 'zod';
import { ignoreError } from '../../base/ignored-errors.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Refusal, Transfer } from './chain.ts';
import { catchAnswer, NodeError } from './rpc-request.ts';
import { ALREADY_USED, INSUFFICIENT_FUNDS, refusal } from './settler.ts';
import { readBlockTimeMs, type SolanaRpc } from './solana-rpc.ts';
import { checkSolanaRules } from './solana-rules.ts';
import type { SolanaTokens } from './solana-tokens.ts';
import { type Decoded, encodeTransaction, TOKEN_PROGRAMS } from './solana-transactions.ts';
import { chainUnavailable, nodeIsBehind } from './unavailable.ts';

/** A refusal counts only at a block that was made at most this long before the question. */
const MAX_BLOCK_AGE_MS = 3000;
/** A blockhash is called expired only at a block this much later than the question, as the payer's node may be ahead. */
const AHEAD_MS = 1000;
const CATCH_UP_LOOKS = 10;
const CATCH_UP_PAUSE_MS = 700;
/** The token programs' code for a balance that is too low. */
const TOO_LITTLE = 1;

const Simulation = z.object({ value: z.object({ err: z.unknown() }) });
const InstructionFailure = z.object({ InstructionError: z.tuple([z.number(), z.unknown()]) });

export interface SolanaPayment extends Decoded {
  wanted: Transfer;
}

export interface SolanaJudge {
  /** Checks the transaction and its signature. A fee payer may sign only what passes this. */
  inspect(payment: SolanaPayment): Promise<Refusal | null>;
  /** Inspects the payment, and tries it on the chain without sending it. */
  judge(payment: SolanaPayment): Promise<Refusal | null>;
}

export interface JudgeOptions {
  rpc: SolanaRpc;
  tokens: SolanaTokens;
  readFeePayers(): Promise<string[]>;
  /** Returns the error to throw when the fee payer has no SOL. */
  onNoGas(): Error;
  /** Called when the mint or the payee's account is no longer what it was. */
  onChanged(wanted: Transfer): void;
}

export async function verifyEd25519(address: string, bytes: Uint8Array, signature: Uint8Array): Promise<boolean> {
  if (signature.length !== 64) return false;
  const key = await getPublicKeyFromAddress(address as Address).catch(ignoreError('reading a public key'));
  return !!key && verifySignature(key, signature as SignatureBytes, bytes);
}

/** Whether a transaction's error says that its fee payer cannot pay. */
export function isLackOfGas(err: unknown): boolean {
  return /InsufficientFundsFor(Fee|Rent)|"AccountNotFound"/.test(JSON.stringify(err) ?? '');
}

export function createSolanaJudge({ rpc, tokens, readFeePayers, onNoGas, onChanged }: JudgeOptions): SolanaJudge {
  const { client, clock, network } = rpc;

  async function inspect({ message, transaction, wanted }: SolanaPayment): Promise<Refusal | null> {
    const { account: destination } = await tokens.accountOf(wanted.payTo, wanted.asset);
    const broken = checkSolanaRules(message, { ...wanted, destination, feePayers: await readFeePayers() });
    if (broken) return broken;
    const signature = transaction.signatures[wanted.payer as Address] ?? new Uint8Array();
    const isSigned = await verifyEd25519(wanted.payer, Uint8Array.from(transaction.messageBytes), signature);
    return isSigned ? null : refusal('invalid_signature');
  }

  /** Returns the transaction's error, or null. */
  async function simulate({ transaction }: SolanaPayment, minContextSlot?: bigint): Promise<unknown> {
    const options = { encoding: 'base64', commitment: 'confirmed', sigVerify: false, minContextSlot };
    const params = [encodeTransaction(transaction), options];
    const answer = await rpc.nodes.call('simulateTransaction', params).catch(catchAnswer);
    return answer instanceof NodeError ? 'SanitizeFailure' : Simulation.parse(answer).value.err;
  }

  async function explainTransfer({ wanted }: SolanaPayment, cause: unknown): Promise<Refusal> {
    if (JSON.stringify(cause) === JSON.stringify({ Custom: TOO_LITTLE })) return INSUFFICIENT_FUNDS;
    const { asset, payer, payTo, amount } = wanted;
    const [{ fault }, source, destination] = await Promise.all([
      tokens.readMint(asset, 0),
      tokens.readHolding(payer, asset),
      tokens.readHolding(payTo, asset),
    ]);
    if (fault || destination.state !== 'open') {
      onChanged(wanted);
      throw chainUnavailable(fault ?? `The token account of ${payTo} on ${nameNetwork(network)} is closed or frozen.`);
    }
    if (source.amount < BigInt(amount)) return INSUFFICIENT_FUNDS;
    return refusal(source.state === 'blocked' ? 'address_blocked_by_token' : 'transaction_would_fail');
  }

  async function explain(payment: SolanaPayment, err: unknown): Promise<Refusal> {
    if (err === 'AlreadyProcessed') return refusal(ALREADY_USED);
    if (err === 'BlockhashNotFound') return refusal('blockhash_expired');
    if (isLackOfGas(err)) throw onNoGas();
    const [index = -1, cause] = InstructionFailure.safeParse(err).data?.InstructionError ?? [];
    const { instructions, staticAccounts } = payment.message;
    const program = staticAccounts[instructions[index]?.programAddressIndex ?? -1] ?? '';
    return TOKEN_PROGRAMS.includes(program) ? explainTransfer(payment, cause) : refusal('transaction_would_fail');
  }

  // A replica that lags knows neither the payer's blockhash nor its funds, so a refusal needs a block known to be new.
  async function tryOnChain(payment: SolanaPayment): Promise<Refusal | null> {
    const askedAt = clock.now();
    let err = await simulate(payment);
    for (let looks = 1; err && err !== 'AlreadyProcessed'; looks++) {
      const slot = await client.getSlot().send();
      const madeAt = await readBlockTimeMs(client, slot);
      err = await simulate(payment, slot);
      const notBefore = err === 'BlockhashNotFound' ? askedAt + AHEAD_MS : askedAt - MAX_BLOCK_AGE_MS;
      if (!err || madeAt >= notBefore) break;
      if (looks >= CATCH_UP_LOOKS) throw nodeIsBehind(network, clock.now() - madeAt);
      await clock.sleep(CATCH_UP_PAUSE_MS);
    }
    return err ? explain(payment, err) : null;
  }

  return { inspect, judge: async (payment) => (await inspect(payment)) ?? tryOnChain(payment) };
}
