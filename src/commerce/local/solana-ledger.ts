import { createHash } from 'node:crypto';
import { type Address, getBase58Decoder, getBase58Encoder, getSignatureFromTransaction } from '@solana/kit';
import { getMintDecoder, getTokenDecoder } from '@solana-program/token-2022';
import { BLOCKHASH_LIFETIME, type Decoded, decodeTransaction, TOKEN_PROGRAMS } from '../chains/solana-transactions.ts';
import { type Execution, type Failure, type LiteSvm, type LiteSvmBinding, loadLiteSvm } from './litesvm.ts';

export const SLOT_MS = 400;
/** A token account has at least this many bytes, and the local mints have fewer. */
const TOKEN_ACCOUNT_BYTES = 165;

const bytesOf = (base58: string): Uint8Array => Uint8Array.from(getBase58Encoder().encode(base58));

export interface AccountState {
  lamports: bigint;
  data: Uint8Array;
  owner: string;
  executable?: boolean;
}

interface TokenBalance {
  accountIndex: number;
  mint: string;
  owner: string;
  uiTokenAmount: { amount: string; decimals: number };
}

export interface Outcome {
  err: unknown;
  logs: string[];
  unitsConsumed: bigint;
}

export interface Landed extends Outcome {
  signature: string;
  slot: bigint;
  base64: string;
  accounts: readonly string[];
  fee: bigint;
  preBalances: bigint[];
  postBalances: bigint[];
  preTokenBalances: TokenBalance[];
  postTokenBalances: TokenBalance[];
}

/** A blockhash ends in its slot's number, so that no blockhash has to be stored. */
export function blockhashAt(slot: bigint): string {
  const bytes = createHash('sha256').update(`local slot ${slot}`).digest();
  bytes.writeBigUInt64BE(slot, 24);
  return getBase58Decoder().decode(bytes);
}

export function isBlockhashValid(blockhash: string, slot: bigint): boolean {
  const born = Buffer.from(bytesOf(blockhash)).readBigUInt64BE(24);
  return blockhash === blockhashAt(born) && born <= slot && slot <= born + BLOCKHASH_LIFETIME;
}

/** Converts a failure to the shape that a real node returns, as far as clients read it. */
function errorOf(failure: Failure): unknown {
  const text = String(failure);
  const [, index, custom, named] = /InstructionError\((\d+), (?:Custom\((\d+)\)|(\w+))/.exec(text) ?? [];
  if (index) return { InstructionError: [Number(index), named ?? { Custom: Number(custom) }] };
  return /err: (\w+)/.exec(text)?.[1] ?? 'SanitizeFailure';
}

function outcomeOf(err: unknown, execution?: Execution): Outcome {
  return { err, logs: execution?.logs() ?? [], unitsConsumed: execution?.computeUnitsConsumed() ?? 0n };
}

/** litesvm runs the real programs. This adds what a cluster would: slots, expiry, and a memory of transactions. */
export class SolanaLedger {
  readonly #binding: LiteSvmBinding = loadLiteSvm();
  readonly #svm: LiteSvm = new this.#binding.LiteSvm();
  readonly #messages = new Set<string>();
  readonly landed = new Map<string, Landed>();

  constructor() {
    this.#svm.setBlockhashCheck(false);
    this.#svm.setTransactionHistory(0n);
  }

  rent(size: number): bigint {
    return this.#svm.minimumBalanceForRentExemption(BigInt(size));
  }

  account(address: string): AccountState | null {
    const account = this.#svm.getAccount(bytesOf(address));
    if (!account) return null;
    const owner = getBase58Decoder().decode(account.owner()) as Address;
    return { lamports: account.lamports(), data: account.data(), owner, executable: account.executable() };
  }

  setAccount(address: string, { lamports, data, owner, executable = false }: AccountState): void {
    this.#svm.setAccount(bytesOf(address), new this.#binding.Account(lamports, data, bytesOf(owner), executable, 0n));
  }

  #tokenBalances(accounts: readonly string[]): TokenBalance[] {
    return accounts.flatMap((address, accountIndex) => {
      const account = this.account(address);
      if (!account || !TOKEN_PROGRAMS.includes(account.owner) || account.data.length < TOKEN_ACCOUNT_BYTES) return [];
      const { mint, owner, amount } = getTokenDecoder().decode(account.data.subarray(0, TOKEN_ACCOUNT_BYTES));
      const mintData = this.account(mint)?.data;
      if (!mintData) return [];
      const { decimals } = getMintDecoder().decode(mintData);
      return [{ accountIndex, mint, owner, uiTokenAmount: { amount: String(amount), decimals } }];
    });
  }

  #staleness({ message, messageHash }: Decoded, slot: bigint): string | null {
    if (this.#messages.has(messageHash)) return 'AlreadyProcessed';
    return isBlockhashValid(message.lifetimeToken, slot) ? null : 'BlockhashNotFound';
  }

  simulate(base64: string, slot: bigint, checkSignatures: boolean): Outcome {
    const stale = this.#staleness(decodeTransaction(base64), slot);
    if (stale) return outcomeOf(stale);
    this.#svm.setSigverify(checkSignatures);
    const result = this.#svm.simulateVersionedTransaction(Buffer.from(base64, 'base64'));
    return outcomeOf('err' in result ? errorOf(result) : null, result.meta());
  }

  /** Runs a transaction once. As on a cluster, one that cannot start is dropped, and one that fails is recorded. */
  execute(base64: string, slot: bigint): string {
    const decoded = decodeTransaction(base64);
    const signature = getSignatureFromTransaction(decoded.transaction);
    if (this.#staleness(decoded, slot)) return signature;
    this.#svm.setSigverify(true);
    const accounts = decoded.message.staticAccounts;
    const readBalances = (): bigint[] => accounts.map((key) => this.account(key)?.lamports ?? 0n);
    const preBalances = readBalances();
    const preTokenBalances = this.#tokenBalances(accounts);
    const result = this.#svm.sendVersionedTransaction(Buffer.from(base64, 'base64'));
    const outcome = 'err' in result ? outcomeOf(errorOf(result), result.meta()) : outcomeOf(null, result);
    if (typeof outcome.err === 'string') return signature;
    this.#messages.add(decoded.messageHash);
    const postBalances = readBalances();
    // The fee is the amount by which the total balance of the transaction's accounts falls.
    const fee = preBalances.reduce((sum, before, index) => sum + before - (postBalances[index] ?? 0n), 0n);
    const effects = {
      fee,
      preBalances,
      postBalances,
      preTokenBalances,
      postTokenBalances: this.#tokenBalances(accounts),
    };
    this.landed.set(signature, { ...outcome, ...effects, signature, slot, base64, accounts });
    return signature;
  }
}
