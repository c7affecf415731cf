import { randomBytes } from 'node:crypto';
import { type Address, getBase58Decoder, isAddress } from '@solana/kit';
import { getTransferCheckedInstruction } from '@solana-program/token-2022';
import type { PaymentPayload, PaymentRequirements } from '@x402/core/types';
import { nameNetwork } from '../../protocol/tokens.ts';
import { cached } from './cached.ts';
import type { Chain, SignedTransfer, Transfer } from './chain.ts';
import { SOL } from './coins.ts';
import { connectFacilitator } from './hosted-facilitator.ts';
import type { SolanaNetwork } from './networks.ts';
import { checkSetUp } from './set-up.ts';
import { type ChainOptions, countPatiently, guardSettler } from './settler.ts';
import { LAMPORTS_PER_SIGNATURE, PAYMENT_UNITS, priorityFee, watchSolanaFees } from './solana-fees.ts';
import { countSolanaTransfers, decodeLanded, fetchTransaction } from './solana-history.ts';
import { createPaymentFinder, formatPosition } from './solana-lookup.ts';
import { createSolanaOperator, type SolanaOperator } from './solana-operator.ts';
import { createPayees } from './solana-payees.ts';
import { connectSolana } from './solana-rpc.ts';
import { readSolanaPayment, settleWithSolanaKey, solanaWitness } from './solana-settler.ts';
import { buildTransaction, solanaSigner } from './solana-signing.ts';
import { createSolanaTokens, type SolanaTokens } from './solana-tokens.ts';
import { decodeTransaction, encodeTransaction, tokenTransfersOf } from './solana-transactions.ts';
import { listSolanaTransfers } from './solana-transfers.ts';
import { createSolanaJudge, verifyEd25519 } from './solana-trial.ts';
import { describeGasShortage, type Reading, watchStatus } from './status.ts';
import { askingNode, chainUnavailable } from './unavailable.ts';

/** A blockhash lasts 30 s where slots take 200 ms, and the payer fetched theirs a moment before we saw it. */
const USABLE_MS = 25_000;
/** An older slot only makes a search longer. */
const POSITION_FRESH_MS = 60_000;
const MINT_FRESH_MS = 300_000;
/** An account must keep this much, to be exempt from rent. */
const RENT_LAMPORTS = 890_880n;

export interface SolanaChain extends Chain {
  operator: SolanaOperator | null;
  tokenAccount: SolanaTokens['accountOf'];
}

