import type { PaymentPayload } from '@x402/core/types';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import { getAddress, type Hex, isAddress, type PublicClient, zeroAddress } from 'viem';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { USD_DECIMALS } from '../../base/amounts.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Database } from '../../store/database.ts';
import { cached } from './cached.ts';
import type { Chain, SignedTransfer } from './chain.ts';
import { ETH, greatest } from './coins.ts';
import { Eip3009, paymentIdOf, readAuthorization, USDC_ABI } from './evm-authorization.ts';
import { priceOf, watchFees } from './evm-fees.ts';
import { countEvmTransfers, createAuthorizationFinder } from './evm-history.ts';
import { createLogSearch } from './evm-logs.ts';
import { createEvmOperator, type EvmOperator } from './evm-operator.ts';
import { connectEvm } from './evm-rpc.ts';
import { evmWitness, settleWithEvmKey, USUAL_GAS } from './evm-settler.ts';
import { verifyEvmMessage } from './evm-signatures.ts';
import { listEvmTransfers } from './evm-transfers.ts';
import { describePause, EXPIRY_MARGIN_S } from './evm-trial.ts';
import { connectFacilitator } from './hosted-facilitator.ts';
import { type EvmNetwork, WALLET_FACTORIES } from './networks.ts';
import { checkSetUp } from './set-up.ts';
import { type ChainOptions, countPatiently, guardSettler } from './settler.ts';
import { type Reading, watchStatus } from './status.ts';
import { askingNode } from './unavailable.ts';

/** Searches start this far back, to allow for a reorganisation and for nodes that disagree on the head. */
const SEARCH_MARGIN_BLOCKS = 50n;
/** An older position only makes a search longer, so the block that the status last saw will do. */
const POSITION_FRESH_MS = 60_000;
/** After this long, the next payment may find out whether USDC is still paused. */
const PAUSE_BELIEVED_MS = 120_000;

export interface EvmOptions extends ChainOptions<EvmNetwork> {
  /** Keeps the operator's nonces, for all nodes. A local chain needs none. */
  db?: Database | undefined;
  /** More factories whose smart wallets the operator's key deploys. */
  walletFactories?: string[] | undefined;
}

export type EvmChain = Chain & { operator: EvmOperator | null; client: PublicClient };

async function findTokenFaults(client: PublicClient, { network, usdc, domain }: EvmNetwork): Promise<string[]> {
  if (!(await client.getCode({ address: usdc })))
    return [`There is no USDC contract at ${usdc} on ${nameNetwork(network)}.`];
  const token = { address: usdc, abi: USDC_ABI } as const;
  const decimals = await client.readContract({ ...token, functionName: 'decimals' });
  if (decimals !== USD_DECIMALS) return [`The token at ${usdc} has ${decimals} decimals, not USDC's 6.`];
  const name = await client.readContract({ ...token, functionName: 'name' });
  return name === domain.name ? [] : [`The token at ${usdc} signs as "${name}", not "${domain.name}".`];
}

