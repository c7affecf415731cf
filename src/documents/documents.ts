import { buffer } from 'node:stream/consumers';
import { AgentComputerError, hasCode, invalidField } from '../base/errors.ts';
import { counted } from '../base/text.ts';
import { scrubExcerpt } from '../guard/scrubbed-text.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import type { Files } from '../ports/files.ts';
import type { Picture } from '../ports/picture.ts';
import { FILE_TEXT_CHARS, type FileText, type FileTextQuery } from '../protocol/file.ts';
import { DocumentPool } from './document-pool.ts';
import type { Extracted } from './extracted.ts';
import { kindOf } from './file-kind.ts';
import { LIMITS, overLimit, unreadable } from './limits.ts';
import { findSecretCharacters, scrubWrapped } from './pdf/secret-characters.ts';
import { readPlainText } from './plain-text.ts';
import type { Table, TableQuery } from './tables/table.ts';

/** Text of this size is decoded in less time than it takes to start a thread. */
const QUICK_BYTES = 256 * 1024;
const QUICK_NAME = /(?<!\.(pdf|xlsx|docx))$/i;
/** Recent texts are kept, so that reading on through a long document does not parse it again. */
const KEPT = { files: 32, chars: 2 * LIMITS.chars };

/** A session's files, and the secrets to keep out of what is read from them. */
export interface GuardedFiles {
  files: Files;
  vault: SecretVault;
}

type StoredFile = Awaited<ReturnType<Files['read']>>;

/** Reads files for a model or a program, without their secrets. */
export class Documents {
  readonly #pool = new DocumentPool();
  readonly #kept = new Map<string, Extracted>();

  async readText(
    { files, vault }: GuardedFiles,
    name: string,
    { from = 0, maxChars = FILE_TEXT_CHARS }: FileTextQuery,
    signal?: AbortSignal,
  ): Promise<FileText> {
    const file = await files.read(name);
    const { format, text: whole, pages, note } = await naming(name, this.#extract(file, signal));
    if (from > whole.length) throw invalidField('from', `this file's text has ${counted(whole.length, 'character')}.`);
    const { text, end } = scrubExcerpt(vault, whole, from, endOfExcerpt(whole, from, maxChars));
    const scannedPages = pages?.flatMap(({ start, isScanned }, index) =>
      isScanned && start >= from && start < end ? [index + 1] : [],
    );
    const nearby = pages?.filter((_, at) => (pages[at - 1]?.start ?? 0) < end && (pages[at + 2]?.start ?? end) >= from);
    return {
      file: file.entry,
      format,
      text: nearby ? scrubWrapped(text, nearby.map(({ drawnText }) => drawnText).join('\n'), vault) : text,
      ...(end < whole.length && { next: end }),
      ...(pages && { pages: pages.length, scannedPages }),
      ...(note && { note }),
    };
  }

  /** Draws one page of a PDF, counted from 1. Secrets in its text are blacked out, as in a screenshot. */
  async drawPage({ files, vault }: GuardedFiles, name: string, page: number, signal?: AbortSignal): Promise<Picture> {
    const file = await files.read(name);
    const load = async () => {
      const bytes = await readBytes(file);
      if (kindOf(name, bytes) !== 'pdf') throw unreadable('it is not a PDF, so it has no pages to draw');
      return { bytes, page };
    };
    const draw = async (): Promise<Picture> => {
      const [characters = []] = vault.isEmpty() ? [] : await this.#pool.run('listCharacters', load, signal);
      const [hidden = []] = findSecretCharacters([characters], vault);
      return this.#pool.run('drawPage', async () => ({ ...(await load()), hidden }), signal);
    };
    return naming(name, draw());
  }

  /** Returns a PDF whose secrets are removed and blacked out. It throws if any is still there after that. */
  async withoutSecrets(bytes: Uint8Array, vault: SecretVault): Promise<Uint8Array> {
    if (!vault.needsMasking()) return bytes;
    const findSecrets = async (pdf: Uint8Array): Promise<number[][]> =>
      findSecretCharacters(await this.#pool.run('listCharacters', () => ({ bytes: pdf })), vault);
    const hidden = await findSecrets(bytes);
    const cleaned = await this.#pool.run('blackOut', () => ({ bytes, hidden }));
    if ((await findSecrets(cleaned)).flat().length > 0) throw unreadable('it shows a secret that could not be removed');
    return cleaned;
  }

  /** Reads a CSV or XLSX file as the rows below the header that names the wanted columns. */
  readTable(name: string, bytes: Uint8Array, query: TableQuery): Promise<Table> {
    return naming(
      name,
      this.#pool.run('readTable', () => ({ name, bytes, query })),
    );
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #extract(file: StoredFile, signal: AbortSignal | undefined): Promise<Extracted> {
    const { name, size, sha256 } = file.entry;
    if (size <= QUICK_BYTES && QUICK_NAME.test(name)) {
      const bytes = await readBytes(file);
      if (kindOf(name, bytes) === 'other') return readPlainText(bytes);
    }
    requireSmall(file);
    const key = `${sha256} ${name}`;
    const load = async () => ({ name, bytes: await readBytes(file) });
    const extracted = this.#kept.get(key) ?? (await this.#pool.run('extractText', load, signal));
    this.#kept.delete(key);
    this.#kept.set(key, extracted);
    const keptChars = (): number => [...this.#kept.values()].reduce((sum, { text }) => sum + text.length, 0);
    for (const oldest of this.#kept.keys()) {
      if (this.#kept.size > KEPT.files || keptChars() > KEPT.chars) this.#kept.delete(oldest);
    }
    return extracted;
  }
}

function requireSmall({ entry }: StoredFile): void {
  if (entry.size > LIMITS.fileMb * 2 ** 20) throw overLimit(`it is over ${LIMITS.fileMb} MB`);
}

function readBytes(file: StoredFile): Promise<Uint8Array> {
  requireSmall(file);
  return buffer(file.content);
}

/** Ends with a whole line where one is near, so that no row or number is cut in two. */
function endOfExcerpt(text: string, from: number, maxChars: number): number {
  const most = from + maxChars;
  if (most >= text.length) return text.length;
  const lineEnd = text.slice(from, most).lastIndexOf('\n') + 1;
  if (lineEnd > maxChars / 2) return from + lineEnd;
  return /[\uD800-\uDBFF]/.test(text.charAt(most - 1)) ? most + 1 : most;
}

function naming<Value>(name: string, work: Promise<Value>): Promise<Value> {
  return work.catch((error: unknown) => {
    if (!hasCode(error, 'invalid_request', 'too_large')) throw error;
    throw new AgentComputerError(error.code, `"${name}" cannot be read: ${error.message}`, { detail: error.detail });
  });
}
