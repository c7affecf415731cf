import type { Sealer } from '../guard/sealer.ts';
import { AgentComputerError } from '../protocol/errors.ts';
import type { StorageState } from '../protocol/storage-state.ts';
import type { Database } from '../store/database.ts';

export const MAX_PROFILE_BYTES = 10 * 1024 * 1024;
const MAX_PROFILES = 200;

/** Saved logins, sealed under the master key. Each belongs to one account. */
export class Profiles {
  readonly #db: Database;
  readonly #sealer: Sealer;

  constructor(db: Database, sealer: Sealer) {
    this.#db = db;
    this.#sealer = sealer;
  }

  list(accountId: string): Promise<{ name: string; updatedAt: Date }[]> {
    const profiles = this.#db.selectFrom('profiles').select(['name', 'updatedAt']);
    return profiles.where('accountId', '=', accountId).orderBy('name').execute();
  }

  async find(accountId: string, name: string): Promise<StorageState | undefined> {
    const row = await this.#db
      .selectFrom('profiles')
      .select('sealedState')
      .where((profile) => profile.and({ accountId, name }))
      .executeTakeFirst();
    return row && JSON.parse(this.#sealer.open(purposeOf(accountId, name), row.sealedState));
  }

  async save(accountId: string, name: string, state: StorageState): Promise<void> {
    const json = JSON.stringify(state);
    if (Buffer.byteLength(json) > MAX_PROFILE_BYTES) {
      throw new AgentComputerError('too_large', `A profile holds at most ${MAX_PROFILE_BYTES / 2 ** 20} MB.`);
    }
    await this.requireRoom(accountId, name);
    const content = { sealedState: this.#sealer.seal(purposeOf(accountId, name), json), updatedAt: new Date() };
    await this.#db
      .insertInto('profiles')
      .values({ accountId, name, ...content })
      .onConflict((conflict) => conflict.columns(['accountId', 'name']).doUpdateSet(content))
      .execute();
  }

  async requireRoom(accountId: string, name: string): Promise<void> {
    const others = (await this.list(accountId)).filter((profile) => profile.name !== name);
    if (others.length < MAX_PROFILES) return;
    throw new AgentComputerError('conflict', `An account keeps at most ${MAX_PROFILES} profiles: delete one first.`);
  }

  /** Says whether there was such a profile. */
  async remove(accountId: string, name: string): Promise<boolean> {
    const { numDeletedRows } = await this.#db
      .deleteFrom('profiles')
      .where((profile) => profile.and({ accountId, name }))
      .executeTakeFirst();
    return numDeletedRows > 0n;
  }
}

export function noSuchProfile(name: string): AgentComputerError {
  const message = `profile: there is none named "${name}". Hire with saveProfile to make it, or import one.`;
  return new AgentComputerError('not_found', message, { detail: { field: 'profile' } });
}

const purposeOf = (accountId: string, name: string): string => `profile:${accountId}:${name}`;
