import { formatExpiry, parentOf } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { TOKEN_ROUTES } from '../../protocol/api/sessions.ts';
import { issueControlLink } from '../../sessions/control-links.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';

const CONTROL_TOKEN_MS = 86_400_000;

export function tokenHandlers(services: Services): Handlers<typeof TOKEN_ROUTES> {
  const { sessions, credentials } = services;
  return {
    'GET /api/sessions/:id/tokens': async ({ record, query }) => {
      const { rows, next } = await paged(query, (limit, cursor) => credentials.listTokens(record.id, limit, cursor));
      return { tokens: rows, next };
    },

    'POST /api/sessions/:id/tokens': async ({ record, caller, body: { name, scopes, ttlS } }) => {
      const terms = { name, scopes, ttlMs: ttlS * 1000, parent: parentOf(caller.credential) };
      const token = await credentials.issue({ kind: 'token', for: { sessionId: record.id }, ...terms });
      return { id: token.id, token: token.secret, scopes, expiresAt: formatExpiry(token) };
    },

    'DELETE /api/sessions/:id/tokens/:tokenId': async ({ record, params }) => {
      if (await credentials.revoke(params.tokenId, { sessionId: record.id })) return;
      throw new AgentComputerError('not_found', 'This session has no such token.');
    },

    'POST /api/sessions/:id/control-links': ({ record, caller }) =>
      issueControlLink(services, sessions.requireOpen(record.id).record.id, parentOf(caller.credential)),

    'POST /api/tickets': async ({ body }) => {
      const token = await credentials.redeemControlLink(body.ticket, CONTROL_TOKEN_MS);
      if (token) return { id: token.id, token: token.secret, scopes: ['control'], expiresAt: formatExpiry(token) };
      const message = 'This control link was used or has expired. Ask the hirer for a new one.';
      throw new AgentComputerError('unauthorized', message);
    },
  };
}
