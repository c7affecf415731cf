import { generateKeyPairSync } from 'node:crypto';
import { RequestSigner } from '../guard/request-signer.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { Database } from '../store/database.ts';

interface Deps {
  db: Database;
  sealer: Sealer;
  issuer: string;
}

export const directoryUrl = (issuer: string, agentId: string): string =>
  `${issuer}/api/agents/${agentId}/signature-directory`;

/** Opens the key with which an agent's browsers sign their requests. It is made when it is first needed. */
export async function openRequestSigner({ db, sealer, issuer }: Deps, agentId: string): Promise<RequestSigner> {
  const purpose = `request-key:${agentId}`;
  const query = db.selectFrom('requestKeys').select('sealedKey').where('agentId', '=', agentId);
  async function create(): Promise<{ sealedKey: string }> {
    const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
    await db
      .insertInto('requestKeys')
      .values({ agentId, sealedKey: sealer.seal(purpose, String(key)) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return query.executeTakeFirstOrThrow();
  }
  const { sealedKey } = (await query.executeTakeFirst()) ?? (await create());
  return new RequestSigner({ key: sealer.open(purpose, sealedKey), directory: directoryUrl(issuer, agentId) });
}
