import { formatLog, type Hex, type Log, type RpcLog, toHex } from 'viem';
import { greatest } from './coins.ts';
import type { EvmRpc } from './evm-rpc.ts';
import { catchAnswer, NodeError } from './rpc-request.ts';

/** The limits that providers put on one search, in blocks. */
const SPANS = [2000n, 500n, 100n, 10n, 5n, 1n];
/** A limit is learned again after this long, because a plan or the node in use may have changed. */
const RELEARN_MS = 3_600_000;

export type Topics = (Hex | Hex[] | null)[];

export interface LogWindow {
  logs: Log[];
  /** The first block that was searched. */
  fromBlock: bigint;
}

/** Searches as far back from `toBlock` as the provider allows in one call, but not beyond `floor`. */
export type LogSearch = (filters: Topics[], floor: bigint, toBlock: bigint) => Promise<LogWindow>;

export function createLogSearch({ nodes, clock }: EvmRpc, address: Hex): LogSearch {
  let limit = { blocks: 0n, learnedAt: Number.NEGATIVE_INFINITY };

  async function searchAll(filters: Topics[], fromBlock: bigint, toBlock: bigint): Promise<Log[]> {
    const range = { address, fromBlock: toHex(fromBlock), toBlock: toHex(toBlock) };
    const logs: RpcLog[] = [];
    for (const topics of filters) logs.push(...((await nodes.call('eth_getLogs', [{ ...range, topics }])) as RpcLog[]));
    return logs.filter((log) => !log.removed).map((log) => formatLog(log));
  }

  return async function search(filters, floor, toBlock) {
    const span = clock.now() - limit.learnedAt < RELEARN_MS ? limit.blocks : SPANS.reduce(greatest);
    const fromBlock = greatest(floor, toBlock - span + 1n);
    const found = await searchAll(filters, fromBlock, toBlock).catch(catchAnswer);
    if (!(found instanceof NodeError)) return { logs: found, fromBlock };
    const blocks = SPANS.find((smaller) => smaller <= toBlock - fromBlock);
    if (!blocks) throw found;
    limit = { blocks, learnedAt: clock.now() };
    return search(filters, floor, toBlock);
  };
}
