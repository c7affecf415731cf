import { createRequire } from 'node:module';
import { AgentComputerError } from '../../base/errors.ts';

interface Account {
  lamports(): bigint;
  data(): Uint8Array;
  owner(): Uint8Array;
  executable(): boolean;
}

export interface Execution {
  logs(): string[];
  computeUnitsConsumed(): bigint;
}

export interface Failure {
  err(): unknown;
  meta(): Execution;
}

export interface LiteSvm {
  setSigverify(check: boolean): void;
  setBlockhashCheck(check: boolean): void;
  setTransactionHistory(capacity: bigint): void;
  minimumBalanceForRentExemption(size: bigint): bigint;
  getAccount(address: Uint8Array): Account | null;
  setAccount(address: Uint8Array, account: Account): void;
  sendVersionedTransaction(bytes: Uint8Array): Execution | Failure;
  simulateVersionedTransaction(bytes: Uint8Array): { meta(): Execution } | Failure;
}

export interface LiteSvmBinding {
  LiteSvm: new () => LiteSvm;
  Account: new (lamports: bigint, data: Uint8Array, owner: Uint8Array, executable: boolean, epoch: bigint) => Account;
}

/** Loads only the native binding, because litesvm's wrapper depends on a @solana/kit that needs a newer Node. */
export function loadLiteSvm(): LiteSvmBinding {
  const name = `litesvm-${process.platform}-${process.arch}${process.platform === 'linux' ? '-gnu' : ''}`;
  try {
    return createRequire(import.meta.url)(name);
  } catch (cause) {
    const advice = 'run "npm install --include=optional", or turn payment off with --price 0';
    const message = `The local Solana chain needs ${name}, which is not installed or does not load: ${advice}.`;
    throw new AgentComputerError('program_missing', message, { cause });
  }
}
