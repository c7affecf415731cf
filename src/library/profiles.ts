import { isDeepStrictEqual } from 'node:util';
import { AgentComputerError } from '../base/errors.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { ProfileListing, ProfileSite } from '../protocol/profile.ts';
import { MAX_PROFILE_BYTES, type StorageState } from '../protocol/storage-state.ts';
import type { Database } from '../store/database.ts';
import { mergeStorage } from './merge-storage.ts';
import { dateSites } from './profile-sites.ts';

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

  async list(accountId: string): Promise<ProfileListing[]> {
    const profiles = this.#db.selectFrom('profiles').select(['name', 'updatedAt', 'sites']);
    const listed: ProfileListing[] = [];
    for (const { name, updatedAt, sites } of await profiles
      .where('accountId', '=', accountId)
      .orderBy('name')
      .execute())
      listed.push({
        name,
        updatedAt: updatedAt.toISOString(),
        sites: sites ?? (await this.#fillSites(accountId, name, updatedAt)),
      });
    return listed;
  }

  /** A profile from before sites were listed has only the date of its last save. */
  async #fillSites(accountId: string, name: string, updatedAt: Date): Promise<ProfileSite[]> {
    const profile = await this.find(accountId, name);
    const sites = profile ? dateSites(profile.state, [], updatedAt) : [];
    const update = this.#db
      .updateTable('profiles')
      .set({ sites: JSON.stringify(sites) })
      .where('sites', 'is', null);
    await update.where((row) => row.and({ accountId, name })).execute();
    return sites;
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

  /**
   * Stores the changes from `start` to `after`, and dates the `renewed` sites anew. Throws if the profile that `start`
   * came from has been deleted.
   */
  async merge(
    accountId: string,
    name: string,
    start: Profile,
    after: StorageState,
    renewed: string[] = [],
  ): Promise<void> {
    await this.#db.transaction().execute(async (transaction) => {
      const row = await selectProfile(transaction, accountId, name).forUpdate().executeTakeFirst();
      if (row?.id !== start.id) throw new AgentComputerError('not_found', 'it was deleted during this session.');
      const stored = this.#open(accountId, name, row.sealedState);
      const merged = mergeStorage({ before: start.state, after, stored });
      if (isDeepStrictEqual(merged, stored) && renewed.length === 0) return;
      const known = (row.sites ?? dateSites(stored, [], row.updatedAt)).filter(({ site }) => !renewed.includes(site));
      const update = transaction.updateTable('profiles').set(this.#seal(accountId, name, merged, known));
      await update.where((profile) => profile.and({ accountId, name })).execute();
    });
  }

  async requireBelowLimit(accountId: string, name: string): Promise<void> {
    const named = this.#db.selectFrom('profiles').select('name').where('accountId', '=', accountId);
    const others = await named.where('name', '!=', name).execute();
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

  #seal(accountId: string, name: string, state: StorageState, known: ProfileSite[] = []) {
    const json = JSON.stringify(state);
    if (Buffer.byteLength(json) > MAX_PROFILE_BYTES) {
      throw new AgentComputerError('too_large', `A profile holds at most ${MAX_PROFILE_BYTES / 2 ** 20} MB.`);
    }
    const updatedAt = new Date();
    const sites = JSON.stringify(dateSites(state, known, updatedAt));
    return { sealedState: this.#sealer.seal(purposeOf(accountId, name), json), sites, updatedAt };
  }
}

function selectProfile(db: Database, accountId: string, name: string) {
  return db
    .selectFrom('profiles')
    .select(['id', 'sealedState', 'sites', 'updatedAt'])
    .where((profile) => profile.and({ accountId, name }));
}

export function noSuchProfile(name: string): AgentComputerError {
  const message = `profile: there is none named "${name}". Make it with "agent-computer login" or saveProfile, or import one.`;
  return new AgentComputerError('not_found', message, { detail: { field: 'profile' } });
}

const purposeOf = (accountId: string, name: string): string => `profile:${accountId}:${name}`;
