import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { chmod, mkdir, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { IvfReader } from '../base/ivf-reader.ts';
import type { BlobStore, ByteRange } from '../ports/blob-store.ts';
import { type Command, startFfmpeg } from './ffmpeg.ts';
import { ivfFrame, ivfHeader } from './ivf.ts';
import type { VideoViewer } from './video-viewer.ts';

const REMUX_MS = 120_000;
const SOURCE = '.ivf';

const keyOf = (id: string): string => `recordings/${id}.webm`;

export interface Recording {
  sha256: string;
  startedAt: Date;
}

/**
 * While a session runs, its frames are appended to a local IVF file, which stays readable wherever a crash cuts it. At
 * the end they are copied, without re-encoding, into an indexed WebM, which goes into the blob store.
 */
export class Recordings {
  readonly #folder: string;
  readonly #blobs: BlobStore;
  readonly #command: Command | undefined;
  readonly #maxBytes: number;

  constructor(folder: string, blobs: BlobStore, command: Command | undefined, maxBytes: number) {
    this.#folder = folder;
    this.#blobs = blobs;
    this.#command = command;
    this.#maxBytes = maxBytes;
  }

  readSize(id: string): Promise<number | undefined> {
    return this.#blobs.readSize(keyOf(id));
  }

  read(id: string, range?: ByteRange): AsyncIterable<Uint8Array> {
    return this.#blobs.read(keyOf(id), range);
  }

  /** Writes until the video ends or the file is full, and says which. */
  async record(id: string, viewer: VideoViewer, signal: AbortSignal): Promise<'ended' | 'full'> {
    let packet = await viewer.next(signal);
    if (!packet) return 'ended';
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const file = await open(this.#sourceOf(id), 'ax', 0o600);
    try {
      await file.appendFile(ivfHeader('VP80', packet.size));
      for (let size = 0; packet; packet = await viewer.next(signal)) {
        const bytes = ivfFrame(packet);
        size += bytes.length;
        if (size > this.#maxBytes) return 'full';
        await file.appendFile(bytes);
      }
      return 'ended';
    } finally {
      await file.close();
    }
  }

  /** Builds and stores the WebM, or returns undefined if there are no frames. Safe to repeat until `dropSource`. */
  async finish(id: string): Promise<Recording | undefined> {
    const source = this.#sourceOf(id);
    if (!existsSync(source)) return undefined;
    if (!this.#command) throw new Error('this server has no ffmpeg');
    const draft = await this.#blobs.tempPath(keyOf(id));
    const reading = '-nofind_stream_info -protocol_whitelist pipe -f ivf -i pipe:0'.split(' ');
    // With no tags, Chromium reads the colours as BT.709.
    const colours = '-colorspace smpte170m -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv';
    // An index at the end costs a player one more range request.
    const index = this.#command.isOld ? '' : ' -cues_to_front 1';
    const writing = `-c copy ${colours} -protocol_whitelist file -fflags +bitexact${index} -f webm -y`;
    const ffmpeg = startFfmpeg(this.#command, [...reading, ...writing.split(' '), `file:${draft}`]);
    const timer = setTimeout(ffmpeg.kill, REMUX_MS);
    let startTs: number | undefined;

    async function* wholeFramesFromZero(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
      const reader = new IvfReader();
      for await (const chunk of chunks) {
        for (const { ts, data } of reader.read(chunk)) {
          // A power cut can leave zeros at the end of a file.
          if (data.length === 0) return;
          if (startTs === undefined && reader.size) yield ivfHeader('VP80', reader.size);
          startTs ??= ts;
          yield ivfFrame({ ts: ts - startTs, data });
        }
      }
    }

    try {
      const feeding = pipeline(wholeFramesFromZero(createReadStream(source)), ffmpeg.input);
      const [fed, problem] = await Promise.all([feeding.catch((error: Error) => error), ffmpeg.exited]);
      if (startTs === undefined && !fed) return undefined;
      if (problem || fed) throw new Error(problem, { cause: fed });
      await chmod(draft, 0o600);
      const hash = createHash('sha256');
      for await (const chunk of createReadStream(draft)) hash.update(chunk);
      await this.#blobs.commit(keyOf(id), draft);
      return { sha256: hash.digest('hex'), startedAt: new Date(startTs ?? 0) };
    } finally {
      clearTimeout(timer);
      await rm(draft, { force: true });
    }
  }

  async sources(): Promise<string[]> {
    const names = existsSync(this.#folder) ? await readdir(this.#folder) : [];
    return names.filter((name) => name.endsWith(SOURCE)).map((name) => name.slice(0, -SOURCE.length));
  }

  dropSource(id: string): Promise<void> {
    return rm(this.#sourceOf(id), { force: true });
  }

  async remove(id: string): Promise<void> {
    await Promise.all([this.#blobs.remove(keyOf(id)), this.dropSource(id)]);
  }

  #sourceOf(id: string): string {
    return join(this.#folder, id + SOURCE);
  }
}
