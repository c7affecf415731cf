import { afterAll } from 'vitest';
import { systemClock } from '../../../src/base/clock.ts';
import { EVM_NETWORKS, LOCAL_SOLANA, SOLANA_NETWORKS } from '../../../src/commerce/chains/networks.ts';
import { startRoughEvm } from './evm.ts';
import { seededRandom, startProvider } from './provider.ts';
import { startRoughSolana } from './solana.ts';

export { FAILURE_NAMES } from './provider.ts';

/** A bad day on each network: every fault that payments must get through. */
export const ROUGH = {
  evm: {
    ...{ failRate: 0.2, blockMs: 2000, dropRate: 0.1, reorgRate: 0.05 },
    ...{ lagBlocks: 2, lagRate: 0.2, omitsPool: true, logRange: 5, flashblocks: true },
  },
  solana: {
    ...{
      failRate: 0.2,
      confirmMs: 800,
      finalityMs: 13_000,
      blockhashMs: 30_000,
      dropRate: 0.2,
      forkRate: 0.05,
      leastPrice: 0,
    },
    ...{ lagSlots: 3, lagRate: 0.2, hasV1: true },
  },
};

const closers = [];

afterAll(() => Promise.all(closers.splice(0).map((close) => close())));

async function serve(start, network, name, { clock, seed }, given) {
  const random = seededRandom(seed);
  const faults = { ...given };
  const { answer, operatorKey, close, ...controls } = await start(network, clock, random, faults);
  async function addProvider(own = {}) {
    const provider = await startProvider(answer, random, own);
    closers.push(provider.close);
    return provider;
  }
  closers.push(close);
  const [{ url, calls }, clean] = [await addProvider(faults), await addProvider()];
  return {
    ...controls,
    network: network.network,
    /** For `openCommerce`. The key is one that nothing else uses. */
    settings: { network: name, rpcUrls: [url], operatorKey },
    url,
    calls,
    /** The same chain through a provider that has no faults, for payers and for a test's own checks. */
    rpcUrl: clean.url,
    /** Starts one more URL for this chain, with faults of its own. */
    addProvider,
    /** Replaces the faults of the chain and of its first URL. With none, the network is perfect. */
    set(next = {}) {
      for (const key of Object.keys(faults)) delete faults[key];
      Object.assign(faults, next);
    },
  };
}

/**
 * Anvil and litesvm behind the faults of real providers. `provider.ts`, `evm-blocks.ts`, `evm.ts` and `solana.ts` list
 * the faults. The seed decides which calls they strike.
 */
export async function startRoughNetwork({ seed = 1, clock = systemClock, mainnet = false, faults = {} } = {}) {
  const evmName = mainnet ? 'base' : 'base-sepolia';
  const [solanaName, solanaNetwork] = mainnet ? ['mainnet', SOLANA_NETWORKS.mainnet] : ['devnet', LOCAL_SOLANA];
  const [evm, solana] = await Promise.all([
    serve(startRoughEvm, EVM_NETWORKS[evmName], evmName, { clock, seed }, faults.evm),
    serve(startRoughSolana, solanaNetwork, solanaName, { clock, seed }, faults.solana),
  ]);
  return { evm, solana };
}
