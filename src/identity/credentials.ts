import { createHash, randomBytes } from 'node:crypto';
import { type Account, type ApiKey, KeyScope } from '../protocol/account.ts';
import { AgentComputerError } from '../protocol/errors.ts';
import { newId } from '../protocol/id.ts';
import type { Database, Tables } from '../store/database.ts';
import { getAccount } from './accounts.ts';

type Kind = Tables['credentials']['kind'];

/** What a session's credential may do. Each includes those before it. */
export const SESSION_RIGHTS = ['watch', 'control', 'own'] as const;
export type SessionRight = (typeof SESSION_RIGHTS)[number];

export interface Credential {
  id: string;
  kind: Kind;
  accountId: string | null;
  sessionId: string | null;
  /** Set on a member's token. With a `sessionId` too, it is good only for that computer of the room. */
  roomId: string | null;
  /** Set on an agent's own key, and on a member's token. */
  agentId: string | null;
  scopes: string[];
  expiresAt: Date | null;
  account: Account | null;
}

type Stored = Omit<Credential, 'account'>;

export interface Grant {
  kind: Kind;
  for: { accountId: string } | { sessionId: string } | { roomId: string; sessionId?: string };
  /** For an account, every scope unless given. */
  scopes?: string[];
  agentId?: string | null;
  name?: string | null;
  ttlMs?: number;
}

export interface Minted {
  id: string;
  secret: string;
  expiresAt: Date | null;
  grant: Grant;
}

/** A session's own token has no rate limit, and can make more. */
const MAX_PER_SESSION = 10_000;

const COLUMNS = ['id', 'kind', 'accountId', 'sessionId', 'roomId', 'agentId', 'scopes', 'expiresAt'] as const;

// The secrets are 192 random bits, so a fast hash is enough.
const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');

/** A new secret, which works once it is saved. */
export function mint(grant: Grant, secret = `ac_${grant.kind}_${randomBytes(24).toString('base64url')}`): Minted {
  const expiresAt = grant.ttlMs === undefined ? null : new Date(Date.now() + grant.ttlMs);
  return { id: newId('crd'), secret, expiresAt, grant };
}

/** Bearer secrets: API keys, cookies, session tokens and single-use tickets. Only their hashes are stored. */
export class Credentials {
  readonly #db: Database;
  readonly #watched = new Set<{ id: string; lapse(): void }>();

  constructor(db: Database) {
    this.#db = db;
  }

  async save(...minted: Minted[]): Promise<void> {
    const rows = minted.map(({ id, secret, expiresAt, grant }) => ({
      id,
      hash: hashOf(secret),
      kind: grant.kind,
      ...grant.for,
      scopes: JSON.stringify(grant.scopes ?? ('accountId' in grant.for ? KeyScope.options : [])),
      agentId: grant.agentId,
      name: grant.name,
      expiresAt,
    }));
    await this.#db.insertInto('credentials').values(rows).execute();
  }

  async issue(grant: Grant): Promise<Minted> {
    if ('sessionId' in grant.for && grant.for.sessionId) await this.#requireRoomFor(grant.for.sessionId);
    const minted = mint(grant);
    await this.save(minted);
    return minted;
  }

  async find(secret: string): Promise<Credential | undefined> {
    const query = this.#db.selectFrom('credentials').select(COLUMNS).where('hash', '=', hashOf(secret));
    const found = unlessExpired(await query.where('kind', '!=', 'ticket').executeTakeFirst());
    return found && { ...found, account: found.accountId ? await getAccount(this.#db, found.accountId) : null };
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

  /** Uses up a ticket. Of several callers, one gets it. */
  async redeem(secret: string, opens: 'accountId' | 'sessionId'): Promise<Stored | undefined> {
    const ticket = await this.#db
      .deleteFrom('credentials')
      .where('hash', '=', hashOf(secret))
      .where('kind', '=', 'ticket')
      .where(opens, 'is not', null)
      .returning(COLUMNS)
      .executeTakeFirst();
    return unlessExpired(ticket);
  }

  /** Says whether there was such a credential. */
  async revoke(id: string, of: Grant['for']): Promise<boolean> {
    const { numDeletedRows } = await this.#db
      .deleteFrom('credentials')
      .where((row) => row.and({ id, ...of }))
      .executeTakeFirst();
    if (numDeletedRows === 0n) return false;
    this.#lapse(id);
    return true;
  }

  /** The tokens of one member of a room, or with no agent, all of that room's. */
  async revokeMembers(roomId: string, agentId?: string): Promise<void> {
    const revoked = await this.#db
      .deleteFrom('credentials')
      .where((row) => row.and({ roomId, agentId }))
      .returning('id')
      .execute();
    for (const { id } of revoked) this.#lapse(id);
  }

  /** Says whether there was one. */
  async revokeNamed(accountId: string, name: string): Promise<boolean> {
    const { numDeletedRows } = await this.#db
      .deleteFrom('credentials')
      .where((row) => row.and({ accountId, name }))
      .executeTakeFirst();
    return numDeletedRows > 0n;
  }

  /** For connections that stay open: calls back when the credential is revoked or expires. Returns the way to stop. */
  onLapse({ id, expiresAt }: Credential, lapse: () => void): () => void {
    const watch = { id, lapse };
    // No session outlasts the longest delay that a timer takes.
    const timer = expiresAt && setTimeout(lapse, Math.min(expiresAt.getTime() - Date.now(), 2 ** 31 - 1));
    this.#watched.add(watch);
    return () => {
      clearTimeout(timer ?? undefined);
      this.#watched.delete(watch);
    };
  }

  /** Finds the watched credentials that another node has revoked. */
  async recheck(): Promise<void> {
    const ids = [...new Set([...this.#watched].map(({ id }) => id))];
    if (ids.length === 0) return;
    const query = this.#db.selectFrom('credentials').select('id');
    const rows = await query.where((row) => row('id', '=', row.fn.any(row.val(ids)))).execute();
    const valid = new Set(rows.map(({ id }) => id));
    for (const id of ids) if (!valid.has(id)) this.#lapse(id);
  }

  #lapse(id: string): void {
    for (const watch of this.#watched) if (watch.id === id) watch.lapse();
  }

  async sweep(): Promise<void> {
    await this.#db.deleteFrom('credentials').where('expiresAt', '<', new Date()).execute();
  }

  async #requireRoomFor(sessionId: string): Promise<void> {
    const own = this.#db.selectFrom('credentials').select('id').where('sessionId', '=', sessionId);
    if (
      !(await own
        .offset(MAX_PER_SESSION - 1)
        .limit(1)
        .executeTakeFirst())
    )
      return;
    const message = `A session has at most ${MAX_PER_SESSION} tokens and links. Revoke some, or let them expire.`;
    throw new AgentComputerError('rate_limited', message, { retryAfterS: 60 });
  }
}

function unlessExpired(credential: Stored | undefined): Stored | undefined {
  return credential?.expiresAt && credential.expiresAt.getTime() <= Date.now() ? undefined : credential;
}
