import { type Address, getBase58Decoder } from '@solana/kit';
import { getMintEncoder, TOKEN_2022_PROGRAM_ADDRESS } from '@solana-program/token-2022';
import { z } from 'zod';
import type { Clock } from '../../base/clock.ts';
import { Mutex } from '../../base/mutex.ts';
import type { SolanaNetwork } from '../chains/networks.ts';
import { BLOCKHASH_LIFETIME, decodeTransaction, SYSTEM_PROGRAM, TOKEN_PROGRAM } from '../chains/solana-transactions.ts';
import { openJournal } from './journal.ts';
import { RpcError, serveRpc } from './rpc-server.ts';
import { blockhashAt, isBlockhashValid, type Landed, SLOT_MS, SolanaLedger } from './solana-ledger.ts';

const OPERATOR_LAMPORTS = 10n ** 15n;

const Text = z.string().max(2000);
const Key = z.string().regex(/^[1-9A-HJ-NP-Za-km-z]{32,44}$/, 'must be 32 bytes in base58');
const Options = z
  .object({
    encoding: z.string().optional(),
    sigVerify: z.boolean().optional(),
    skipPreflight: z.boolean().optional(),
    before: z.string().optional(),
    limit: z.int().min(1).max(1000).optional(),
  })
  .default({});

function requireBase64(options: unknown): z.infer<typeof Options> {
  const parsed = Options.parse(options);
  if (parsed.encoding !== 'base64') throw new RpcError(-32_602, 'The local chain takes only "encoding": "base64".');
  return parsed;
}

function asJson(base64: string): unknown {
  const base58 = getBase58Decoder();
  const { transaction, message } = decodeTransaction(base64);
  return {
    signatures: Object.values(transaction.signatures).map((bytes) => bytes && base58.decode(bytes)),
    message: {
      accountKeys: message.staticAccounts,
      recentBlockhash: message.lifetimeToken,
      header: {
        numRequiredSignatures: message.header.numSignerAccounts,
        numReadonlySignedAccounts: message.header.numReadonlySignerAccounts,
        numReadonlyUnsignedAccounts: message.header.numReadonlyNonSignerAccounts,
      },
      instructions: message.instructions.map(({ programAddressIndex, accountIndices = [], data }) => ({
        programIdIndex: programAddressIndex,
        accounts: accountIndices,
        data: data ? base58.decode(data) : '',
      })),
    },
  };
}

const timeOf = (slot: bigint): bigint => (slot * BigInt(SLOT_MS)) / 1000n;

function statusOf({ slot, err }: Landed) {
  return { slot, err, blockTime: timeOf(slot), confirmationStatus: 'finalized' };
}

function transactionOf(landed: Landed, encoding = 'json'): unknown {
  if (encoding !== 'json') requireBase64({ encoding });
  const { slot, blockTime, err } = statusOf(landed);
  const loadedAddresses = { writable: [], readonly: [] };
  return {
    slot,
    blockTime,
    version: decodeTransaction(landed.base64).message.version,
    meta: {
      err,
      fee: landed.fee,
      preBalances: landed.preBalances,
      postBalances: landed.postBalances,
      logMessages: landed.logs,
      computeUnitsConsumed: landed.unitsConsumed,
      loadedAddresses,
      preTokenBalances: landed.preTokenBalances,
      postTokenBalances: landed.postTokenBalances,
    },
    transaction: encoding === 'json' ? asJson(landed.base64) : [landed.base64, 'base64'],
  };
}

