import type { StoredDatabase } from '../../../protocol/storage-state.ts';
import type { StoredValues } from './stored-values.ts';

type Store = StoredDatabase['stores'][number];

/** `leftOut` says in words what could not be carried over. */
export interface Carried {
  databases: StoredDatabase[];
  leftOut: string[];
}

/** Reads and writes the IndexedDB databases of a page's origin. It runs in the page, and travels as its source text. */
export function createDatabases({ isPlain, encode, decode }: StoredValues) {
  function answerTo<T>(request: IDBRequest<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  }

  function pathOf({ keyPath }: IDBObjectStore | IDBIndex): Pick<Store, 'keyPath' | 'keyPathArray'> {
    return Array.isArray(keyPath) ? { keyPathArray: keyPath } : keyPath === null ? {} : { keyPath };
  }

  function recordAt({ primaryKey: key, value }: IDBCursorWithValue, hasKeyPath: boolean): Store['records'][number] {
    const keyed = hasKeyPath ? {} : isPlain(key) ? { key } : { keyEncoded: encode(key) };
    return { ...keyed, ...(isPlain(value) ? { value } : { valueEncoded: encode(value) }) };
  }

  /** Returns undefined as soon as the database passes `maxChars`, since a site's cache may be very large. */
  async function readDatabase(database: IDBDatabase, maxChars: number) {
    const stores: Store[] = [];
    let [chars, skipped] = [0, 0];
    for (const name of database.objectStoreNames) {
      const store = database.transaction(name).objectStore(name);
      const indexes = Array.from(store.indexNames, (each) => store.index(each)).map((index) => {
        return { name: index.name, ...pathOf(index), multiEntry: index.multiEntry, unique: index.unique };
      });
      const records: Store['records'] = [];
      const request = store.openCursor();
      for (let cursor = await answerTo(request); cursor; cursor = await answerTo(request)) {
        try {
          records.push(recordAt(cursor, store.keyPath !== null));
          chars += JSON.stringify(records.at(-1)).length;
        } catch {
          skipped += 1;
        }
        if (chars > maxChars) return undefined;
        cursor.continue();
      }
      stores.push({ name, ...pathOf(store), autoIncrement: store.autoIncrement, indexes, records });
    }
    return { stored: { name: database.name, version: database.version, stores }, skipped };
  }

  async function read(maxChars: number): Promise<Carried> {
    const carried: Carried = { databases: [], leftOut: [] };
    for (const { name = '' } of await indexedDB.databases()) {
      const database = await answerTo(indexedDB.open(name));
      const found = await readDatabase(database, maxChars).finally(() => database.close());
      if (found) carried.databases.push(found.stored);
      if (!found) carried.leftOut.push('a database that is too large');
      else if (found.skipped > 0) carried.leftOut.push('database records that hold files or keys');
    }
    return carried;
  }

  async function writeDatabase({ name, version, stores }: StoredDatabase): Promise<void> {
    const opening = indexedDB.open(name, version);
    // An error in here undoes the whole database, so a site never finds half of one.
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, keyPathArray, autoIncrement, indexes, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
        for (const record of records) {
          const key = 'key' in record ? record.key : decode(record.keyEncoded);
          store.put('value' in record ? record.value : decode(record.valueEncoded), key as IDBValidKey | undefined);
        }
      }
    };
    (await answerTo(opening)).close();
  }

  /** Returns how many could not be written. */
  async function write(databases: StoredDatabase[]): Promise<number> {
    const outcomes = await Promise.allSettled(databases.map(writeDatabase));
    return outcomes.filter(({ status }) => status === 'rejected').length;
  }

  return { read, write };
}
