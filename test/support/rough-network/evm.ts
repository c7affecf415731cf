import { encodeFunctionData, getAddress, parseAbi, parseEther, toHex } from 'viem';
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts';
import { Mutex } from '../../../src/base/mutex.ts';
import { startAnvil } from '../../../src/commerce/local/anvil.ts';
import { installContracts } from '../../../src/commerce/local/evm-node.ts';
import { RpcError } from '../../../src/commerce/local/rpc-server.ts';
import { EvmBlocks } from './evm-blocks.ts';
import { withStatus } from './provider.ts';

const TOKEN = parseAbi(['function mint(address, uint256)', 'function balanceOf(address) view returns (uint256)']);
/** The methods whose second parameter is the block at which they read. */
const STATE_READS = ['eth_call', 'eth_estimateGas', 'eth_getBalance', 'eth_getCode', 'eth_getTransactionCount'];

function rangeRefusal(limit) {
  // QuickNode's words for a limit of 5, and Alchemy's for any other.
  if (limit === 5) {
    const message = 'eth_getLogs is limited to a 5 range, upgrade from discover plan to increase the limit';
    return withStatus(413, new RpcError(-32_615, message));
  }
  const message = `Under the Free tier plan, you can make eth_getLogs requests with up to a ${limit} block range.`;
  return withStatus(400, new RpcError(-32_600, message));
}

/**
 * Base, as its providers show it. `EvmBlocks` reads the faults of the chain itself, and each URL has these:
 *
 * - `lagBlocks`, `lagRate`: that share of calls (default: all) reaches a replica which is so many blocks behind;
 * - `omitsPool`: the `pending` nonce leaves out the pool;
 * - `sendsTwice`: the gateway repeats each broadcast by itself, and passes on the second answer;
 * - `logRange`: the most blocks that one search of the logs may span;
 * - `flashblocks`: a receipt is given before its block is sealed;
 * - `isPaused`: the token reverts each transfer, in the words of the real USDC;
 * - `historyBlocks`: older receipts and logs are pruned. State is kept for 16 blocks in any case.
 */
export async function startRoughEvm(network, clock, random, chainFaults) {
  const anvil = await startAnvil(network.chainId, Math.floor(clock.now() / 1000));
  const blocks = new EvmBlocks(anvil, clock, random, chainFaults);
  const mutex = new Mutex();
  const operatorKey = generatePrivateKey();
  const minter = privateKeyToAddress(generatePrivateKey());

  const look = (work) => mutex.run(() => blocks.catchUp().then(work));
  const change = (work) =>
    look(async () => {
      await work();
      await blocks.seal(clock.now(), []);
      blocks.floor = blocks.head;
    });

  async function readState(method, [subject, tag = 'latest'], head, { omitsPool }) {
    const number = tag.startsWith('0x') ? Number(tag) : head;
    if (number > head) throw new RpcError(-32_000, 'header not found');
    const result = await anvil.call(method, [subject, number === blocks.head ? 'latest' : toHex(number)]);
    if (method !== 'eth_getTransactionCount' || tag !== 'pending' || omitsPool) return result;
    let count = Number(result);
    while (blocks.pool.has(`${getAddress(subject)}/${count}`)) count++;
    return toHex(count);
  }

  async function readReceipt(hash, head, { flashblocks, historyBlocks = head }) {
    const receipt = await anvil.call('eth_getTransactionReceipt', [hash]);
    if (!receipt) return flashblocks && head === blocks.head ? blocks.preconfirm(hash) : null;
    return Number(receipt.blockNumber) <= head && Number(receipt.blockNumber) >= head - historyBlocks ? receipt : null;
  }

  function readLogs(filter, head, { logRange, historyBlocks = head }) {
    const [from, to] = [filter.fromBlock, filter.toBlock].map((tag) => (tag?.startsWith('0x') ? Number(tag) : head));
    if (to - from >= logRange) throw rangeRefusal(logRange);
    if (from < head - historyBlocks) throw new RpcError(4444, 'pruned history unavailable');
    // A replica answers for the blocks that it has, and says nothing of the rest.
    if (from > head) return [];
    return anvil.call('eth_getLogs', [{ ...filter, fromBlock: toHex(from), toBlock: toHex(Math.min(to, head)) }]);
  }

  function readFees([count, , percentiles = []], head) {
    const each = (value) => Array(Math.min(Number(count), head + 1)).fill(value);
    return {
      oldestBlock: toHex(head + 1 - each(0).length),
      baseFeePerGas: [...each(toHex(blocks.baseFee)), toHex(blocks.baseFee)],
      gasUsedRatio: each(0.3),
      reward: each(percentiles.map(() => toHex(blocks.tip))),
    };
  }

  function answer(method, params, faults) {
    const { lagBlocks = 0, lagRate = 1 } = faults;
    const head = Math.max(blocks.floor, blocks.head - (random() < lagRate ? lagBlocks : 0));
    if (faults.isPaused && method === 'eth_estimateGas') throw new RpcError(3, 'execution reverted: Pausable: paused');
    if (STATE_READS.includes(method)) return readState(method, params, head, faults);
    if (method === 'eth_sendRawTransaction') {
      return blocks.accept(params[0]).then((hash) => (faults.sendsTwice ? blocks.accept(params[0]) : hash));
    }
    if (method === 'eth_getTransactionReceipt') return readReceipt(params[0], head, faults);
    if (method === 'eth_getLogs') return readLogs(params[0], head, faults);
    if (method === 'eth_feeHistory') return readFees(params, head);
    if (method === 'eth_maxPriorityFeePerGas') return toHex(blocks.tip);
    if (method === 'eth_blockNumber') return toHex(head);
    if (method === 'eth_getBlockByNumber') {
      const number = params[0].startsWith('0x') ? Number(params[0]) : head;
      return number > head ? null : anvil.call(method, [toHex(number), params[1]]);
    }
    if (/^eth_(chainId|get)/.test(method)) return anvil.call(method, params);
    throw new RpcError(-32_601, `the method ${method} does not exist/is not available`);
  }

  const setGas = (ether, address = privateKeyToAddress(operatorKey)) =>
    change(() => anvil.call('anvil_setBalance', [address, toHex(parseEther(ether))]));
  const tokenCall = (functionName, args) => ({
    to: network.usdc,
    data: encodeFunctionData({ abi: TOKEN, functionName, args }),
  });

  await installContracts(anvil, network);
  await anvil.call('anvil_impersonateAccount', [minter]);
  await setGas('1000', minter);
  await setGas('1');
  return {
    operatorKey,
    answer: (method, params, faults) => look(() => answer(method, params, faults)),
    give: (address, amount) =>
      change(() => anvil.call('eth_sendTransaction', [{ from: minter, ...tokenCall('mint', [address, amount]) }])),
    balanceOf: async (address) =>
      Number(await look(() => anvil.call('eth_call', [tokenCall('balanceOf', [address]), 'latest']))),
    /** Sets the ETH of the operator, or of another address. */
    setGas,
    /** Puts a contract at an address, from its creation code. */
    install: (address, data) =>
      change(async () => anvil.call('anvil_setCode', [address, await anvil.call('eth_call', [{ data }, 'latest'])])),
    reorganise: (depth, isLost) => look(() => blocks.reorganise(depth, isLost)),
    pool: blocks.pool,
    close: anvil.close,
  };
}
