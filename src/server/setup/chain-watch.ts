import { toAtomic } from '../../base/amounts.ts';
import type { Logger } from '../../base/logger.ts';
import type { Chain, ChainStatus, Obstacle } from '../../commerce/chains/chain.ts';
import type { Price } from '../../protocol/money.ts';
import type { Metrics } from '../http/metrics.ts';

const CAUSES: Obstacle['cause'][] = ['node_down', 'facilitator_down', 'out_of_gas', 'fee_too_high', 'token_unusable'];

export interface ChainWatch {
  /** Reads each network's status, and logs what has changed. */
  look(): Promise<void>;
  repair(): Promise<void>;
  /** What the last look found. It asks no node, so a probe never waits for one. */
  summarize(): { networks: { network: string; obstacle: Obstacle | null; isGasLow: boolean }[] };
  /** The same in sentences, for the operator alone. */
  listWarnings(): string[];
}

/** Low gas is logged again each time that what is left has halved. */
function gasStep(status: ChainStatus | undefined): number {
  return status?.gas?.warning ? Math.floor(Math.log2(status.gas.paymentsLeft + 1)) : Number.POSITIVE_INFINITY;
}

/** Tells the operator, in the log, the metrics and `/readyz`, when a network cannot settle or soon will not. */
export function watchChains(
  chains: Chain[],
  price: Price,
  { logger, metrics }: { logger: Logger; metrics: Metrics },
): ChainWatch {
  const worthUsd = toAtomic(price.usd) || undefined;
  const statuses = new Map<string, ChainStatus>();
  const warnedSteps = new Map<string, number>();

  function gauge(name: string, help: string, read: (status: ChainStatus) => number | undefined): void {
    metrics.labelledGauge(name, help, ['network'], () =>
      [...statuses].flatMap(([network, status]) => {
        const value = read(status);
        return value === undefined ? [] : [[{ network }, value]];
      }),
    );
  }

  gauge('gas_balance', "The operator key's ETH or SOL", ({ gas }) => (gas ? Number(gas.balance) : undefined));
  gauge(
    'gas_payments_left',
    "Payments that the operator key can pay for at today's fee",
    ({ gas }) => gas?.paymentsLeft,
  );
  gauge('network_fee_usd', 'What one settlement costs the operator', ({ feeUsd }) => Number(feeUsd) / 1e6);
  metrics.labelledGauge('network_obstacle', '1 while a network cannot settle', ['network', 'cause'], () =>
    [...statuses].flatMap(([network, { obstacle }]) =>
      CAUSES.map((cause): [Record<string, string>, number] => [{ network, cause }, Number(obstacle?.cause === cause)]),
    ),
  );

  async function lookAt(chain: Chain): Promise<void> {
    const { network } = chain;
    const status = await chain.status(worthUsd);
    const { obstacle, gas } = status;
    if (obstacle?.cause !== statuses.get(network)?.obstacle?.cause) {
      if (obstacle) logger.warn({ network, cause: obstacle.cause }, `${obstacle.message} The network is not offered.`);
      else logger.info({ network }, 'The network is offered again.');
    }
    statuses.set(network, status);
    if (!gas?.warning) warnedSteps.delete(network);
    else if (gasStep(status) < (warnedSteps.get(network) ?? Number.POSITIVE_INFINITY)) {
      warnedSteps.set(network, gasStep(status));
      logger.warn({ network }, gas.warning);
    }
  }

  return {
    async look() {
      await Promise.all(chains.map(lookAt));
    },
    async repair() {
      await Promise.all(chains.map((chain) => chain.upkeep?.()));
    },
    listWarnings: () =>
      [...statuses.values()].flatMap(({ obstacle, gas }) => {
        const sentences = [obstacle && `${obstacle.message} That network is not offered.`, gas?.warning].filter(
          Boolean,
        );
        return sentences.length > 0 ? [sentences.join(' ')] : [];
      }),
    summarize: () => ({
      networks: [...statuses].map(([network, { obstacle, gas }]) => ({ network, obstacle, isGasLow: !!gas?.warning })),
    }),
  };
}
