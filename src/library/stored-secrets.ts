import { AgentComputerError } from '../base/errors.ts';
import type { Sealer } from '../guard/sealer.ts';
import { SecretVault } from '../guard/secret-vault.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import type { SecretListing, StoredSecret } from '../protocol/stored-secret.ts';
import type { Database } from '../store/database.ts';

const MAX_STORED_SECRETS = 200;

/** An account's named secrets. Each is sealed together with its domains, so that neither can be changed alone. */
export class StoredSecrets {
  readonly #db: Database;
  readonly #sealer: Sealer;

  constructor(db: Database, sealer: Sealer) {
    this.#db = db;
    this.#sealer = sealer;
  }

  async list(accountId: string): Promise<SecretListing[]> {
    return (await this.#select(accountId).orderBy('name').execute()).map((row) => {
      const { totp, domains = [] } = this.#open(accountId, row);
      return { name: row.name, kind: totp ? 'totp' : 'value', domains, updatedAt: row.updatedAt.toISOString() };
    });
  }

  /** Returns those of these names that the account has. Only a session's vault may be given them. */
  async find(accountId: string, names: string[]): Promise<Secrets> {
    const rows = names.length === 0 ? [] : await this.#select(accountId).where('name', 'in', names).execute();
    return Object.fromEntries(rows.map((row) => [row.name, this.#open(accountId, row)]));
  }

  async save(accountId: string, name: string, secret: StoredSecret): Promise<void> {
    // A seed that no session could use is refused now, and not on the night that it is needed.
    new SecretVault().add({ [name]: secret });
    if ((await this.#select(accountId).where('name', '!=', name).execute()).length >= MAX_STORED_SECRETS)
      throw new AgentComputerError(
        'conflict',
        `An account keeps at most ${MAX_STORED_SECRETS} secrets: delete one first.`,
      );
    const content = {
      sealedSecret: this.#sealer.seal(purposeOf(accountId, name), JSON.stringify(secret)),
      updatedAt: new Date(),
    };
    await this.#db
      .insertInto('storedSecrets')
      .values({ accountId, name, ...content })
      .onConflict((conflict) => conflict.columns(['accountId', 'name']).doUpdateSet(content))
      .execute();
  }

  async remove(accountId: string, name: string): Promise<void> {
    const { numDeletedRows } = await this.#db
      .deleteFrom('storedSecrets')
      .where((secret) => secret.and({ accountId, name }))
      .executeTakeFirst();
    if (numDeletedRows === 0n) throw noSuchSecret(name);
  }

  #select(accountId: string) {
    return this.#db.selectFrom('storedSecrets').selectAll().where('accountId', '=', accountId);
  }

  #open(accountId: string, { name, sealedSecret }: { name: string; sealedSecret: string }): StoredSecret {
    return JSON.parse(this.#sealer.open(purposeOf(accountId, name), sealedSecret));
  }
}

export function noSuchSecret(name: string): AgentComputerError {
  const message = `This account has no stored secret named ${name}.`;
  return new AgentComputerError('not_found', message, { detail: { field: 'storedSecrets' } });
}

const purposeOf = (accountId: string, name: string): string => `secret:${accountId}:${name}`;
