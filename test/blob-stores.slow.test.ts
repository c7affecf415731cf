import { createHash, randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openFolderBlobStore } from '../src/files/folder-blob-store.ts';
import { openS3BlobStore } from '../src/files/s3-blob-store.ts';
import { openSessionFiles } from '../src/files/session-files.ts';
import { scratchFolder } from './support/scratch.ts';
import { noS3, startS3 } from './support/services.ts';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

describe.each(noS3 ? ['a folder'] : ['a folder', 'a bucket'])('%s as the store', (kind) => {
  let blobs;
  let s3;

  async function put(key, bytes) {
    const draft = await blobs.tempPath(key);
    await writeFile(draft, bytes);
    await blobs.commit(key, draft);
  }

  async function listKeys(folder) {
    const keys = [];
    for await (const key of blobs.listKeys(folder)) keys.push(key);
    return keys.toSorted();
  }

  beforeAll(async () => {
    s3 = kind === 'a bucket' && (await startS3());
    blobs = s3
      ? await openS3BlobStore({ ...s3.location, prefix: 'a/b/' }, scratchFolder())
      : openFolderBlobStore(scratchFolder());
  });
  afterAll(() => blobs?.close?.());

  test.each([0, 1, 20_000_000])('gives %d bytes back as they were', async (size) => {
    const bytes = randomBytes(size);
    await put('recordings/one.webm', bytes);
    expect(await blobs.readSize('recordings/one.webm')).toBe(size);
    expect(sha256(await buffer(blobs.read('recordings/one.webm')))).toBe(sha256(bytes));
    if (size === 0) return;
    const range = { start: Math.max(0, size - 5), end: size - 1 };
    expect(await buffer(blobs.read('recordings/one.webm', range))).toEqual(bytes.subarray(range.start));
  });

  test('says what is missing, and removing it is no error', async () => {
    expect(await blobs.readSize('files/none/x')).toBeUndefined();
    await expect(buffer(blobs.read('files/none/x'))).rejects.toMatchObject({ code: 'not_found' });
    await blobs.remove('files/none/x');
    await blobs.removeUnder('files/none/');
    expect(await listKeys('files/none/')).toEqual([]);
  });

  test('lists more than one page, and removes a folder but not one whose name begins alike', async () => {
    const keys = Array.from({ length: 1005 }, (_, index) => `many/ses_1/${index}`);
    for (let from = 0; from < keys.length; from += 15)
      await Promise.all(keys.slice(from, from + 15).map((key) => put(key, 'x')));
    await put('many/ses_12/kept', 'x');
    expect(await listKeys('many/ses_1/')).toEqual(keys.toSorted());
    await blobs.removeUnder('many/ses_1/');
    expect(await listKeys('many/')).toEqual(['many/ses_12/kept']);
  });

  test("holds a session's files for whoever opens them next", async () => {
    const files = openSessionFiles(blobs, 'files/ses_2/');
    await Promise.all([files.add('報告.csv', Buffer.from('a')), files.add('報告.csv', Buffer.from('a'))]);
    await files.put('note', Buffer.from('old'));
    await files.put('note', Buffer.from('new'), { ifExists: 'replace' });
    const later = openSessionFiles(blobs, 'files/ses_2/');
    expect((await later.list()).map(({ name }) => name)).toEqual(['報告.csv', '報告 (2).csv', 'note']);
    expect(String(await buffer((await later.read('note')).content))).toBe('new');
    expect(await listKeys('files/ses_2/')).toHaveLength(3);
  });

  if (kind !== 'a bucket') return;
  test('is refused with a wrong key', async () => {
    const opening = openS3BlobStore({ ...s3.location, secretAccessKey: 'wrong' }, scratchFolder());
    await expect(opening).rejects.toThrow(/Cannot list the bucket "sessions" \(.*403/);
  });
});
