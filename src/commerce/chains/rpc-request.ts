import { z } from 'zod';
import { parseJson } from '../../base/json.ts';
import { boundedBytes } from '../../guard/bounded-bytes.ts';
import { findCause, summarizeError } from './unavailable.ts';

const TIMEOUT_MS = 6000;
const MAX_ANSWER_BYTES = 10_000_000;
/** A part of a URL that is this long may be a key. */
const KEY_CHARS = 12;
const RATE_LIMIT = /rate.?limit|too many requests|request limit|per second|capacity|quota/i;

const Answer = z.object({
  result: z.unknown().optional(),
  error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }).nullish(),
});

/** Whatever came back from a node in place of a result. */
export class NodeError extends Error {
  /** The JSON-RPC code, if the node answered in JSON-RPC. */
  code: number | undefined;
  data: unknown;
  isRateLimit = false;
  retryAfterMs = 0;
  /** An earlier attempt at the same call may have been carried out. */
  isRepeat = false;
}

/** Turns the chain's own refusal of a call into a value. A node's trouble is thrown on. */
export function catchAnswer(error: unknown): NodeError {
  const answer = findCause(error, NodeError);
  if (answer) return answer;
  throw error;
}

/** A provider may quote the URL that it was called at, or the key alone. */
function withoutKeys(text: string, url: URL): string {
  const parts = [url.username, url.password, ...url.pathname.split('/'), ...url.searchParams.values()];
  const keys = parts.filter((part) => part.length >= KEY_CHARS);
  return summarizeError(keys.reduce((left, key) => left.replaceAll(key, 'its key'), text));
}

function readRetryAfter(header: string | null): number {
  const ms = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now();
  return Math.max(ms || 0, 0);
}

async function post(url: URL, body: string): Promise<{ response: Response; text: string }> {
  // `fetch` refuses a URL that holds a user and password.
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
  const headers = { 'content-type': 'application/json', ...(login !== 'Og==' && { authorization: `Basic ${login}` }) };
  const target = url.origin + url.pathname + url.search;
  const response = await fetch(target, { method: 'POST', headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const tooLarge = (): Error => new Error(`the response size is over ${MAX_ANSWER_BYTES} bytes`);
  return { response, text: (await boundedBytes(response.body, MAX_ANSWER_BYTES, tooLarge)).toString() };
}

/** Makes one JSON-RPC call, once. Throws only `NodeError`. */
export async function requestRpc(url: URL, method: string, params: unknown): Promise<unknown> {
  const asNumber = (_key: string, value: unknown): unknown => (typeof value === 'bigint' ? Number(value) : value);
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: params ?? [] }, asNumber);
  const { response, text } = await post(url, body).catch((error) => {
    throw new NodeError(withoutKeys(error.cause?.code ?? summarizeError(error), url));
  });
  const { result, error } = Answer.safeParse(parseJson(text)).data ?? {};
  if (response.ok && !error && result !== undefined) return result;
  const words = error?.message ?? (response.ok ? 'its answer is not JSON-RPC' : `HTTP ${response.status}`);
  throw Object.assign(new NodeError(withoutKeys(words, url)), {
    code: error?.code,
    data: error?.data,
    // A revert's text is written by the payer's contract, which must not be able to make a node rest.
    isRateLimit: response.status === 429 || (RATE_LIMIT.test(words) && !/revert|simulation/i.test(words)),
    retryAfterMs: readRetryAfter(response.headers.get('retry-after')),
  });
}
