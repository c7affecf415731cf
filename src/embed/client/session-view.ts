import type { SessionInfo } from '../../protocol/api/sessions.ts';
import type { SessionEvent } from '../../protocol/event.ts';
import type { StreamMessage } from '../../protocol/stream.ts';
import { backOff } from '../../sdk/connection.ts';
import { sleep } from '../../sdk/sleep.ts';
import { followStream } from '../../sdk/stream.ts';
import { Emitter } from './emitter.ts';
import { createFrameDecoder } from './jpeg-frames.ts';
import { Replay } from './replay.ts';
import { isRefusal, type Problem, problemOf, type SessionAddress, SessionApi } from './session-api.ts';
import { Takeover } from './takeover.ts';
import { playVideoWithFallback, type VideoTransport } from './video-fallback.ts';
import type { Draw } from './video-feed.ts';

const MAX_EVENTS = 5000;
const RETRY_MS = 5000;

export interface ViewOptions extends SessionAddress {
  /** These kinds of video are tried in order. Frames always stand in while none is playing. */
  video?: VideoTransport[];
  /** The view asks for this many frames a second, 10 by default. */
  fps?: number;
  /** A paused view starts with no picture. */
  paused?: boolean;
}

export interface ViewState {
  /** `unavailable` is final: there is no such session, or the credential does not open it. */
  phase: 'connecting' | 'provisioning' | 'live' | 'ended' | 'unavailable';
  session?: SessionInfo;
  problem?: Problem;
  isReconnecting: boolean;
  isPaused: boolean;
  /** The server has no slot for another viewer. Events go on, and the picture comes once it has one. */
  isFull?: boolean;
  hasPicture: boolean;
  transport?: VideoTransport | 'frames';
  /** Actions and input use these coordinates. The canvas may have another size. */
  screen?: { width: number; height: number };
  /** This is set once the session has ended, if it has a recording. */
  replay?: Replay;
}

interface ViewEvents {
  state: [state: ViewState];
  /** The state, the takeover or the replay has changed. */
  change: [];
  /** `isPast` marks what had happened before this view opened. */
  event: [event: SessionEvent, isPast: boolean];
  /** The canvas has a new picture, and perhaps a new size. `ts` is when it was captured, where that is known. */
  frame: [ts: number | undefined];
}

/**
 * One session as a viewer sees it, with no interface: its state, events, picture, replay and takeover.
 *
 * @example
 * const view = new SessionView({ server, sessionId, token });
 * view.on('frame', () => context.drawImage(view.canvas, 0, 0));
 */
export class SessionView extends Emitter<ViewEvents> {
  /** Every transport and the replay draw here. */
  readonly canvas = document.createElement('canvas');
  /** The view keeps the newest 5,000. */
  readonly events: SessionEvent[] = [];
  readonly takeover: Takeover;
  /** @internal */
  readonly api: SessionApi;
  state: ViewState;
  readonly #options: ViewOptions;
  readonly #closing = new AbortController();
  #following: AbortController | undefined;
  #fps: number | undefined;
  #playback: AbortController | undefined;
  #video: VideoTransport | undefined;
  #refresh: 'idle' | 'running' | 'stale' = 'idle';
  #isLogOver = false;
  #isOverViewerLimit = false;
  #openedAt: number | undefined;
  #clockOffset = 0;

