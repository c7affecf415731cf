import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { paginateListObjectsV2, S3, S3ServiceException } from '@aws-sdk/client-s3';
import { AgentComputerError, messageOf } from '../protocol/errors.ts';
import type { Shelf } from '../protocol/shelf.ts';

const UPLOAD_ATTEMPTS = 3;

export interface S3Location {
  bucket: string;
  /** Empty, or ends in "/". */
  prefix: string;
  /** For any store but Amazon's. */
  endpoint: string | undefined;
  region: string;
  /** Without them the SDK looks for a role, as on EC2 or EKS. */
  credentials: { accessKeyId: string; secretAccessKey: string; sessionToken?: string } | undefined;
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof S3ServiceException && ['NoSuchKey', 'NotFound'].includes(error.name)) return undefined;
  throw error;
}

/** Fails now, in words, unless the bucket can be listed. `drafts` is a local folder of its own, which it empties. */
export async function openS3Shelf(location: S3Location, drafts: string): Promise<Shelf & { close(): void }> {
  const { bucket: Bucket, prefix, endpoint, region, credentials } = location;
  const client = new S3({
    endpoint,
    region,
    credentials,
    forcePathStyle: endpoint !== undefined,
    // Stores other than Amazon's often refuse its newer checksums.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // Each download holds a connection for as long as its reader takes.
    requestHandler: {
      connectionTimeout: 5000,
      socketTimeout: 60_000,
      httpAgent: { maxSockets: 1000 },
      httpsAgent: { maxSockets: 1000 },
    },
  });
  await client.listObjectsV2({ Bucket, Prefix: prefix, MaxKeys: 1 }).catch((cause) => {
    client.destroy();
    const message =
      `Cannot list the bucket "${Bucket}" (${messageOf(cause) || 'connection refused'}): ` +
      'create it, and check --store, --s3-endpoint, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
    throw new AgentComputerError('invalid_setting', message, { cause });
  });
  await rm(drafts, { recursive: true, force: true });
  await mkdir(drafts, { recursive: true, mode: 0o700 });
  const objectOf = (key: string) => ({ Bucket, Key: prefix + key });

  /** The SDK does not repeat an upload from a stream. */
  async function upload(key: string, path: string, attempt = 1): Promise<void> {
    const { size } = await stat(path);
    const Body = createReadStream(path);
    try {
      await client.putObject({ ...objectOf(key), Body, ContentLength: size });
    } catch (error) {
      if (attempt === UPLOAD_ATTEMPTS) throw error;
      await upload(key, path, attempt + 1);
    } finally {
      Body.destroy();
    }
  }

  async function* keysUnder(folder: string): AsyncIterable<string> {
    for await (const page of paginateListObjectsV2({ client }, { Bucket, Prefix: prefix + folder })) {
      for (const { Key } of page.Contents ?? []) if (Key && !Key.endsWith('/')) yield Key.slice(prefix.length);
    }
  }

  async function remove(key: string): Promise<void> {
    await client.deleteObject(objectOf(key)).catch(unlessMissing);
  }

  return {
    keysUnder,
    remove,
    draftFor: async () => join(drafts, randomUUID()),
    keep: (key, draft) => upload(key, draft).finally(() => rm(draft, { force: true })),
    sizeOf: (key) => client.headObject(objectOf(key)).then(({ ContentLength }) => ContentLength, unlessMissing),
    async *read(key, range) {
      const Range = range && `bytes=${range.start}-${range.end}`;
      const object = await client.getObject({ ...objectOf(key), Range }).catch(unlessMissing);
      if (!object) throw new AgentComputerError('not_found', 'This file is not in the store.');
      yield* object.Body as AsyncIterable<Uint8Array>;
    },
    async removeUnder(folder) {
      for await (const key of keysUnder(folder)) await remove(key);
    },
    close: () => client.destroy(),
  };
}
