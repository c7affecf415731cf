import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeStorage } from './merge-storage.ts';

const items = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
const stateOf = (values) => ({
  cookies: items(values).map((item) => ({ ...item, domain: 'a.example', path: '/', expires: -1 })),
  origins: [{ origin: 'https://a.example', localStorage: items(values) }],
});
const valuesOf = (list = []) => Object.fromEntries(list.map(({ name, value }) => [name, value]));
const values = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', '2', '3'), { noNullPrototype: true });

test("a session's changes are kept, and so is whatever it left alone", () => {
  const property = fc.property(values, values, values, (before, after, stored) => {
    const merged = mergeStorage({ before: stateOf(before), after: stateOf(after), stored: stateOf(stored) });
    for (const result of [valuesOf(merged.cookies), valuesOf(merged.origins[0]?.localStorage)]) {
      for (const name of ['a', 'b', 'c']) {
        // A logout removes the login that the session had, and never a newer one.
        const isOthers = after[name] === before[name] || (after[name] === undefined && stored[name] !== before[name]);
        expect(result[name]).toBe(isOthers ? stored[name] : after[name]);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a cookie whose expiry the site put off keeps the later time', () => {
  const until = (expires) => ({ cookies: [{ ...stateOf({ a: '1' }).cookies[0], expires }], origins: [] });
  expect(mergeStorage({ before: until(10), after: until(30), stored: until(20) })).toEqual(until(30));
  expect(mergeStorage({ before: until(10), after: until(10), stored: until(20) })).toEqual(until(20));
});

test("keeps one session's database and another's HTTP login, each whole, and drops a database that was deleted", () => {
  const origin = 'https://shop.example';
  const database = (name, version) => ({ name, version, stores: [] });
  const withDatabases = (...indexedDB) => ({ cookies: [], origins: [{ origin, localStorage: [], indexedDB }] });
  const httpLogins = [{ origin, realm: '', username: 'ann', password: 'secret' }];
  const before = withDatabases(database('auth', 1), database('cache', 1));
  const merged = mergeStorage({ before, after: withDatabases(database('auth', 2)), stored: { ...before, httpLogins } });
  expect(merged).toEqual({ ...withDatabases(database('auth', 2)), httpLogins });
});
