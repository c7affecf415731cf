import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Context } from 'hono';
import { ignoreError } from '../../base/ignored-errors.ts';

// Three levels up is the package's root, from src/ and from dist/.
const DIST = new URL('../../../dist/', import.meta.url);

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.json': 'application/json',
  '.png': 'image/png',
  '.wasm': 'application/wasm',
  '.woff2': 'font/woff2',
};

/** This route pattern matches one file name, which cannot be `..`. */
export const FILE_NAME = '{\\w[\\w.-]*}';
export const FOR_EVER = { 'Cache-Control': 'max-age=31536000, immutable' };

interface BuiltFile {
  plain: Buffer<ArrayBuffer>;
  zipped: Buffer<ArrayBuffer>;
  etag: string;
}

export type SendBuilt = (c: Context, path: string, headers?: Record<string, string>) => Promise<Response>;

/** Sends files that the build made, by their path in `dist/`. Each is read and compressed once. */
export function builtFiles(): SendBuilt {
  const files = new Map<string, BuiltFile>();

  async function load(path: string): Promise<BuiltFile | undefined> {
    const plain = await readFile(new URL(path, DIST)).catch(ignoreError('reading a built file'));
    if (!plain) return undefined;
    const etag = `W/"${createHash('sha256').update(plain).digest('base64url')}"`;
    const file = { plain, zipped: await promisify(gzip)(plain), etag };
    files.set(path, file);
    return file;
  }

  return async (c, path, extra) => {
    const file = files.get(path) ?? (await load(path));
    if (!file) return c.notFound();
    const headers = {
      'Content-Type': MEDIA_TYPES[extname(path)] ?? 'application/octet-stream',
      'Cache-Control': 'no-cache',
      Vary: 'Accept-Encoding',
      ETag: file.etag,
      ...extra,
    };
    if (c.req.header('if-none-match') === file.etag) return c.body(null, 304, headers);
    if (!/\bgzip\b/.test(c.req.header('accept-encoding') ?? '')) return c.body(file.plain, 200, headers);
    return c.body(file.zipped, 200, { ...headers, 'Content-Encoding': 'gzip' });
  };
}
