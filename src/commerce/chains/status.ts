import { toDecimal } from '../../base/amounts.ts';
import type { Clock } from '../../base/clock.ts';
import { within } from '../../base/waiting.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import { cached } from './cached.ts';
import type { Chain, ChainStatus, Gas, Obstacle } from './chain.ts';
import { type Coin, describeHighFee, greatest, valueInUsd } from './coins.ts';
import { unavailable } from './unavailable.ts';

const FRESH_MS = 30_000;
/** An obstacle is looked at again sooner, so that the network is offered soon after it clears. */
const OBSTACLE_FRESH_MS = 4000;
/** A caller waits this long for a new reading, and then gets the last. */
const WAIT_MS = 1500;
const LOW_PAYMENTS = 1000;
/** A node wants the sender to hold a transaction's highest possible fee, which is above its likely one. */
const LEAST_PAYMENTS = 3;

export interface Reading {
  /** Trouble with the facilitator or the token. */
  obstacle: Obstacle | null;
  /** In wei or lamports. Null where a facilitator pays. */
  operator: { address: string; balance: bigint; spendable: bigint; fee: bigint } | null;
}

export interface StatusWatch {
  status: Chain['status'];
  /** Makes the next status read the chain, after a call has shown that the last is wrong. */
  doubt(): void;
  /** Returns the sentence that says that the gas has run out, if it has. It asks the node only if it was out before. */
  findGasShortage(): Promise<string | undefined>;
}

export function describeGasShortage(network: string, { symbol }: Coin): string {
  return `The operator has run out of ${symbol} for network fees on ${nameNetwork(network)}.`;
}

function describeGas(network: string, coin: Coin, operator: NonNullable<Reading['operator']>): Gas {
  const { address, spendable, fee } = operator;
  const paymentsLeft = Number(greatest(0n, spendable) / fee);
  const balance = toDecimal(operator.balance, coin.decimals);
  const left = `${balance} ${coin.symbol}${paymentsLeft > 0 ? `, enough for about ${paymentsLeft} payments` : ''}`;
  const warning = `The operator key has ${left}: send ${coin.topUp} ${coin.symbol} on ${nameNetwork(network)} to ${address}.`;
  return { address, symbol: coin.symbol, balance, paymentsLeft, warning: paymentsLeft < LOW_PAYMENTS ? warning : null };
}

export function watchStatus(network: string, coin: Coin, clock: Clock, read: () => Promise<Reading>): StatusWatch {
  let last: ChainStatus | undefined;
  let isDoubted = false;

  function interpret({ obstacle, operator }: Reading): ChainStatus {
    if (!operator) return { obstacle, feeUsd: 0n, gas: null };
    const gas = describeGas(network, coin, operator);
    const outOfGas = { cause: 'out_of_gas', message: describeGasShortage(network, coin) } as const;
    const feeUsd = valueInUsd(coin, operator.fee);
    return { obstacle: obstacle ?? (gas.paymentsLeft < LEAST_PAYMENTS ? outOfGas : null), feeUsd, gas };
  }

  const current = cached(clock, async () => {
    isDoubted = false;
    last = await read().then(interpret, (error): ChainStatus => {
      const { message } = unavailable(`The node of ${nameNetwork(network)}`, error);
      return { feeUsd: 0n, gas: null, ...last, obstacle: { cause: 'node_down', message } };
    });
    return last;
  });

  async function status(worthUsd?: bigint): Promise<ChainStatus> {
    const isTooHigh = ({ feeUsd }: ChainStatus): boolean => worthUsd !== undefined && feeUsd > worthUsd;
    const wasBlocked = last && (last.obstacle || isTooHigh(last));
    const reading = current(isDoubted ? 0 : wasBlocked ? OBSTACLE_FRESH_MS : FRESH_MS);
    const found = last ? ((await within(reading, WAIT_MS))?.value ?? last) : await reading;
    if (found.obstacle || !isTooHigh(found)) return found;
    const message = describeHighFee(network, found.feeUsd, worthUsd ?? 0n);
    return { ...found, obstacle: { cause: 'fee_too_high', message } };
  }

  return {
    status,
    doubt() {
      isDoubted = true;
    },
    async findGasShortage() {
      const obstacle = last?.obstacle?.cause === 'out_of_gas' ? (await status()).obstacle : null;
      return obstacle?.cause === 'out_of_gas' ? obstacle.message : undefined;
    },
  };
}
