import { createSolanaRpcFromTransport, type Rpc, type RpcTransport, type SolanaRpcApi } from '@solana/kit';
import type { Clock } from '../../base/clock.ts';
import { createNodePool, type NodePool, type RpcCall } from './node-pool.ts';
import type { NodeError } from './rpc-request.ts';

const PREFLIGHT_FAILED = -32_002;
const BAD_SIGNATURE = -32_003;
const UNSUPPORTED_VERSION = -32_015;
const INVALID_PARAMS = -32_602;

export type SolanaClient = Rpc<SolanaRpcApi>;

export interface SolanaRpc {
  network: string;
  clock: Clock;
  nodes: NodePool;
  client: SolanaClient;
  /** A local chain confirms at once, and its history is whole. */
  isLocal: boolean;
}

function isAnswer(method: string, { code, message }: NodeError): boolean {
  if (method === 'getTransaction') return code === UNSUPPORTED_VERSION;
  if (method !== 'sendTransaction' && method !== 'simulateTransaction') return false;
  const isMalformed = code === INVALID_PARAMS && /invalid transaction|sanitize|deserialize/i.test(message);
  return isMalformed || code === PREFLIGHT_FAILED || code === BAD_SIGNATURE;
}

/** The client reads at the `confirmed` level, unless a call says otherwise. */
export function clientOver(call: RpcCall): SolanaClient {
  async function transport({ payload }: { payload: unknown }) {
    const { method, params } = payload as { method: string; params: unknown };
    return { result: await call(method, params) };
  }
  return createSolanaRpcFromTransport(transport as RpcTransport) as SolanaClient;
}

export function connectSolana(network: string, urls: string[], clock: Clock, isLocal: boolean): SolanaRpc {
  const identify = async (call: RpcCall) => `solana:${String(await call('getGenesisHash')).slice(0, 32)}`;
  const nodes = createNodePool({ network, urls, clock, isAnswer, identify });
  return { network, clock, nodes, client: clientOver(nodes.call), isLocal };
}

export async function readBlockTimeMs(client: SolanaClient, slot: bigint): Promise<number> {
  return Number(await client.getBlockTime(slot).send()) * 1000;
}
