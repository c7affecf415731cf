import type { Clock } from '../../protocol/clock.ts';
import { Turns } from '../../protocol/turns.ts';
import { type EvmNetwork, LOCAL_REGISTRIES } from '../chains/networks.ts';
import { startAnvil } from './anvil.ts';
import { openJournal } from './journal.ts';
import { RpcError, serveRpc } from './rpc-server.ts';
import { IDENTITY_REGISTRY_BYTECODE } from './test-identity-registry.ts';
import { REPUTATION_REGISTRY_BYTECODE } from './test-reputation-registry.ts';
import { TEST_USDC_BYTECODE } from './test-usdc.ts';

const WRITES = ['eth_sendRawTransaction', 'anvil_setBalance', 'anvil_setCode'];
const READS = /^(eth_(?!send|sign)|net_|web3_)/;
/** Simulations and expiry go by the newest block's time, so it may not fall further behind than this. */
const STALE_S = 5;

interface Change {
  timeS: number;
  method: string;
  params: unknown[];
}

export interface EvmNode {
  url: string;
  call(method: string, params: unknown[]): Promise<unknown>;
  close(): Promise<void>;
}

/** A short string in ABI form: offset, length, text. By hand, so that the chain can start while viem loads. */
function stringArgument(text: string): string {
  const word = (value: number): string => value.toString(16).padStart(64, '0');
  return word(32) + word(text.length) + Buffer.from(text).toString('hex').padEnd(64, '0');
}

/**
 * Anvil with test USDC, behind a front that journals every change. Anvil's own state file is written only now and then,
 * so after SIGKILL it would forget payments that the ledger remembers.
 */
export async function startEvmNode(
  journalPath: string,
  { chainId, usdc, domain }: EvmNetwork,
  clock: Clock,
): Promise<EvmNode> {
  const nowS = (): number => Math.floor(clock.now() / 1000);
  const { journal, entries } = openJournal<Change>(journalPath);
  let headS = entries[0]?.timeS ?? nowS();
  const anvil = await startAnvil(chainId, headS).catch((error) => {
    journal.close();
    throw error;
  });
  const turns = new Turns();

  async function mine(timeS: number): Promise<void> {
    headS = Math.max(headS, timeS);
    await anvil.call('evm_mine', [headS]);
  }

  async function apply({ timeS, method, params }: Change): Promise<unknown> {
    const result = await anvil.call(method, params);
    await mine(timeS);
    return result;
  }

  async function call(method: string, params: unknown[]): Promise<unknown> {
    if (WRITES.includes(method)) {
      return turns.take(() => {
        const change = { timeS: Math.max(headS, nowS()), method, params };
        journal.append(change);
        return apply(change);
      });
    }
    if (!READS.test(method)) throw new RpcError(-32_601, `The local chain does not offer ${method}.`);
    if (nowS() - headS >= STALE_S) await turns.take(() => mine(nowS()));
    return anvil.call(method, params);
  }

  async function stop(): Promise<void> {
    await turns.take(anvil.close);
    journal.close();
  }

  try {
    const contracts = [
      [usdc, TEST_USDC_BYTECODE + stringArgument(domain.name)],
      [LOCAL_REGISTRIES.identity, IDENTITY_REGISTRY_BYTECODE],
      [LOCAL_REGISTRIES.reputation, REPUTATION_REGISTRY_BYTECODE],
    ];
    for (const [address, data] of contracts) {
      await anvil.call('anvil_setCode', [address, await anvil.call('eth_call', [{ data }, 'latest'])]);
    }
    for (const change of entries) {
      // What anvil turned down the first time, it turns down again.
      await apply(change).catch((error) => error instanceof RpcError || Promise.reject(error));
    }
    const server = await serveRpc(call);
    return { url: server.url, call, close: () => server.close().then(stop) };
  } catch (error) {
    await stop();
    throw error;
  }
}
