import type { PaymentPayload } from '@x402/core/types';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import {
  createPublicClient,
  formatEther,
  getAddress,
  type Hex,
  http,
  isAddress,
  type PublicClient,
  stringToHex,
  zeroAddress,
} from 'viem';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { z } from 'zod';
import { USD_DECIMALS } from '../../base/amounts.ts';
import type { Exclusive } from '../../store/locks.ts';
import type { Chain, SignedTransfer } from './chain.ts';
import { countEvmTransfers, findAuthorization, listEvmTransfers, USDC_ABI } from './evm-history.ts';
import { createEvmOperator, type EvmOperator } from './evm-operator.ts';
import { askingNode, type ChainOptions, settleThrough, watchNode } from './facilitator.ts';
import type { EvmNetwork } from './networks.ts';

/** The official facilitator refuses a payment this close to its expiry. */
const EXPIRY_MARGIN_S = 6;
/** Searches start this far back, to allow for a reorganisation and for nodes that disagree on the head. */
const SEARCH_MARGIN_BLOCKS = 50n;
const LEAST_GAS_WEI = 10n ** 13n;

const Address = z.string().regex(/^0x[0-9a-fA-F]{40}$/);
const Integer = z.string().regex(/^\d{1,78}$/);

// The schema is strict, because extra fields would make the facilitator settle in another way (Permit2).
const Eip3009 = z.strictObject({
  signature: z.string().regex(/^0x([0-9a-fA-F]{2})+$/),
  authorization: z.object({
    from: Address,
    to: Address,
    value: Integer,
    validAfter: Integer,
    validBefore: Integer,
    nonce: z.string().regex(/^0x[0-9a-fA-F]{64}$/),
  }),
});

export interface EvmOptions extends ChainOptions<EvmNetwork> {
  /** A lock across server nodes, which share the operator's key and therefore its nonces. */
  exclusive?: Exclusive | undefined;
}

export type EvmChain = Chain & { operator: EvmOperator | null; client: PublicClient };

export function evmChain(options: EvmOptions): EvmChain {
  const { network: settings, rpcUrl, operatorKey, facilitator: remote, exclusive } = options;
  const { network, chainId, usdc, domain } = settings;
  const transport = http(rpcUrl, { timeout: 10_000, retryCount: 1 });
  // Off-chain lookups are disabled, because a payer's contract could make this server fetch any URL.
  const client: PublicClient = createPublicClient({ transport, pollingInterval: 250, cacheTime: 0, ccipRead: false });
  const operator = operatorKey ? createEvmOperator(client, chainId, operatorKey as Hex, exclusive) : null;
  const facilitator = remote ?? operator?.facilitator;
  if (!facilitator) throw new TypeError('An EVM chain needs an operator key or a facilitator.');
  const token = { address: usdc, abi: USDC_ABI } as const;

  const ask = askingNode(network);
  const balanceOf = (address: string): Promise<bigint> =>
    ask(client.readContract({ ...token, functionName: 'balanceOf', args: [address as Hex] }));

  function parseAuthorization({ payload }: PaymentPayload) {
    const { from, nonce, validBefore } = Eip3009.parse(payload).authorization;
    return {
      payer: getAddress(from.toLowerCase()),
      nonce: nonce.toLowerCase() as Hex,
      validBefore: BigInt(validBefore),
    };
  }

  function read(payload: PaymentPayload): SignedTransfer | null {
    if (!Eip3009.safeParse(payload.payload).success) return null;
    const { payer, nonce, validBefore } = parseAuthorization(payload);
    const expiresAt = (Number(validBefore) - EXPIRY_MARGIN_S) * 1000;
    return { id: [network, usdc, payer, nonce].join('/'), payer, expiresAt };
  }

  async function check(): Promise<string[]> {
    const actual = await ask(client.getChainId());
    if (actual !== chainId) return [`The EVM RPC URL serves chain ${actual}, not ${chainId}: give one for ${network}.`];
    if (!(await ask(client.getCode({ address: usdc })))) return [`There is no USDC contract at ${usdc} on ${network}.`];
    const problems: string[] = [];
    const decimals = await ask(client.readContract({ ...token, functionName: 'decimals' }));
    if (decimals !== USD_DECIMALS) problems.push(`The token at ${usdc} has ${decimals} decimals, not USDC's 6.`);
    const name = await ask(client.readContract({ ...token, functionName: 'name' }));
    if (name !== domain.name) problems.push(`The token at ${usdc} signs as "${name}", not "${domain.name}".`);
    if (operator && !remote && (await ask(client.getBalance({ address: operator.address }))) < LEAST_GAS_WEI) {
      problems.push(`Send at least ${formatEther(LEAST_GAS_WEI)} ETH on ${network} to ${operator.address}, for gas.`);
    }
    return problems;
  }

  return {
    family: 'evm',
    network,
    tokens: [{ symbol: 'USDC', asset: usdc, decimals: USD_DECIMALS }],
    operator,
    client,
    parseAddress(text) {
      // A mixed-case address carries a checksum, and an address in one case does not.
      const spelled = /^0x[0-9A-F]+$/.test(text) ? text.toLowerCase() : text;
      return isAddress(spelled) ? getAddress(spelled) : null;
    },
    async newKey() {
      const secret = generatePrivateKey();
      return { secret, address: privateKeyToAccount(secret).address };
    },
    balanceOf,
    canReceive: async (address) => address !== zeroAddress && address !== usdc,
    extra: async () => ({ ...domain }),
    async sign(secret, accepted) {
      const scheme = new ExactEvmScheme(privateKeyToAccount(secret as Hex));
      return { ...(await scheme.createPaymentPayload(2, accepted)), accepted };
    },
    read,
    ...settleThrough(facilitator, { read, balanceOf }),
    async position() {
      const head = await ask(client.getBlockNumber());
      return String(head > SEARCH_MARGIN_BLOCKS ? head - SEARCH_MARGIN_BLOCKS : 0n);
    },
    lookUp: (payload, searchFrom) =>
      ask(findAuthorization(client, { ...payload.accepted, ...parseAuthorization(payload) }, BigInt(searchFrom))),
    countTransfers: (transaction, transfer) => ask(countEvmTransfers(client, transaction, transfer)),
    status: watchNode(() => ask(client.getBlockNumber())),
    listTransfers: (search) => ask(listEvmTransfers(client, settings, search)),
    verifyMessage: (address, message, signature) =>
      ask(client.verifyMessage({ address: address as Hex, message, signature })),
    async readFee(transaction) {
      if (!operator || remote) return 0n;
      const receipt = await ask(client.getTransactionReceipt({ hash: transaction as Hex }));
      // Base also charges for publishing the transaction on Ethereum.
      const { l1Fee } = receipt as { l1Fee?: Hex };
      return getAddress(receipt.from) === operator.address
        ? receipt.gasUsed * receipt.effectiveGasPrice + BigInt(l1Fee ?? 0)
        : 0n;
    },
    writeMemo: operator && ((text) => ask(operator.transact(operator.address, stringToHex(text)))),
    check,
  };
}