export function evmChain(options: EvmOptions): EvmChain {
  const { network: settings, operatorKey, clock, db, onErrand } = options;
  const { network, chainId, usdc, domain } = settings;
  const rpc = connectEvm(network, options.rpcUrls, clock, options.isLocal ?? false);
  const { client } = rpc;
  const ask = askingNode(network);
  const coin = { ...ETH, usd: options.coinUsd ?? 0 };
  const fees = watchFees(rpc);
  const watch = watchStatus(network, coin, clock, readStatus);
  const key = operatorKey as Hex | undefined;
  const operator = key ? createEvmOperator({ rpc, chainId, key, coin, fees, watch, db, onErrand }) : null;
  const hosted =
    options.facilitator && connectFacilitator(options.facilitator, { network, clock, onDown: watch.doubt });
  const walletFactories = [...WALLET_FACTORIES, ...(options.walletFactories ?? [])];
  const settler =
    hosted?.settlerWith(evmWitness(rpc)) ??
    (operator && settleWithEvmKey({ rpc, operator, fees, coin, walletFactories }));
  if (!settler) throw new TypeError('An EVM chain needs an operator key or a facilitator.');
  const searchLogs = createLogSearch(rpc, usdc);
  const findAuthorization = createAuthorizationFinder(rpc, searchLogs);
  const tokenFaults = cached(clock, () => findTokenFaults(client, settings));

  async function readStatus(): Promise<Reading> {
    const [market, [fault]] = await Promise.all([fees.read(1000), tokenFaults(Number.POSITIVE_INFINITY)]);
    const isPaused = clock.now() - (rpc.tokenPausedAt ?? 0) < PAUSE_BELIEVED_MS;
    const message = isPaused ? describePause(rpc) : fault;
    const obstacle = message ? ({ cause: 'token_unusable', message } as const) : null;
    if (hosted || !operator) return { obstacle: obstacle ?? (await hosted?.findObstacle()) ?? null, operator: null };
    const { address } = operator;
    const balance = await client.getBalance({ address });
    const fee = USUAL_GAS * priceOf(market) + fees.l1Fee;
    return { obstacle, operator: { address, balance, spendable: balance, fee } };
  }

  function read({ payload }: PaymentPayload): SignedTransfer | null {
    const authorization = Eip3009.safeParse(payload).data?.authorization;
    if (!authorization) return null;
    const { from: payer, nonce, validBefore } = authorization;
    const expiresAt = (Number(validBefore) - EXPIRY_MARGIN_S) * 1000;
    return { id: paymentIdOf(network, usdc, payer, nonce), payer, expiresAt };
  }

  async function readFee(transaction: string): Promise<bigint> {
    if (!operator) return 0n;
    const known = fees.paid.get(transaction);
    if (known !== undefined) return known;
    const receipt = await ask(client.getTransactionReceipt({ hash: transaction as Hex }));
    // Base also charges for publishing the transaction on Ethereum.
    const { l1Fee } = receipt as { l1Fee?: Hex };
    const isOurs = getAddress(receipt.from) === operator.address;
    return isOurs ? receipt.gasUsed * receipt.effectiveGasPrice + BigInt(l1Fee ?? 0) : 0n;
  }

  async function checkChain(): Promise<string[]> {
    await operator?.sender.readCount();
    return tokenFaults(0);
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
    balanceOf: (address) =>
      ask(client.readContract({ address: usdc, abi: USDC_ABI, functionName: 'balanceOf', args: [address as Hex] })),
    canReceive: async (address) => address !== zeroAddress && address !== usdc,
    extra: async () => ({ ...domain }),
    async sign(secret, accepted) {
      const scheme = new ExactEvmScheme(privateKeyToAccount(secret as Hex));
      return { ...(await scheme.createPaymentPayload(2, accepted)), accepted };
    },
    read,
    ...guardSettler(network, settler),
    position: async () => String(greatest(0n, (await ask(fees.read(POSITION_FRESH_MS))).block - SEARCH_MARGIN_BLOCKS)),
    lookUp: (payload, searchFrom, transaction) =>
      ask(findAuthorization(readAuthorization(payload), BigInt(searchFrom), transaction)),
    status: watch.status,
    upkeep: async () => operator?.sender.upkeep(),
    countTransfers: (transaction, transfer) =>
      ask(countPatiently(rpc, () => countEvmTransfers(client, transaction, transfer))),
    listTransfers: (search) => ask(listEvmTransfers(rpc, searchLogs, search)),
    verifyMessage: (address, message, signature) => ask(verifyEvmMessage(rpc, address as Hex, message, signature)),
    readFee,
    writeMemo: operator && ((text) => ask(operator.writeMemo(text))),
    check: () => checkSetUp({ network, nodes: rpc.nodes, hosted, watch, checkChain }),
  };
}
