import { CompactSign, calculateJwkThumbprint, exportJWK, generateKeyPair, importJWK } from 'jose';
import type { Sealer } from '../guard/sealer.ts';
import type { Database } from '../store/database.ts';
import { canonicalJson } from '../verify/canonical-json.ts';
import type { Jwks } from '../verify/jws.ts';

const ALGORITHM = 'EdDSA';

export interface SigningKeys {
  /** Signs the value's RFC 8785 form, and returns a compact JWS. */
  sign(value: unknown): Promise<string>;
  /** Every public key, retired ones included. */
  jwks(): Promise<Jwks>;
  /** Destroys the private key in use, makes another, and returns its id. */
  rotate(): Promise<string>;
}

/** Creates the first key if there is none. It opens the key at once, so that a wrong master key fails at start. */
export async function openSigningKeys(db: Database, sealer: Sealer): Promise<SigningKeys> {
  const active = db.selectFrom('signingKeys').selectAll().where('sealedPrivateJwk', 'is not', null);

  async function activeKey(): Promise<{ kid: string; key: CryptoKey | Uint8Array }> {
    const { kid, sealedPrivateJwk } = await active.executeTakeFirstOrThrow();
    const jwk = JSON.parse(sealer.open(`signing-key:${kid}`, sealedPrivateJwk ?? ''));
    return { kid, key: await importJWK(jwk, ALGORITHM) };
  }

  if (!(await active.executeTakeFirst())) await addKey(db, sealer);
  await activeKey();

  return {
    async sign(value) {
      const { kid, key } = await activeKey();
      const payload = new TextEncoder().encode(canonicalJson(value));
      return new CompactSign(payload).setProtectedHeader({ alg: ALGORITHM, kid }).sign(key);
    },
    async rotate() {
      await db.transaction().execute(async (transaction) => {
        await transaction.updateTable('signingKeys').set({ sealedPrivateJwk: null }).execute();
        await addKey(transaction, sealer);
      });
      return (await activeKey()).kid;
    },
    async jwks() {
      const rows = await db.selectFrom('signingKeys').selectAll().orderBy('createdAt', 'desc').execute();
      return { keys: rows.map(({ kid, publicJwk }) => ({ ...publicJwk, kid, alg: ALGORITHM, use: 'sig' })) };
    },
  };
}

async function addKey(db: Database, sealer: Sealer): Promise<void> {
  const { privateKey, publicKey } = await generateKeyPair(ALGORITHM, { extractable: true });
  const { kty, crv, x } = await exportJWK(publicKey);
  const kid = await calculateJwkThumbprint({ kty, crv, x });
  const sealedPrivateJwk = sealer.seal(`signing-key:${kid}`, JSON.stringify(await exportJWK(privateKey)));
  await db
    .insertInto('signingKeys')
    .values({ kid, publicJwk: JSON.stringify({ kty, crv, x }), sealedPrivateJwk })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
