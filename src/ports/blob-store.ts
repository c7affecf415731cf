export interface ByteRange {
  start: number;
  /** The offset of the last byte, inclusive. */
  end: number;
}

/** Stores files and recordings in a folder or an S3 bucket. A key is a relative path, never chosen by a user. */
export interface BlobStore {
  /** Returns a local path at which to write a blob, before it is committed under any key in this key's folder. */
  tempPath(key: string): Promise<string>;
  /** Moves a temporary file into the store atomically. */
  commit(key: string, tempPath: string): Promise<void>;
  readSize(key: string): Promise<number | undefined>;
  /** The blob is opened when iteration begins, so `not_found` is thrown then. */
  read(key: string, range?: ByteRange): AsyncIterable<Uint8Array>;
  /** Lists every key under a folder. The folder's name must end in "/". */
  listKeys(folder: string): AsyncIterable<string>;
  remove(key: string): Promise<void>;
  removeUnder(folder: string): Promise<void>;
}
