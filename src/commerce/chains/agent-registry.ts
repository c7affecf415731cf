import {
  BaseError,
  ContractFunctionRevertedError,
  encodeFunctionData,
  getAddress,
  type Hex,
  isAddressEqual,
  keccak256,
  type PublicClient,
  parseAbi,
  parseEventLogs,
  stringToBytes,
} from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import type { EvmOperator } from './evm-operator.ts';
import { chainUnavailable, unavailable } from './unavailable.ts';

const abi = parseAbi([
  'function register(string agentURI) returns (uint256 agentId)',
  'event Registered(uint256 indexed agentId, string agentURI, address indexed owner)',
  'function ownerOf(uint256 agentId) view returns (address)',
  'function tokenURI(uint256 agentId) view returns (string)',
  'function setAgentURI(uint256 agentId, string newURI)',
  'function getAgentWallet(uint256 agentId) view returns (address)',
  'function setAgentWallet(uint256 agentId, address newWallet, uint256 deadline, bytes signature)',
  'function unsetAgentWallet(uint256 agentId)',
  'function giveFeedback(uint256, int128, uint8, string, string, string, string, bytes32)',
]);

const CONSENT_FIELDS = [
  { name: 'agentId', type: 'uint256' },
  { name: 'newWallet', type: 'address' },
  { name: 'owner', type: 'address' },
  { name: 'deadline', type: 'uint256' },
];
/** The registry allows five minutes from its newest block, which may be a little behind this machine's clock. */
const CONSENT_S = 240;

/** An address's agreement to be shown as an agent's wallet. */
export interface Consent {
  /** In seconds since 1970. */
  deadline: number;
  signature: string;
}

const ask = <Answer>(question: Promise<Answer>): Promise<Answer> =>
  question.catch((error) => Promise.reject(unavailable('The identity registry', error)));

/** An ERC-8004 identity registry, as the operator's key uses it. That key pays for each token, and owns it. */
export class IdentityRegistry {
  readonly #client: PublicClient;
  readonly #operator: EvmOperator;
  readonly #chainId: number;
  readonly #address: Hex;

  constructor(client: PublicClient, operator: EvmOperator, network: string, address: string) {
    this.#client = client;
    this.#operator = operator;
    this.#chainId = Number(network.split(':')[1]);
    this.#address = getAddress(address);
  }

  /** Mints at most once for an agent, however often it is asked and wherever the server stops. */
  async mint(agentId: string, uri: string): Promise<{ tokenId: string; transaction: string; uri: string }> {
    const address = this.#address;
    if (!(await ask(this.#client.getCode({ address })))) {
      throw new AgentComputerError('conflict', `There is no identity registry at ${address} on this network.`);
    }
    const data = encodeFunctionData({ abi, functionName: 'register', args: [uri] });
    const { hash, logs } = await ask(this.#operator.transact(address, data, `register ${address} ${agentId}`));
    const events = parseEventLogs({ abi, eventName: 'Registered', logs });
    const minted = events.find((log) => isAddressEqual(log.address, address))?.args;
    if (!minted) throw new AgentComputerError('conflict', `${address} is not an ERC-8004 identity registry.`);
    return { tokenId: String(minted.agentId), transaction: hash, uri: minted.agentURI };
  }

  /** `wallet` is null if there is none. A token that the operator gave away is not `isOurs`. */
  async read(tokenId: string): Promise<{ isOurs: boolean; uri: string; wallet: string | null }> {
    // All three are read in one block, as a replica that lacks the token answers that it has no wallet.
    const blockNumber = await ask(this.#client.getBlockNumber({ cacheTime: 0 }));
    const call = { address: this.#address, abi, args: [BigInt(tokenId)], blockNumber } as const;
    const [owner, uri, wallet] = await ask(
      Promise.all([
        this.#client.readContract({ ...call, functionName: 'ownerOf' }),
        this.#client.readContract({ ...call, functionName: 'tokenURI' }),
        this.#client.readContract({ ...call, functionName: 'getAgentWallet' }),
      ]),
    );
    // Some registries name no owner for a token that they lack, where others revert.
    if (BigInt(owner) === 0n) throw chainUnavailable("The node does not show this agent's token yet.");
    return { isOurs: owner === this.#operator.address, uri, wallet: BigInt(wallet) === 0n ? null : wallet };
  }

  setUri(tokenId: string, uri: string): Promise<void> {
    return this.#send(encodeFunctionData({ abi, functionName: 'setAgentURI', args: [BigInt(tokenId), uri] }));
  }

  unsetWallet(tokenId: string): Promise<void> {
    return this.#send(encodeFunctionData({ abi, functionName: 'unsetAgentWallet', args: [BigInt(tokenId)] }));
  }

  /** Returns the EIP-712 data that an address signs to give its consent. */
  describeConsent(tokenId: string, newWallet: string, now: number) {
    const deadline = Math.floor(now / 1000) + CONSENT_S;
    return {
      domain: {
        name: 'ERC8004IdentityRegistry',
        version: '1',
        chainId: this.#chainId,
        verifyingContract: this.#address,
      },
      types: { AgentWalletSet: CONSENT_FIELDS },
      primaryType: 'AgentWalletSet' as const,
      message: { agentId: tokenId, newWallet, owner: this.#operator.address, deadline },
    };
  }

  async signConsent(tokenId: string, key: string, now: number): Promise<Consent> {
    const account = privateKeyToAccount(key as Hex);
    const data = this.describeConsent(tokenId, account.address, now);
    return { deadline: data.message.deadline, signature: await account.signTypedData(data) };
  }

  /** Throws `invalid_request` if the registry would turn the consent down. */
  async checkConsent(tokenId: string, wallet: string, consent: Consent): Promise<void> {
    const call = { ...walletCall(tokenId, wallet, consent), address: this.#address, account: this.#operator.address };
    await this.#client.simulateContract(call).catch((error) => {
      const revert =
        error instanceof BaseError && error.walk((cause) => cause instanceof ContractFunctionRevertedError);
      if (!(revert instanceof ContractFunctionRevertedError)) throw unavailable('The identity registry', error);
      throw invalidField(
        'signature',
        `must be by ${wallet}, within its deadline (the registry says "${revert.reason}")`,
      );
    });
  }

  setWallet(tokenId: string, wallet: string, consent: Consent): Promise<void> {
    return this.#send(encodeFunctionData(walletCall(tokenId, wallet, consent)));
  }

  async #send(data: Hex): Promise<void> {
    await ask(this.#operator.transact(this.#address, data));
  }
}

function walletCall(tokenId: string, wallet: string, { deadline, signature }: Consent) {
  const args = [BigInt(tokenId), wallet as Hex, BigInt(deadline), signature as Hex] as const;
  return { abi, functionName: 'setAgentWallet', args } as const;
}

/** Builds the calldata for `giveFeedback`. The hirer's own wallet must send it, as the registry credits the sender. */
export function feedbackCall(tokenId: string, score: number, fileUri: string, file: string): string {
  const args = [BigInt(tokenId), BigInt(score), 0, 'starred', '', '', fileUri, keccak256(stringToBytes(file))] as const;
  return encodeFunctionData({ abi, functionName: 'giveFeedback', args });
}
