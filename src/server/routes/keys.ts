import { getOwnAgent } from '../../accounts/agents.ts';
import type { AccountCaller, Credential } from '../../accounts/caller.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { KeyScope } from '../../protocol/account.ts';
import type { KEY_ROUTES } from '../../protocol/api/accounts.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const AGENT_SCOPES: string[] = ['read', 'hire', 'diary'] satisfies KeyScope[];

// A key gives away nothing that it does not have, neither a scope nor time.
function requireScopes(maker: AccountCaller, scopes: KeyScope[], isForAgent: boolean): void {
  const allowed = maker.scopes.filter((scope) => !isForAgent || AGENT_SCOPES.includes(scope));
  const excess = scopes.find((scope) => !allowed.includes(scope));
  if (excess)
    throw new AgentComputerError('forbidden', `This key may have the scopes ${allowed.join(', ')}, but not ${excess}.`);
}

function limitLifetime({ kind, expiresAt }: Credential, ttlS = Number.POSITIVE_INFINITY): number {
  return Math.min(
    ttlS * 1000,
    kind === 'key' && expiresAt ? expiresAt.getTime() - Date.now() : Number.POSITIVE_INFINITY,
  );
}

export function keyHandlers({ credentials, db }: Services): Handlers<typeof KEY_ROUTES> {
  return {
    'GET /api/keys': async ({ caller }) => ({ keys: await credentials.listKeys(caller.account.id) }),

    'POST /api/keys': async ({ caller, body: { name = null, scopes, agentId = null, ttlS } }) => {
      const accountId = caller.account.id;
      requireScopes(caller, scopes, agentId !== null);
      if (agentId !== null) await getOwnAgent(db, agentId, accountId);
      await credentials.requireRoomForKey(accountId);
      const ttlMs = limitLifetime(caller.credential, ttlS);
      const key = await credentials.issue({ kind: 'key', for: { accountId }, name, scopes, agentId, ttlMs });
      return { id: key.id, key: key.secret, name, scopes, agentId, expiresAt: key.expiresAt?.toISOString() ?? null };
    },

    'DELETE /api/keys/:keyId': async ({ caller, params }) => {
      if (await credentials.revoke(params.keyId, { accountId: caller.account.id })) return;
      throw new AgentComputerError('not_found', 'You have no key with that id.');
    },
  };
}
