import type { SessionInfo } from '../../protocol/api/sessions.ts';
import type { SessionApi } from './session-api.ts';

export type Draw = (image: CanvasImageSource, width: number, height: number, ts?: number) => void;

export interface FeedContext {
  api: SessionApi;
  session: SessionInfo;
  draw: Draw;
  /** The signal aborts when the feed has failed or is no longer wanted. */
  signal: AbortSignal;
  /** Ends this feed, so that the next transport takes over. Nobody is shown the error. */
  fail(error?: unknown): void;
}

/** A feed draws video until its signal aborts, and reports a fault by throwing or by `fail`. */
export type VideoFeed = (context: FeedContext) => Promise<void>;

export function silentVideo(): HTMLVideoElement {
  return Object.assign(document.createElement('video'), { muted: true, playsInline: true });
}

export function drawVideo(video: HTMLVideoElement, draw: Draw): void {
  if (video.videoWidth > 0) draw(video, video.videoWidth, video.videoHeight);
}

export function onEachFrame(video: HTMLVideoElement, signal: AbortSignal, listener: () => void): void {
  const next = (): void => {
    video.requestVideoFrameCallback(() => {
      if (signal.aborted) return;
      next();
      listener();
    });
  };
  next();
}

export function onAbort(signal: AbortSignal, close: () => void): void {
  if (signal.aborted) close();
  else signal.addEventListener('abort', close, { once: true });
}
