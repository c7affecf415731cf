import { createHash, randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { folderShelf } from '../src/files/folder-blob-store.ts';
import { openS3Shelf } from '../src/files/s3-blob-store.ts';
import { openShelfFiles } from '../src/files/session-files.ts';
import { scratchFolder } from './support/scratch.ts';
import { noS3, startS3 } from './support/services.ts';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

describe.each(noS3 ? ['a folder'] : ['a folder', 'a bucket'])('%s as the store', (kind) => {
  let shelf;
  let s3;

  async function put(key, bytes) {
    const draft = await shelf.draftFor(key);
    await writeFile(draft, bytes);
    await shelf.keep(key, draft);
  }

  async function keysUnder(folder) {
    const keys = [];
    for await (const key of shelf.keysUnder(folder)) keys.push(key);
    return keys.toSorted();
  }

  beforeAll(async () => {
    s3 = kind === 'a bucket' && (await startS3());
    shelf = s3 ? await openS3Shelf({ ...s3.location, prefix: 'a/b/' }, scratchFolder()) : folderShelf(scratchFolder());
  });
  afterAll(() => shelf?.close?.());

  test.each([0, 1, 20_000_000])('gives %d bytes back as they were', async (size) => {
    const bytes = randomBytes(size);
    await put('recordings/one.webm', bytes);
    expect(await shelf.sizeOf('recordings/one.webm')).toBe(size);
    expect(sha256(await buffer(shelf.read('recordings/one.webm')))).toBe(sha256(bytes));
    if (size === 0) return;
    const range = { start: Math.max(0, size - 5), end: size - 1 };
    expect(await buffer(shelf.read('recordings/one.webm', range))).toEqual(bytes.subarray(range.start));
  });

  test('says what is missing, and removing it is no error', async () => {
    expect(await shelf.sizeOf('files/none/x')).toBeUndefined();
    await expect(buffer(shelf.read('files/none/x'))).rejects.toMatchObject({ code: 'not_found' });
    await shelf.remove('files/none/x');
    await shelf.removeUnder('files/none/');
    expect(await keysUnder('files/none/')).toEqual([]);
  });

  test('lists more than one page, and removes a folder but not one whose name begins alike', async () => {
    const keys = Array.from({ length: 1005 }, (_, index) => `many/ses_1/${index}`);
    for (let from = 0; from < keys.length; from += 15)
      await Promise.all(keys.slice(from, from + 15).map((key) => put(key, 'x')));
    await put('many/ses_12/kept', 'x');
    expect(await keysUnder('many/ses_1/')).toEqual(keys.toSorted());
    await shelf.removeUnder('many/ses_1/');
    expect(await keysUnder('many/')).toEqual(['many/ses_12/kept']);
  });

  test("holds a session's files for whoever opens them next", async () => {
    const files = openShelfFiles(shelf, 'files/ses_2/');
    await Promise.all([files.add('報告.csv', Buffer.from('a')), files.add('報告.csv', Buffer.from('a'))]);
    await files.put('note', Buffer.from('old'));
    await files.put('note', Buffer.from('new'));
    const later = openShelfFiles(shelf, 'files/ses_2/');
    expect((await later.list()).map(({ name }) => name)).toEqual(['報告.csv', '報告 (2).csv', 'note']);
    expect(String(await buffer((await later.read('note')).content))).toBe('new');
    expect(await keysUnder('files/ses_2/')).toHaveLength(3);
  });

  if (kind !== 'a bucket') return;
  test('is refused with a wrong key', async () => {
    const opening = openS3Shelf({ ...s3.location, secretAccessKey: 'wrong' }, scratchFolder());
    await expect(opening).rejects.toThrow(/Cannot list the bucket "sessions" \(.*403/);
  });
});
