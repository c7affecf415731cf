import {
  encodeDeployData,
  erc6492SignatureValidatorAbi,
  erc6492SignatureValidatorByteCode,
  type Hex,
  hashMessage,
  isAddressEqual,
  recoverAddress,
  toHex,
  zeroAddress,
} from 'viem';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { EvmRpc } from './evm-rpc.ts';
import { catchAnswer } from './rpc-request.ts';

const MAX_SIGNATURE_BYTES = 8192;
/** Enough to deploy a wallet and check a passkey, and a limit on what a stranger's code may ask of the node. */
const GAS = 2_000_000n;

/** viem's own `verifyMessage` answers false when the node fails, so the validator of ERC-6492 is called directly. */
export async function verifyEvmMessage(
  rpc: EvmRpc,
  address: Hex,
  message: string,
  bytes: Uint8Array,
): Promise<boolean> {
  if (address === zeroAddress || bytes.length > MAX_SIGNATURE_BYTES) return false;
  const [hash, signature] = [hashMessage(message), toHex(bytes)];
  const signer = await recoverAddress({ hash, signature }).catch(ignoreError('recovering a signer'));
  if (signer && isAddressEqual(signer, address)) return true;
  const validator = { abi: erc6492SignatureValidatorAbi, bytecode: erc6492SignatureValidatorByteCode as Hex };
  const data = encodeDeployData({ ...validator, args: [address, hash, signature] });
  const answer = await rpc.nodes.call('eth_call', [{ data, gas: toHex(GAS) }, 'latest']).catch(catchAnswer);
  return typeof answer === 'string' && /^0x0*1$/.test(answer);
}
