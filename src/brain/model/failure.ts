import type { APICallError } from '@ai-sdk/provider';
import { hasCode, messageOf } from '../../base/errors.ts';
import { isRecord, parseJson } from '../../base/json.ts';
import { readProviderWords } from './provider-words.ts';

export interface Failure {
  /**
   * `overloaded` calls for patience, `passing` for a few more tries, `too_long` for a smaller request, `rejected` for
   * a different one, and `final` for none. `unreachable` is an outage only if the model has answered before.
   */
  kind: 'overloaded' | 'unreachable' | 'passing' | 'too_long' | 'rejected' | 'final';
  reason: string;
  retryAfterMs?: number;
  /** What the provider's words blame for a rejection. */
  blames?: 'pictures' | 'demand';
}

type CallError = Partial<Pick<APICallError, 'statusCode' | 'responseHeaders' | 'responseBody' | 'isRetryable'>>;

const TOO_LONG =
  /context[ _](length|size|window|limit)|(prompt|input) is too long|input token count|too many (input )?tokens|reduce the length/i;
const NO_PICTURES = /image[ _](input|url)|support (for )?(image|vision)|multimodal|mmproj/i;
const NO_DEMAND = /tool[ _]?choice/i;
/** The model wrote a call that its own server could not read, and may do better next time. */
const GARBLED_CALL = /tool_use_failed|output_parse_failed|(error parsing|failed to parse) tool call/i;
const NO_MONEY = /insufficient_quota|credit balance is too low/i;
const DAILY_QUOTA = /per[ -]?day/i;
const NOT_CONNECTED =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|bad port|certificate|SSL|outgoing proxy answered 4/i;
const WEB_PAGE = "the reply is a web page, and not in the provider's format. Check the base URL";
/** Providers quote a wrong key, whole or with a part of it masked. */
const LIKE_A_KEY = /\*{3}|[\w-](\.{3}|…)\w|(?=[\w-]*\d)[\w-]{32}/;

export function classifyFailure(error: unknown, now: number): Failure {
  if (hasCode(error, 'egress_denied')) {
    if (!error.detail?.isUnresolved) {
      return { kind: 'final', reason: 'its address is private. The operator can allow it with --allow-private' };
    }
    const remedy = 'The operator can allow it with --allow-private, or outside names with --allow-unresolved';
    return { kind: 'unreachable', reason: `its name does not resolve on this server. ${remedy}` };
  }
  const { statusCode, responseHeaders = {}, responseBody: body = '', isRetryable } = (error ?? {}) as CallError;
  const message = messageOf(error);
  if (statusCode === undefined) {
    if (!isRetryable) return { kind: 'final', reason: message };
    if (/wrong version number|packet length too long/.test(message))
      return { kind: 'unreachable', reason: 'its address does not speak TLS. Begin the base URL with http://' };
    return { kind: NOT_CONNECTED.test(message) ? 'unreachable' : 'overloaded', reason: message };
  }
  const status = statusCode < 300 ? findStatusInBody(body) : statusCode;
  if (status === undefined)
    return { kind: 'passing', reason: /^\s*</.test(body) ? WEB_PAGE : "the reply is not in the provider's format" };
  if (status < 400) return { kind: 'final', reason: 'its address redirects. Give the final address as the base URL' };

  const words = readProviderWords(body) ?? message;
  // Google answers a wrong key with a 400.
  if (status === 401 || status === 403 || body.includes('API_KEY_INVALID')) {
    const keyless = words.replace(/\S+/g, (word) => (LIKE_A_KEY.test(word) ? '[key]' : word));
    const what = status === 403 ? 'access' : 'the key';
    return { kind: 'final', reason: `the provider refused ${what} (HTTP ${status}: ${keyless})` };
  }

  const reason = `HTTP ${status}: ${words}`;
  if (status === 429) {
    const askedMs = readRetryAfter(responseHeaders, now);
    // Google suggests a delay of seconds even when the quota comes back only tomorrow.
    if (NO_MONEY.test(body) || (DAILY_QUOTA.test(body) && askedMs === undefined)) {
      return { kind: 'final', reason: `its quota is spent (${reason})` };
    }
    return { kind: 'overloaded', reason, retryAfterMs: askedMs ?? readRetryInfo(body) };
  }
  if (GARBLED_CALL.test(body)) return { kind: 'passing', reason };
  if (status === 413 || TOO_LONG.test(words)) return { kind: 'too_long', reason };
  // OpenRouter says these two with a 404, and local servers with a 500.
  if (status <= 500 && NO_PICTURES.test(words)) return { kind: 'rejected', reason, blames: 'pictures' };
  if (status <= 500 && NO_DEMAND.test(words)) return { kind: 'rejected', reason, blames: 'demand' };
  if (status === 404) return { kind: 'final', reason: `check the model's name and base URL (${reason})` };
  if (NO_MONEY.test(body)) return { kind: 'final', reason };
  // 498 is Groq's status for a lack of capacity.
  if (status < 500 && ![408, 409, 498].includes(status)) return { kind: 'rejected', reason };
  return { kind: 'overloaded', reason, retryAfterMs: readRetryAfter(responseHeaders, now) ?? readRetryInfo(body) };
}

/** Whether the pictures in a request may be why it failed. An overload never says so. */
export function mayBlamePictures({ kind, blames }: Failure): boolean {
  return kind === 'too_long' || (kind === 'rejected' && blames !== 'demand');
}

/** OpenRouter sends its 200 before the model has answered, so a later failure has its status in the body. */
function findStatusInBody(body: string): number | undefined {
  const reply = parseJson(body);
  if (!isRecord(reply) || !isRecord(reply.error)) return undefined;
  const code = Number(reply.error.code);
  return code >= 400 && code < 600 ? code : 502;
}

function readRetryAfter(headers: Record<string, string>, now: number): number | undefined {
  const retryAfter = headers['retry-after'] ?? '';
  const candidates = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    Number.parseFloat(retryAfter) * 1000,
    Date.parse(retryAfter) - now,
  ];
  return candidates.find((ms) => ms >= 0);
}

/** Google sends no header, but a RetryInfo in the body. */
function readRetryInfo(body: string): number | undefined {
  const seconds = /"retryDelay":\s*"(\d+(?:\.\d+)?)s"/.exec(body)?.[1];
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}
