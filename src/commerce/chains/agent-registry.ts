import { encodeFunctionData, type Hex, isAddressEqual, keccak256, parseAbi, parseEventLogs, stringToBytes } from 'viem';
import type { EvmOperator } from './evm-operator.ts';
import { unavailable } from './unavailable.ts';

const ERC_8004 = parseAbi([
  'function register(string agentURI) returns (uint256 agentId)',
  'event Registered(uint256 indexed agentId, string agentURI, address indexed owner)',
  'function giveFeedback(uint256, int128, uint8, string, string, string, string, bytes32)',
]);

/** Mints the agent's ERC-8004 identity with the operator's key, which then owns it. */
export async function registerAgent(
  { operator, identity }: { operator: EvmOperator; identity: string },
  agentUri: string,
): Promise<{ tokenId: string; transaction: string }> {
  try {
    const { hash, logs } = await operator.transact(
      identity as Hex,
      encodeFunctionData({ abi: ERC_8004, functionName: 'register', args: [agentUri] }),
    );
    const registered = parseEventLogs({ abi: ERC_8004, eventName: 'Registered', logs }).find((log) =>
      isAddressEqual(log.address, identity as Hex),
    );
    if (!registered) throw new Error(`${identity} is not an ERC-8004 identity registry`);
    return { tokenId: String(registered.args.agentId), transaction: hash };
  } catch (error) {
    throw unavailable('The identity registry', error);
  }
}

/** Builds the calldata for `giveFeedback`. The hirer's own wallet must send it, as the registry credits the sender. */
export function feedbackCall(tokenId: string, score: number, fileUri: string, file: string): string {
  const args = [BigInt(tokenId), BigInt(score), 0, 'starred', '', '', fileUri, keccak256(stringToBytes(file))] as const;
  return encodeFunctionData({ abi: ERC_8004, functionName: 'giveFeedback', args });
}
