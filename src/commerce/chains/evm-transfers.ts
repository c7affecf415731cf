import { getAddress, type Hex, pad, parseEventLogs, toEventSelector } from 'viem';
import { messageOf } from '../../base/errors.ts';
import type { SeenTransfer, TransferPage, TransferSearch } from './chain.ts';
import { nonceOf, paymentIdOf, USDC_ABI } from './evm-authorization.ts';
import type { LogSearch, Topics } from './evm-logs.ts';
import type { EvmRpc } from './evm-rpc.ts';

const TRANSFER = toEventSelector('Transfer(address,address,uint256)');
const ADDRESSES_PER_FILTER = 200;
/** The words in which a node says that it no longer has a range. */
const PRUNED = /pruned|history/i;

function buildFilters(addresses: string[]): Topics[] {
  const filters: Topics[] = [];
  for (let start = 0; start < addresses.length; start += ADDRESSES_PER_FILTER) {
    const some = addresses.slice(start, start + ADDRESSES_PER_FILTER).map((address) => pad(address as Hex));
    filters.push([TRANSFER, some], [TRANSFER, null, some]);
  }
  return filters;
}

/** Each page is one range of blocks, as wide as the provider allows, from the newest back. */
export async function listEvmTransfers(
  { client, network }: EvmRpc,
  searchLogs: LogSearch,
  { addresses, since, cursor }: TransferSearch,
): Promise<TransferPage> {
  if (addresses.length === 0) return { transfers: [], cursor: null, isCutShort: false };
  const toBlock = cursor ? BigInt(cursor) : await client.getBlockNumber();
  const window = await searchLogs(buildFilters(addresses), 0n, toBlock).catch((error) =>
    PRUNED.test(messageOf(error)) ? undefined : Promise.reject(error),
  );
  if (!window) return { transfers: [], cursor: null, isCutShort: true };

  const times = new Map<bigint, number>();
  async function timeOf(blockNumber: bigint): Promise<number> {
    const at = times.get(blockNumber) ?? Number((await client.getBlock({ blockNumber })).timestamp) * 1000;
    times.set(blockNumber, at);
    return at;
  }

  // A transfer between two of the addresses matches two filters.
  const once = new Map(window.logs.map((log) => [`${log.transactionHash}/${log.logIndex}`, log]));
  const logs = parseEventLogs({ abi: USDC_ABI, eventName: 'Transfer', logs: [...once.values()] });
  const transfers: SeenTransfer[] = [];
  for (const log of logs.toSorted((one, other) => Number(other.blockNumber - one.blockNumber))) {
    const at = await timeOf(log.blockNumber);
    if (at < since) break;
    const { transactionHash: transaction, args } = log;
    const nonce = nonceOf((await client.getTransactionReceipt({ hash: transaction })).logs, log);
    const asset = getAddress(log.address);
    const paymentId = nonce ? paymentIdOf(network, asset, args.from, nonce) : null;
    transfers.push({ asset, payer: args.from, payTo: args.to, amount: String(args.value), transaction, at, paymentId });
  }
  const isLast = window.fromBlock === 0n || (await timeOf(window.fromBlock)) < since;
  return { transfers, cursor: isLast ? null : String(window.fromBlock - 1n), isCutShort: false };
}