export async function solanaChain(options: ChainOptions<SolanaNetwork>): Promise<SolanaChain> {
  const { operatorKey, clock } = options;
  const { network, tokens } = options.network;
  const rpc = connectSolana(network, options.rpcUrls, clock, options.isLocal ?? false);
  const { client } = rpc;
  const ask = askingNode(network);
  const coin = { ...SOL, usd: options.coinUsd ?? 0 };
  const fees = watchSolanaFees(rpc);
  const mints = createSolanaTokens(rpc, tokens);
  const epoch = cached(clock, () => client.getEpochInfo().send());
  const watch = watchStatus(network, coin, clock, readStatus);
  const signer = operatorKey ? await solanaSigner(operatorKey) : undefined;
  const operator = signer ? createSolanaOperator({ rpc, fees, signer, onNoGas, onErrand: options.onErrand }) : null;
  const hosted =
    options.facilitator && connectFacilitator(options.facilitator, { network, clock, onDown: watch.doubt });
  const payees = createPayees(mints, operator, clock);
  const readFeePayers = async () => (hosted ? hosted.readFeePayers() : signer ? [signer.address] : []);
  const judge = createSolanaJudge({
    rpc,
    tokens: mints,
    readFeePayers,
    onNoGas: hosted
      ? () => chainUnavailable(`The payment facilitator of ${nameNetwork(network)} has run out of SOL.`)
      : onNoGas,
    onChanged,
  });
  const settler = hosted?.settlerWith(solanaWitness(rpc, judge)) ?? (operator && settleWithSolanaKey(operator, judge));
  if (!settler) throw new TypeError('A Solana chain needs an operator key or a facilitator.');
  const findPayment = createPaymentFinder(rpc, signer);

  function onNoGas(): Error {
    watch.doubt();
    return chainUnavailable(describeGasShortage(network, coin));
  }

  function onChanged({ payTo, asset }: Transfer): void {
    payees.forget(payTo, asset);
    watch.doubt();
  }

  async function listMintFaults(maxAgeMs: number): Promise<string[]> {
    const read = await Promise.all(tokens.map(({ asset }) => mints.readMint(asset, maxAgeMs)));
    return read.flatMap(({ fault }) => fault ?? []);
  }

  async function readStatus(): Promise<Reading> {
    const [faults] = await Promise.all([listMintFaults(MINT_FRESH_MS), epoch(1000)]);
    // A token that cannot be used is not offered, and the others still are.
    const message = faults.join(' ');
    const obstacle = faults.length === tokens.length ? ({ cause: 'token_unusable', message } as const) : null;
    if (hosted || !signer) return { obstacle: obstacle ?? (await hosted?.findObstacle()) ?? null, operator: null };
    const { address } = signer;
    const [{ value: balance }, price] = await Promise.all([
      client.getBalance(address).send(),
      fees.readPrice(PAYMENT_UNITS),
    ]);
    const fee = 2n * LAMPORTS_PER_SIGNATURE + priorityFee(PAYMENT_UNITS, price);
    return { obstacle, operator: { address, balance, spendable: balance - RENT_LAMPORTS, fee } };
  }

  async function sign(secret: string, accepted: PaymentRequirements): Promise<PaymentPayload> {
    const { asset, payTo, extra } = accepted;
    const authority = await solanaSigner(secret);
    const { account: source, tokenProgram: programAddress } = await mints.accountOf(authority.address, asset);
    const { account: destination } = await mints.accountOf(payTo, asset);
    const { decimals } = await mints.readMint(asset, Number.POSITIVE_INFINITY);
    const terms = { source, destination, authority, decimals, mint: asset as Address, amount: BigInt(accepted.amount) };
    const instructions = [getTransferCheckedInstruction(terms, { programAddress })];
    const draft = { feePayer: extra.feePayer as Address, units: PAYMENT_UNITS, instructions };
    const transaction = encodeTransaction(await buildTransaction(rpc, fees, draft));
    return { x402Version: 2, accepted, payload: { transaction } };
  }

  function read({ payload }: PaymentPayload): SignedTransfer | null {
    try {
      const { message, messageHash } = decodeTransaction(payload.transaction as string);
      const [transfer, ...others] = tokenTransfersOf(message);
      const signers: string[] = message.staticAccounts.slice(0, message.header.numSignerAccounts);
      const payer = transfer?.authority;
      if (!payer || others.length > 0 || !signers.includes(payer)) return null;
      return { id: `${network}/${messageHash}`, payer, expiresAt: clock.now() + USABLE_MS };
    } catch {
      return null;
    }
  }

  async function readFee(transaction: string): Promise<bigint> {
    if (!signer) return 0n;
    const countLamports = async (): Promise<number> => {
      const landed = await fetchTransaction(client, transaction);
      const isOurs = landed && decodeLanded(landed)?.message.staticAccounts[0] === signer.address;
      // What the fee payer lost includes the rent of a token account that it opened.
      return isOurs ? Number((landed.meta?.preBalances[0] ?? 0n) - (landed.meta?.postBalances[0] ?? 0n)) : 0;
    };
    return BigInt(await ask(countPatiently(rpc, countLamports)));
  }

  return {
    family: 'solana',
    network,
    tokens,
    operator,
    tokenAccount: mints.accountOf,
    parseAddress: (text) => (isAddress(text) ? text : null),
    async newKey() {
      const secret = getBase58Decoder().decode(randomBytes(32));
      return { secret, address: (await solanaSigner(secret)).address };
    },
    balanceOf: async (address, asset) => (await ask(mints.readHolding(address, asset))).amount,
    canReceive: (address, asset, payee) => ask(payees.canReceive(address, asset, payee)),
    extra: async () => ({ feePayer: (await readFeePayers())[0] }),
    sign: (secret, accepted) => ask(sign(secret, accepted)),
    read,
    ...guardSettler(network, settler),
    position: async () => formatPosition(await ask(epoch(POSITION_FRESH_MS)), clock.now()),
    lookUp: (payload, position, transaction) => ask(findPayment(readSolanaPayment(payload), position, transaction)),
    status: watch.status,
    async countTransfers(transaction, transfer) {
      const { account } = await ask(mints.accountOf(transfer.payTo, transfer.asset));
      return ask(countPatiently(rpc, () => countSolanaTransfers(client, transaction, transfer, [account])));
    },
    listTransfers: (search) => ask(listSolanaTransfers(rpc, { tokens, accountOf: mints.accountOf }, search)),
    verifyMessage: (address, message, signature) => verifyEd25519(address, Buffer.from(message), signature),
    readFee,
    writeMemo: operator && ((text) => ask(operator.transact([], text))),
    check: () => checkSetUp({ network, nodes: rpc.nodes, hosted, watch, checkChain: () => listMintFaults(0) }),
  };
}
