import { nameNetwork } from '../../protocol/tokens.ts';
import type { Findings } from './chain.ts';
import type { HostedFacilitator } from './hosted-facilitator.ts';
import type { NodePool } from './node-pool.ts';
import type { StatusWatch } from './status.ts';
import { unavailable } from './unavailable.ts';

/** An operator key that can pay for fewer payments than this has not been funded yet. */
const LEAST_PAYMENTS_AT_START = 100;

interface Parts {
  network: string;
  nodes: NodePool;
  hosted: HostedFacilitator | undefined;
  watch: StatusWatch;
  /** Returns a sentence for each token that is not what it should be. */
  checkChain(): Promise<string[]>;
}

/** Checks each RPC URL, the facilitator, the tokens and the operator's gas. */
export async function checkSetUp({ network, nodes, hosted, watch, checkChain }: Parts): Promise<Findings> {
  const [ofNodes, ofFacilitator] = await Promise.all([nodes.check(), hosted?.check()]);
  const faults = [...(ofFacilitator?.faults ?? []), ...ofNodes.faults];
  const troubles = [...(ofFacilitator?.troubles ?? []), ...ofNodes.troubles];
  if (faults.length > 0 || ofNodes.troubles.length === nodes.each.length) return { faults, troubles };
  try {
    faults.push(...(await checkChain()));
  } catch (error) {
    troubles.push(unavailable(`The node of ${nameNetwork(network)}`, error).message);
  }
  const { gas, obstacle } = await watch.status();
  if (obstacle?.cause === 'node_down') troubles.push(obstacle.message);
  if (gas?.warning && gas.paymentsLeft < LEAST_PAYMENTS_AT_START) troubles.push(gas.warning);
  return { faults, troubles: [...new Set(troubles)] };
}
