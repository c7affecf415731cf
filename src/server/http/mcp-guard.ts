import type { MiddlewareHandler } from 'hono';
import { KEY_SCOPES } from '../../accounts/oauth/tokens.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { isLoopback } from './host-check.ts';
import type { Services } from './services.ts';

/** Adds what MCP asks of HTTP: a check of the origin, and with every 401 the place where a client can sign in. */
export function mcpGuard({ url, settings }: Services): MiddlewareHandler {
  const origins = [url, ...settings.allowOrigin];
  const isAllowed = (origin: string): boolean =>
    origins.includes(origin) || (URL.canParse(origin) && isLoopback(new URL(origin).hostname));
  const challenge = `resource_metadata="${url}/.well-known/oauth-protected-resource/mcp", scope="${KEY_SCOPES.join(' ')}"`;
  return async (c, next) => {
    const origin = c.req.header('origin');
    // A page that holds a credential was given it, so it is no stranger using a visitor's browser.
    const hasCredential = c.req.header('authorization') !== undefined;
    if (origin && !hasCredential && !isAllowed(origin))
      throw new AgentComputerError('forbidden', 'A page on another site needs a key for /mcp, or --allow-origin.');
    await next();
    if (c.res.status !== 401) return;
    c.res.headers.set('WWW-Authenticate', `Bearer ${hasCredential ? 'error="invalid_token", ' : ''}${challenge}`);
  };
}
