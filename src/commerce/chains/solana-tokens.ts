import { type Address, unwrapOption } from '@solana/kit';
import {
  AccountState,
  type Extension,
  fetchMaybeMint,
  fetchMaybeToken,
  findAssociatedTokenPda,
} from '@solana-program/token-2022';
import { nameNetwork } from '../../protocol/tokens.ts';
import { cached } from './cached.ts';
import type { Token } from './chain.ts';
import type { SolanaRpc } from './solana-rpc.ts';
import { SYSTEM_PROGRAM, TOKEN_PROGRAMS } from './solana-transactions.ts';
import { chainUnavailable } from './unavailable.ts';

export interface Mint {
  /** Undefined if there is no such mint. */
  program: Address | undefined;
  decimals: number;
  /** Says why the token cannot be used for payments. */
  fault: string | undefined;
}

export interface TokenAccount {
  account: Address;
  tokenProgram: Address;
}

export interface Holding {
  state: 'missing' | 'blocked' | 'open';
  amount: bigint;
}

export interface SolanaTokens {
  readMint(asset: string, maxAgeMs: number): Promise<Mint>;
  /** Returns the owner's associated account, which need not exist. */
  accountOf(owner: string, asset: string): Promise<TokenAccount>;
  readHolding(owner: string, asset: string): Promise<Holding>;
}

function describeExtension(extension: Extension): string | undefined {
  switch (extension.__kind) {
    case 'TransferFeeConfig':
      return 'takes a transfer fee, so payments would arrive short';
    case 'TransferHook':
      // A hook that names no program is switched off.
      return extension.programId === SYSTEM_PROGRAM ? undefined : 'has a transfer hook, which x402 clients cannot call';
    case 'PausableConfig':
      return extension.paused ? 'is paused' : undefined;
    case 'NonTransferable':
      return 'cannot be transferred';
    case 'DefaultAccountState':
      return extension.state === AccountState.Frozen ? 'freezes every new token account' : undefined;
    default:
      return undefined;
  }
}

async function fetchMint({ client, network }: SolanaRpc, { symbol, asset, decimals }: Token): Promise<Mint> {
  const mint = await fetchMaybeMint(client, asset as Address);
  const name = `The ${symbol} mint ${asset}`;
  if (!mint.exists || !TOKEN_PROGRAMS.includes(mint.programAddress)) {
    return { program: undefined, decimals, fault: `${name} does not exist on ${nameNetwork(network)}.` };
  }
  const fault =
    mint.data.decimals === decimals
      ? unwrapOption(mint.data.extensions)?.map(describeExtension).find(Boolean)
      : `has ${mint.data.decimals} decimals, not ${decimals}`;
  return { program: mint.programAddress, decimals, fault: fault && `${name} ${fault}.` };
}

export function createSolanaTokens(rpc: SolanaRpc, tokens: Token[]): SolanaTokens {
  const mints = new Map(tokens.map((token) => [token.asset, cached(rpc.clock, () => fetchMint(rpc, token))]));

  async function readMint(asset: string, maxAgeMs: number): Promise<Mint> {
    const read = mints.get(asset);
    if (!read)
      throw chainUnavailable(`This server is not set up for the mint ${asset} on ${nameNetwork(rpc.network)}.`);
    return read(maxAgeMs);
  }

  async function accountOf(owner: string, asset: string): Promise<TokenAccount> {
    const tokenProgram = (await readMint(asset, Number.POSITIVE_INFINITY)).program;
    if (!tokenProgram) throw chainUnavailable(`${nameNetwork(rpc.network)} has no mint ${asset}.`);
    const [account] = await findAssociatedTokenPda({ mint: asset as Address, owner: owner as Address, tokenProgram });
    return { account, tokenProgram };
  }

  async function readHolding(owner: string, asset: string): Promise<Holding> {
    const token = await fetchMaybeToken(rpc.client, (await accountOf(owner, asset)).account);
    if (!token.exists) return { state: 'missing', amount: 0n };
    const isBlocked = token.data.owner !== owner || token.data.state === AccountState.Frozen;
    return { state: isBlocked ? 'blocked' : 'open', amount: token.data.amount };
  }

  return { readMint, accountOf, readHolding };
}
