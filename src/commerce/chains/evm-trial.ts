import { encodeFunctionData, type Hex, isAddressEqual, multicall3Abi, parseErc6492Signature } from 'viem';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Refusal } from './chain.ts';
import { type Authorization, USDC_ABI } from './evm-authorization.ts';
import type { Call } from './evm-repair.ts';
import { type EvmRpc, estimateGas } from './evm-rpc.ts';
import { MULTICALL } from './networks.ts';
import { ALREADY_USED, INSUFFICIENT_FUNDS, refusal } from './settler.ts';
import { chainUnavailable, nodeIsBehind } from './unavailable.ts';

/** A payment this close to its expiry may not reach a block in time. The official facilitator has the same margin. */
export const EXPIRY_MARGIN_S = 6;
/** A refusal counts only at a block that was made at most this long before the question. */
const MAX_BLOCK_AGE_MS = 3000;
const CATCH_UP_LOOKS = 6;
const CATCH_UP_PAUSE_MS = 1000;

export interface TrialOptions {
  /** The sender, where it is known. */
  from: Hex | undefined;
  /** Whether a smart wallet may be deployed through this factory. */
  allowsFactory(address: Hex): boolean;
}

type Target = Omit<Call, 'gas'>;

export const describePause = ({ network }: EvmRpc): string => `USDC is paused on ${nameNetwork(network)}.`;

function checkTerms({ wanted, to, value, validAfter, validBefore }: Authorization, nowMs: number): Refusal | null {
  const nowS = BigInt(Math.floor(nowMs / 1000));
  if (!isAddressEqual(to, wanted.payTo as Hex)) return refusal('recipient_mismatch');
  if (value !== BigInt(wanted.amount)) return refusal('amount_mismatch');
  if (validBefore < nowS + BigInt(EXPIRY_MARGIN_S)) return refusal('authorization_expired');
  return validAfter > nowS ? refusal('authorization_not_yet_valid') : null;
}

function unwrap(signature: Hex): ReturnType<typeof parseErc6492Signature> | undefined {
  try {
    return parseErc6492Signature(signature);
  } catch {
    return undefined;
  }
}

async function buildCall({ client }: EvmRpc, signed: Authorization, options: TrialOptions): Promise<Target | Refusal> {
  const { from, to, value, validAfter, validBefore, nonce } = signed;
  const unwrapped = unwrap(signed.signature);
  if (!unwrapped) return refusal('invalid_signature');
  const { address: factory, data: deployment, signature } = unwrapped;
  const args = [from, to, value, validAfter, validBefore, nonce, signature] as const;
  const data = encodeFunctionData({ abi: USDC_ABI, functionName: 'transferWithAuthorization', args });
  const transfer = { to: signed.wanted.asset as Hex, data };
  if (!factory || !deployment || (await client.getCode({ address: from }))) return transfer;

  // A call to an address with no code succeeds, so a chain that lacks Multicall3 would pass any signature.
  if (!options.allowsFactory(factory) || !(await client.getCode({ address: MULTICALL }))) {
    return refusal(`smart_wallet_not_deployed: this server does not deploy wallets of the factory ${factory}`);
  }
  // One transaction does both, so that the operator never pays for a wallet and gets no payment.
  const calls = [
    { target: factory, callData: deployment, allowFailure: true },
    { target: transfer.to, callData: transfer.data, allowFailure: false },
  ];
  return { to: MULTICALL, data: encodeFunctionData({ abi: multicall3Abi, functionName: 'aggregate3', args: [calls] }) };
}

async function awaitCurrentBlock({ client, clock, network }: EvmRpc, notBeforeMs: number): Promise<bigint> {
  for (let looks = 1; ; looks++) {
    const { number, timestamp } = await client.getBlock();
    const madeAt = Number(timestamp) * 1000;
    if (madeAt >= notBeforeMs) return number;
    if (looks >= CATCH_UP_LOOKS) throw nodeIsBehind(network, clock.now() - madeAt);
    await clock.sleep(CATCH_UP_PAUSE_MS);
  }
}

async function explainRevert(rpc: EvmRpc, signed: Authorization, words: string, blockNumber: bigint): Promise<Refusal> {
  const { from, nonce, value, wanted } = signed;
  const token = { address: wanted.asset as Hex, abi: USDC_ABI, blockNumber } as const;
  const [isUsed, balance] = await Promise.all([
    rpc.client.readContract({ ...token, functionName: 'authorizationState', args: [from, nonce] }),
    rpc.client.readContract({ ...token, functionName: 'balanceOf', args: [from] }),
  ]);
  if (isUsed) return refusal(ALREADY_USED);
  if (/Pausable: paused/.test(words)) {
    rpc.tokenPausedAt = rpc.clock.now();
    throw chainUnavailable(describePause(rpc));
  }
  if (balance < value) return INSUFFICIENT_FUNDS;
  return refusal(/blacklisted/.test(words) ? 'address_blocked_by_token' : 'invalid_signature');
}

/**
 * Tries a payment on the chain without sending it, and returns the call that settles it, with its estimated gas. The
 * token is the judge of the signature, for keys and smart wallets alike.
 */
export async function tryAuthorization(
  rpc: EvmRpc,
  signed: Authorization,
  options: TrialOptions,
): Promise<Call | Refusal> {
  const askedAt = rpc.clock.now();
  const target = checkTerms(signed, askedAt) ?? (await buildCall(rpc, signed, options));
  if ('reason' in target) return target;
  const call = { ...target, from: options.from };
  const gas = await estimateGas(rpc, call);
  if (typeof gas === 'bigint') return { ...target, gas };

  // A replica that lags has not seen the payer's funds arrive, so a refusal is tried again at a block known to be new.
  const validFrom = (Number(signed.validAfter) + 1) * 1000;
  const block = await awaitCurrentBlock(rpc, Math.max(askedAt - MAX_BLOCK_AGE_MS, validFrom));
  const again = await estimateGas(rpc, call, block);
  return typeof again === 'bigint' ? { ...target, gas: again } : explainRevert(rpc, signed, again.message, block);
}
