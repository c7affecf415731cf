import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { FileName } from '../protocol/fields.ts';
import { openFolderFiles } from './session-files.ts';

const bytes = (content) => Buffer.from(content);

it('makes its folder on the first write, and is the same after a restart', async () => {
  const folder = join(scratchFolder(), 'files');
  expect([await openFolderFiles(folder).list(), existsSync(folder)]).toEqual([[], false]);
  await openFolderFiles(folder).put('index.json', bytes('old'));
  await openFolderFiles(folder).put('index.json', bytes('new'), { ifExists: 'replace' });
  const files = openFolderFiles(folder);
  expect(await files.list()).toEqual([
    { name: 'index.json', size: 3, sha256: createHash('sha256').update('new').digest('hex') },
  ]);
  expect(await text((await files.read('index.json')).content)).toBe('new');
  expect(readdirSync(folder)).toHaveLength(2);
  await expect(files.read('../index.json')).rejects.toMatchObject({ code: 'not_found' });
  await expect(files.put('../up', bytes(''))).rejects.toMatchObject({ code: 'invalid_request' });
});

it('numbers files that arrive at once under one name', async () => {
  const files = openFolderFiles(scratchFolder());
  const added = await Promise.all(['a.txt', 'a.txt', 'dir/a.txt'].map((name) => files.add(name, bytes('same'))));
  expect(added.map(({ name }) => name).sort()).toEqual(['a (2).txt', 'a (3).txt', 'a.txt']);
  await files.put('a.txt', bytes('changed'), { ifExists: 'replace' });
  expect(await text((await files.read('a (2).txt')).content)).toBe('same');
});

it('makes a valid name of any suggestion', async () => {
  const files = openFolderFiles(scratchFolder());
  const suggestion = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 300, size: 'max' }),
    fc.constantFrom('', '..', '../..', ' . ', '\ud800'),
  );
  const check = async (suggested) => {
    const { name } = await files.add(suggested, bytes('x'));
    expect(FileName.parse(name)).toBe(name);
    expect((await files.read(name)).entry.name).toBe(name);
  };
  await fc.assert(fc.asyncProperty(suggestion, check), { seed: 3, numRuns: 60 });
});

it('refuses what passes a limit, and loses nothing', async () => {
  const folder = scratchFolder();
  const files = openFolderFiles(folder, { fileBytes: 4, totalBytes: 6, count: 2 });
  await files.put('a', bytes('1234'));
  await expect(files.put('a', bytes('12345'))).rejects.toMatchObject({ code: 'too_large' });
  await expect(files.put('b', bytes('123'))).rejects.toThrow(/in all/);
  await files.put('b', bytes('1'));
  await expect(files.add('c', bytes('1'))).rejects.toThrow(/at most 2 files/);
  expect(await text((await files.read('a')).content)).toBe('1234');
  expect(readdirSync(folder)).toHaveLength(3);
});
