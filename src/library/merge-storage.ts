import canonicalize from 'canonicalize';
import type { StorageState } from '../protocol/storage-state.ts';

type Cookie = StorageState['cookies'][number];

interface Versions<Value> {
  /** The entries that the session began with. */
  before: Value;
  /** The entries that the session ended with. */
  after: Value;
  /** The entries that are stored now, which other sessions may have changed. */
  stored: Value;
}

/** Merges by key. A value that the session set wins, and otherwise whatever another session stored stays. */
function mergeItems<Item extends { value: string; expires?: number }>(
  versions: Versions<Item[]>,
  keyOf: (item: Item) => string,
): Item[] {
  const byKey = (items: Item[]): Map<string, Item> => new Map(items.map((item) => [keyOf(item), item]));
  const [before, after, merged] = [byKey(versions.before), byKey(versions.after), byKey(versions.stored)];
  for (const [key, { value }] of before) {
    if (!after.has(key) && merged.get(key)?.value === value) merged.delete(key);
  }
  for (const [key, item] of after) {
    const current = merged.get(key);
    const isRenewed = item.value === current?.value && (item.expires ?? 0) > (current.expires ?? 0);
    if (item.value !== before.get(key)?.value || isRenewed) merged.set(key, item);
  }
  return [...merged.values()];
}

/** Merges items that are compared whole. Half of one session's database and half of another's would make no sense. */
function mergeWhole<Item>(
  read: (state: StorageState) => Item[] | undefined,
  states: Versions<StorageState>,
  keyOf: (item: Item) => string,
): Item[] {
  const wrap = (state: StorageState) => (read(state) ?? []).map((item) => ({ item, value: canonicalize(item) ?? '' }));
  const versions = { before: wrap(states.before), after: wrap(states.after), stored: wrap(states.stored) };
  return mergeItems(versions, ({ item }) => keyOf(item)).map(({ item }) => item);
}

function cookieKey({ name, domain, path, partitionKey }: Cookie): string {
  return JSON.stringify([name, domain.toLowerCase(), path, partitionKey]);
}

/** Returns the stored state, with only the changes that one session made to it. */
export function mergeStorage(states: Versions<StorageState>): StorageState {
  const { before, after, stored } = states;
  const find = ({ origins }: StorageState, origin: string) => origins.find((each) => originOf(each) === origin);
  const origins = [...new Set([...stored.origins, ...after.origins].map(originOf))].map((origin) => {
    const itemsIn = (state: StorageState) => find(state, origin)?.localStorage ?? [];
    const items = { before: itemsIn(before), after: itemsIn(after), stored: itemsIn(stored) };
    const { indexedDB: _replaced, ...kept } = find(stored, origin) ?? {};
    const indexedDB = mergeWhole(
      (state) => find(state, origin)?.indexedDB,
      states,
      ({ name }) => name,
    );
    return {
      ...kept,
      origin,
      localStorage: mergeItems(items, ({ name }) => name),
      ...(indexedDB.length > 0 && { indexedDB }),
    };
  });
  const cookies = { before: before.cookies, after: after.cookies, stored: stored.cookies };
  const httpLogins = mergeWhole(
    (state) => state.httpLogins,
    states,
    ({ origin, realm }) => `${origin} ${realm}`,
  );
  return {
    ...(httpLogins.length > 0 && { httpLogins }),
    cookies: mergeItems(cookies, cookieKey),
    origins: origins.filter(
      ({ origin, localStorage, ...rest }) => localStorage.length > 0 || Object.keys(rest).length > 0,
    ),
  };
}

const originOf = ({ origin }: { origin: string }): string => new URL(origin).origin;
