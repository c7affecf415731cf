import { hasCode, messageOf } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { Mutex } from '../../../base/mutex.ts';
import type { Files } from '../../../ports/files.ts';
import { FileName } from '../../../protocol/fields.ts';
import { type FileEntry, MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_FILE_BYTES } from '../../../protocol/file.ts';
import { failure } from '../../browser/interruption.ts';
import type { ComputerEvents } from '../../gate/computer-events.ts';
import type { Guest } from './guest.ts';
import { HomePrivacy } from './home-privacy.ts';
import type { GuestFile, GuestHome } from './requests.ts';

const CHUNK_BYTES = 512 * 1024;
const UNFINISHED = /\.crdownload$/;
const MAX_SAVED_NAMES = 20;
const BURST = { files: 10, ms: 3000 };
/** Above this number, the versions of files that are no longer listed are forgotten. */
const MAX_TRACKED = 4000;
/** Until the session ends, files in folders may fill only this share of the limits, so that a result still fits. */
const SHARE_FOR_FOLDERS = 0.9;
const NOT_COPIED = "links, special files, unreadable folders and the home's own dotfiles are not copied";
const TOO_MANY_TO_LIST = "The home held too many files to list, and the deepest were not added to the session's files.";

interface Collecting {
  signal?: AbortSignal | undefined;
  isReady?(file: GuestFile): boolean;
  isLast?: boolean;
}

/**
 * Keeps the session's files and the guest's home in sync. They share no folder, and only names and bytes pass between
 * them, so a link or a path in the guest cannot reach this machine's files.
 */
export class Home {
  /** The session's files. A file that is written through this object also appears in the home. */
  readonly files: Files;
  readonly #guest: Guest;
  readonly #stored: Files;
  readonly #events: ComputerEvents;
  readonly #privacy: HomePrivacy;
  /** The guest's version of each file at the time when it was last copied, in either direction, or refused. */
  readonly #copied = new Map<string, string>();
  #lastSeen = new Map<string, string>();
  /** The dotfiles and hidden folders that came from the session's files, which are copied back like any other. */
  readonly #hidden = new Set<string>();
  readonly #savedNames = new Set<string>();
  readonly #mutex = new Mutex();
  #nextSave: Promise<void> | undefined;
  #isDownloading = false;
  /** When the latest files appeared directly in the home, which is where downloads go. */
  #arrivals: number[] = [];

  constructor(guest: Guest, stored: Files, events: ComputerEvents) {
    this.#guest = guest;
    this.#stored = stored;
    this.#events = events;
    this.#privacy = new HomePrivacy(events.privacy);
    // Saving first makes a name that was taken in the home a moment ago count as taken.
    const storeAndCopy = async (store: () => Promise<FileEntry>): Promise<FileEntry> => {
      await this.save();
      const entry = await store();
      await this.#mutex.run(() => this.#copyIn(entry.name));
      return entry;
    };
    this.files = {
      list: () => stored.list(),
      read: (name) => stored.read(name),
      put: (...args) => storeAndCopy(() => stored.put(...args)),
      add: (...args) => storeAndCopy(() => stored.add(...args)),
    };
  }

  /** Whether a download ran at the last listing, or a full burst of new files suggests that more are queued. */
  get isDownloading(): boolean {
    const recent = this.#arrivals.filter((time) => performance.now() - time < BURST.ms);
    return this.#isDownloading || recent.length === BURST.files;
  }

