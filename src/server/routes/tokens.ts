import { z } from 'zod';
import { parentOf } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { SessionToken } from '../../protocol/account.ts';
import { IsoTime, storableText } from '../../protocol/fields.ts';
import { issueControlLink } from '../../sessions/control-links.ts';
import { ID_CURSOR, Next, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const DAY_S = 86_400;

const TokenRequest = z.strictObject({
  name: storableText(100).optional().describe('To tell it by in the list'),
  scopes: z
    .array(z.enum(['watch', 'control']))
    .min(1)
    .max(2)
    .default(['watch']),
  ttlS: z
    .int()
    .min(1)
    .max(30 * DAY_S)
    .default(3600),
});

const Token = z.object({ id: z.string(), token: z.string(), scopes: z.array(z.string()), expiresAt: IsoTime });

/** The tokens and links that open one session. */
export function tokenRoutes(services: Services): Route[] {
  const { sessions, credentials } = services;
  return [
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/tokens',
        summary: "The session's tokens and unused links, without their secrets",
        access: 'own',
        query: pageQuery(ID_CURSOR),
        answers: { 200: z.object({ tokens: z.array(SessionToken), next: Next }) },
      },
      async ({ c, record, query }) => {
        const { rows, next } = await paged(query, (limit, cursor) => credentials.listTokens(record.id, limit, cursor));
        return c.json({ tokens: rows, next });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/tokens',
        summary: 'Make a watch or control token for one of your own users',
        access: 'own',
        body: TokenRequest,
        answers: { 201: Token },
      },
      async ({ c, record, credential, body: { name, scopes, ttlS } }) => {
        const terms = { name, scopes, ttlMs: ttlS * 1000, parent: parentOf(credential) };
        const { id, secret, expiresAt } = await credentials.issue({
          kind: 'token',
          for: { sessionId: record.id },
          ...terms,
        });
        return c.json({ id, token: secret, scopes, expiresAt }, 201);
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/sessions/:id/tokens/:tokenId',
        summary: 'Revoke a token or a link with all that were made with it, and close their streams',
        access: 'own',
        answers: { 204: null },
      },
      async ({ c, record }) => {
        if (await credentials.revoke(c.req.param('tokenId') ?? '', { sessionId: record.id })) return c.body(null, 204);
        throw new AgentComputerError('not_found', 'This session has no such token.');
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/control-links',
        summary: 'Make a single-use link with which a person can take over',
        access: 'own',
        answers: { 201: z.object({ id: z.string(), controlUrl: z.string(), expiresAt: IsoTime }) },
      },
      async ({ c, record, credential }) =>
        c.json(await issueControlLink(services, sessions.requireOpen(record.id).record.id, parentOf(credential)), 201),
    ),
    route(
      {
        method: 'post',
        path: '/api/tickets',
        summary: "Exchange a control link's ticket for a control token",
        access: 'public',
        body: z.strictObject({ ticket: z.string().max(200) }),
        answers: { 201: Token },
      },
      async ({ c, body }) => {
        const token = await credentials.redeemControlLink(body.ticket, DAY_S * 1000);
        if (token)
          return c.json({ id: token.id, token: token.secret, scopes: ['control'], expiresAt: token.expiresAt }, 201);
        throw new AgentComputerError(
          'unauthorized',
          'This control link was used or has expired. Ask the hirer for a new one.',
        );
      },
    ),
  ];
}
