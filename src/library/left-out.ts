import type { StorageState, StoredDatabase } from '../protocol/storage-state.ts';

/** Says in words what a storage state holds, or was meant to hold, that no session will have. */
export function listLeftOut({ origins }: StorageState): string[] {
  return origins.flatMap(({ origin, localStorage: _items, indexedDB = [], ...rest }) => [
    ...Object.entries(rest)
      .filter(([, value]) => !Array.isArray(value) || value.length > 0)
      .map(([field]) => `${field === 'opfs' ? 'the private files' : field} of ${origin}`),
    ...indexedDB
      .filter(hasLostValues)
      .map(({ name }) => `the files or keys in the database "${name}" of ${origin}, which were saved as empty objects`),
  ]);
}

/**
 * Playwright writes a file or a `CryptoKey` as an empty object. It encodes a value only if JSON would change it, so one
 * that is encoded, has an empty object and has nothing else of that kind has lost something.
 */
function hasLostValues({ stores }: StoredDatabase): boolean {
  const NEEDS_ENCODING = /\{"(d|bi|r|e|ab|ta|ref)":|\{"v":"(?!null)|\["[ms]"[,\]]/;
  return stores.some(({ records }) =>
    records.some(({ valueEncoded }) => {
      const text = JSON.stringify(valueEncoded) ?? '';
      return /\["o"\]|"o":\[\]/.test(text) && !NEEDS_ENCODING.test(text);
    }),
  );
}
