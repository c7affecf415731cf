import { type Hex, stringToHex } from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import { sha256Hex } from '../../base/hash.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Database } from '../../store/database.ts';
import { type Coin, describeHighFee, feeCeiling, valueInUsd } from './coins.ts';
import { type EvmFees, firstBid, priceOf } from './evm-fees.ts';
import type { Call } from './evm-repair.ts';
import { type EvmRpc, estimateGas } from './evm-rpc.ts';
import { EvmSender, type Order } from './evm-sender.ts';
import { type KeptReceipt, outboxInDatabase, outboxInMemory } from './outbox.ts';
import { NOT_CONFIRMED, type OnErrand } from './settler.ts';
import { describeGasShortage, type StatusWatch } from './status.ts';
import { chainUnavailable } from './unavailable.ts';

/** The most that the operator's own transactions may cost, in millionths of a dollar. */
const MEMO_USD = 20_000n;
const CALL_USD = 500_000n;
const OWN_LIFETIME_MS = 120_000;

export interface EvmOperator {
  address: Hex;
  sender: EvmSender;
  /** Prices a call. Throws `chain_unavailable` if the key has no gas, or if the fee is above `worthUsd`. */
  price(call: Call, worthUsd: bigint): Promise<Pick<Order, 'call' | 'bid' | 'maxCost'>>;
  /**
   * Sends a transaction, and waits until it has succeeded. A repeat with the same `purpose`, on any node or after a
   * restart, waits for the first transaction and sends no other. Once that has succeeded, its receipt is kept for good.
   */
  transact(to: Hex, data: Hex, purpose?: string): Promise<KeptReceipt>;
  writeMemo(text: string): Promise<Hex>;
}

export interface OperatorOptions {
  rpc: EvmRpc;
  chainId: number;
  key: Hex;
  coin: Coin;
  fees: EvmFees;
  watch: StatusWatch;
  db: Database | undefined;
  onErrand: OnErrand | undefined;
}

type Errand = Omit<Call, 'gas'> & Pick<Order, 'purpose' | 'isKept'> & { worthUsd: bigint };

/** The gas that a call uses can differ from its estimate, as when a balance that was not zero has become so. */
export const withMargin = (gas: bigint): bigint => (gas * 13n) / 10n;

export function createEvmOperator(options: OperatorOptions): EvmOperator {
  const { rpc, chainId, key, coin, fees, watch, db, onErrand } = options;
  const { network, clock } = rpc;
  const account = privateKeyToAccount(key);
  const { address } = account;
  const outbox = db ? outboxInDatabase(db, network, address) : outboxInMemory();

  function onNoGas(): Error {
    watch.doubt();
    return chainUnavailable(describeGasShortage(network, coin));
  }

  const sender = new EvmSender({ rpc, chainId, account, fees, outbox, onNoGas });

  const price: EvmOperator['price'] = async (call, worthUsd) => {
    const shortage = await watch.findGasShortage();
    if (shortage) throw chainUnavailable(shortage);
    const market = await fees.read();
    const maxCost = feeCeiling(coin, worthUsd) - fees.l1Fee;
    const bid = firstBid(market, maxCost / call.gas);
    if (bid) return { call, bid, maxCost };
    watch.doubt();
    const feeUsd = valueInUsd(coin, call.gas * priceOf(market) + fees.l1Fee);
    throw chainUnavailable(describeHighFee(network, feeUsd, worthUsd));
  };

  async function submit({ to, data, purpose, isKept, worthUsd }: Errand) {
    const gas = await estimateGas(rpc, { from: address, to, data });
    if (typeof gas !== 'bigint')
      throw chainUnavailable(`The transaction would fail on ${nameNetwork(network)} (${gas.message}).`);
    const priced = await price({ to, data, gas: withMargin(gas) }, worthUsd);
    return sender.submit({ ...priced, purpose, isKept, expiresAt: clock.now() + OWN_LIFETIME_MS });
  }

  async function transact(errand: Errand): Promise<KeptReceipt> {
    const { purpose } = errand;
    const earlier = purpose === null ? undefined : await sender.find(purpose);
    if (earlier?.receipt) return earlier.receipt;
    const sent = earlier ?? (await submit(errand));
    const fate = await sender.confirm(sent);
    if (fate.state === 'landed') await onErrand?.(fate.receipt.hash);
    if (fate.state === 'landed' && fate.receipt.isSuccess) return { hash: fate.receipt.hash, logs: fate.receipt.logs };
    if (fate.state === 'waiting') throw chainUnavailable(NOT_CONFIRMED);
    if (fate.state === 'lost') {
      const missing = `The node of ${nameNetwork(network)} does not show the operator's transaction with nonce ${sent.nonce}`;
      throw chainUnavailable(`${missing}. It may have landed, so it is not sent again. An archive node can tell.`);
    }
    await sender.release(sent);
    if (fate.state === 'landed') throw new Error(`Transaction ${fate.receipt.hash} was reverted.`);
    throw chainUnavailable(`The network did not take the transaction on ${nameNetwork(network)} in time. Try again.`);
  }

  return {
    address,
    sender,
    price,
    transact: (to, data, purpose) =>
      transact({ to, data, purpose: purpose ?? null, isKept: !!purpose, worthUsd: CALL_USD }),
    async writeMemo(text) {
      const memo = { to: address, data: stringToHex(text), purpose: `memo ${sha256Hex(text)}` };
      return (await transact({ ...memo, isKept: false, worthUsd: MEMO_USD })).hash;
    },
  };
}
