import { AgentComputerError } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import type { VideoSettings } from './encoder.ts';
import { FrameFeed } from './frame-feed.ts';
import type { Recordings } from './recordings.ts';
import { VideoFeed } from './video-feed.ts';

/** A node's means of showing and recording its sessions. */
export interface MediaSettings {
  /** Undefined with no ffmpeg. */
  video: VideoSettings | undefined;
  recordings: Recordings;
  /** 0 turns recording off. */
  recordingMs: number;
  maxViewers: number;
}

/** So that a crowd cannot keep out those who may take over. */
const RESERVED_VIEWERS = 10;

export function tooManyViewers(maxViewers: number): AgentComputerError {
  const message = `This session has ${maxViewers} viewers, which is this server's limit. Try again later.`;
  return new AgentComputerError('too_many_viewers', message, { retryAfterS: 10 });
}

/** One session's pictures: frames, video and the recording. */
export class SessionMedia {
  readonly frames = new FrameFeed();
  readonly #settings: MediaSettings;
  readonly #video: VideoFeed | undefined;
  #recording: Promise<void> | undefined;
  #stopRecording: ((why: string) => void) | undefined;
  #viewers = 0;

  constructor(settings: MediaSettings, logger: Logger) {
    this.#settings = settings;
    this.#video = settings.video && new VideoFeed(this.frames, settings.video, logger);
  }

  get watchers(): number {
    return this.frames.watchers + (this.#video?.watchers ?? 0);
  }

  /** Throws `no_video` if there is none to be had. */
  video(): VideoFeed {
    if (!this.#video) {
      const message = 'This server has no ffmpeg, so it sends no video. Watch the frames of the stream instead.';
      throw new AgentComputerError('no_video', message);
    }
    this.#video.requireWorking();
    return this.#video;
  }

  /** Counts one viewer, of any transport, against the limit until the signal aborts. */
  admitViewer(mayControl: boolean, signal: AbortSignal): void {
    const { maxViewers } = this.#settings;
    if (this.#viewers >= maxViewers + (mayControl ? RESERVED_VIEWERS : 0)) throw tooManyViewers(maxViewers);
    if (signal.aborted) return;
    this.#viewers++;
    signal.addEventListener('abort', () => this.#viewers--, { once: true });
  }

  /** `onCut` is told why, if the recording stops before the session does. */
  record(id: string, onCut: (why: string) => void): void {
    if (!this.#video) return;
    const leaving = new AbortController();
    const viewer = this.#video.join(undefined, 'recorder', leaving.signal);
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
    const closing = this.#video?.close();
    this.frames.detach();
    await closing;
    await this.#recording;
  }
}
