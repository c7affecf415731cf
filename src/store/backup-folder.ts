import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { renameDurably, syncTree } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';

// docs/backup.md describes this format. Every later version must read it.

export const FORMAT = 1;
export const OBJECTS = 'objects.jsonl';
const MANIFEST = 'manifest.json';
const NEWLINE = 0x0a;

const isInside = (path: string): boolean => path.split(/[/\\]/).every((part) => !['', '.', '..'].includes(part));

const Part = z.object({ path: z.string().refine(isInside), bytes: z.int().min(0), sha256: z.hash('sha256') });
export type Part = z.infer<typeof Part>;

const Manifest = z.object({
  format: z.literal(FORMAT),
  version: z.string(),
  createdAt: z.iso.datetime(),
  migrations: z.array(z.string()).min(1),
  tables: z.array(Part.extend({ name: z.string(), columns: z.array(z.string()), rows: z.int().min(0) })),
  sequences: z.record(z.string(), z.string().regex(/^-?\d+$/)),
  objects: Part.extend({ count: z.int().min(0) }),
  masterKey: Part.nullable(),
});
export type Manifest = z.infer<typeof Manifest>;

type Content = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

export function damaged(what: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `This backup is damaged: ${what}. Nothing was restored.`);
}

export function tooNew(what: string): AgentComputerError {
  const message = `This backup was made by a newer version (${what}): upgrade Agent Computer to restore it.`;
  return new AgentComputerError('invalid_request', message);
}

export async function measure(content: Content): Promise<Omit<Part, 'path'>> {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of content) {
    hash.update(chunk);
    bytes += Buffer.byteLength(chunk);
  }
  return { bytes, sha256: hash.digest('hex') };
}

/** Writes a file that only this user can read, and hashes it by reading it back. */
export async function writePart(folder: string, path: string, content: Content): Promise<Part> {
  const file = join(folder, path);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await pipeline(content, createWriteStream(file, { mode: 0o600 }));
  return { path, ...(await measure(createReadStream(file))) };
}

/** Call this last, as a folder without a manifest is not a backup. It syncs every part, and then writes atomically. */
export async function writeManifest(folder: string, manifest: Manifest): Promise<void> {
  const { path } = await writePart(folder, `${MANIFEST}.new`, [`${JSON.stringify(manifest, null, 2)}\n`]);
  await syncTree(folder);
  await renameDurably(join(folder, path), join(folder, MANIFEST));
}

/** This avoids `readline`, which in newer versions of Node also ends a line at U+2028. */
export async function* readLines(folder: string, { path }: Part): AsyncIterable<string> {
  let pieces: Buffer[] = [];
  for await (const chunk of createReadStream(join(folder, path)) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end)]).toString();
      pieces = [];
      start = end + 1;
    }
    pieces.push(chunk.subarray(start));
  }
}

function parse<Value>(schema: z.ZodType<Value>, text: string, file: string): Value {
  const value = parseJson(text);
  if (value === undefined) throw damaged(`${file} is not JSON`);
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw damaged(`${file} has no valid "${parsed.error.issues[0]?.path.join('.')}"`);
}

/** Yields the files, recordings and chain histories. They have their own list, because there may be millions. */
export async function* readObjects(folder: string, { objects }: Manifest): AsyncIterable<Part> {
  for await (const line of readLines(folder, objects)) yield parse(Part, line, objects.path);
}

async function verifyPart(folder: string, { path, bytes, sha256 }: Part): Promise<void> {
  const found = await measure(createReadStream(join(folder, path))).catch(({ code }: NodeJS.ErrnoException) => {
    throw damaged(code === 'ENOENT' ? `${path} is missing` : `${path} cannot be read (${code})`);
  });
  if (found.bytes !== bytes) throw damaged(`${path} has ${found.bytes} bytes, not ${bytes}`);
  if (found.sha256 !== sha256) throw damaged(`${path} does not match its hash`);
}

/** Reads the whole backup once, and returns its manifest only if every part is as it was written. */
export async function verifyBackup(folder: string): Promise<Manifest> {
  const text = await readFile(join(folder, MANIFEST), 'utf8').catch((cause: NodeJS.ErrnoException) => {
    const message =
      cause.code === 'ENOENT'
        ? `${folder} has no ${MANIFEST}: it is not a backup, or the backup did not finish.`
        : `Cannot read a backup in ${folder} (${cause.code}).`;
    throw new AgentComputerError('invalid_request', message, { cause });
  });
  const { format } = parse(z.object({ format: z.int() }), text, MANIFEST);
  if (format > FORMAT) throw tooNew(`format ${format}`);
  const manifest = parse(Manifest, text, MANIFEST);
  const { tables, objects, masterKey } = manifest;
  for (const part of [...tables, objects, ...(masterKey ? [masterKey] : [])]) await verifyPart(folder, part);
  for await (const part of readObjects(folder, manifest)) await verifyPart(folder, part);
  return manifest;
}
