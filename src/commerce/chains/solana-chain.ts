import { randomBytes } from 'node:crypto';
import {
  type Address,
  createDefaultRpcTransport,
  createSolanaRpcFromTransport,
  getBase58Decoder,
  getPublicKeyFromAddress,
  isAddress,
  type RpcTransport,
  type Signature,
  type SignatureBytes,
  unwrapOption,
  verifySignature,
} from '@solana/kit';
import {
  AccountState,
  fetchMaybeMint,
  fetchMaybeToken,
  findAssociatedTokenPda,
  getCreateAssociatedTokenIdempotentInstruction,
} from '@solana-program/token-2022';
import type { PaymentPayload } from '@x402/core/types';
import { ExactSvmScheme } from '@x402/svm/exact/client';
import { AgentComputerError } from '../../base/errors.ts';
import { Mutex } from '../../base/mutex.ts';
import type { Chain, SeenTransfer, SignedTransfer, Token } from './chain.ts';
import { askingNode, type ChainOptions, type Facilitator, settleThrough, watchNode } from './facilitator.ts';
import type { SolanaNetwork } from './networks.ts';
import { countSolanaTransfers, fetchTransaction, findSolanaPayment, readSolanaPosition } from './solana-history.ts';
import { createSolanaOperator, type SolanaOperator, type SolanaRpc, solanaSigner } from './solana-operator.ts';
import { decodeTransaction, TOKEN_PROGRAMS, tokenTransfersOf } from './solana-transactions.ts';

/** A blockhash lasts about a minute, and the payer fetched theirs a moment before we saw it. */
const USABLE_MS = 50_000;
const RPC_TIMEOUT_MS = 10_000;
const LEAST_LAMPORTS = 5_000_000n;

type SolanaOptions = ChainOptions<SolanaNetwork, Facilitator & { feePayer: string }>;

export interface SolanaChain extends Chain {
  operator: SolanaOperator | null;
  tokenAccount(owner: string, asset: string): Promise<{ account: Address; tokenProgram: Address }>;
}

function rpcAt(url: string): SolanaRpc {
  const transport = createDefaultRpcTransport({ url });
  const bounded: RpcTransport = (request) => transport({ ...request, signal: AbortSignal.timeout(RPC_TIMEOUT_MS) });
  return createSolanaRpcFromTransport(bounded) as SolanaRpc;
}

async function mintProblem(rpc: SolanaRpc, { symbol, asset, decimals }: Token): Promise<string | null> {
  const mint = await fetchMaybeMint(rpc, asset as Address);
  const name = `The ${symbol} mint ${asset}`;
  if (!mint.exists || !TOKEN_PROGRAMS.includes(mint.programAddress)) return `${name} does not exist on this network.`;
  if (mint.data.decimals !== decimals) return `${name} has ${mint.data.decimals} decimals, not ${decimals}.`;
  const takesFee = unwrapOption(mint.data.extensions)?.some((extension) => extension.__kind === 'TransferFeeConfig');
  return takesFee ? `${name} takes a transfer fee, so payments would arrive short.` : null;
}

