import { isDeepStrictEqual } from 'node:util';
import { AgentComputerError } from '../base/errors.ts';
import type { Sealer } from '../guard/sealer.ts';
import { MAX_PROFILE_BYTES, type StorageState } from '../protocol/storage-state.ts';
import type { Database } from '../store/database.ts';
import { mergeStorage } from './merge-storage.ts';

const MAX_PROFILES = 200;

export interface Profile {
  id: string;
  state: StorageState;
}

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

  async find(accountId: string, name: string): Promise<Profile | undefined> {
    const row = await selectProfile(this.#db, accountId, name).executeTakeFirst();
    return row && { id: row.id, state: this.#open(accountId, name, row.sealedState) };
  }

  /** The profile replaces any other of the same name. */
  async save(accountId: string, name: string, state: StorageState): Promise<void> {
    await this.requireBelowLimit(accountId, name);
    const content = this.#seal(accountId, name, state);
    await this.#db
      .insertInto('profiles')
      .values({ accountId, name, ...content })
      .onConflict((conflict) => conflict.columns(['accountId', 'name']).doUpdateSet(content))
      .execute();
  }

  /** Makes an empty profile unless there is one of that name, and returns its id. */
  async create(accountId: string, name: string): Promise<string> {
    await this.requireBelowLimit(accountId, name);
    const { id } = await this.#db
      .insertInto('profiles')
      .values({ accountId, name, ...this.#seal(accountId, name, { cookies: [], origins: [] }) })
      .onConflict((conflict) => conflict.columns(['accountId', 'name']).doUpdateSet({ name }))
      .returning('id')
      .executeTakeFirstOrThrow();
    return id;
  }

  /** Stores the changes from `start` to `after`. Throws if the profile that `start` came from has been deleted. */
  async merge(accountId: string, name: string, start: Profile, after: StorageState): Promise<void> {
    await this.#db.transaction().execute(async (transaction) => {
      const row = await selectProfile(transaction, accountId, name).forUpdate().executeTakeFirst();
      if (row?.id !== start.id) throw new AgentComputerError('not_found', 'it was deleted during this session.');
      const stored = this.#open(accountId, name, row.sealedState);
      const merged = mergeStorage({ before: start.state, after, stored });
      if (isDeepStrictEqual(merged, stored)) return;
      const update = transaction.updateTable('profiles').set(this.#seal(accountId, name, merged));
      await update.where((profile) => profile.and({ accountId, name })).execute();
    });
  }

  async requireBelowLimit(accountId: string, name: string): Promise<void> {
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

  #open(accountId: string, name: string, sealedState: string): StorageState {
    return JSON.parse(this.#sealer.open(purposeOf(accountId, name), sealedState));
  }

  #seal(accountId: string, name: string, state: StorageState): { sealedState: string; updatedAt: Date } {
    const json = JSON.stringify(state);
    if (Buffer.byteLength(json) > MAX_PROFILE_BYTES) {
      throw new AgentComputerError('too_large', `A profile holds at most ${MAX_PROFILE_BYTES / 2 ** 20} MB.`);
    }
    return { sealedState: this.#sealer.seal(purposeOf(accountId, name), json), updatedAt: new Date() };
  }
}

function selectProfile(db: Database, accountId: string, name: string) {
  return db
    .selectFrom('profiles')
    .select(['id', 'sealedState'])
    .where((profile) => profile.and({ accountId, name }));
}

export function noSuchProfile(name: string): AgentComputerError {
  const message = `profile: there is none named "${name}". Hire with saveProfile to make it, or import one.`;
  return new AgentComputerError('not_found', message, { detail: { field: 'profile' } });
}

const purposeOf = (accountId: string, name: string): string => `profile:${accountId}:${name}`;
