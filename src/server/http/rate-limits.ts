import { getConnInfo } from '@hono/node-server/conninfo';
import type { Context } from 'hono';
import type { Redis } from 'ioredis';
import ipaddr from 'ipaddr.js';
import { RateLimiterMemory, RateLimiterRedis, RateLimiterRes } from 'rate-limiter-flexible';
import { AgentComputerError } from '../../base/errors.ts';
import type { Settings } from '../config/settings.ts';

/** Many hirers can share one address, so it gets this many times a hirer's allowance. */
export const HIRERS_PER_ADDRESS = 4;

type Limit = (who: string) => Promise<void>;

/** While Redis is down, each node counts for itself. */
function perMinute(what: string, points: number, name: string, redis: Redis | undefined): Limit {
  const rate = { points, duration: 60 };
  const own = new RateLimiterMemory(rate);
  const keyPrefix = `agent-computer:${name}`;
  const limiter = redis ? new RateLimiterRedis({ ...rate, keyPrefix, storeClient: redis, insuranceLimiter: own }) : own;
  return async (who) => {
    await limiter.consume(who).catch((refusal) => {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      const retryAfterS = Math.ceil(refusal.msBeforeNext / 1000);
      const message = `This ${who.split(' ')[0]} may make ${points} ${what} a minute. Try again in ${retryAfterS} s.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS });
    });
  };
}

/** Only the operator's own proxies are believed, and they append: whatever stands further left, the client wrote. */
export function clientAddress(peer: string, forwardedFor: string | undefined, proxies: number): string {
  const hops = [...(forwardedFor?.split(',') ?? []), peer].map((hop) => hop.trim());
  const claimed = hops[Math.max(0, hops.length - 1 - proxies)] ?? peer;
  if (!ipaddr.isValid(claimed)) return peer;
  const address = ipaddr.process(claimed);
  // One subscriber has a whole /64.
  return address.kind() === 'ipv4' ? address.toString() : address.toNormalizedString().split(':', 4).join(':');
}

export interface RateLimits {
  addressOf(c: Context): string;
  requests: Limit;
  hires: Limit;
  hiresByAddress: Limit;
}

export function createRateLimits(settings: Settings, redis?: Redis): RateLimits {
  const { requestsPerMinute, hiresPerMinute, trustProxy } = settings;
  return {
    addressOf: (c) =>
      `address ${clientAddress(getConnInfo(c).remote.address ?? '', c.req.header('x-forwarded-for'), trustProxy)}`,
    requests: perMinute('requests', requestsPerMinute, 'requests', redis),
    hires: perMinute('hires', hiresPerMinute, 'hires', redis),
    hiresByAddress: perMinute('hires', hiresPerMinute * HIRERS_PER_ADDRESS, 'hires-by-address', redis),
  };
}