  async fill(signal: AbortSignal): Promise<void> {
    const entries = await this.#stored.list();
    this.#events.privacy.noteFiles(entries);
    // The newest file is copied first, so that it wins if a file and a folder have had the same name.
    for (const { name } of entries.toReversed()) {
      signal.throwIfAborted();
      await this.#copyIn(name).catch((error: unknown) =>
        this.#events.reportProblem('file_not_saved', messageOf(error)),
      );
    }
  }

  /** Copies out every file that has changed. Calls that come while a save is queued share that save. */
  save(signal?: AbortSignal): Promise<void> {
    this.#nextSave ??= this.#mutex.run(() => {
      this.#nextSave = undefined;
      return this.#collect({ signal });
    });
    return this.#nextSave;
  }

  /** Like `save`, but it skips a file that has changed since the last listing, and so may still be being written. */
  saveSettled(signal: AbortSignal): Promise<void> {
    const isReady = ({ name, version }: GuestFile): boolean => this.#lastSeen.get(name) === version;
    return this.#mutex.run(() => this.#collect({ signal, isReady }));
  }

  /** Copies out all that fits, and reports everything else. It never throws. */
  async saveLast(): Promise<void> {
    try {
      await this.#mutex.run(() => this.#collect({ isLast: true }));
    } catch (error) {
      ignoreError("saving a desktop's last files")(error);
      const unsaved = [...this.#lastSeen.keys()].filter((name) => this.#copied.get(name) !== this.#lastSeen.get(name));
      this.#report(unsaved, 'the desktop closed first');
    }
  }

  /** Lists what a person has left in the home, so that none of it is mistaken for an agent's work. */
  async personLeft(): Promise<void> {
    this.#privacy.personLeft();
    await this.#listGuestFiles(true).catch(ignoreError("listing a desktop's home"));
  }

  /** The names of files that were saved since the last call. */
  takeSavedNames(): string[] {
    const names = [...this.#savedNames];
    this.#savedNames.clear();
    return names;
  }

  async #copyIn(name: string): Promise<void> {
    let [offset, held]: [number, Uint8Array] = [0, new Uint8Array()];
    try {
      for await (const chunk of (await this.#stored.read(name)).content) {
        held = Buffer.concat([held, chunk]);
        if (held.length < CHUNK_BYTES) continue;
        await this.#guest.ask('write', { offset }, { body: held });
        [offset, held] = [offset + held.length, new Uint8Array()];
      }
      this.#copied.set(name, (await this.#guest.ask('write', { offset, name }, { body: held })).value);
      const [top = ''] = name.split('/');
      if (top.startsWith('.')) this.#hidden.add(top);
    } catch (error) {
      throw failure(`"${name}" is among the session's files, but could not be put in the home: ${messageOf(error)}`);
    }
  }

  async #listGuestFiles(withBulk: boolean, signal?: AbortSignal): Promise<GuestHome> {
    const judge = this.#privacy.beginListing();
    const { value: home } = await this.#guest.ask('files', { hidden: [...this.#hidden], withBulk }, { signal });
    const names = home.files.map(({ name }) => name);
    this.#isDownloading = names.some((name) => UNFINISHED.test(name));
    judge([...home.skipped, ...names], this.#isDownloading, withBulk && !home.isCutShort);
    return home;
  }

  async #collect(collecting: Collecting): Promise<void> {
    const { signal, isReady = () => true, isLast = false } = collecting;
    const { files, skipped, isCutShort } = await this.#listGuestFiles(isLast, signal);
    const wanted = files.filter(({ name }) => !UNFINISHED.test(name));
    const changed = wanted.filter((file) => this.#copied.get(file.name) !== file.version && isReady(file));
    const arrived = wanted.filter(
      ({ name }) => !name.includes('/') && !this.#lastSeen.has(name) && !this.#copied.has(name),
    );
    this.#arrivals = [...this.#arrivals, ...arrived.map(() => performance.now())].slice(-BURST.files);
    this.#lastSeen = new Map(wanted.map(({ name, version }) => [name, version]));
    for (const name of this.#copied.keys()) {
      if (this.#copied.size > MAX_TRACKED && !this.#lastSeen.has(name)) this.#copied.delete(name);
    }
    if (isLast) {
      const unfinished = files.filter(({ name }) => UNFINISHED.test(name)).map(({ name }) => name);
      this.#report(unfinished, 'the computer closed before the download was complete');
      this.#report(skipped, NOT_COPIED);
      if (isCutShort) this.#events.report('file_not_saved', TOO_MANY_TO_LIST);
    }
    if (changed.length > 0) await this.#copyOut(changed, collecting);
  }

  async #copyOut(changed: GuestFile[], { signal, isLast }: Collecting): Promise<void> {
    const sizes = new Map((await this.#stored.list()).map(({ name, size }) => [name, size]));
    let totalBytes = [...sizes.values()].reduce((sum, size) => sum + size, 0);
    const refused = new Map<string, string[]>();
    try {
      for (const file of changed) {
        const { name, size, version } = file;
        const isNew = !sizes.has(name);
        const share = Math.max((sizes.size + 1) / MAX_FILES, (totalBytes + size) / MAX_TOTAL_FILE_BYTES);
        if (isNew && !isLast && name.includes('/') && size <= MAX_FILE_BYTES && share > SHARE_FOR_FOLDERS) continue;
        const isFull = isNew && sizes.size >= MAX_FILES;
        const reason = isFull ? `a session holds at most ${MAX_FILES} files` : await this.#copy(file, signal);
        this.#copied.set(name, version);
        if (reason) {
          refused.set(reason, [...(refused.get(reason) ?? []), name]);
        } else {
          totalBytes += size - (sizes.get(name) ?? 0);
          sizes.set(name, size);
        }
      }
    } finally {
      for (const [reason, names] of refused) this.#report(names, reason);
    }
  }

  /** Resolves with the reason if the file is refused. */
  async #copy(file: GuestFile, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { name, size } = file;
    if (!FileName.safeParse(name).success || !name.isWellFormed()) return 'the name is not allowed';
    if (size > MAX_FILE_BYTES) return `a file may be at most ${MAX_FILE_BYTES / 2 ** 20} MB`;
    try {
      const isPrivate = this.#privacy.isPrivate(name);
      const entry = await this.#stored.put(name, this.#readContent(file, signal), { ifExists: 'replace', isPrivate });
      this.#events.privacy.noteFiles([entry]);
      if (this.#savedNames.size < MAX_SAVED_NAMES) this.#savedNames.add(name);
      return undefined;
    } catch (error) {
      signal?.throwIfAborted();
      if (this.#guest.isCut) throw error;
      // A program's temporary file may be gone by now.
      if (messageOf(error).startsWith('FileNotFoundError')) return undefined;
      // The guest's own message quotes the path, which may be private.
      return hasCode(error, 'action_failed') ? 'it could not be read' : messageOf(error);
    }
  }

  #report(all: string[], reason: string): void {
    for (const isPrivate of [false, true]) {
      const names = all.filter((name) => this.#privacy.isPrivate(name) === isPrivate);
      if (names.length > 0) this.#events.filesLost({ code: 'file_not_saved', names, reason, isPrivate });
    }
  }

  async *#readContent({ name, size }: GuestFile, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array> {
    for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
      const { body } = await this.#guest.ask('read', { name, offset }, { signal });
      yield body.subarray(0, CHUNK_BYTES);
      if (body.length < CHUNK_BYTES) return;
    }
  }
}
