import type { Clock } from '../base/clock.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import type { Sealer } from '../guard/sealer.ts';
import { nameNetwork } from '../protocol/tokens.ts';
import type { Database } from '../store/database.ts';
import type { Chain } from './chains/chain.ts';

export interface CommerceContext {
  db: Database;
  sealer: Sealer;
  clock: Clock;
  logger: Logger;
  chains: Chain[];
  /** Whether new bills and payments are in test money. Stored ones record this themselves. */
  testMoney: boolean;
  localChain: boolean;
  minuteMs: number;
}

export function requireChain({ chains }: CommerceContext, network: string): Chain {
  const chain = chains.find((candidate) => candidate.network === network);
  if (chain) return chain;
  throw new AgentComputerError(
    'chain_unavailable',
    `This server is not set up for ${nameNetwork(network)}: add it and restart.`,
  );
}

/** Whether a payment was test money on a chain that this server no longer uses, where nothing can be looked up. */
export function isFromOldTestChain(
  context: CommerceContext,
  payment: Pick<CommerceContext, 'testMoney' | 'localChain'> & { network: string },
): boolean {
  const isHere =
    payment.localChain === context.localChain && context.chains.some(({ network }) => network === payment.network);
  return payment.testMoney && !isHere;
}
