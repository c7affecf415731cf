import {
  type Address,
  getBase64EncodedWireTransaction,
  getCompiledTransactionMessageDecoder,
  getTransactionDecoder,
  type Transaction,
} from '@solana/kit';
import {
  getTransferCheckedInstructionDataDecoder,
  TOKEN_2022_PROGRAM_ADDRESS,
  TRANSFER_CHECKED_DISCRIMINATOR,
} from '@solana-program/token-2022';
import { sha256Hex } from '../../base/hash.ts';

export const TOKEN_PROGRAM = 'TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA' as Address;
export const TOKEN_PROGRAMS: string[] = [TOKEN_PROGRAM, TOKEN_2022_PROGRAM_ADDRESS];
export const MEMO_PROGRAM = 'MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr' as Address;
export const SYSTEM_PROGRAM = '11111111111111111111111111111111';
export const COMPUTE_BUDGET_PROGRAM = 'ComputeBudget111111111111111111111111111111' as Address;
/** The first bytes of the compute budget's instructions. */
export const SET_UNIT_LIMIT = 2;
export const SET_UNIT_PRICE = 3;
/** A transaction stays valid for this many blocks after the one whose hash it names. */
export const BLOCKHASH_LIFETIME = 150n;

const MAX_TRANSACTION_BYTES = 1232;

export type Message = ReturnType<ReturnType<typeof getCompiledTransactionMessageDecoder>['decode']>;

export interface Decoded {
  transaction: Transaction;
  message: Message;
  /** Identifies the payment. The first signature cannot, because the fee payer adds it later. */
  messageHash: string;
}

export function decodeTransaction(base64: string): Decoded {
  const bytes = Buffer.from(base64, 'base64');
  if (bytes.length > MAX_TRANSACTION_BYTES) throw new RangeError('The transaction is too large.');
  const transaction = getTransactionDecoder().decode(bytes);
  const message = getCompiledTransactionMessageDecoder().decode(transaction.messageBytes);
  const messageHash = sha256Hex(Uint8Array.from(transaction.messageBytes));
  return { transaction, message, messageHash };
}

export const encodeTransaction = (transaction: Transaction): string => getBase64EncodedWireTransaction(transaction);

/** Lists the message's top-level TransferChecked instructions. `loaded` holds the accounts from its lookup tables. */
export function tokenTransfersOf(message: Message, loaded: readonly string[] = []) {
  const keys = [...message.staticAccounts, ...loaded];
  const decoder = getTransferCheckedInstructionDataDecoder();
  return message.instructions.flatMap(({ programAddressIndex, accountIndices = [], data }) => {
    const isTransfer = data?.[0] === TRANSFER_CHECKED_DISCRIMINATOR && data.length >= decoder.fixedSize;
    if (!isTransfer || !TOKEN_PROGRAMS.includes(keys[programAddressIndex] ?? '')) return [];
    const [source, mint, destination, authority] = accountIndices.map((index) => keys[index]);
    return [{ source, mint, destination, authority, amount: decoder.decode(data).amount }];
  });
}
