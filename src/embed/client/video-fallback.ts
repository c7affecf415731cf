import { sleep } from '../../sdk/sleep.ts';
import { playHttpVideo } from './http-video.ts';
import { problemOf } from './session-api.ts';
import type { Draw, FeedContext, VideoFeed } from './video-feed.ts';
import { playWhep } from './whep.ts';

/** The server repeats a still picture every second, so this long without one is a fault. */
const SILENCE_MS = 5000;
const FIRST_RETRY_MS = 2000;
const MAX_RETRY_MS = 60_000;
/** A feed that lasted this long was sound, so the waits start again from the shortest. */
const STABLE_MS = 30_000;

export type VideoTransport = 'webrtc' | 'http';

const FEEDS: Record<VideoTransport, VideoFeed> = { webrtc: playWhep, http: playHttpVideo };

interface FallbackOptions extends Omit<FeedContext, 'fail'> {
  transports: VideoTransport[];
  /** Says which feed is drawing, or that none is. */
  onSwitch(transport: VideoTransport | undefined): void;
}

/** Plays one feed until it fails or falls silent, and returns why. */
async function playUntilFault(transport: VideoTransport, options: FallbackOptions): Promise<unknown> {
  const ending = new AbortController();
  const { signal } = ending;
  const fail = (error?: unknown): void => ending.abort(error);
  const ended = new Promise((resolve) => signal.addEventListener('abort', resolve));
  options.signal.addEventListener('abort', fail, { signal });

  let silence = setTimeout(fail, SILENCE_MS);
  const draw: Draw = (...picture) => {
    if (signal.aborted) return;
    clearTimeout(silence);
    silence = setTimeout(fail, SILENCE_MS);
    options.onSwitch(transport);
    options.draw(...picture);
  };
  FEEDS[transport]({ ...options, draw, signal, fail }).catch(fail);
  await ended;
  clearTimeout(silence);
  return signal.reason;
}

/** Tries each kind of video in turn, again and again, until the signal aborts or the server says that it has none. */
export async function playVideoWithFallback(options: FallbackOptions): Promise<void> {
  const { transports, signal } = options;
  for (let wait = FIRST_RETRY_MS; transports.length > 0; wait = Math.min(wait * 2, MAX_RETRY_MS)) {
    const startedAt = performance.now();
    for (const transport of transports) {
      if (signal.aborted) return;
      const fault = await playUntilFault(transport, options);
      if (signal.aborted) return;
      options.onSwitch(undefined);
      // A session stops its video before its last event tells the viewer that it has ended.
      if (['no_video', 'session_ended'].includes(problemOf(fault).code)) return;
    }
    if (performance.now() - startedAt > STABLE_MS) wait = FIRST_RETRY_MS;
    await sleep(wait, signal);
  }
}
