import type { APICallError } from '@ai-sdk/provider';
import { hasCode, messageOf } from '../../base/errors.ts';

/** `passing` calls for a retry, `too_long` for a smaller request, `rejected` for a different one, `final` for none. */
export interface Failure {
  kind: 'passing' | 'too_long' | 'rejected' | 'final';
  reason: string;
  retryAfterMs?: number;
}

type CallError = Partial<Pick<APICallError, 'statusCode' | 'responseHeaders' | 'responseBody' | 'isRetryable'>>;

const TOO_LONG = /context[ _](length|size|window)|prompt is too long|input token count|too many tokens/i;

export function classifyFailure(error: unknown, now: number): Failure {
  if (hasCode(error, 'egress_denied')) {
    return { kind: 'final', reason: 'its address is private. The operator can allow it with --allow-private' };
  }
  const { statusCode, responseHeaders = {}, responseBody = '', isRetryable } = (error ?? {}) as CallError;
  const message = messageOf(error);
  if (statusCode === undefined) return { kind: isRetryable ? 'passing' : 'final', reason: message };

  // Providers quote part of a wrong key, so their own words are left out. Google answers one with a 400.
  if (statusCode === 401 || statusCode === 403 || responseBody.includes('API_KEY_INVALID')) {
    return { kind: 'final', reason: `the provider refused the key (HTTP ${statusCode}). Check the key and its access` };
  }
  if (statusCode < 300) return { kind: 'passing', reason: "the reply is not in the provider's format" };
  if (statusCode < 400)
    return { kind: 'final', reason: 'its address redirects. Give the final address as the base URL' };

  const reason = `HTTP ${statusCode}: ${message}`;
  if (statusCode === 404) return { kind: 'final', reason: `check the model's name and base URL (${reason})` };
  if (responseBody.includes('insufficient_quota')) return { kind: 'final', reason };
  if (statusCode === 413 || (statusCode !== 429 && TOO_LONG.test(message))) return { kind: 'too_long', reason };
  if (!isRetryable) return { kind: 'rejected', reason };
  return { kind: 'passing', reason, retryAfterMs: retryAfterMs(responseHeaders, responseBody, now) };
}

function retryAfterMs(headers: Record<string, string>, body: string, now: number): number | undefined {
  const retryAfter = headers['retry-after'] ?? '';
  // Google sends no header, but a RetryInfo in the body.
  const retryDelay = /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? '';
  const candidates = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    Number.parseFloat(retryAfter) * 1000,
    Date.parse(retryAfter) - now,
    Number.parseFloat(retryDelay) * 1000,
  ];
  return candidates.find((ms) => ms >= 0);
}
