import { messageOf } from '../../../protocol/errors.ts';
import { FileName } from '../../../protocol/fields.ts';
import { type FileEntry, type Files, MAX_FILE_BYTES } from '../../../protocol/file.ts';
import { Turns } from '../../../protocol/turns.ts';
import { failure } from '../../browser/interruption.ts';
import type { Guest } from './guest.ts';
import type { GuestFile } from './requests.ts';

const CHUNK_BYTES = 512 * 1024;
const UNFINISHED = /\.crdownload$/;
const MAX_NEWS = 20;

/**
 * Keeps the session's files and the guest's home in step. The two share no folder: only names and bytes pass, so no
 * link or path in the guest means anything here.
 */
export class Home {
  /** The session's files, where one that is put also appears in the home. */
  readonly files: Files;
  readonly #guest: Guest;
  readonly #stored: Files;
  readonly #onProblem: (message: string) => void;
  /** The guest's version of each file when it was last copied, either way. */
  #copied = new Map<string, string>();
  #lastSeen = new Map<string, string>();
  readonly #given = new Set<string>();
  readonly #news = new Set<string>();
  readonly #lane = new Turns();
  #nextSave: Promise<void> | undefined;
  #isDownloading = false;

  constructor(guest: Guest, stored: Files, onProblem: (message: string) => void) {
    this.#guest = guest;
    this.#stored = stored;
    this.#onProblem = onProblem;
    const given = (entry: FileEntry): Promise<FileEntry> =>
      this.#lane.take(() => this.#give(entry.name)).then(() => entry);
    this.files = {
      list: () => stored.list(),
      read: (name) => stored.read(name),
      put: (name, content) => stored.put(name, content).then(given),
      add: (name, content) => stored.add(name, content).then(given),
    };
  }

  /** As of the last look. */
  get isDownloading(): boolean {
    return this.#isDownloading;
  }

  async fill(signal: AbortSignal): Promise<void> {
    for (const { name } of await this.#stored.list()) {
      signal.throwIfAborted();
      await this.#give(name).catch((error: unknown) => this.#onProblem(messageOf(error)));
    }
  }

  /** Copies out every file that has changed. Callers who come while one is waiting share it. */
  save(signal?: AbortSignal): Promise<void> {
    this.#nextSave ??= this.#lane.take(() => {
      this.#nextSave = undefined;
      return this.#collect(() => true, signal);
    });
    return this.#nextSave;
  }

  /** Likewise, but leaves a file that has changed since the last look, and so may still be being written. */
  saveStill(signal: AbortSignal): Promise<void> {
    return this.#lane.take(() => this.#collect(({ name, version }) => this.#lastSeen.get(name) === version, signal));
  }

  /** The names of files that were saved since the last call. */
  takeNews(): string[] {
    const names = [...this.#news];
    this.#news.clear();
    return names;
  }

  async #give(name: string): Promise<void> {
    let [offset, held]: [number, Uint8Array] = [0, new Uint8Array()];
    try {
      for await (const chunk of (await this.#stored.read(name)).content) {
        held = Buffer.concat([held, chunk]);
        if (held.length < CHUNK_BYTES) continue;
        await this.#guest.ask('write', { offset }, { body: held });
        [offset, held] = [offset + held.length, new Uint8Array()];
      }
      this.#copied.set(name, (await this.#guest.ask('write', { offset, name }, { body: held })).value);
      this.#given.add(name);
    } catch (error) {
      throw failure(`"${name}" is among the session's files, but could not be put in the home: ${messageOf(error)}`);
    }
  }

  async #collect(isReady: (file: GuestFile) => boolean, signal: AbortSignal | undefined): Promise<void> {
    const listed = (await this.#guest.ask('files', {}, { signal })).value;
    this.#isDownloading = listed.some(({ name }) => UNFINISHED.test(name));
    const wanted = listed.filter(
      ({ name }) => this.#given.has(name) || !(name.startsWith('.') || UNFINISHED.test(name)),
    );
    const changed = wanted.filter((file) => this.#copied.get(file.name) !== file.version && isReady(file));
    this.#lastSeen = new Map(wanted.map(({ name, version }) => [name, version]));
    this.#copied = new Map([...this.#copied].filter(([name]) => this.#lastSeen.has(name)));
    for (const file of changed) {
      try {
        if (!FileName.safeParse(file.name).success || !file.name.isWellFormed()) throw new Error('Rename it.');
        if (file.size > MAX_FILE_BYTES) throw new Error(`A file may be at most ${MAX_FILE_BYTES / 2 ** 20} MB.`);
        await this.#stored.put(file.name, this.#contentOf(file, signal));
        if (this.#news.size < MAX_NEWS) this.#news.add(file.name);
      } catch (error) {
        signal?.throwIfAborted();
        // A program's temporary file may be gone by now.
        if (messageOf(error).startsWith('FileNotFoundError')) continue;
        this.#onProblem(`"${file.name}" was not added to the session's files. ${messageOf(error)}`);
      }
      this.#copied.set(file.name, file.version);
    }
  }

  async *#contentOf({ name, size }: GuestFile, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array> {
    for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
      const { body } = await this.#guest.ask('read', { name, offset }, { signal });
      yield body.subarray(0, CHUNK_BYTES);
      if (body.length < CHUNK_BYTES) return;
    }
  }
}
