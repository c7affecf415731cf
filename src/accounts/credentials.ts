import { createHash, randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { AgentComputerError } from '../base/errors.ts';
import { type ApiKey, KeyScope, type SessionToken } from '../protocol/account.ts';
import { SESSION_RIGHTS } from '../protocol/api/route-spec.ts';
import type { Database } from '../store/database.ts';
import { getAccount } from './accounts.ts';
import type { Credential, KnownCaller } from './caller.ts';

type Kind = Credential['kind'];

/** A credential that another is made with. The child never outlasts it, and is revoked with it. */
export type Parent = Pick<Credential, 'id' | 'expiresAt'>;

/** The parent of whatever a credential makes. A sign-in passes on its own parent, so that signing out breaks no link. */
export function parentOf({ kind, id, parentId, expiresAt }: Credential): Parent | undefined {
  if (kind !== 'cookie') return { id, expiresAt };
  // Only a key that never expires can make a sign-in.
  return parentId ? { id: parentId, expiresAt: null } : undefined;
}

export interface CredentialSpec {
  kind: Kind;
  for: { accountId: string } | { sessionId: string } | { roomId: string; sessionId?: string };
  /** Without these, an account's credential has every scope. */
  scopes?: string[];
  agentId?: string | null;
  name?: string | null;
  ttlMs?: number;
  parent?: Parent | undefined;
}

export interface Minted {
  id: string;
  secret: string;
  expiresAt: Date | null;
  spec: CredentialSpec;
}

/** A session's own token has no rate limit, so the number of tokens that it can make needs a bound. */
const MAX_PER_SESSION = 10_000;
const MAX_KEYS = 200;

const FOREIGN_KEY_VIOLATION = '23503';

// The secrets are 192 random bits, so a fast hash is enough.
const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');

const newSecret = (kind: Kind): string => `ac_${kind}_${randomBytes(24).toString('base64url')}`;

/** An id begins with the time, so that paging by id lists credentials in the order in which they were made. */
const newOrderedId = (): string => `crd_${Date.now().toString(16).padStart(12, '0')}${randomBytes(6).toString('hex')}`;

/** Makes a new secret, which works once it is saved. */
export function mint(spec: CredentialSpec, secret = newSecret(spec.kind)): Minted {
  const never = Number.POSITIVE_INFINITY;
  const expiry = Math.min(Date.now() + (spec.ttlMs ?? never), spec.parent?.expiresAt?.getTime() ?? never);
  return { id: newOrderedId(), secret, expiresAt: expiry === never ? null : new Date(expiry), spec };
}

/** Formats the expiry of a credential that was given a lifetime. */
export function formatExpiry({ expiresAt }: Pick<Parent, 'expiresAt'>): string {
  if (!expiresAt) throw new TypeError('This credential has no lifetime.');
  return expiresAt.toISOString();
}

/** Bearer secrets: API keys, cookies, session tokens and single-use tickets. Only their hashes are stored. */
export class Credentials {
  readonly #db: Database;
  readonly #watched = new Set<{ id: string; lapse(): void }>();

  constructor(db: Database) {
    this.#db = db;
  }

  async save(...minted: Minted[]): Promise<void> {
    const rows = minted.map(({ id, secret, expiresAt, spec: grant }) => ({
      id,
      hash: hashOf(secret),
      kind: grant.kind,
      ...grant.for,
      scopes: JSON.stringify(grant.scopes ?? ('accountId' in grant.for ? KeyScope.options : [])),
      agentId: grant.agentId,
      name: grant.name,
      parentId: grant.parent?.id,
      expiresAt,
    }));
    await this.#db
      .insertInto('credentials')
      .values(rows)
      .execute()
      .catch((error: { code?: string }) => {
        if (error.code !== FOREIGN_KEY_VIOLATION) throw error;
        throw new AgentComputerError('unauthorized', 'This API key or token has just been revoked.');
      });
  }

  async issue(spec: CredentialSpec): Promise<Minted> {
    if ('sessionId' in spec.for && spec.for.sessionId) await this.#requireBelowLimit(spec.for.sessionId);
    const minted = mint(spec);
    await this.save(minted);
    return minted;
  }

  async findCaller(secret: string): Promise<KnownCaller | undefined> {
    const query = this.#db.selectFrom('credentials').selectAll().where('hash', '=', hashOf(secret));
    const row = await query.where('kind', '!=', 'ticket').executeTakeFirst();
    if (!row || isExpired(row)) return undefined;
    const { id, kind, parentId, expiresAt, accountId, sessionId, roomId, agentId, scopes } = row;
    const credential = { id, kind, parentId, expiresAt };
    if (accountId) {
      const common = { credential, scopes, account: await getAccount(this.#db, accountId) };
      return agentId ? { kind: 'agent', agentId, ...common } : { kind: 'account', ...common };
    }
    if (roomId) return { kind: 'member', credential, roomId, agentId, sessionId };
    const right = SESSION_RIGHTS.findLast((each) => scopes.includes(each));
    return sessionId ? { kind: 'session', credential, sessionId, right } : undefined;
  }

  async listKeys(accountId: string): Promise<ApiKey[]> {
    const rows = await this.#db
      .selectFrom('credentials')
      .select(['id', 'name', 'scopes', 'agentId', 'createdAt', 'expiresAt'])
      .where((row) => row.and({ accountId, kind: 'key' }))
      .orderBy('createdAt')
      .execute();
    return rows.map((row) => ({
      ...row,
      createdAt: row.createdAt.toISOString(),
      expiresAt: row.expiresAt?.toISOString() ?? null,
    }));
  }

  async requireRoomForKey(accountId: string): Promise<void> {
    if ((await this.listKeys(accountId)).length < MAX_KEYS) return;
    throw new AgentComputerError('conflict', `An account has at most ${MAX_KEYS} keys: revoke one first.`);
  }

  /** Finds the token with every right on a session, unless it was revoked. */
  findHireToken(sessionId: string): Promise<Parent | undefined> {
    const tokens = this.#db.selectFrom('credentials').select(['id', 'expiresAt']).where('sessionId', '=', sessionId);
    return tokens.where(sql<boolean>`scopes::jsonb @> '["own"]'`).executeTakeFirst();
  }

  /** Lists the tokens and unused links of a session that still work, oldest first. */
  async listTokens(sessionId: string, limit: number, cursor = ''): Promise<SessionToken[]> {
    const rows = await this.#db
      .selectFrom('credentials')
      .select(['id', 'kind', 'name', 'scopes', 'agentId', 'parentId', 'createdAt', 'expiresAt'])
      .where('sessionId', '=', sessionId)
      .where('expiresAt', '>', new Date())
      .where('id', '>', cursor)
      .orderBy('id')
      .limit(limit)
      .execute();
    return rows.map(({ kind, createdAt, expiresAt, ...row }) => ({
      ...row,
      kind: kind === 'ticket' ? 'link' : 'token',
      createdAt: createdAt.toISOString(),
      expiresAt: expiresAt?.toISOString() ?? null,
    }));
  }

  /**
   * Turns a control link into a control token. Of several callers, one gets it. The token keeps the link's id and
   * parent, so revoking a link also works after it was used.
   */
  async redeemControlLink(ticket: string, ttlMs: number): Promise<Omit<Minted, 'spec'> | undefined> {
    const secret = newSecret('token');
    const parentsExpiry = sql`(select expires_at from credentials as parent where parent.id = credentials.parent_id)`;
    const expiresAt = sql<Date>`least(${new Date(Date.now() + ttlMs)}, ${parentsExpiry})`;
    const row = await this.#db
      .updateTable('credentials')
      .set({ hash: hashOf(secret), kind: 'token', scopes: JSON.stringify(['control']), expiresAt })
      .where((link) => link.and({ hash: hashOf(ticket), kind: 'ticket' }))
      .where('sessionId', 'is not', null)
      .where('expiresAt', '>', new Date())
      .returning(['id', 'expiresAt'])
      .executeTakeFirst();
    return row && { ...row, secret };
  }

  /** Uses up a sign-in link. Of several callers, one gets it. */
  async redeemSignInLink(secret: string): Promise<{ accountId: string | null; parentId: string | null } | undefined> {
    const ticket = await this.#db
      .deleteFrom('credentials')
      .where('hash', '=', hashOf(secret))
      .where('kind', '=', 'ticket')
      .where('accountId', 'is not', null)
      .returning(['accountId', 'parentId', 'expiresAt'])
      .executeTakeFirst();
    return ticket && !isExpired(ticket) ? ticket : undefined;
  }

  /** Revokes a credential with all that were made with it, and says whether there was one. */
  async revoke(id: string, of: CredentialSpec['for']): Promise<boolean> {
    const { numDeletedRows } = await this.#db
      .deleteFrom('credentials')
      .where((row) => row.and({ id, ...of }))
      .executeTakeFirst();
    if (numDeletedRows === 0n) return false;
    await this.recheck();
    return true;
  }

  /** Revokes the tokens of one member of a room or, with no `agentId`, of all its members. */
  async revokeMembers(roomId: string, agentId?: string): Promise<void> {
    await this.#db
      .deleteFrom('credentials')
      .where((row) => row.and({ roomId, agentId }))
      .execute();
    await this.recheck();
  }

  /** Revokes an account's keys of that name, and says whether there was one. */
  async revokeNamed(accountId: string, name: string): Promise<boolean> {
    const { numDeletedRows } = await this.#db
      .deleteFrom('credentials')
      .where((row) => row.and({ accountId, name }))
      .executeTakeFirst();
    return numDeletedRows > 0n;
  }

  /** Calls back when the credential is revoked or expires. Returns a function that stops watching. */
  onRevokedOrExpired({ id, expiresAt }: Credential, lapse: () => void): () => void {
    const watch = { id, lapse };
    // No session outlasts the longest delay that a timer takes.
    const timer = expiresAt && setTimeout(lapse, Math.min(expiresAt.getTime() - Date.now(), 2 ** 31 - 1));
    this.#watched.add(watch);
    return () => {
      clearTimeout(timer ?? undefined);
      this.#watched.delete(watch);
    };
  }

  /** Finds the watched credentials that are gone: revoked here or on another node, or deleted with a parent. */
  async recheck(): Promise<void> {
    const watched = [...this.#watched];
    const ids = [...new Set(watched.map(({ id }) => id))];
    if (ids.length === 0) return;
    const query = this.#db.selectFrom('credentials').select('id');
    const rows = await query.where((row) => row('id', '=', row.fn.any(row.val(ids)))).execute();
    const valid = new Set(rows.map(({ id }) => id));
    for (const watch of watched) if (!valid.has(watch.id) && this.#watched.has(watch)) watch.lapse();
  }

  async sweep(): Promise<void> {
    await this.#db.deleteFrom('credentials').where('expiresAt', '<', new Date()).execute();
  }

  async #requireBelowLimit(sessionId: string): Promise<void> {
    const own = this.#db.selectFrom('credentials').select('id').where('sessionId', '=', sessionId);
    const lastAllowed = own.offset(MAX_PER_SESSION - 1).limit(1);
    if (!(await lastAllowed.executeTakeFirst())) return;
    const message = `A session has at most ${MAX_PER_SESSION} tokens and links. Revoke some, or let them expire.`;
    throw new AgentComputerError('rate_limited', message, { retryAfterS: 60 });
  }
}

const isExpired = ({ expiresAt }: Pick<Parent, 'expiresAt'>): boolean =>
  expiresAt !== null && expiresAt.getTime() <= Date.now();
