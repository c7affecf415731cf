import type { Redis } from 'ioredis';
import { RateLimiterMemory, RateLimiterRedis, RateLimiterRes } from 'rate-limiter-flexible';
import { AgentComputerError } from '../base/errors.ts';

/** Many hirers can share one address, so it gets this many times a hirer's allowance. */
export const HIRERS_PER_ADDRESS = 4;

/** Whoever a request or a session is counted against. */
export interface Subject {
  kind: 'account' | 'payer' | 'address' | 'member';
  id: string;
}

/** Each counts one more, and throws `rate_limited` if that is too many for this minute. */
export type RateLimits = Record<'countRequest' | 'countHire', (subject: Subject) => Promise<void>>;

export function createRateLimits(
  rates: { requestsPerMinute: number; hiresPerMinute: number },
  redis?: Redis,
): RateLimits {
  const byHirer = perMinute('hires', rates.hiresPerMinute, redis);
  const byAddress = perMinute('hires', rates.hiresPerMinute * HIRERS_PER_ADDRESS, redis);
  return {
    countRequest: perMinute('requests', rates.requestsPerMinute, redis),
    countHire: (subject) => (subject.kind === 'address' ? byAddress : byHirer)(subject),
  };
}

function perMinute(what: string, points: number, redis: Redis | undefined): (subject: Subject) => Promise<void> {
  const rate = { points, duration: 60 };
  // While Redis is down, each node counts for itself.
  const own = new RateLimiterMemory(rate);
  const keyPrefix = `agent-computer:${what}`;
  const limiter = redis ? new RateLimiterRedis({ ...rate, keyPrefix, storeClient: redis, insuranceLimiter: own }) : own;
  return async ({ kind, id }) => {
    await limiter.consume(`${kind} ${id}`).catch((refusal) => {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      const retryAfterS = Math.ceil(refusal.msBeforeNext / 1000);
      const message = `This ${kind} may make ${points} ${what} a minute. Try again in ${retryAfterS} s.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS });
    });
  };
}
