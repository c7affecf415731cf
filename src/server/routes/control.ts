import { z } from 'zod';
import type { Credential } from '../../identity/credentials.ts';
import type { Actor } from '../../protocol/control.ts';
import { AgentComputerError } from '../../protocol/errors.ts';
import { IsoTime } from '../../protocol/fields.ts';
import { newControlLink } from '../../sessions/control-links.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';
import { Fence } from './driving.ts';

const DAY_S = 86_400;

const TokenRequest = z.strictObject({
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

const personOf = ({ id }: Credential): Actor => ({ kind: 'person', id });

export function controlRoutes(services: Services): Route[] {
  const { sessions, credentials } = services;
  const controlOf = (id: string) => sessions.requireOpen(id).live().control;

  async function issueToken(sessionId: string, { scopes, ttlS }: z.output<typeof TokenRequest>): Promise<Response> {
    const grant = { kind: 'token', for: { sessionId }, scopes, ttlMs: ttlS * 1000 } as const;
    const { id, secret, expiresAt } = await credentials.issue(grant);
    return Response.json({ id, token: secret, scopes, expiresAt }, { status: 201 });
  }

  return [
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/control',
        summary: 'Take over as a person; with your `fence`, keep the grant from expiring',
        access: 'control',
        body: z.strictObject({ fence: Fence.optional() }),
        answers: { 200: z.object({ fence: z.int() }) },
      },
      async ({ c, record, credential, body: { fence } }) => {
        const control = controlOf(record.id);
        if (fence === undefined) return c.json({ fence: await control.takeOver(personOf(credential)) });
        if (control.renew(personOf(credential), fence)) return c.json({ fence });
        throw new AgentComputerError('stale_fence', 'You no longer hold control. Take over again.');
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/sessions/:id/control',
        summary: 'Hand control back',
        access: 'control',
        query: z.object({ fence: Fence }),
        answers: { 200: z.object({}) },
      },
      async ({ c, record, credential, query }) => {
        await controlOf(record.id).handBack(personOf(credential), query.fence);
        return c.json({});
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
      ({ record, body }) => issueToken(record.id, body),
    ),
    route(
      {
        method: 'delete',
        path: '/api/sessions/:id/tokens/:tokenId',
        summary: 'Revoke a token, and close its streams',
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
        answers: { 201: z.object({ controlUrl: z.string(), expiresAt: IsoTime }) },
      },
      async ({ c, record }) => c.json(await newControlLink(services, sessions.requireOpen(record.id).record.id), 201),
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
      async ({ body }) => {
        const sessionId = (await credentials.redeem(body.ticket, 'sessionId'))?.sessionId;
        if (sessionId) return issueToken(sessionId, { scopes: ['control'], ttlS: DAY_S });
        throw new AgentComputerError(
          'unauthorized',
          'This control link was used or has expired. Ask the hirer for a new one.',
        );
      },
    ),
  ];
}
