import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { AgentComputerError } from '../../base/errors.ts';
import { canonicalHost } from '../../guard/address-policy.ts';
import type { Services } from './services.ts';

export function isLoopback(host: string): boolean {
  const name = canonicalHost(host);
  return name === 'localhost' || name === '::1' || (isIP(name) === 4 && name.startsWith('127.'));
}

/**
 * Refuses names that the operator did not give. A site can point its own name at this server (DNS rebinding) and
 * would then be same-origin with it. An address cannot be rebound, so addresses pass.
 */
export function hostCheck({ url, settings }: Services): MiddlewareHandler {
  const names = new Set(['localhost', canonicalHost(settings.host), canonicalHost(new URL(url).hostname)]);
  return (c, next) => {
    const host = canonicalHost(new URL(c.req.url).hostname);
    if (names.has(host) || isIP(host)) return next();
    const message = `This server does not answer to the name ${host}. The operator can set it with --public-url.`;
    throw new AgentComputerError('forbidden', message);
  };
}
