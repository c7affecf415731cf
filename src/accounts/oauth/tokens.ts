import { randomBytes } from 'node:crypto';
import { sha256Hex } from '../../base/hash.ts';
import type { Sealer } from '../../guard/sealer.ts';
import type { KeyScope } from '../../protocol/account.ts';
import type { Database, Tables } from '../../store/database.ts';
import type { Credentials } from '../credentials.ts';

type Row = Tables['oauthTokens'];
type Kind = Row['kind'];

export const LIFETIMES_S = { code: 600, access: 3600, refresh: 90 * 86_400 } satisfies Record<Kind, number>;

export const KEY_SCOPES: KeyScope[] = ['read', 'hire'];
/** Two windows of one host may refresh at the same moment. A later second use means that the token was stolen. */
const REUSE_GRACE_MS = 60_000;
const USED_KEPT_MS = 7 * 86_400_000;

/** The API key that a client acts with. The client never sees it, so what it holds opens `/mcp` and nothing else. */
export interface GrantKey {
  id: string;
  secret: string;
}

export type OauthToken = Pick<Row, 'clientId' | 'redirectUri' | 'codeChallenge' | 'expiresAt'> & { key: GrantKey };

const prefixOf = (kind: Kind): string => `ac_oauth_${kind}_`;
const purposeOf = (keyId: string): string => `oauth key:${keyId}`;

export const newOauthSecret = (kind: Kind): string => prefixOf(kind) + randomBytes(24).toString('base64url');

/** Codes and tokens. Each sign-in is an API key, which its account lists and revokes like any other. */
export class OauthTokens {
  readonly #db: Database;
  readonly #sealer: Sealer;
  readonly #credentials: Credentials;

  constructor(db: Database, sealer: Sealer, credentials: Credentials) {
    this.#db = db;
    this.#sealer = sealer;
    this.#credentials = credentials;
  }

  /** The key lasts only as long as the code, unless the client comes for its tokens. */
  async issueKey(accountId: string, name: string): Promise<GrantKey> {
    await this.#credentials.requireRoomForKey(accountId);
    const ttlMs = LIFETIMES_S.code * 1000;
    return this.#credentials.issue({ kind: 'key', for: { accountId }, name, scopes: KEY_SCOPES, ttlMs });
  }

  async save(
    kind: Kind,
    secret: string,
    { key, ...token }: Partial<OauthToken> & Pick<OauthToken, 'key' | 'clientId'>,
  ) {
    const expiresAt = new Date(Date.now() + LIFETIMES_S[kind] * 1000);
    const sealedKey = this.#sealer.seal(purposeOf(key.id), key.secret);
    const row = { ...token, hash: sha256Hex(secret), kind, keyId: key.id, sealedKey, expiresAt };
    await this.#db.insertInto('oauthTokens').values(row).execute();
    if (kind !== 'refresh') return;
    await this.#db.updateTable('credentials').set({ expiresAt }).where('id', '=', key.id).execute();
    await this.#db.deleteFrom('oauthTokens').where('keyId', '=', key.id).where('expiresAt', '<', new Date()).execute();
  }

  async find(kind: Kind, secret: string): Promise<OauthToken | undefined> {
    if (!secret.startsWith(prefixOf(kind))) return undefined;
    const row = await this.#findRow(secret);
    if (!row || row.expiresAt <= new Date()) return undefined;
    const { keyId: id, sealedKey, clientId, redirectUri, codeChallenge, expiresAt, usedAt } = row;
    if (usedAt && Date.now() - usedAt.getTime() > REUSE_GRACE_MS) await this.revoke(secret);
    if (usedAt) return undefined;
    const key = { id, secret: this.#sealer.open(purposeOf(id), sealedKey) };
    return { key, clientId, redirectUri, codeChallenge, expiresAt };
  }

  /** Of several callers, one gets true. */
  async useUp(secret: string): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable('oauthTokens')
      .set({ usedAt: new Date(), expiresAt: new Date(Date.now() + USED_KEPT_MS) })
      .where('hash', '=', sha256Hex(secret))
      .where('usedAt', 'is', null)
      .executeTakeFirst();
    return numUpdatedRows > 0n;
  }

  /** Ends the whole sign-in that the token belongs to. */
  async revoke(secret: string): Promise<void> {
    const row = await this.#findRow(secret);
    if (!row) return;
    await this.#db.deleteFrom('credentials').where('id', '=', row.keyId).execute();
    await this.#credentials.recheck();
  }

  #findRow(secret: string): Promise<Row | undefined> {
    return this.#db.selectFrom('oauthTokens').selectAll().where('hash', '=', sha256Hex(secret)).executeTakeFirst();
  }
}
