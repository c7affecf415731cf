import { createHash, randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { explainDiskFull } from '../base/disk.ts';
import { AgentComputerError, hasCode } from '../base/errors.ts';
import { Mutex } from '../base/mutex.ts';
import type { BlobStore } from '../ports/blob-store.ts';
import type { FileContent, Files, PutOptions } from '../ports/files.ts';
import { FileName, parseInput } from '../protocol/fields.ts';
import { type FileEntry, MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_FILE_BYTES, publicFileEntry } from '../protocol/file.ts';
import { openFolderBlobStore } from './folder-blob-store.ts';

export interface FileLimits {
  fileBytes: number;
  totalBytes: number;
  count: number;
}

export interface SessionFiles extends Files {
  /** Throws `not_found`. */
  remove(name: string): Promise<void>;
}

const DEFAULT_LIMITS: FileLimits = { fileBytes: MAX_FILE_BYTES, totalBytes: MAX_TOTAL_FILE_BYTES, count: MAX_FILES };
const INDEX = 'index.json';
const MAX_STEM_BYTES = 180;
const Named = z.object({ name: FileName });

/** Keeps a session's files in a folder. Only one instance may write to a folder at a time. */
export function openFolderFiles(folder: string, limits: Partial<FileLimits> = {}): Files {
  return openSessionFiles(openFolderBlobStore(folder), '', limits);
}

/** Blobs are named by their hashes, so that no file's name meets a file system's rules on length or letter case. */
export function openSessionFiles(
  blobs: BlobStore,
  folder: string,
  chosenLimits: Partial<FileLimits> = {},
): SessionFiles {
  const limits = { ...DEFAULT_LIMITS, ...chosenLimits };
  const changes = new Mutex();

  async function list(): Promise<FileEntry[]> {
    try {
      return JSON.parse(await text(blobs.read(folder + INDEX)));
    } catch (error) {
      if (hasCode(error, 'not_found')) return [];
      throw error;
    }
  }

  async function withTempFile<Value>(work: (path: string) => Promise<Value>): Promise<Value> {
    const path = await blobs.tempPath(folder + randomUUID());
    return work(path)
      .catch((error) => Promise.reject(explainDiskFull(error)))
      .finally(() => rm(path, { force: true }));
  }

  async function commit(entry: FileEntry, entries: FileEntry[], received: string): Promise<FileEntry> {
    const kept = [...entries.filter(({ name }) => name !== entry.name), entry];
    if (kept.length > limits.count) throw tooLarge(`A session holds at most ${limits.count} files.`);
    if (kept.reduce((sum, { size }) => sum + size, 0) > limits.totalBytes) {
      throw tooLarge(`A session's files may take ${formatMb(limits.totalBytes)} in all.`);
    }
    await blobs.commit(folder + entry.sha256, received);
    const replaced = entries.find(({ name }) => name === entry.name);
    await saveIndex(kept, replaced);
    return entry;
  }

  /** Saves the index, and deletes the contents of `dropped` unless another name has the same contents. */
  async function saveIndex(kept: FileEntry[], dropped: FileEntry | undefined): Promise<void> {
    await withTempFile(async (tempPath) => {
      await writeFile(tempPath, JSON.stringify(kept), { mode: 0o600 });
      await blobs.commit(folder + INDEX, tempPath);
    });
    if (dropped && !kept.some(({ sha256 }) => sha256 === dropped.sha256)) await blobs.remove(folder + dropped.sha256);
  }

  function store(
    content: FileContent,
    { isPrivate }: PutOptions,
    nameAmong: (entries: FileEntry[], sha256: string) => string,
  ): Promise<FileEntry> {
    return withTempFile(async (received) => {
      const measured = await receive(content, received, limits.fileBytes);
      return changes.run(async () => {
        const entries = await list();
        const name = nameAmong(entries, measured.sha256);
        const replaced = entries.find((each) => each.name === name);
        const staysPrivate = replaced ? replaced.private : isPrivate;
        return commit({ name, ...measured, ...(staysPrivate && { private: true }) }, entries, received);
      });
    });
  }

  return {
    list,
    async read(name) {
      const entry = requireEntry(await list(), name);
      return {
        entry,
        content: { [Symbol.asyncIterator]: () => blobs.read(folder + entry.sha256)[Symbol.asyncIterator]() },
      };
    },
    async put(name, content, options = {}) {
      const checked = parseInput(Named, { name }).name;
      return store(content, options, (entries, sha256) => chooseName(checked, sha256, entries, options));
    },
    add: (suggestedName, content, options = {}) =>
      store(content, options, (entries) => findFreeName('', suggestedName, entries)),
    remove: (name) =>
      changes.run(async () => {
        const entries = await list();
        const entry = requireEntry(entries, name);
        const kept = entries.filter((each) => each !== entry);
        await saveIndex(kept, entry);
      }),
  };
}

function findEntry(entries: FileEntry[], name: string): FileEntry | undefined {
  return entries.find((each) => each.name.normalize() === name.normalize());
}

function chooseName(name: string, sha256: string, entries: FileEntry[], { ifExists }: PutOptions): string {
  const existing = findEntry(entries, name);
  if (!existing) return name;
  if (ifExists === 'replace' || existing.sha256 === sha256) return existing.name;
  const folderEnd = name.lastIndexOf('/') + 1;
  if (ifExists === 'rename')
    return parseInput(Named, { name: findFreeName(name.slice(0, folderEnd), name.slice(folderEnd), entries) }).name;
  const choices = 'Choose another name, or set ifExists to "rename" to keep both or to "replace".';
  throw new AgentComputerError('conflict', `A different file is already named "${name}". ${choices}`);
}

function requireEntry(entries: FileEntry[], name: string): FileEntry {
  const entry = findEntry(entries, name) ?? entries.find((each) => publicFileEntry(each).name === name);
  if (!entry) throw new AgentComputerError('not_found', `This session has no file named "${name}".`);
  return entry;
}

async function receive(content: FileContent, path: string, maxBytes: number): Promise<Omit<FileEntry, 'name'>> {
  const hash = createHash('sha256');
  let size = 0;
  async function* measured(): AsyncGenerator<Uint8Array> {
    for await (const chunk of content instanceof Uint8Array ? [content] : content) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(`A file may be at most ${formatMb(maxBytes)}.`);
      hash.update(chunk);
      yield chunk;
    }
  }
  await writeFile(path, measured(), { mode: 0o600 });
  return { size, sha256: hash.digest('hex') };
}

function findFreeName(folder: string, suggested: string, entries: FileEntry[]): string {
  const plain = (suggested.toWellFormed().normalize().split(/[/\\]/).at(-1) ?? '').replace(/\p{Cc}/gu, '').trim();
  const safe = /^\.*$/.test(plain) ? 'download' : plain;
  const extension = /^\.\w{1,10}$/.test(extname(safe)) ? extname(safe) : '';
  const letters = [...safe.slice(0, safe.length - extension.length)].slice(0, MAX_STEM_BYTES);
  while (Buffer.byteLength(letters.join('')) > MAX_STEM_BYTES) letters.pop();
  const stem = letters.join('').trim();
  // Letter case is ignored, so that the files can be saved side by side on any disk.
  const taken = new Set(entries.map(({ name }) => name.normalize().toLowerCase()));
  let name = `${folder}${stem}${extension}`;
  for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${folder}${stem} (${copy})${extension}`;
  return name;
}

function formatMb(bytes: number): string {
  return `${Number((bytes / 1024 / 1024).toPrecision(4))} MB`;
}

function tooLarge(message: string): AgentComputerError {
  return new AgentComputerError('too_large', message);
}