/** Implements the part of Solana's JSON-RPC that x402 clients, facilitators and our own look-ups use. */
function createMethods(ledger: SolanaLedger, network: string, slot: bigint, record: (base64: string) => Promise<void>) {
  const inContext = (value: unknown): unknown => ({ context: { slot }, value });
  return {
    getGenesisHash: () => network.slice('solana:'.length).padEnd(44, '1'),
    getSlot: () => slot,
    getBlockHeight: () => slot,
    getBlockTime: (wanted) => timeOf(BigInt(z.int().parse(wanted))),
    getFirstAvailableBlock: () => 0,
    getRecentPrioritizationFees: () => [{ slot, prioritizationFee: 0 }],
    getEpochInfo: () => ({ absoluteSlot: slot, blockHeight: slot }),
    getLatestBlockhash: () =>
      inContext({ blockhash: blockhashAt(slot), lastValidBlockHeight: slot + BLOCKHASH_LIFETIME }),
    isBlockhashValid: (blockhash) => inContext(isBlockhashValid(Key.parse(blockhash), slot)),
    getBalance: (address) => inContext(ledger.account(Key.parse(address))?.lamports ?? 0),
    getAccountInfo(address, options) {
      requireBase64(options);
      const account = ledger.account(Key.parse(address));
      if (!account) return inContext(null);
      const data = [Buffer.from(account.data).toString('base64'), 'base64'];
      return inContext({ ...account, data, space: account.data.length, rentEpoch: 0 });
    },
    simulateTransaction: (wire, options) =>
      inContext(ledger.simulate(Text.parse(wire), slot, requireBase64(options).sigVerify ?? false)),
    async sendTransaction(wire, options) {
      const base64 = Text.parse(wire);
      const preflight = requireBase64(options).skipPreflight ? null : ledger.simulate(base64, slot, true);
      if (preflight?.err) throw new RpcError(-32_002, 'Transaction simulation failed', preflight);
      if (Object.values(decodeTransaction(base64).transaction.signatures).includes(null)) {
        throw new RpcError(-32_003, 'Transaction signature verification failure');
      }
      await record(base64);
      return ledger.execute(base64, slot);
    },
    getSignatureStatuses(signatures) {
      const found = z
        .array(Text)
        .max(256)
        .parse(signatures)
        .map((signature) => ledger.landed.get(signature));
      return inContext(found.map((landed) => (landed ? { ...statusOf(landed), confirmations: null } : null)));
    },
    getSignaturesForAddress(address, options) {
      const { before, limit = 1000 } = Options.parse(options);
      const key = Key.parse(address);
      const all = [...ledger.landed.values()].filter(({ accounts }) => accounts.includes(key)).reverse();
      const start = all.findIndex(({ signature }) => signature === before) + 1;
      return all.slice(start, start + limit).map((landed) => ({ ...statusOf(landed), signature: landed.signature }));
    },
    getTransaction(signature, options) {
      const landed = ledger.landed.get(Text.parse(signature));
      return landed && transactionOf(landed, Options.parse(options).encoding);
    },
  } satisfies Record<string, (...params: unknown[]) => unknown>;
}

/** Serves litesvm over JSON-RPC, with the operator as the authority of each mint. Transactions are final at once. */
export async function startSolanaNode(
  journalPath: string,
  { network, tokens }: SolanaNetwork,
  operator: Address,
  clock: Clock,
) {
  const ledger = new SolanaLedger();
  ledger.setAccount(operator, { lamports: OPERATOR_LAMPORTS, data: new Uint8Array(), owner: SYSTEM_PROGRAM });
  for (const { symbol, asset, decimals } of tokens) {
    const mint = { mintAuthority: operator, supply: 0, decimals, isInitialized: true, freezeAuthority: null };
    const data = Uint8Array.from(getMintEncoder().encode({ ...mint, extensions: null }));
    const owner = symbol === 'THREE' ? TOKEN_2022_PROGRAM_ADDRESS : TOKEN_PROGRAM;
    ledger.setAccount(asset, { lamports: ledger.rent(data.length), data, owner });
  }
  const { journal, entries } = await openJournal<{ slot: number; base64: string }>(journalPath);
  for (const { slot, base64 } of entries) ledger.execute(base64, BigInt(slot));

  let slot = entries.at(-1)?.slot ?? 0;
  function answer(method: string, params: unknown[]): unknown {
    slot = Math.max(slot, Math.floor(clock.now() / SLOT_MS));
    const at = slot;
    const methods = createMethods(ledger, network, BigInt(at), (base64) => journal.append({ slot: at, base64 }));
    if (!Object.hasOwn(methods, method)) throw new RpcError(-32_601, `The local chain does not offer ${method}.`);
    return methods[method as keyof typeof methods](params[0], params[1]);
  }

  // Calls run one at a time, because a transaction waits for the disk and no call may see a later slot without it.
  const mutex = new Mutex();
  const server = await serveRpc((method, params) => mutex.run(async () => answer(method, params)));
  return { url: server.url, ledger, close: () => server.close().then(() => mutex.run(journal.close)) };
}