export async function solanaChain(options: SolanaOptions): Promise<SolanaChain> {
  const { rpcUrl, operatorKey, facilitator: remote } = options;
  const { network, tokens } = options.network;
  const rpc = rpcAt(rpcUrl);
  const operator = operatorKey ? createSolanaOperator(rpc, network, await solanaSigner(operatorKey)) : null;
  const facilitator = remote ?? operator?.facilitator;
  const feePayer = remote?.feePayer ?? operator?.signer.address;
  if (!facilitator) throw new TypeError('A Solana chain needs an operator key or a facilitator.');
  const programs = new Map<string, Address>();
  /** Payees that are known to have a token account, cached so that listing the offers needs no call to the node. */
  const payees = new Set<string>();
  const openings = new Mutex();

  const ask = askingNode(network);

  async function tokenAccount(owner: string, asset: string) {
    const mint = asset as Address;
    const read = async () => (await rpc.getAccountInfo(mint, { encoding: 'base64' }).send()).value?.owner;
    const tokenProgram = programs.get(asset) ?? (await ask(read()));
    if (!tokenProgram) throw new AgentComputerError('chain_unavailable', `${network} has no mint ${asset}.`);
    programs.set(asset, tokenProgram);
    const [account] = await findAssociatedTokenPda({ mint, owner: owner as Address, tokenProgram });
    return { account, tokenProgram };
  }

  async function balanceOf(address: string, asset: string): Promise<bigint> {
    const token = await ask(fetchMaybeToken(rpc, (await tokenAccount(address, asset)).account));
    return token.exists ? token.data.amount : 0n;
  }

  async function canReceive(owner: string, asset: string, payee?: { open: boolean }): Promise<boolean> {
    if (payee && payees.has(`${owner}/${asset}`)) return true;
    const { account: ata, tokenProgram } = await tokenAccount(owner, asset);
    const token = await ask(fetchMaybeToken(rpc, ata));
    if (token.exists && (token.data.owner !== owner || token.data.state === AccountState.Frozen)) return false;
    if (!token.exists) {
      if (!payee?.open || !operator) return false;
      const parties = { payer: operator.signer, owner: owner as Address, mint: asset as Address };
      const opening = getCreateAssociatedTokenIdempotentInstruction({ ...parties, ata, tokenProgram });
      await ask(openings.run(() => operator.transact([opening])));
    }
    if (payee) payees.add(`${owner}/${asset}`);
    return true;
  }

  function read({ payload }: PaymentPayload): SignedTransfer | null {
    try {
      const { message, messageHash } = decodeTransaction(payload.transaction as string);
      const [transfer, ...others] = tokenTransfersOf(message);
      const signers: string[] = message.staticAccounts.slice(0, message.header.numSignerAccounts);
      const payer = transfer?.authority;
      if (!payer || others.length > 0 || !signers.includes(payer)) return null;
      return { id: `${network}/${messageHash}`, payer, expiresAt: Date.now() + USABLE_MS };
    } catch {
      return null;
    }
  }

  async function check(): Promise<string[]> {
    const actual = `solana:${(await ask(rpc.getGenesisHash().send())).slice(0, 32)}`;
    if (actual !== network) return [`The Solana RPC URL serves ${actual}: give one for ${network}.`];
    const problems = await ask(Promise.all(tokens.map((token) => mintProblem(rpc, token))));
    const address = remote ? undefined : operator?.signer.address;
    if (address && (await ask(rpc.getBalance(address).send())).value < LEAST_LAMPORTS) {
      problems.push(`Send at least ${Number(LEAST_LAMPORTS) / 1e9} SOL on ${network} to ${address}, for fees.`);
    }
    return problems.filter((problem) => problem !== null);
  }

  return {
    family: 'solana',
    network,
    tokens,
    operator,
    tokenAccount,
    parseAddress: (text) => (isAddress(text) ? text : null),
    async newKey() {
      const secret = getBase58Decoder().decode(randomBytes(32));
      return { secret, address: (await solanaSigner(secret)).address };
    },
    balanceOf,
    canReceive,
    extra: async () => ({ feePayer }),
    async sign(secret, accepted) {
      const scheme = new ExactSvmScheme(await solanaSigner(secret), { rpcUrl });
      return { ...(await ask(scheme.createPaymentPayload(2, accepted))), accepted };
    },
    read,
    ...settleThrough(facilitator, { read, balanceOf }),
    position: () => ask(readSolanaPosition(rpc)),
    lookUp(payload, position) {
      const search = { payer: read(payload)?.payer ?? '', position, operator: operator?.signer };
      return ask(findSolanaPayment(rpc, decodeTransaction(payload.payload.transaction as string), search));
    },
    async countTransfers(transaction, transfer) {
      const { account } = await tokenAccount(transfer.payTo, transfer.asset);
      return ask(countSolanaTransfers(rpc, transaction, transfer, [account]));
    },
    status: watchNode(() => ask(readSolanaPosition(rpc))),
    async listTransfers({ addresses, since }) {
      const owners = new Map<string, string>();
      for (const address of addresses) {
        for (const { asset } of tokens) owners.set((await tokenAccount(address, asset)).account, address);
      }
      const found = new Map<string, SeenTransfer[]>();
      for (const account of owners.keys()) {
        for (const { signature, blockTime, err } of await ask(rpc.getSignaturesForAddress(account as Address).send())) {
          const at = Number(blockTime) * 1000;
          const landed = err || at < since ? null : await ask(fetchTransaction(rpc, signature));
          if (!landed) continue;
          const { message, messageHash } = decodeTransaction(landed.transaction[0]);
          const seen = { transaction: signature, at, paymentId: `${network}/${messageHash}` };
          const made = tokenTransfersOf(message).map(({ mint = '', authority = '', destination = '', amount }) => {
            const payTo = owners.get(destination) ?? destination;
            return { asset: mint, payer: authority, payTo, amount: String(amount), ...seen };
          });
          found.set(signature, made);
        }
      }
      return { transfers: [...found.values()].flat(), cursor: null, isCutShort: false };
    },
    async verifyMessage(address, message, signature) {
      if (signature.length !== 64) return false;
      const key = await getPublicKeyFromAddress(address as Address);
      return verifySignature(key, signature as SignatureBytes, Buffer.from(message));
    },
    async readFee(transaction) {
      if (!operator || remote) return 0n;
      return (await ask(fetchTransaction(rpc, transaction as Signature)))?.meta?.fee ?? 0n;
    },
    writeMemo: operator && ((text) => ask(operator.transact([], text))),
    check,
  };
}
