import { AgentComputerError, messageOf } from '../base/errors.ts';
import { isKeyFrame } from '../base/ivf-reader.ts';
import type { Logger } from '../base/logger.ts';
import type { Frame, Screen } from '../ports/picture.ts';
import { Encoder, type VideoSettings, videoSizeOf } from './encoder.ts';
import type { FrameFeed, Privacy } from './frame-feed.ts';
import { Pacer } from './pacer.ts';
import { type Packet, VideoViewer } from './video-viewer.ts';

const NOTICE_MS = 900;
/** The delay after each failure in a row. At the last, live viewers are dropped and a recording keeps waiting. */
const RETRY_MS = [0, 250, 1000, 10_000];
const LAST_FRAME_MS = 10_000;
/** A recording starts ffmpeg this much later, so that it does not slow the hirer's first observation. */
const RECORDER_DELAY_MS = 200;
const QUEUE_POLL_MS = 200;

type FeedState = Pick<FrameFeed, 'newest' | 'privacy'>;

/**
 * One session's video. One encoder serves every viewer and the recorder, and runs only while they need frames. During a
 * takeover it encodes only for the person in control, and everyone else is repeatedly sent one key frame of the notice.
 * Each change of audience begins with a key frame, so no frame refers to one that its viewer may not see.
 */
export class VideoFeed {
  readonly #frames: FrameFeed;
  readonly #settings: VideoSettings;
  readonly #logger: Logger;
  readonly #pacer: Pacer;
  readonly #viewers = new Set<VideoViewer>();
  #stopListening: (() => void) | undefined;
  #encoder: Encoder | undefined;
  #closingEncoders: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #working: Promise<void> | undefined;
  #size: Screen | undefined;
  /** The picture that was encoded last, which the next frame would refer to. */
  #last: { frame: Frame; privacy: Privacy | undefined } | undefined;
  /** The picture that stood still for so long that the encoder was closed. */
  #resting: Frame | undefined;
  #notice: { data: Uint8Array; sentAt: number; during?: Privacy } | undefined;
  #lastTs = 0;
  #failures = 0;
  #notBefore = 0;
  #isClosed = false;

  constructor(frames: FrameFeed, settings: VideoSettings, logger: Logger) {
    this.#frames = frames;
    this.#settings = settings;
    this.#logger = logger;
    this.#pacer = new Pacer(settings);
  }

