import type { Clock } from '../../base/clock.ts';
import { Mutex } from '../../base/mutex.ts';
import { type EvmNetwork, LOCAL_REGISTRIES } from '../chains/networks.ts';
import { type Anvil, startAnvil } from './anvil.ts';
import { openJournal } from './journal.ts';
import { RpcError, serveRpc } from './rpc-server.ts';
import { IDENTITY_REGISTRY_BYTECODE } from './test-identity-registry.ts';
import { REPUTATION_REGISTRY_BYTECODE } from './test-reputation-registry.ts';
import { TEST_USDC_BYTECODE } from './test-usdc.ts';

const WRITES = ['eth_sendRawTransaction', 'anvil_setBalance', 'anvil_setCode'];
const READS = /^(eth_(?!send|sign)|net_|web3_)/;
/** Simulations and expiry go by the newest block's time, so it may not fall further behind than this. */
const STALE_S = 2;

interface Change {
  timeS: number;
  method: string;
  params: unknown[];
}

/** Encodes a short string as an ABI argument: offset, length and text. It avoids viem, which is still loading. */
function stringArgument(text: string): string {
  const word = (value: number): string => value.toString(16).padStart(64, '0');
  return word(32) + word(text.length) + Buffer.from(text).toString('hex').padEnd(64, '0');
}

export async function installContracts(anvil: Anvil, { usdc, domain }: EvmNetwork): Promise<void> {
  const contracts = [
    [usdc, TEST_USDC_BYTECODE + stringArgument(domain.name)],
    [LOCAL_REGISTRIES.identity, IDENTITY_REGISTRY_BYTECODE],
    [LOCAL_REGISTRIES.reputation, REPUTATION_REGISTRY_BYTECODE],
  ];
  for (const [address, data] of contracts) {
    await anvil.call('anvil_setCode', [address, await anvil.call('eth_call', [{ data }, 'latest'])]);
  }
}

/**
 * Starts anvil with test USDC, behind a proxy that journals every change. Anvil writes its own state file only now and
 * then, so after SIGKILL it would forget payments that the ledger remembers.
 */
export async function startEvmNode(journalPath: string, network: EvmNetwork, clock: Clock) {
  const nowS = (): number => Math.floor(clock.now() / 1000);
  const { journal, entries } = await openJournal<Change>(journalPath);
  const mutex = new Mutex();
  let headS = 0;
  let anvil: Anvil;
  let isClosed = false;

  async function mine(chain: Anvil, timeS: number): Promise<void> {
    const blockS = Math.max(headS, timeS);
    await chain.call('evm_mine', [blockS]);
    // Only now is the head fresh: a read that arrived meanwhile must wait for the block.
    headS = blockS;
  }

  async function apply(chain: Anvil, { timeS, method, params }: Change): Promise<unknown> {
    const result = await chain.call(method, params);
    await mine(chain, timeS);
    return result;
  }

  async function startWith(history: Change[]): Promise<Anvil> {
    headS = history[0]?.timeS ?? nowS();
    const chain = await startAnvil(network.chainId, headS);
    try {
      await installContracts(chain, network);
      for (const change of history) {
        // A change that anvil refused when it was journalled is refused again on replay.
        await apply(chain, change).catch((error) => error instanceof RpcError || Promise.reject(error));
      }
      return chain;
    } catch (error) {
      await chain.close();
      throw error;
    }
  }

  /** Restarts anvil. Call this inside the mutex. The proxy keeps its port, so the chain's URL stays the same. */
  async function replace(lost: Anvil, history: () => Promise<Change[]>): Promise<void> {
    if (isClosed) throw new Error('The local chain has been closed.');
    if (anvil !== lost) return;
    await lost.close();
    anvil = await startWith(await history());
  }

  async function write(method: string, params: unknown[]): Promise<unknown> {
    const change = { timeS: Math.max(headS, nowS()), method, params };
    await journal.append(change);
    return apply(anvil, change).catch(async (error) => {
      if (error instanceof RpcError) throw error;
      await replace(anvil, async () => (await journal.read()).slice(0, -1));
      return apply(anvil, change);
    });
  }

  async function read(method: string, params: unknown[]): Promise<unknown> {
    const isStale = (): boolean => nowS() - headS >= STALE_S;
    if (isStale()) await mutex.run(async () => isStale() && (await mine(anvil, nowS())));
    return anvil.call(method, params);
  }

  /** An `RpcError` is anvil's own answer. Any other failure means that anvil has died, so it is restarted. */
  async function call(method: string, params: unknown[]): Promise<unknown> {
    if (WRITES.includes(method)) return mutex.run(() => write(method, params));
    if (!READS.test(method)) throw new RpcError(-32_601, `The local chain does not offer ${method}.`);
    const asked = anvil;
    return read(method, params).catch(async (error) => {
      if (error instanceof RpcError) throw error;
      await mutex.run(() => replace(asked, journal.read));
      return read(method, params);
    });
  }

  async function stop(): Promise<void> {
    isClosed = true;
    await mutex.run(async () => anvil?.close());
    await journal.close();
  }

  try {
    anvil = await startWith(entries);
    const server = await serveRpc(call);
    return { url: server.url, call, close: () => server.close().then(stop) };
  } catch (error) {
    await stop();
    throw error;
  }
}
