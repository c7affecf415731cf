import { AgentComputerError } from '../base/errors.ts';
import { KeyScope } from '../protocol/account.ts';
import { type RoomRight, SESSION_RIGHTS, type SessionRight } from '../protocol/api/route-spec.ts';
import type { Visibility } from '../protocol/session.ts';
import { type AccountCaller, type Caller, isOperator } from './caller.ts';

/** The facts about a session that decide who may see it. */
export interface SessionAcl {
  id: string;
  accountId: string | null;
  hirerAgentId: string | null;
  roomId: string | null;
  payer: string | null;
  visibility: Visibility;
}

/** Something that a caller wants to do. A session or a room is undefined if there is none with that id. */
export type Permission =
  | { to: 'public'; scope?: KeyScope | undefined }
  /** With an `agentId`, that agent's own key is enough. */
  | { to: 'account' | 'operator'; scope: KeyScope; agentId?: string | null | undefined }
  | { to: 'make-sign-in' }
  | { to: SessionRight; session: SessionAcl | undefined; admitsMembers?: boolean | undefined }
  | { to: RoomRight | 'join-room'; room: { id: string; accountId: string } | undefined };

/** The one function that decides what a caller may do. It throws `unauthorized`, `forbidden` or `not_found`. */
export function authorize(caller: Caller, permission: Permission): void {
  const refusal = findRefusal(caller, permission);
  if (refusal) throw refusal;
}

function findRefusal(caller: Caller, permission: Permission): AgentComputerError | undefined {
  switch (permission.to) {
    case 'public':
      return caller.account && permission.scope && checkScope(caller, permission.scope);
    case 'account':
    case 'operator':
      return caller.account ? checkAccount(caller, permission) : needsAccount(caller);
    case 'make-sign-in':
      return caller.account ? checkFullAccess(caller) : needsAccount(caller);
    case 'watch':
    case 'control':
    case 'own':
      return checkSession(caller, permission);
    case 'member':
    case 'room-owner':
    case 'join-room':
      return checkRoom(caller, permission);
  }
}

/** The most that a caller may do with a session, or undefined if they may not know of it. */
export function rightOn(session: SessionAcl, caller: Caller): SessionRight | undefined {
  if (isMemberOn(session, caller)) return 'watch';
  if (caller.kind === 'session' && caller.sessionId === session.id && caller.right) return caller.right;
  return (caller.account && accountRightOn(session, caller)) ?? (session.visibility === 'public' ? 'watch' : undefined);
}

function isMemberOn({ id, roomId }: SessionAcl, caller: Caller): boolean {
  return caller.kind === 'member' && caller.roomId === roomId && (caller.sessionId ?? id) === id;
}

function accountRightOn(session: SessionAcl, caller: AccountCaller): SessionRight | undefined {
  const { account, scopes } = caller;
  if (caller.kind === 'agent' && caller.agentId !== session.hirerAgentId) return undefined;
  const hasPaid = session.payer !== null && account.wallets.includes(session.payer);
  // Paying for another account's session does not open its files or its logins.
  const isHirer = session.accountId === null ? hasPaid : session.accountId === account.id;
  if (isHirer && scopes.includes('hire')) return 'own';
  return (isHirer || hasPaid) && scopes.includes('read') ? 'watch' : undefined;
}

function checkScope({ scopes }: AccountCaller, scope: KeyScope): AgentComputerError | undefined {
  return scopes.includes(scope) ? undefined : forbidden(`This needs an API key with the scope "${scope}".`);
}

function checkAccount(caller: AccountCaller, { to, scope, agentId }: Permission & { to: 'account' | 'operator' }) {
  if (!caller.scopes.includes(scope)) return checkScope(caller, scope);
  if (to === 'operator' && !isOperator(caller)) return forbidden("This is for the server's owner alone.");
  if (caller.kind === 'account' || caller.agentId === agentId) return undefined;
  return forbidden(
    `An agent's key reaches only its own diary, and its own wallet under /api/agents/${caller.agentId}.`,
  );
}

/** A sign-in has every scope and outlasts a key that expires, so only a credential as strong may lead to one. */
function checkFullAccess(caller: AccountCaller): AgentComputerError | undefined {
  const missing = KeyScope.options.find((scope) => !caller.scopes.includes(scope));
  if (missing) return checkScope(caller, missing);
  const { kind, expiresAt } = caller.credential;
  return kind === 'key' && expiresAt
    ? forbidden('This needs a sign-in, or an API key that does not expire.')
    : undefined;
}

function checkSession(caller: Caller, { to, session, admitsMembers }: Permission & { to: SessionRight }) {
  const right = session && rightOn(session, caller);
  // A stranger is told the same about a private session as about one that does not exist.
  if (!right) return new AgentComputerError('not_found', 'There is no such session, or it is not yours to see.');
  if (SESSION_RIGHTS.indexOf(right) >= SESSION_RIGHTS.indexOf(to)) return undefined;
  if (isMemberOn(session, caller)) {
    const message = "This computer is the room's, so only its owner may do this. It ends by itself when idle.";
    return admitsMembers ? undefined : forbidden(message);
  }
  const wanted = to === 'own' ? "the hirer's API key or the session's token" : 'a token with the scope "control"';
  return forbidden(`You may ${right} this session, but this needs ${wanted}.`);
}

function checkRoom(caller: Caller, { to, room }: Permission & { to: RoomRight | 'join-room' }) {
  if (caller.kind === 'anonymous') return needsAccount(caller);
  if (caller.kind === 'member' && caller.roomId === room?.id) {
    return to === 'room-owner' ? forbidden("This needs the room's owner, not a member.") : undefined;
  }
  if (caller.kind === 'session' && to === 'join-room') {
    return forbidden("A session's own computer is never merged into a room. Join with an API key or a member's token.");
  }
  if (!caller.account || caller.account.id !== room?.accountId) return noSuchRoom();
  if (caller.kind === 'agent' && to !== 'join-room') {
    return forbidden("An agent's key joins a room by POST /api/sessions with its roomId. Use the token from that.");
  }
  return checkScope(caller, 'hire');
}

/** A stranger is told the same about a room as about one that does not exist. */
export function noSuchRoom(): AgentComputerError {
  return new AgentComputerError('not_found', 'There is no such room, or it is not yours to see.');
}

function needsAccount(caller: Caller): AgentComputerError {
  if (caller.kind !== 'anonymous') return forbidden("This needs an account's API key, not a session's token.");
  return new AgentComputerError('unauthorized', 'Sign in, or send an API key as "Authorization: Bearer KEY".');
}

const forbidden = (message: string): AgentComputerError => new AgentComputerError('forbidden', message);
