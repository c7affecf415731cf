import { createHash } from 'node:crypto';

/**
 * A driver whose page is a plain object, for tests of the brain's decisions that need no browser.
 * `onAct(action, page)` may change the page or throw.
 */
export function paperDriver({ onAct = () => {}, secrets = [], ...shown } = {}) {
  const page = { url: 'http://shop.test/', title: 'Shop', text: 'A shop', elements: [], tabs: [], ...shown };
  const acted = [];
  const files = [];
  return {
    page,
    acted,
    observe: async () => structuredClone(page),
    async act(action, signal) {
      await onAct(action, page, signal);
      acted.push(action);
      return { observation: structuredClone(page) };
    },
    screenshot: async () => ({ mediaType: 'image/png', bytes: Buffer.from('a picture'), width: 800, height: 600 }),
    async writeFile(name, bytes) {
      files.push({ name, size: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex') });
      return files.at(-1);
    },
    files: async () => [...files],
    pageLog: async () => ({ entries: [], total: 0 }),
    secretNames: () => secrets,
  };
}

/** A clock whose sleeps take no time, and are recorded. */
export function instantClock() {
  let now = 1_700_000_000_000;
  const sleeps = [];
  return {
    sleeps,
    now: () => now,
    async sleep(ms, signal) {
      signal?.throwIfAborted();
      sleeps.push(ms);
      now += ms;
    },
  };
}
