import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Findings } from './chain.ts';
import { NodeError, requestRpc } from './rpc-request.ts';
import { chainUnavailable } from './unavailable.ts';

const MAX_ATTEMPTS = 7;
/** No attempt begins later than this after the first. */
const PATIENCE_MS = 8000;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 2000;
const MAX_REST_MS = 60_000;
/** A node that failed is asked last for this long. */
const DISTRUST_MS = 30_000;
const METHOD_NOT_FOUND = -32_601;

export type RpcCall = (method: string, params?: unknown) => Promise<unknown>;

export interface NodePoolOptions {
  network: string;
  /** In order of preference. */
  urls: string[];
  clock: Clock;
  /** Whether an error is the chain's answer to the call, such as a revert. Every other error is the node's trouble. */
  isAnswer(method: string, error: NodeError): boolean;
  /** Returns the CAIP-2 id of the network that a node serves. */
  identify(call: RpcCall): Promise<string>;
}

export interface NodePool {
  /** Throws a `NodeError` that `isAnswer` accepts, or else `chain_unavailable`. */
  call: RpcCall;
  /** The same for each node alone. */
  each: RpcCall[];
  check(): Promise<Findings>;
}

interface Node {
  url: URL;
  /** Undefined until the node has said. */
  serves?: string;
  failedAt: number;
  failuresInRow: number;
  /** After a rate limit, no call goes to the node before this time. */
  restsUntil: number;
}

/** The random part keeps callers that failed together from coming back together. */
function backoffMs(failures: number): number {
  return Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1)) * (0.75 + Math.random() / 2);
}

/** Spreads calls over a network's nodes: the first that works is used, and trouble is retried with backoff. */
export function createNodePool({ network, urls, clock, isAnswer, identify }: NodePoolOptions): NodePool {
  const nodes = urls.map((url): Node => ({ url: new URL(url), failedAt: 0, failuresInRow: 0, restsUntil: 0 }));

  async function requireNetwork(node: Node): Promise<void> {
    node.serves ??= await identify((method, params) => requestRpc(node.url, method, params));
    if (node.serves !== network) throw new NodeError(`it serves ${nameNetwork(node.serves)}`);
  }

  function choose(among: Node[]): Node {
    const now = clock.now();
    const rest = (node: Node): number => Math.max(now, node.restsUntil);
    const distrust = (node: Node): number => Math.max(now - DISTRUST_MS, node.failedAt);
    const [best] = among.toSorted((one, other) => rest(one) - rest(other) || distrust(one) - distrust(other));
    if (!best) throw new TypeError('A network has at least one node.');
    return best;
  }

  function noteFailure(node: Node, { isRateLimit, retryAfterMs }: NodeError): void {
    node.failedAt = clock.now();
    node.failuresInRow++;
    const restMs = retryAfterMs || (isRateLimit ? backoffMs(node.failuresInRow) : 0);
    node.restsUntil = Math.max(node.restsUntil, node.failedAt + Math.min(restMs, MAX_REST_MS));
  }

  async function retry<Result>(among: Node[], method: string, work: (node: Node) => Promise<Result>): Promise<Result> {
    const giveUpAt = clock.now() + PATIENCE_MS;
    const tried = new Set<Node>();
    let trouble = 'it asked for a pause';
    let isRepeat = false;
    for (let failures = 0; failures < MAX_ATTEMPTS; failures++) {
      const node = choose(among);
      const waitMs = Math.max(node.restsUntil - clock.now(), tried.has(node) ? backoffMs(failures) : 0);
      if (clock.now() + waitMs > giveUpAt) break;
      if (waitMs > 0) await clock.sleep(waitMs);
      tried.add(node);
      try {
        const result = await work(node);
        node.failuresInRow = 0;
        return result;
      } catch (thrown) {
        const error = thrown instanceof NodeError ? thrown : new NodeError('its answer is malformed');
        if (!error.isRateLimit && isAnswer(method, error)) throw Object.assign(error, { isRepeat });
        noteFailure(node, error);
        trouble = error.isRateLimit ? "it limits this server's calls" : error.message;
        isRepeat ||= !error.isRateLimit;
      }
    }
    const retryAfterS = Math.max(5, Math.ceil((choose(among).restsUntil - clock.now()) / 1000));
    throw chainUnavailable(`The node of ${nameNetwork(network)} did not answer (${trouble}).`, retryAfterS);
  }

  const callAmong =
    (among: Node[]): RpcCall =>
    (method, params) =>
      retry(among, method, async (node) => {
        await requireNetwork(node);
        return requestRpc(node.url, method, params);
      });

  async function check(): Promise<Findings> {
    const findings: Findings = { faults: [], troubles: [] };
    async function checkNode(node: Node, index: number): Promise<void> {
      // A node is named by its place, because even its host name may hold a key.
      const name = `RPC URL ${index + 1} of ${nameNetwork(network)}`;
      try {
        const serves = await retry<string>([node], '', () =>
          identify((method, params) => requestRpc(node.url, method, params)).catch((error) =>
            error?.code === METHOD_NOT_FOUND ? 'another kind of chain' : Promise.reject(error),
          ),
        );
        node.serves = serves;
        if (serves !== network)
          findings.faults.push(`${name} serves ${nameNetwork(serves)}: give one for ${nameNetwork(network)}.`);
      } catch (error) {
        findings.troubles.push(messageOf(error).replace(`The node of ${nameNetwork(network)}`, name));
      }
    }
    await Promise.all(nodes.map(checkNode));
    return findings;
  }

  return { call: callAmong(nodes), each: nodes.map((node) => callAmong([node])), check };
}
