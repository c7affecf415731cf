import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { Emitter } from './emitter.ts';
import { problemOf, type SessionApi } from './session-api.ts';
import { type Draw, drawVideo, onAbort, onEachFrame, silentVideo } from './video-feed.ts';

const TOKEN_TTL_S = 6 * 3600;
/** After a seek to the very end, WebKit shows the old picture and stops seeking. A recording has its last one twice. */
const SHORT_OF_END_MS = 1;
const VIDEO_EVENTS = ['play', 'pause', 'timeupdate', 'durationchange'];

/** Plays an ended session's recording on the view's canvas. It starts paused at the last picture. */
export class Replay extends Emitter<{ change: [] }> {
  /** This is in epoch milliseconds, so an event is at `event.ts - startedAt` in the replay. */
  readonly startedAt: number;
  status: 'loading' | 'ready' | 'failed' = 'loading';
  problem: string | undefined;
  readonly #video = silentVideo();
  #firstSeekMs = Number.POSITIVE_INFINITY;

  /** @internal */
  constructor(api: SessionApi, session: SessionInfo, draw: Draw, signal: AbortSignal) {
    super();
    this.startedAt = new Date(session.recording?.startedAt ?? 0).getTime();
    const video = Object.assign(this.#video, { crossOrigin: 'anonymous', preload: 'metadata' });
    const listen = (name: string, listener: () => void): void => video.addEventListener(name, listener, { signal });
    for (const name of VIDEO_EVENTS) listen(name, () => this.emit('change'));
    listen('error', () => this.#fail('The recording could not be played.'));
    listen('loadedmetadata', () => {
      this.status = 'ready';
      this.seek(this.#firstSeekMs);
      this.emit('change');
    });
    listen('seeked', () => drawVideo(video, draw));
    onEachFrame(video, signal, () => this.status === 'ready' && !video.seeking && drawVideo(video, draw));

    fetchSourceUrl(api, session, signal).then(
      (source) => {
        video.src = source;
        onAbort(signal, () => {
          video.removeAttribute('src');
          video.load();
          URL.revokeObjectURL(source);
        });
      },
      (error) => signal.aborted || this.#fail(problemOf(error).message),
    );
  }

  get durationMs(): number {
    return Number.isFinite(this.#video.duration) ? this.#video.duration * 1000 : 0;
  }

  get timeMs(): number {
    return this.#video.currentTime * 1000;
  }

  get isPlaying(): boolean {
    return !this.#video.paused;
  }

  /** Playing starts again from the beginning if the replay stands at its end. */
  play(): void {
    if (this.timeMs >= this.durationMs - 50) this.seek(0);
    // Playing is refused only when a pause overtakes it, or on a fault that the error event reports.
    this.#video.play().catch(console.debug);
  }

  pause(): void {
    this.#video.pause();
  }

  seek(ms: number): void {
    const video = this.#video;
    const { ended } = video;
    if (this.status !== 'ready') this.#firstSeekMs = ms;
    else video.currentTime = Math.max(0, Math.min(ms, this.durationMs - SHORT_OF_END_MS)) / 1000;
    // Once a video has ended, WebKitGTK finishes no seek until it is told to play.
    if (ended) {
      video.play().catch(console.debug);
      video.pause();
    }
    this.emit('change');
  }

  seekTo(event: { ts: number }): void {
    this.seek(event.ts - this.startedAt);
  }

  #fail(problem: string): void {
    this.status = 'failed';
    this.problem = problem;
    this.emit('change');
  }
}

/** A video element sends no headers. With a credential that may not stand in a URL, the file is fetched whole. */
async function fetchSourceUrl(api: SessionApi, session: SessionInfo, signal: AbortSignal): Promise<string> {
  const token = api.address.token ? await api.fetchUrlToken(session, 'Replay', TOKEN_TTL_S, signal) : '';
  if (token !== undefined) return api.url(token ? `/recording?token=${encodeURIComponent(token)}` : '/recording');
  return URL.createObjectURL(await (await api.open('GET /api/sessions/:id/recording', { signal })).blob());
}