  get watchers(): number {
    return [...this.#viewers].filter(({ kind }) => kind === 'live').length;
  }

  /** Throws `no_video` while the encoder keeps failing. */
  requireWorking(): void {
    if (this.#failures >= RETRY_MS.length && Date.now() < this.#notBefore) throw encoderFailing();
  }

  /** The viewer stays until the signal aborts, or the video ends. */
  join(id: string | undefined, kind: VideoViewer['kind'], signal: AbortSignal): VideoViewer {
    const viewer = new VideoViewer(id, kind, () => this.#scheduleNext());
    if (this.#isClosed || signal.aborted) {
      viewer.end();
      return viewer;
    }
    this.#viewers.add(viewer);
    if (this.#failures === 0) this.#notBefore = this.watchers > 0 ? 0 : Date.now() + RECORDER_DELAY_MS;
    signal.addEventListener('abort', () => this.#leave(viewer), { once: true });
    this.#stopListening ??= this.#frames.listen(() => this.#scheduleNext());
    return viewer;
  }

  /** Sends the picture as it is now, and ends every viewer. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    const { newest, privacy } = this.#frames;
    const timeout = setTimeout(() => this.#endViewers(), LAST_FRAME_MS);
    await this.#working;
    if (this.#failures === 0) await this.#attempt(() => this.#sendLast({ newest, privacy }));
    clearTimeout(timeout);
    this.#endViewers();
    await this.#closingEncoders;
  }

  async #sendLast({ newest, privacy }: FeedState): Promise<void> {
    if (privacy && this.#viewers.size > 0) await this.#sendNotice(privacy);
    // A browser that seeks to the end may stop a few frames short of it, but never before a key frame.
    for (const isKey of [true, false]) {
      if (newest && this.#audienceOf(privacy).length > 0) await this.#sendPicture(newest, privacy, isKey);
    }
  }

  #endViewers(): void {
    for (const viewer of this.#viewers) this.#leave(viewer);
  }

  #leave(viewer: VideoViewer, error?: Error): void {
    viewer.end(error);
    if (!this.#viewers.delete(viewer) || this.#viewers.size > 0) return;
    clearTimeout(this.#timer);
    this.#stopListening?.();
    this.#stopListening = undefined;
    this.#closeEncoder();
  }

  #closeEncoder(): void {
    this.#closingEncoders = Promise.all([this.#closingEncoders, this.#encoder?.close()]).then(() => {});
    this.#encoder = undefined;
    this.#last = undefined;
    this.#resting = undefined;
  }

  #scheduleNext(): void {
    if (this.#working || this.#isClosed) return;
    clearTimeout(this.#timer);
    const [next] = this.#listTasks(this.#frames).sort((a, b) => a.dueAt - b.dueAt);
    if (!next) return;
    const mustQueue = !this.#encoder && this.watchers === 0 && this.#settings.starts?.isBusy === true;
    const waitMs = Math.max(next.dueAt, this.#notBefore, mustQueue ? Date.now() + QUEUE_POLL_MS : 0) - Date.now();
    if (waitMs > 0) {
      this.#timer = setTimeout(() => this.#scheduleNext(), Math.ceil(waitMs));
      return;
    }
    this.#working = this.#attempt(next.work).then(() => {
      this.#working = undefined;
      this.#scheduleNext();
    });
  }

  #listTasks({ newest, privacy }: FeedState): { dueAt: number; work(): Promise<void> }[] {
    const tasks = [];
    const others = privacy ? this.#othersThan(privacy) : [];
    if (privacy && others.length > 0) {
      const isNews = this.#notice?.during !== privacy || others.some((viewer) => viewer.wantsKey);
      // A viewer that keeps reporting loss gets at most ten notices a second.
      const dueAt = (this.#notice?.sentAt ?? 0) + (isNews ? NOTICE_MS / 9 : NOTICE_MS);
      tasks.push({ dueAt, work: () => this.#sendNotice(privacy) });
    }
    const audience = this.#audienceOf(privacy);
    if (newest && audience.length > 0) {
      const wants = {
        isChanged: newest !== (this.#resting ?? this.#last?.frame),
        wantsKey: audience.some((viewer) => viewer.wantsKey),
        isWatched: audience.some((viewer) => viewer.kind === 'live'),
      };
      const work = async (): Promise<void> => {
        if (!privacy && this.#pacer.mayRest(wants, Date.now())) return this.#rest(newest);
        return this.#sendPicture(newest, privacy, this.#pacer.isKeyDue(wants, Date.now()));
      };
      const isAtRest = this.#resting && this.#pacer.mayRest(wants, Date.now());
      if (!isAtRest) tasks.push({ dueAt: this.#pacer.dueAt(wants), work });
    }
    return tasks;
  }

  #rest(frame: Frame): void {
    this.#closeEncoder();
    this.#resting = frame;
  }

  /** A player that seeks into a long gap may show the frame after it, so the old picture ends the gap too. */
  async #endGap(still: Frame, until: number): Promise<void> {
    const recorders = [...this.#viewers].filter(({ kind }) => kind === 'recorder');
    this.#send(recorders, await this.#encode(still, undefined, true), until - 1);
  }

  #audienceOf(privacy: Privacy | undefined): VideoViewer[] {
    return [...this.#viewers].filter(({ id }) => !privacy || id === privacy.holderId);
  }

  #othersThan({ holderId }: Privacy): VideoViewer[] {
    return [...this.#viewers].filter(({ id }) => id !== holderId);
  }

  async #sendPicture(frame: Frame, privacy: Privacy | undefined, isKeyDue: boolean): Promise<void> {
    if (this.#resting && this.#resting !== frame) await this.#endGap(this.#resting, frame.ts);
    const last = frame.mediaType === this.#encoder?.mediaType ? this.#last : undefined;
    const isChanged = frame !== last?.frame;
    const isKey = isKeyDue || !last || last.privacy !== privacy;
    const now = Date.now();
    this.#pacer.note({ isChanged, isKey }, now);
    const data = await this.#encode(frame, privacy, isKey);
    this.#pacer.noteSize(data.length);
    // A picture that has not changed for a while is stamped with the current time.
    this.#send(this.#audienceOf(privacy), data, isChanged && last ? frame.ts : now);
  }

  async #sendNotice(privacy: Privacy): Promise<void> {
    if (this.#resting) await this.#endGap(this.#resting, Date.now());
    const data = this.#notice?.data ?? (await this.#encode(privacy.notice, privacy, true));
    if (!this.#notice) this.#last = undefined;
    this.#notice = { data, sentAt: Date.now(), during: privacy };
    this.#send(this.#othersThan(privacy), data, Date.now());
    // A viewer that was sent the notice cannot decode frames that refer to earlier ones, so a key frame must come next.
    if (this.#last?.privacy !== privacy) this.#last = undefined;
  }

  async #encode(frame: Frame, privacy: Privacy | undefined, isKey: boolean): Promise<Uint8Array> {
    if (this.#encoder && this.#encoder.mediaType !== frame.mediaType) this.#closeEncoder();
    this.#size ??= videoSizeOf(frame, this.#settings);
    this.#encoder ??= new Encoder(this.#settings, frame.mediaType, this.#size);
    this.#last = { frame, privacy };
    this.#resting = undefined;
    const data = await this.#encoder.encode(frame, isKey);
    if (isKey && !isKeyFrame(data)) throw new Error('ffmpeg made no key frame when asked.');
    this.#failures = 0;
    return data;
  }

  #send(viewers: VideoViewer[], data: Uint8Array, ts: number): void {
    this.#lastTs = Math.max(this.#lastTs + 1, ts);
    const packet: Packet = { data, ts: this.#lastTs, isKey: isKeyFrame(data), size: this.#size as Screen };
    for (const viewer of viewers) viewer.offer(packet);
  }

  async #attempt(work: () => Promise<void>): Promise<void> {
    const working = work();
    const encoder = this.#encoder;
    try {
      await working;
    } catch (error) {
      // The encoder did not fail: it was closed because the last viewer left.
      if (encoder !== this.#encoder) return;
      this.#closeEncoder();
      this.#notBefore = Date.now() + (RETRY_MS[Math.min(this.#failures++, RETRY_MS.length - 1)] ?? 0);
      this.#logger.warn({ error: messageOf(error), failures: this.#failures }, 'the video encoder failed');
      if (this.#failures < RETRY_MS.length) return;
      for (const viewer of this.#viewers) if (viewer.kind === 'live') this.#leave(viewer, encoderFailing());
    }
  }
}

function encoderFailing(): AgentComputerError {
  const message = "The video encoder keeps failing; the server's log says why. Watch the stream's frames instead.";
  return new AgentComputerError('no_video', message, { retryAfterS: 10 });
}
