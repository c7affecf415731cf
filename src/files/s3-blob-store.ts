import { randomUUID } from 'node:crypto';
import { openAsBlob } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { S3mini } from 's3mini';
import { Agent, type Dispatcher, type RequestInit, fetch as send } from 'undici';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { trusting } from '../guard/authorities.ts';
import type { OutgoingProxies } from '../guard/outgoing-proxies.ts';
import { withProxies } from '../guard/proxied-dispatcher.ts';
import type { BlobStore } from '../ports/blob-store.ts';

const ATTEMPTS = 3;
const THROTTLED_ATTEMPTS = 6;
const MAX_THROTTLED_WAIT_S = 10;
const PAGE_SIZE = 1000;
const TIMEOUTS = { headersTimeout: 30_000, bodyTimeout: 30_000 };

export interface S3Location {
  bucket: string;
  /** The prefix is empty, or ends in "/". */
  prefix: string;
  /** The URL of an S3-compatible store. Amazon's own needs none. */
  endpoint: string | undefined;
  region: string;
  accessKeyId: string;
  secretAccessKey: string;
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof Error && 'status' in error && error.status === 404) return undefined;
  throw error;
}

/** Retries failed requests, which is safe because every request that we send is idempotent. */
function createRetryingFetch(dispatcher: Dispatcher): typeof fetch {
  async function attempt(url: string, init: RequestInit, number: number): ReturnType<typeof send> {
    const response = await send(url, { ...init, dispatcher }).catch(ignoreError('calling the file store'));
    if (response && response.status < 500 && response.status !== 429) return response;
    await response?.body?.cancel();
    const isThrottled = response?.status === 429;
    if (number >= (isThrottled ? THROTTLED_ATTEMPTS : ATTEMPTS)) {
      const problem = response ? `answers ${response.status}` : 'does not answer';
      const message = `The server's file store ${problem}. Try again shortly.`;
      throw new AgentComputerError('storage_unavailable', message, { retryAfterS: 5 });
    }
    await sleep(isThrottled ? throttledWaitMs(response.headers.get('retry-after')) : 200 * number);
    return attempt(url, init, number + 1);
  }
  return async (url, init) => (await attempt(String(url), init as RequestInit, 1)) as unknown as Response;
}

/** R2 takes one write a second to a key. The random part keeps two writers from meeting again. */
function throttledWaitMs(retryAfter: string | null): number {
  return 1000 * Math.min(Math.max(1, Number(retryAfter) || 1), MAX_THROTTLED_WAIT_S) + 500 * Math.random();
}

/** Throws `invalid_setting` unless the bucket can be listed. The store empties `tempDir`, a local folder. */
export async function openS3BlobStore(
  location: S3Location,
  tempDir: string,
  network: { proxies?: OutgoingProxies | undefined; authorities?: readonly string[] } = {},
): Promise<BlobStore & { close(): unknown }> {
  const { bucket, prefix, region, accessKeyId, secretAccessKey } = location;
  const server = location.endpoint?.replace(/\/+$/, '') ?? `https://s3.${region}.amazonaws.com`;
  const { proxies, authorities = [] } = network;
  const direct = new Agent({ ...TIMEOUTS, connect: { timeout: 5000, ...trusting(authorities) } });
  const { dispatcher, close } = withProxies(direct, proxies, { authorities, timeouts: TIMEOUTS });
  const endpoint = `${server}/${bucket}`;
  const client = new S3mini({ endpoint, region, accessKeyId, secretAccessKey, fetch: createRetryingFetch(dispatcher) });

  async function listPage(folder: string, size: number, token?: string) {
    const found = await client.listObjectsPaged('/', prefix + folder, size, token);
    if (!found) throw new Error('there is no such bucket');
    return { keys: (found.objects ?? []).map(({ Key }) => String(Key)), token: found.nextContinuationToken };
  }

  await listPage('', 1).catch(async (cause) => {
    await close();
    const reason = hasCode(cause, 'storage_unavailable') ? 'its server does not answer' : messageOf(cause);
    const message =
      `Cannot list the bucket "${bucket}" (${reason}): create it, and check --store, --s3-endpoint, ` +
      'AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
    throw new AgentComputerError('invalid_setting', message, { cause });
  });
  await rm(tempDir, { recursive: true, force: true });
  await mkdir(tempDir, { recursive: true, mode: 0o700 });

  async function* keysUnder(folder: string): AsyncIterable<string> {
    let token: string | undefined;
    do {
      const found = await listPage(folder, PAGE_SIZE, token);
      yield* found.keys.filter((key) => !key.endsWith('/')).map((key) => key.slice(prefix.length));
      token = found.token;
    } while (token);
  }

  async function remove(key: string): Promise<void> {
    await client.deleteObject(prefix + key).catch(unlessMissing);
  }

  return {
    listKeys: keysUnder,
    remove,
    tempPath: async () => join(tempDir, randomUUID()),
    async commit(key, tempPath) {
      await client.putAnyObject(prefix + key, await openAsBlob(tempPath));
      await rm(tempPath);
    },
    readSize: (key) =>
      client.getContentLength(prefix + key).catch((error: Error) => unlessMissing(error.cause ?? error)),
    async *read(key, range) {
      const getting = client.getObjectRaw(prefix + key, !range, range?.start, range && range.end + 1);
      const response = await getting.catch(unlessMissing);
      if (!response) throw new AgentComputerError('not_found', 'This file is not in the store.');
      yield* response.body ?? [];
    },
    async removeUnder(folder) {
      for await (const key of keysUnder(folder)) await remove(key);
    },
    close,
  };
}
