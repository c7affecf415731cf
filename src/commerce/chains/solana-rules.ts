import type { Refusal, Transfer } from './chain.ts';
import { refusal } from './settler.ts';
import { LAMPORTS_PER_SIGNATURE, MAX_PRIORITY_LAMPORTS, priorityFee } from './solana-fees.ts';
import {
  COMPUTE_BUDGET_PROGRAM,
  MEMO_PROGRAM,
  type Message,
  SET_UNIT_LIMIT,
  SET_UNIT_PRICE,
  TOKEN_PROGRAMS,
  tokenTransfersOf,
} from './solana-transactions.ts';

/** Phantom and Solflare add this program's assertions, before and after the transfer. */
export const LIGHTHOUSE_PROGRAM = 'L2TExMFKdjpN9kozasaurPirfHy9P8sbXoAN1qA3S95';
/** Lighthouse's first two instructions open and close an account at a signer's cost. All later ones only read. */
const FIRST_ASSERTION = 2;
const MAX_INSTRUCTIONS = 16;
/** What the runtime allots to each instruction where a transaction sets no limit, and to a transaction at most. */
const DEFAULT_UNITS = 200_000;
const MAX_UNITS = 1_400_000;

export interface SolanaTerms extends Transfer {
  /** The payee's token account. */
  destination: string;
  feePayers: string[];
}

/** Returns the priority fee in lamports, or undefined if the budget's instructions are not the two plain ones. */
function readPriorityFee({ instructions, staticAccounts }: Message): bigint | undefined {
  const budget = instructions
    .filter(({ programAddressIndex }) => staticAccounts[programAddressIndex] === COMPUTE_BUDGET_PROGRAM)
    .map(({ data = [] }) => Buffer.from(data));
  const limit = budget.find((data) => data[0] === SET_UNIT_LIMIT && data.length === 5);
  const price = budget.find((data) => data[0] === SET_UNIT_PRICE && data.length === 9);
  if (budget.length !== Number(!!limit) + Number(!!price)) return undefined;
  const units = limit?.readUInt32LE(1) ?? DEFAULT_UNITS * instructions.length;
  return priorityFee(Math.min(units, MAX_UNITS), price?.readBigUInt64LE(1) ?? 0n);
}

function checkInstructions({ instructions, staticAccounts }: Message): Refusal | null {
  if (instructions.length > MAX_INSTRUCTIONS) return refusal(`too_many_instructions: the most is ${MAX_INSTRUCTIONS}`);
  let tokenInstructions = 0;
  for (const { programAddressIndex, accountIndices = [], data } of instructions) {
    const program: string = staticAccounts[programAddressIndex] ?? '';
    if (TOKEN_PROGRAMS.includes(program)) tokenInstructions++;
    else if (![COMPUTE_BUDGET_PROGRAM, MEMO_PROGRAM, LIGHTHOUSE_PROGRAM].includes(program)) {
      return refusal(`program_not_allowed: ${program}`);
    }
    // The fee payer's signature holds for the whole transaction, so whatever names it could spend from it.
    const isAssertion = program === LIGHTHOUSE_PROGRAM && (data?.[0] ?? 0) >= FIRST_ASSERTION;
    if (accountIndices.includes(0) && !isAssertion) return refusal('fee_payer_in_instruction');
  }
  return tokenInstructions === 1 ? null : refusal('not_one_transfer');
}

/** Checks that a payer's transaction makes the transfer, and costs whoever signs as its fee payer only a small fee. */
export function checkSolanaRules(message: Message, terms: SolanaTerms): Refusal | null {
  const [feePayer = '', signer] = message.staticAccounts;
  if (!terms.feePayers.includes(feePayer)) return refusal('fee_payer_mismatch');
  if (message.header.numSignerAccounts !== 2 || signer !== terms.payer) return refusal('signers_mismatch');
  if ('addressTableLookups' in message && message.addressTableLookups?.length)
    return refusal('lookup_table_not_allowed');
  const broken = checkInstructions(message);
  if (broken) return broken;

  const [transfer] = tokenTransfersOf(message);
  if (transfer?.authority !== terms.payer) return refusal('not_one_transfer');
  if (transfer.mint !== terms.asset) return refusal('mint_mismatch');
  if (transfer.destination !== terms.destination) return refusal('recipient_mismatch');
  if (transfer.amount !== BigInt(terms.amount)) return refusal('amount_mismatch');

  const priority = readPriorityFee(message);
  if (priority === undefined) return refusal('compute_budget_not_allowed');
  if (priority <= MAX_PRIORITY_LAMPORTS) return null;
  const [fee, most] = [priority, MAX_PRIORITY_LAMPORTS].map((lamports) => lamports + 2n * LAMPORTS_PER_SIGNATURE);
  return refusal(`fee_too_high: it costs ${fee} lamports, above ${most}, so lower the wallet's priority fee`);
}