  constructor(options: ViewOptions) {
    super();
    this.#options = options;
    this.state = { phase: 'connecting', isReconnecting: false, isPaused: options.paused ?? false, hasPicture: false };
    this.api = new SessionApi(options);
    this.takeover = new Takeover(this.api);
    this.takeover.on('change', () => this.emit('change'));
    document.addEventListener('visibilitychange', () => this.#syncTransports(), { signal: this.#closing.signal });
    void this.refresh();
  }

  /** Returns the time by the server's clock. @internal */
  now(): number {
    return Date.now() + this.#clockOffset;
  }

  /** Holds the live picture and stops fetching it. The session and its events go on. */
  pause(isPaused = true): void {
    this.#update({ isPaused });
  }

  /** Hands back control if it is held, and closes every connection. */
  close(): void {
    this.#closing.abort();
    this.#playback?.abort();
    this.#following?.abort();
    this.takeover.release();
  }

  /** Reads the session again. Events that change it do so by themselves. @internal */
  async refresh(): Promise<void> {
    const { signal } = this.#closing;
    const isRunning = this.#refresh !== 'idle';
    this.#refresh = 'stale';
    if (isRunning) return;
    for (let failures = 0; this.#refresh === 'stale' && !signal.aborted; ) {
      this.#refresh = 'running';
      try {
        await this.api.redeem();
        const session = await this.api.connection.call('GET /api/sessions/:id', { signal, attempts: 1 });
        this.#onSession(session);
        // The last event is written just before the session is.
        if (!this.#isLogOver || session.endedAt) continue;
      } catch (error) {
        // A TypeError here is a `server` that is no URL: those of the network have been turned into ApiErrors.
        if (isRefusal(error) || error instanceof TypeError) return this.#becomeUnavailable(error);
        if (!this.state.session) this.#update({ isReconnecting: true });
      }
      this.#refresh = 'stale';
      await backOff(failures++, signal);
    }
    this.#refresh = 'idle';
  }

  #onSession(session: SessionInfo): void {
    const phase = session.endedAt ? 'ended' : session.status === 'provisioning' ? 'provisioning' : 'live';
    let { replay, isReconnecting } = this.state;
    if (phase === 'ended' || !this.state.session) isReconnecting = false;
    if (phase === 'ended') this.takeover.release();
    if (phase === 'ended' && session.recording && !replay) {
      replay = new Replay(this.api, session, this.#draw, this.#closing.signal);
      replay.on('change', () => this.emit('change'));
    }
    this.#update({ session, phase, replay, isReconnecting, screen: session.screen ?? undefined });
  }

  #onMessage({ event, data }: StreamMessage): void {
    if (event === 'frame') this.#decode(data);
    if (event === 'open') {
      this.#openedAt ??= data.ts;
      this.#clockOffset = data.ts - Date.now();
      if (this.state.isReconnecting) this.#update({ isReconnecting: false });
    }
    if (event !== 'event') return;
    if (this.events.push(data) > MAX_EVENTS) this.events.shift();
    this.emit('event', data, data.ts < (this.#openedAt ?? 0));
    // A notice may tell of a new cap.
    const subject = data.kind === 'log' ? data.topic : data.kind;
    const changesSession = ['instruction', 'result', 'notice', 'lifecycle', 'control', 'payment'].includes(subject);
    if (changesSession && this.state.phase !== 'ended') void this.refresh();
  }

  readonly #decode = createFrameDecoder((image, { ts }) => {
    if (this.#video || !this.#playback) return;
    if (this.state.transport !== 'frames') this.#update({ transport: 'frames' });
    this.#draw(image, image.width, image.height, ts);
  });

  readonly #draw: Draw = (image, width, height, ts) => {
    const { canvas } = this;
    if (this.#closing.signal.aborted) return;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext('2d', { alpha: false })?.drawImage(image, 0, 0, width, height);
    if (!this.state.hasPicture || this.state.isFull) this.#update({ hasPicture: true, isFull: false });
    this.emit('frame', ts);
  };

  /** Opens and closes transports to match the state. A hidden page asks for no picture, so none is encoded for it. */
  #syncTransports(): void {
    const { phase, session, isPaused } = this.state;
    if (!session || this.#closing.signal.aborted) return;
    const wantsPicture = phase === 'live' && !isPaused && !document.hidden;
    if (!wantsPicture) {
      this.#playback?.abort();
      this.#playback = undefined;
      this.#video = undefined;
    } else if (!this.#playback) {
      this.#playback = new AbortController();
      const { signal } = this.#playback;
      const transports = this.#options.video ?? ['webrtc', 'http'];
      const onSwitch = (transport: VideoTransport | undefined): void => {
        if (transport === this.#video) return;
        this.#video = transport;
        this.#update({ transport });
      };
      void playVideoWithFallback({ api: this.api, session, transports, onSwitch, draw: this.#draw, signal });
    }
    const fps = wantsPicture && !this.#video && !this.#isOverViewerLimit ? (this.#options.fps ?? 10) : 0;
    if (fps === this.#fps || this.#isLogOver) return;
    this.#fps = fps;
    this.#following?.abort();
    this.#following = new AbortController();
    void this.#follow(fps, this.#following.signal);
  }

  /** Reads each event once and in order. Frames share the connection, because a browser opens only six to a server. */
  async #follow(fps: number, signal: AbortSignal): Promise<void> {
    const onReconnect = (error: unknown): void => {
      // This replaces the connection with one that asks for no frames, and then nothing was dropped.
      if (problemOf(error).code === 'too_many_viewers') void this.#waitForViewerSlot();
      if (!signal.aborted) this.#update({ isReconnecting: true });
    };
    while (!signal.aborted) {
      try {
        const options = {
          after: this.events.at(-1)?.seq,
          frames: fps > 0,
          fps: fps || undefined,
          signal,
          onReconnect,
          byPost: true,
        };
        for await (const message of followStream(this.api.connection, 'GET /api/sessions/:id/stream', options)) {
          if (signal.aborted) return;
          this.#onMessage(message);
        }
        this.#isLogOver = true;
        return this.refresh();
      } catch (error) {
        if (signal.aborted) return;
        if (isRefusal(error)) return this.#becomeUnavailable(error);
        onReconnect(error);
        await sleep(RETRY_MS, signal);
      }
    }
  }

  async #waitForViewerSlot(): Promise<void> {
    this.#isOverViewerLimit = true;
    this.#update({ isFull: true });
    await sleep(RETRY_MS, this.#closing.signal);
    this.#isOverViewerLimit = false;
    this.#syncTransports();
  }

  #becomeUnavailable(error: unknown): void {
    this.#isLogOver = true;
    this.#update({ phase: 'unavailable', problem: problemOf(error), isReconnecting: false, hasPicture: false });
    this.close();
  }

  #update(change: Partial<ViewState>): void {
    if (this.#closing.signal.aborted) return;
    this.state = { ...this.state, ...change };
    if (this.state.phase !== 'live' || this.state.isPaused) this.state.transport = undefined;
    this.#syncTransports();
    this.emit('change');
    this.emit('state', this.state);
  }
}
