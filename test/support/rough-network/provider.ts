import { json } from 'node:stream/consumers';
import { RpcError } from '../../../src/commerce/local/rpc-server.ts';
import { listen } from '../loopback.ts';

const rpcError = (code, message) => ({ error: { code, message } });

/** How a provider fails, by name: the status, the body and any headers. */
const FAILURES = {
  // Alchemy.
  'rate limit': [
    429,
    rpcError(
      429,
      'Your app has exceeded its compute units per second capacity. If you have retries enabled, you can safely ignore this message.',
    ),
  ],
  // Solana's public node.
  'retry after': [429, rpcError(429, 'Too many requests for a specific RPC call'), { 'retry-after': '1' }],
  // Base's public node, and QuickNode.
  'rate limit in JSON': [200, rpcError(-32_016, 'over rate limit')],
  'plan limit in JSON': [
    200,
    rpcError(
      -32_007,
      '15/second request limit reached - reduce calls per second or upgrade your account at quicknode.com',
    ),
  ],
  'no backend': [503, rpcError(-32_011, 'no backend is currently healthy to serve traffic')],
  'bad gateway': [502, '<html><head><title>502 Bad Gateway</title></head><body>cloudflare</body></html>'],
  // The call is carried out, and its answer never arrives.
  'lost reply': null,
};

export const FAILURE_NAMES = Object.keys(FAILURES);

/** An error that a provider sends with a status other than 200. */
export const withStatus = (status, error) => Object.assign(error, { status });

/** Returns numbers in [0, 1) that follow from the seed. */
export function seededRandom(seed) {
  let state = Math.imul(seed + 1, 2_654_435_761) >>> 0 || 1;
  return () => {
    state = (state ^ (state << 13)) >>> 0;
    state = (state ^ (state >>> 17)) >>> 0;
    state = (state ^ (state << 5)) >>> 0;
    return state / 2 ** 32;
  };
}

/**
 * One RPC URL of a chain. `answer(method, params, faults)` is the chain, and `faults` may be changed at any time. These
 * are the same on both chains:
 *
 * - `failRate`: the share of calls that fail, each in one of the ways that `failures` names (default: all);
 * - `failMethods`: a pattern that limits this to some methods;
 * - `failStreak`: the most times in a row that one call fails, for a test that may not meet an outage by chance.
 */
export async function startProvider(answer, random, faults) {
  const calls = [];

  const streaks = new Map();

  function pickFailure(method, params) {
    const { failRate = 0, failures = FAILURE_NAMES, failMethods = /./, failStreak = Number.POSITIVE_INFINITY } = faults;
    const call = JSON.stringify([method, params]);
    const streak = streaks.get(call) ?? 0;
    streaks.delete(call);
    if (!failMethods.test(method) || !failRate || random() >= failRate || streak >= failStreak) return undefined;
    streaks.set(call, streak + 1);
    return failures[Math.floor(random() * failures.length)];
  }

  async function carryOut(method, params) {
    try {
      return [200, { result: (await answer(method, params, faults)) ?? null }];
    } catch (error) {
      if (!(error instanceof RpcError)) return [500, rpcError(-32_603, error.message)];
      return [error.status ?? 200, { error: { code: error.code, message: error.message, data: error.data } }];
    }
  }

  const server = await listen(async (request, response) => {
    // A client that was killed leaves half a request.
    const { id, method, params = [] } = await json(request).catch(() => ({}));
    if (!method) return request.socket.destroy();
    const failure = pickFailure(method, params);
    calls.push({ method, params, failure });
    const [status, body, headers] = FAILURES[failure] ?? (await carryOut(method, params));
    if (failure === 'lost reply') return request.socket.destroy();
    const isPage = typeof body === 'string';
    response.writeHead(status, { 'content-type': isPage ? 'text/html' : 'application/json', ...headers });
    response.end(isPage ? body : JSON.stringify({ jsonrpc: '2.0', id, ...body }));
  });
  server.server.keepAliveTimeout = 120_000;

  return {
    // The path stands for an API key, which no message may show.
    url: `${server.url}/api-key`,
    faults,
    /** Every call so far, as `{method, params, failure}`. Empty it to count afresh. */
    calls,
    close: server.close,
  };
}
