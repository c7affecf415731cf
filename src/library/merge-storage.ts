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

function cookieKey({ name, domain, path, partitionKey }: Cookie): string {
  return JSON.stringify([name, domain.toLowerCase(), path, partitionKey]);
}

/** Returns the stored state, with only the changes that one session made to its cookies and local storage. */
export function mergeStorage({ before, after, stored }: Versions<StorageState>): StorageState {
  const find = ({ origins }: StorageState, origin: string) => origins.find((each) => originOf(each) === origin);
  const origins = [...new Set([...stored.origins, ...after.origins].map(originOf))].map((origin) => {
    const itemsIn = (state: StorageState) => find(state, origin)?.localStorage ?? [];
    const items = { before: itemsIn(before), after: itemsIn(after), stored: itemsIn(stored) };
    return { ...find(stored, origin), origin, localStorage: mergeItems(items, ({ name }) => name) };
  });
  const cookies = { before: before.cookies, after: after.cookies, stored: stored.cookies };
  return {
    cookies: mergeItems(cookies, cookieKey),
    origins: origins.filter(
      ({ origin, localStorage, ...rest }) => localStorage.length > 0 || Object.keys(rest).length > 0,
    ),
  };
}

const originOf = ({ origin }: { origin: string }): string => new URL(origin).origin;
