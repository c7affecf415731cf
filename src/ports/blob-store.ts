export interface ByteRange {
  start: number;
  /** The last byte that is wanted. */
  end: number;
}

/** Where files and recordings are kept: a folder, or an S3 bucket. A key is a relative path of our own making. */
export interface BlobStore {
  /** A path on this machine at which to write what will be kept under this key, or beside it. */
  tempPath(key: string): Promise<string>;
  /** Moves a draft in, whole or not at all. */
  commit(key: string, tempPath: string): Promise<void>;
  readSize(key: string): Promise<number | undefined>;
  /** Opened only when it is read, and throws `not_found` then. */
  read(key: string, range?: ByteRange): AsyncIterable<Uint8Array>;
  /** Every key under a folder, which ends in "/". */
  listKeys(folder: string): AsyncIterable<string>;
  remove(key: string): Promise<void>;
  removeUnder(folder: string): Promise<void>;
}
