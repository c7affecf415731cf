import { type Hex, isAddressEqual, type Log, type PublicClient, parseAbi, parseEventLogs } from 'viem';
import type { PaymentStatus, SeenTransfer, Transfer, TransferPage, TransferSearch } from './chain.ts';
import type { EvmNetwork } from './networks.ts';

export const USDC_ABI = parseAbi([
  'function name() view returns (string)',
  'function decimals() view returns (uint8)',
  'function balanceOf(address) view returns (uint256)',
  'function authorizationState(address, bytes32) view returns (bool)',
  'event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce)',
  'event AuthorizationCanceled(address indexed authorizer, bytes32 indexed nonce)',
  'event Transfer(address indexed from, address indexed to, uint256 value)',
]);

/** Hosted nodes limit the range of one search. */
const BLOCKS_PER_SEARCH = 500n;

export interface Authorization extends Transfer {
  nonce: Hex;
  validBefore: bigint;
}

function transfersIn(logs: Log[], { asset, payer, payTo, amount }: Transfer): Log[] {
  return parseEventLogs({ abi: USDC_ABI, eventName: 'Transfer', logs }).filter(
    ({ address, args }) =>
      isAddressEqual(address, asset as Hex) &&
      isAddressEqual(args.from, payer as Hex) &&
      isAddressEqual(args.to, payTo as Hex) &&
      args.value === BigInt(amount),
  );
}

export async function countEvmTransfers(client: PublicClient, hash: string, transfer: Transfer): Promise<number> {
  if (!/^0x[0-9a-f]{64}$/i.test(hash)) return 0;
  const receipt = await client.request({ method: 'eth_getTransactionReceipt', params: [hash as Hex] });
  return receipt?.status === '0x1' ? transfersIn(receipt.logs as unknown as Log[], transfer).length : 0;
}

/** Expiry is judged by the chain's own clock, at the same block as the state, so a node that lags errs toward `open`. */
export async function findAuthorization(
  client: PublicClient,
  wanted: Authorization,
  from: bigint,
): Promise<PaymentStatus> {
  const address = wanted.asset as Hex;
  const authorizer = wanted.payer as Hex;
  const head = await client.getBlock();
  const spent = await client.readContract({
    address,
    abi: USDC_ABI,
    functionName: 'authorizationState',
    args: [authorizer, wanted.nonce],
    blockNumber: head.number,
  });
  if (!spent) return { state: head.timestamp >= wanted.validBefore ? 'dead' : 'open' };

  for (let fromBlock = from; fromBlock <= head.number; fromBlock += BLOCKS_PER_SEARCH) {
    const last = fromBlock + BLOCKS_PER_SEARCH - 1n;
    const toBlock = last < head.number ? last : head.number;
    const search = { address, abi: USDC_ABI, args: { authorizer, nonce: wanted.nonce }, fromBlock, toBlock };
    const [used] = await client.getContractEvents({ ...search, eventName: 'AuthorizationUsed' });
    if (!used) {
      const [cancelled] = await client.getContractEvents({ ...search, eventName: 'AuthorizationCanceled' });
      if (cancelled) return { state: 'dead' };
      continue;
    }
    // A payer can sign one nonce twice with different amounts. Only the transfer right after the event belongs to this
    // nonce.
    const { logs } = await client.getTransactionReceipt({ hash: used.transactionHash });
    const paid = transfersIn(logs, wanted).some((log) => log.logIndex === used.logIndex + 1);
    return paid ? { state: 'settled', transaction: used.transactionHash } : { state: 'dead' };
  }
  // The nonce is spent but has no event, so the node's log index lags behind its state. Money may have moved.
  return { state: 'open' };
}

export async function listEvmTransfers(
  client: PublicClient,
  { network, usdc }: EvmNetwork,
  { addresses, since, cursor }: TransferSearch,
): Promise<TransferPage> {
  const toBlock = cursor ? BigInt(cursor) : await client.getBlockNumber();
  const fromBlock = toBlock < BLOCKS_PER_SEARCH ? 0n : toBlock - BLOCKS_PER_SEARCH + 1n;
  const timeOf = async (blockNumber: bigint) => Number((await client.getBlock({ blockNumber })).timestamp) * 1000;
  const search = { address: usdc, abi: USDC_ABI, eventName: 'Transfer', strict: true, fromBlock, toBlock } as const;
  const sent = await client.getContractEvents({ ...search, args: { from: addresses as Hex[] } });
  const received = await client.getContractEvents({ ...search, args: { to: addresses as Hex[] } });
  const transfers: SeenTransfer[] = [];
  for (const log of [...sent, ...received.filter(({ args }) => !addresses.includes(args.from))]) {
    const { from: payer, to: payTo, value } = log.args;
    const { logs } = await client.getTransactionReceipt({ hash: log.transactionHash });
    const uses = parseEventLogs({ abi: USDC_ABI, eventName: 'AuthorizationUsed', logs });
    const nonce = uses.find(({ logIndex }) => logIndex === log.logIndex - 1)?.args.nonce;
    const paymentId = nonce ? [network, usdc, payer, nonce].join('/') : null;
    const seen = { transaction: log.transactionHash, at: await timeOf(log.blockNumber), paymentId };
    if (seen.at >= since) transfers.push({ asset: usdc, payer, payTo, amount: String(value), ...seen });
  }
  const isLast = fromBlock === 0n || (await timeOf(fromBlock)) < since;
  return { transfers, cursor: isLast ? null : String(fromBlock - 1n), isCutShort: false };
}
