import { ExactEvmScheme } from '@x402/evm/exact/facilitator';
import {
  encodeFunctionData,
  type Hex,
  keccak256,
  maxUint64,
  type PublicClient,
  type VerifyTypedDataActionParameters,
} from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import { Mutex } from '../../base/mutex.ts';
import type { Exclusive } from '../../store/locks.ts';
import type { Facilitator } from './facilitator.ts';

const CONFIRMATION_MS = 20_000;
/** A smart wallet runs its own code to check a signature, on the operator's gas. A plain transfer takes under 100,000. */
const MAX_SETTLEMENT_GAS = 500_000n;

export interface EvmOperator {
  address: Hex;
  facilitator: Facilitator;
  /** Sends a transaction, and waits until it has succeeded. */
  transact(to: Hex, data: Hex): Promise<Hex>;
}

export function createEvmOperator(client: PublicClient, chainId: number, key: Hex, exclusive?: Exclusive): EvmOperator {
  const account = privateKeyToAccount(key);
  const { address } = account;
  const mutex = new Mutex();

  // Sends transactions one at a time with the node's next nonce. Our own counter would leave a gap after a failed send.
  async function broadcast({ to, data }: { to: Hex; data: Hex }, maxGas = MAX_SETTLEMENT_GAS): Promise<Hex> {
    const [gas, fees] = await Promise.all([
      client.estimateGas({ account: address, to, data, prepare: false }),
      client.estimateFeesPerGas(),
    ]);
    // The x402 scheme treats "Invalid signature" as a refusal. Any other error would leave the outcome unknown.
    if (gas > maxGas) throw new Error(`Invalid signature: checking it takes ${gas} gas.`);
    async function send(): Promise<Hex> {
      const nonce = await client.getTransactionCount({ address, blockTag: 'pending' });
      const signed = await account.signTransaction({ chainId, to, data, nonce, gas: (gas * 3n) / 2n, ...fees });
      await client.sendRawTransaction({ serializedTransaction: signed });
      return keccak256(signed);
    }
    return mutex.run(() => exclusive?.(`nonce ${address}`, send) ?? send());
  }

  const waitForReceipt = ({ hash }: { hash: Hex }) =>
    client
      .getTransactionReceipt({ hash })
      .catch(() => client.waitForTransactionReceipt({ hash, timeout: CONFIRMATION_MS, checkReplacement: false }));

  const facilitator = new ExactEvmScheme({
    getAddresses: () => [address],
    getCode: (parameters) => client.getCode(parameters),
    readContract: (parameters) => client.readContract(parameters),
    verifyTypedData: (parameters) => client.verifyTypedData(parameters as VerifyTypedDataActionParameters),
    writeContract: ({ address: to, ...call }) => broadcast({ to, data: encodeFunctionData(call) }),
    sendTransaction: broadcast,
    waitForTransactionReceipt: waitForReceipt,
  });

  async function transact(to: Hex, data: Hex): Promise<Hex> {
    const hash = await broadcast({ to, data }, maxUint64);
    const { status } = await waitForReceipt({ hash });
    if (status !== 'success') throw new Error(`Transaction ${hash} was reverted.`);
    return hash;
  }

  return { address, facilitator, transact };
}
