import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { AgentComputerError } from '../base/errors.ts';
import type { Bundle } from '../protocol/proofs.ts';
import { type AgentComputer, ApiError, type SessionHandle } from '../sdk/index.ts';
import { say } from './terminal.ts';

/** File systems allow 255 bytes, and a number may have to be added. */
const MAX_PART_BYTES = 240;
/** With these statuses the server says that a thing is gone, or cannot be made. */
const NOT_AVAILABLE = [404, 409, 410];

/** Saves a session's files, receipt, bundle, signing keys, recording and playbook, and returns their paths. */
export async function saveSession(
  folder: string,
  computer: AgentComputer,
  session: SessionHandle,
  bundle: Bundle,
): Promise<string[]> {
  const { receipt, jws } = bundle;
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const paths = [
    await writeNew(folder, 'receipt.json', json({ receipt, jws })),
    await writeNew(folder, 'bundle.json', json(bundle)),
    await writeNew(folder, 'jwks.json', json(await computer.jwks())),
  ];
  async function save(name: string, fetching: Promise<string | Uint8Array>): Promise<void> {
    const content = await ifAvailable(name, fetching);
    if (content !== undefined) paths.push(await writeNew(folder, name, content));
  }
  // The receipt has only aliases for private names.
  const files = receipt.files.length > 0 ? await ifAvailable("the session's files", session.files()) : [];
  for (const { name } of files ?? []) await save(name, session.readFile(name));
  if (receipt.recording) await save('recording.webm', session.recording());
  if (receipt.result?.status === 'succeeded' && receipt.drivenBy !== 'playbook') {
    await save('playbook.yaml', session.playbook());
  }
  return paths;
}

async function ifAvailable<T>(what: string, fetching: Promise<T>): Promise<T | undefined> {
  try {
    return await fetching;
  } catch (error) {
    if (!(error instanceof ApiError && NOT_AVAILABLE.includes(error.status))) throw error;
    say(`Could not save ${what}. ${error.message}`);
    return undefined;
  }
}

export async function makeFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
    const message = `--out: cannot make the folder ${folder} (${cause.code}).`;
    throw new AgentComputerError('invalid_request', message, { cause });
  });
}

/** Writes a file under `folder`, making the folders in its name. A name that is taken gets a number. */
export async function writeNew(folder: string, suggestedName: string, content: string | Uint8Array): Promise<string> {
  const parts = suggestedName.split('/').map(safePart);
  const { name, ext } = parse(parts.pop() ?? '');
  let parent = folder;
  for (const part of parts) parent = await enterFolder(parent, part);
  for (let copy = 1; ; copy++) {
    const path = join(parent, copy === 1 ? name + ext : `${name}-${copy}${ext}`);
    if (await wasCreated(writeFile(path, content, { flag: 'wx' }))) return path;
  }
}

/** A page or a program chose the name, and must not be able to plant a .env, a .git or the like. */
function safePart(part: string): string {
  const letters = [...part.replace(/^\.|^$|[\\:]/g, '_')];
  // The middle is cut, so that the extension stays.
  while (Buffer.byteLength(letters.join('')) > MAX_PART_BYTES) letters.splice(letters.length >> 1, 1);
  return letters.join('');
}

/** A link counts as a name that is taken, because it could lead out of the folder. */
async function enterFolder(parent: string, name: string): Promise<string> {
  for (let copy = 1; ; copy++) {
    const path = join(parent, copy === 1 ? name : `${name}-${copy}`);
    if ((await wasCreated(mkdir(path))) || (await lstat(path)).isDirectory()) return path;
  }
}

async function wasCreated(creating: Promise<void>): Promise<boolean> {
  try {
    await creating;
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    return false;
  }
}
