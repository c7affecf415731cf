import { ConnectionLimit } from '../base/connection-limit.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { VideoSize } from '../base/link-watch.ts';
import type { Logger } from '../base/logger.ts';
import type { VideoSettings } from './encoder.ts';
import { FrameFeed } from './frame-feed.ts';
import type { Recordings } from './recordings.ts';
import { VideoFeed } from './video-feed.ts';

export interface MediaSettings {
  video: VideoSettings | undefined;
  recordings: Recordings;
  /** 0 turns recording off. */
  recordingMs: number;
  maxViewers: number;
}

/** Viewers who may take over get this many more, so that a crowd cannot keep them out. */
const RESERVED_VIEWERS = 10;
/** With its key frames and headers, the small video fits a link of 500 kbit/s. */
const SMALL_KBPS = 220;

export function createViewerLimit(maxViewers: number): ConnectionLimit {
  const refusal = `This session has ${maxViewers} viewers, which is this server's limit. Try again later.`;
  return new ConnectionLimit(maxViewers, refusal);
}

export class SessionMedia {
  readonly frames = new FrameFeed();
  readonly #settings: MediaSettings;
  readonly #viewers: ConnectionLimit;
  readonly #videos: Record<VideoSize, VideoFeed> | undefined;
  #recording: Promise<void> | undefined;
  #stopRecording: ((why: string) => void) | undefined;

  constructor(settings: MediaSettings, logger: Logger) {
    this.#settings = settings;
    this.#viewers = createViewerLimit(settings.maxViewers);
    const { video } = settings;
    this.#videos = video && {
      full: new VideoFeed(this.frames, video, logger),
      small: new VideoFeed(this.frames, { ...video, kbps: Math.min(video.kbps, SMALL_KBPS), isSmall: true }, logger),
    };
  }

  get watchers(): number {
    return Object.values(this.#videos ?? {}).reduce((sum, { watchers }) => sum + watchers, this.frames.watchers);
  }

  /** Throws `no_video` if this server cannot make any. */
  requireVideo(size: VideoSize): VideoFeed {
    if (!this.#videos) {
      const message = 'This server has no ffmpeg, so it sends no video. Watch the frames of the stream instead.';
      throw new AgentComputerError('no_video', message);
    }
    this.#videos[size].requireWorking();
    return this.#videos[size];
  }

  /** Counts one viewer, of any transport, against the limit until the signal aborts. */
  admitViewer(mayControl: boolean, signal: AbortSignal): void {
    this.#viewers.acquire(signal, { allowance: mayControl ? RESERVED_VIEWERS : 0 });
  }

  /** `onCut` is told why, if the recording stops before the session does. */
  record(id: string, onCut: (why: string) => void): void {
    if (!this.#videos) return;
    const leaving = new AbortController();
    const viewer = this.#videos.full.join(undefined, 'recorder', leaving.signal);
    this.#stopRecording = (why) => {
      if (leaving.signal.aborted) return;
      leaving.abort();
      onCut(why);
    };
    this.#recording = this.#settings.recordings
      .record(id, viewer, leaving.signal)
      .then((end) => (end === 'full' ? this.stopRecording("it has reached this server's size limit") : undefined))
      .catch((error: NodeJS.ErrnoException) =>
        this.stopRecording(`it could not be written (${error.code ?? error.name})`),
      )
      .finally(() => leaving.abort());
  }

  /** Keeps what is recorded so far, and records no later frame. */
  stopRecording(why: string): void {
    this.#stopRecording?.(why);
  }

  /** Stops the capture at once. Resolves when the last frame is recorded, and the encoder is gone. */
  async close(): Promise<void> {
    const closing = Promise.all(Object.values(this.#videos ?? {}).map((video) => video.close()));
    this.frames.detach();
    await closing;
    await this.#recording;
  }
}
