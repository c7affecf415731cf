import { z } from 'zod';
import { getOwnAgent } from '../../accounts/agents.ts';
import type { Credential } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { ApiKey, KeyScope } from '../../protocol/account.ts';
import { storableText } from '../../protocol/fields.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const MAX_KEYS = 200;
const AGENT_SCOPES: KeyScope[] = ['read', 'hire', 'diary'];

const KeyRequest = z.strictObject({
  name: storableText(100).optional(),
  scopes: z.array(KeyScope).min(1).max(KeyScope.options.length).default(['read', 'hire']),
  agentId: z.string().max(64).optional().describe("Makes it that agent's own key"),
  ttlS: z
    .int()
    .min(1)
    .max(10 * 365 * 86_400)
    .optional(),
});

/** A key gives away nothing that it does not have, neither a scope nor time. */
function grantableBy(maker: Credential, { scopes, agentId, ttlS }: z.output<typeof KeyRequest>): number | undefined {
  const allowed = maker.scopes.filter((scope) => !agentId || AGENT_SCOPES.includes(scope as KeyScope));
  const excess = scopes.find((scope) => !allowed.includes(scope));
  if (excess)
    throw new AgentComputerError('forbidden', `This key may have the scopes ${allowed.join(', ')}, but not ${excess}.`);
  const leftMs =
    maker.kind === 'key' && maker.expiresAt ? maker.expiresAt.getTime() - Date.now() : Number.POSITIVE_INFINITY;
  const ttlMs = Math.min(leftMs, (ttlS ?? Number.POSITIVE_INFINITY) * 1000);
  return Number.isFinite(ttlMs) ? ttlMs : undefined;
}

export function keyRoutes({ credentials, db }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/keys',
        summary: 'Your API keys, without their secrets',
        access: 'account',
        scope: 'admin',
        answers: { 200: z.object({ keys: z.array(ApiKey) }) },
      },
      async ({ c, accountId }) => c.json({ keys: await credentials.listKeys(accountId) }),
    ),
    route(
      {
        method: 'post',
        path: '/api/keys',
        summary: 'Make an API key. Its secret is shown this once',
        access: 'account',
        body: KeyRequest,
        answers: { 201: ApiKey.omit({ createdAt: true }).extend({ key: z.string() }) },
      },
      async ({ c, accountId, credential, body }) => {
        const { name = null, scopes, agentId = null } = body;
        const ttlMs = grantableBy(credential, body);
        if (agentId !== null) await getOwnAgent(db, agentId, accountId);
        if ((await credentials.listKeys(accountId)).length >= MAX_KEYS) {
          throw new AgentComputerError('conflict', `An account has at most ${MAX_KEYS} keys: revoke one first.`);
        }
        const key = await credentials.issue({ kind: 'key', for: { accountId }, name, scopes, agentId, ttlMs });
        return c.json({ id: key.id, key: key.secret, name, scopes, agentId, expiresAt: key.expiresAt }, 201);
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/keys/:keyId',
        summary: 'Revoke an API key',
        access: 'account',
        answers: { 204: null },
      },
      async ({ c, accountId }) => {
        if (await credentials.revoke(c.req.param('keyId') ?? '', { accountId })) return c.body(null, 204);
        throw new AgentComputerError('not_found', 'You have no key with that id.');
      },
    ),
  ];
}
