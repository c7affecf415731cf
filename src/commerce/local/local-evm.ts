import { join } from 'node:path';
import type { Clock } from '../../base/clock.ts';
import { LOCAL_EVM } from '../chains/networks.ts';
import { startEvmNode } from './evm-node.ts';
import type { LocalChain } from './local-chain.ts';

const GAS_MONEY_WEI = `0x${(10n ** 22n).toString(16)}`;

/** viem is slow to load, so it loads while anvil starts. */
export async function openLocalEvm(
  folder: string,
  seedHex: string,
  clock: Clock,
  network = LOCAL_EVM,
): Promise<LocalChain> {
  const [node, { evmChain }, { encodeFunctionData, parseAbi }] = await Promise.all([
    startEvmNode(join(folder, 'evm.jsonl'), network, clock),
    import('../chains/evm-chain.ts'),
    import('viem'),
  ]);
  const chain = evmChain({ network, rpcUrls: [node.url], operatorKey: `0x${seedHex}`, clock, isLocal: true });
  const { operator } = chain;
  if (!operator) throw new TypeError('A chain with a key has an operator.');
  const abi = parseAbi(['function mint(address, uint256)']);

  async function giveGas(address: string): Promise<void> {
    const balance = await node.call('eth_getBalance', [address, 'latest']);
    if (balance === '0x0') await node.call('anvil_setBalance', [address, GAS_MONEY_WEI]);
  }

  await giveGas(operator.address);
  return {
    // Empty blocks are not replayed, so a block's number does not outlast a restart.
    chain: { ...chain, position: async () => '0' },
    rpcUrl: node.url,
    async mint(address, _asset, amount) {
      await giveGas(address);
      await operator.transact(network.usdc, encodeFunctionData({ abi, args: [address as `0x${string}`, amount] }));
    },
    close: node.close,
  };
}
