import { createPublicClient, custom, type Hex, type PublicClient, type RpcLog, toHex, zeroHash } from 'viem';
import type { Clock } from '../../base/clock.ts';
import { createNodePool, type NodePool } from './node-pool.ts';
import { catchAnswer, type NodeError } from './rpc-request.ts';

/** The words in which geth, reth and anvil say that the code itself failed. */
const REVERT = /revert|out of gas|gas required exceeds|invalid (opcode|jump)|EVM error/i;
const REJECTED_TRANSACTION = /nonce|already (known|imported)|known transaction|underpriced|insufficient funds|fee/i;
const TOO_WIDE = /range|too many (results|blocks|logs)|more than \d+ (results|logs)|response size/i;
/** A replica that lacks the last block of a range also complains of the range. */
const BEYOND_HEAD = /head|invalid block range/i;

export interface EvmRpc {
  network: string;
  clock: Clock;
  nodes: NodePool;
  client: PublicClient;
  isLocal: boolean;
  /** When a payment's trial last showed that the token is paused. */
  tokenPausedAt?: number;
}

export interface Receipt {
  hash: Hex;
  isSuccess: boolean;
  logs: RpcLog[];
  /** What Base charged for publishing the transaction on Ethereum. */
  l1Fee: bigint;
  /** The whole fee, in wei. */
  fee: bigint;
}

function isAnswer(method: string, { message, code }: NodeError): boolean {
  if (method === 'eth_getLogs') return TOO_WIDE.test(message) && !BEYOND_HEAD.test(message);
  if (code === undefined) return false;
  if (method === 'eth_sendRawTransaction') return REJECTED_TRANSACTION.test(message);
  return (method === 'eth_call' || method === 'eth_estimateGas') && (code === 3 || REVERT.test(message));
}

export function connectEvm(network: string, urls: string[], clock: Clock, isLocal: boolean): EvmRpc {
  const nodes = createNodePool({
    network,
    urls,
    clock,
    isAnswer,
    identify: async (call) => `eip155:${BigInt((await call('eth_chainId')) as Hex)}`,
  });
  const transport = custom({ request: ({ method, params }) => nodes.call(method, params) }, { retryCount: 0 });
  // Off-chain lookups are disabled, because a payer's contract could make this server fetch any URL.
  return { network, clock, isLocal, nodes, client: createPublicClient({ transport, cacheTime: 0, ccipRead: false }) };
}

export function estimateGas(rpc: EvmRpc, call: { from?: Hex | undefined; to: Hex; data: Hex }, block?: bigint) {
  const params = [call, block === undefined ? 'latest' : toHex(block)];
  return rpc.nodes.call('eth_estimateGas', params).then((gas) => BigInt(gas as Hex), catchAnswer);
}

/** Blocks come every 2 s, so the second look is the first that is sure to find a transaction that nothing held up. */
export const receiptPauseMs = (looks: number): number => (looks < 4 ? 1100 : 2000);

/**
 * Returns a transaction's receipt once its block is sealed and part of the chain. Base also gives receipts from the block
 * that it is still building, and a node may keep one from a block that was replaced.
 */
export async function readSealedReceipt({ client }: EvmRpc, hash: string): Promise<Receipt | undefined> {
  if (!/^0x[0-9a-f]{64}$/i.test(hash)) return undefined;
  const receipt = await client.request({ method: 'eth_getTransactionReceipt', params: [hash as Hex] });
  if (!receipt?.blockHash || receipt.blockHash === zeroHash) return undefined;
  const block = await client.request({ method: 'eth_getBlockByNumber', params: [receipt.blockNumber, false] });
  if (block?.hash !== receipt.blockHash) return undefined;
  const l1Fee = BigInt((receipt as { l1Fee?: Hex | null }).l1Fee ?? 0);
  const fee = BigInt(receipt.gasUsed) * BigInt(receipt.effectiveGasPrice) + l1Fee;
  return { hash: hash as Hex, isSuccess: receipt.status === '0x1', logs: receipt.logs, l1Fee, fee };
}
