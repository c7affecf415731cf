import {
  encodeAbiParameters,
  encodeFunctionData,
  getAddress,
  hashMessage,
  hashTypedData,
  keccak256,
  parseAbi,
  parseAbiParameters,
  serializeErc6492Signature,
} from 'viem';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { multicall3Bytecode } from '../../node_modules/viem/_esm/constants/contracts.js';
import { MULTICALL, WALLET_FACTORIES } from '../../src/commerce/chains/networks.ts';
import { WALLET_FACTORY_BYTECODE } from './wallet-factory-bytecode.ts';

const FACTORY = parseAbi(['function deploy(address, uint256) returns (address)']);

/**
 * A smart wallet on a rough EVM network that is not deployed yet, and so signs as ERC-6492 has it. Its factory stands
 * at the address of Coinbase's, unless another is given. `work` is the extra gas that its signature check takes.
 */
export async function newSmartWallet(evm, { factory = WALLET_FACTORIES[0], work = 0n } = {}) {
  await evm.install(MULTICALL, multicall3Bytecode);
  await evm.install(factory, WALLET_FACTORY_BYTECODE);
  const owner = privateKeyToAccount(generatePrivateKey());
  const data = encodeFunctionData({ abi: FACTORY, args: [owner.address, work] });
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'eth_call', params: [{ to: factory, data }, 'latest'] });
  const { result } = await (await fetch(evm.rpcUrl, { method: 'POST', body })).json();
  const address = getAddress(`0x${result.slice(-40)}`);

  async function sign(inner) {
    const hash = keccak256(encodeAbiParameters(parseAbiParameters('address, bytes32'), [address, inner]));
    const signature = await owner.sign({ hash });
    return wallet.isDeployed ? signature : serializeErc6492Signature({ address: factory, data, signature });
  }

  const wallet = {
    address,
    /** Set this once the wallet is on chain, and it signs as ERC-1271 has it. */
    isDeployed: false,
    signTypedData: (typed) => sign(hashTypedData(typed)),
    signMessage: ({ message }) => sign(hashMessage(message)),
  };
  return wallet;
}
