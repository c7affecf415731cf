import type { Account } from '../protocol/account.ts';
import type { SessionRight } from '../protocol/api/route-spec.ts';
import type { Tables } from '../store/database.ts';

/** The key, sign-in or token with which a caller proved who they are. */
export interface Credential {
  id: string;
  kind: Tables['credentials']['kind'];
  parentId: string | null;
  expiresAt: Date | null;
}

/** An account's API key or sign-in, or the key of one of its agents. */
export type AccountCaller = { credential: Credential; account: Account; scopes: string[] } & (
  | { kind: 'account' }
  | { kind: 'agent'; agentId: string }
);

/** The token of one session, or of a room's member. A member's token with a `sessionId` is for that computer alone. */
export type TokenCaller = { credential: Credential; account?: undefined } & (
  | { kind: 'session'; sessionId: string; right: SessionRight | undefined }
  | { kind: 'member'; roomId: string; agentId: string | null; sessionId: string | null }
);

export type KnownCaller = AccountCaller | TokenCaller;

/** Whoever sent a request. `authorize` decides what they may do. */
export type Caller = KnownCaller | { kind: 'anonymous'; credential?: undefined; account?: undefined };

export const ANONYMOUS: Caller = { kind: 'anonymous' };

export const isOperator = ({ account }: { account?: Account | null }): boolean => account?.role === 'owner';

export const isWatchToken = (caller: Caller): boolean => caller.kind === 'session' && caller.right === 'watch';

/** The agent that a caller acts as, with its own key or as a room's member. */
export function agentIdOf(caller: Caller): string | null {
  return caller.kind === 'agent' || caller.kind === 'member' ? caller.agentId : null;
}
