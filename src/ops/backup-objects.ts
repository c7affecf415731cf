import { existsSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { AgentComputerError, hasCode } from '../base/errors.ts';
import type { BlobStore } from '../ports/blob-store.ts';
import { type Manifest, measure, OBJECTS, type Part, readObjects, writePart } from '../store/backup-folder.ts';

export interface BlobStores {
  /** The store holds the files and recordings. */
  store: BlobStore;
  /** The data folder holds the local test chains' history and the frames of unfinished recordings. */
  dataFolder: BlobStore;
}

const CHAINS = 'chains/';
const isChain = (key: string): boolean => key.startsWith(CHAINS);
const isFrames = (key: string): boolean => /^recordings\/.+\.ivf$/.test(key);
/** This leaves out the raw frames of a live session, which may lie beside the recordings. */
const isKept = (key: string): boolean => /^(files\/.+|recordings\/.+\.webm|chains\/.+)$/.test(key);
const storeFor = ({ store, dataFolder }: BlobStores, key: string): BlobStore =>
  isChain(key) || isFrames(key) ? dataFolder : store;

/** Call it after the snapshot, so that it finds whatever the snapshot names. */
export async function saveObjects(stores: BlobStores, folder: string, frames: string[]): Promise<Manifest['objects']> {
  let count = 0;
  async function* keys(): AsyncIterable<string> {
    // The frames come first: if they have gone by now, their video is among the recordings.
    yield* frames;
    // Files are listed twice, because a live session's index may name a file that came after the first listing.
    for (const under of [CHAINS, 'files/', 'recordings/', 'files/']) {
      for await (const key of storeFor(stores, under).listKeys(under)) if (isKept(key)) yield key;
    }
  }
  async function* lines(): AsyncIterable<string> {
    for await (const key of keys()) {
      const part = !existsSync(join(folder, key)) && (await saveObject(storeFor(stores, key), folder, key));
      if (!part) continue;
      count += 1;
      yield `${JSON.stringify(part)}\n`;
    }
  }
  const part = await writePart(folder, OBJECTS, lines());
  return { count, ...part };
}

async function saveObject(blobs: BlobStore, folder: string, key: string): Promise<Part | undefined> {
  try {
    return await writePart(folder, key, blobs.read(key));
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error;
    // A live server swept it after it was listed.
    await rm(join(folder, key), { force: true });
    return undefined;
  }
}

/** A data folder may keep its chains only if they are the backup's, or have grown from them. */
export async function requireSameChains({ dataFolder }: BlobStores, folder: string, manifest: Manifest): Promise<void> {
  for await (const { path, bytes, sha256 } of readObjects(folder, manifest)) {
    if (!isChain(path) || bytes === 0 || !(await dataFolder.readSize(path))) continue;
    if ((await measure(dataFolder.read(path, { start: 0, end: bytes - 1 }))).sha256 === sha256) continue;
    const message = `The data folder is not empty: its ${path} is another test chain's history. Choose a new --data-dir.`;
    throw new AgentComputerError('conflict', message);
  }
}

/** Replaces nothing: what a store already has under a key is the same, or newer. */
export async function loadObjects(stores: BlobStores, folder: string, manifest: Manifest): Promise<void> {
  for await (const { path } of readObjects(folder, manifest)) {
    const blobs = storeFor(stores, path);
    if (!(isKept(path) || isFrames(path)) || (await blobs.readSize(path))) continue;
    const draft = await blobs.tempPath(path);
    await copyFile(join(folder, path), draft);
    await blobs.commit(path, draft);
  }
}
