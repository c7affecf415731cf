/** Key frames are large and go to everyone, so viewers can ask for only so many. */
const KEY_FRAMES = { burst: 3, everyMs: 1000 };
/** A player can seek only to key frames, so a recording needs them regularly. */
const MAX_FRAMES_PER_KEY = 240;
/** The small video's key frames show its viewers whether their links could carry more. */
const SMALL_KEY_EVERY_S = 3;
/** Encoding a still picture a few more times adds the detail that the first frame had no bits for. */
const SHARPENING = { frames: 6, everyMs: 150 };
/** A change that takes fewer bytes than this had all the bits that it needed. */
const SMALL_CHANGE_BYTES = 4000;
/** WebRTC takes a longer silence for loss. A recording needs only to know that time has passed. */
const REPEAT_MS = { watched: 900, unwatched: 10_000 };

/** An encoder holds some 50 MB, and starting one takes a tenth of a second of a core, so it waits out a short pause. */
const REST_AFTER_MS = 20_000;

export interface FrameDemand {
  isChanged: boolean;
  wantsKey: boolean;
  isWatched: boolean;
}

export class Pacer {
  readonly #intervalMs: number;
  readonly #framesPerKey: number;
  #lastAt = Number.NEGATIVE_INFINITY;
  #stillSince = Number.NEGATIVE_INFINITY;
  #nextChangeAt = Number.NEGATIVE_INFINITY;
  #nextKeyAt = Number.NEGATIVE_INFINITY;
  #sinceKey = 0;
  #repeats = 0;
  #wasSharp = false;

  constructor({ fps, isSmall }: { fps: number; isSmall?: boolean }) {
    this.#framesPerKey = isSmall ? fps * SMALL_KEY_EVERY_S : MAX_FRAMES_PER_KEY;
    // The interval is a little short. Otherwise a page that changes at exactly this rate would never catch up after one
    // early frame.
    this.#intervalMs = 950 / fps;
  }

  dueAt({ isChanged, wantsKey, isWatched }: FrameDemand): number {
    const stillMs = isWatched ? REPEAT_MS.watched : REPEAT_MS.unwatched;
    const sharpenMs = Math.min(stillMs, Math.max(SHARPENING.everyMs, this.#intervalMs));
    const repeatAt = this.#lastAt + (this.#repeats < SHARPENING.frames ? sharpenMs : stillMs);
    const frameAt = isChanged ? this.#nextChangeAt : repeatAt;
    return wantsKey ? Math.min(frameAt, this.#nextKeyAt) : frameAt;
  }

  /** Whether nobody needs a frame until the picture changes. */
  mayRest({ isChanged, wantsKey, isWatched }: FrameDemand, now: number): boolean {
    return !isChanged && !wantsKey && !isWatched && now - this.#stillSince >= REST_AFTER_MS;
  }

  isKeyDue({ isChanged, wantsKey }: FrameDemand, now: number): boolean {
    return (wantsKey && now >= this.#nextKeyAt) || (isChanged && this.#sinceKey >= this.#framesPerKey);
  }

  /** Call this with the size of the frame that was noted last. A small change to a sharp picture needs no sharpening. */
  noteSize(bytes: number): void {
    if (this.#wasSharp && bytes < SMALL_CHANGE_BYTES) this.#repeats = SHARPENING.frames;
  }

  note({ isChanged, isKey }: { isChanged: boolean; isKey: boolean }, now: number): void {
    this.#lastAt = now;
    this.#wasSharp = !isKey && this.#repeats >= SHARPENING.frames;
    if (isChanged || isKey) this.#stillSince = now;
    this.#repeats = isChanged || isKey ? 0 : this.#repeats + 1;
    this.#sinceKey = isKey ? 0 : this.#sinceKey + 1;
    // The next frame is timed from when this one was due, within a limit, so that late timers do not lower the rate.
    if (isChanged) this.#nextChangeAt = Math.max(this.#nextChangeAt, now - this.#intervalMs / 2) + this.#intervalMs;
    const savedMs = (KEY_FRAMES.burst - 1) * KEY_FRAMES.everyMs;
    if (isKey) this.#nextKeyAt = Math.min(now, Math.max(this.#nextKeyAt, now - savedMs)) + KEY_FRAMES.everyMs;
  }
}
