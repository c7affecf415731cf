/** The small video has at most 640 by 360 pixels, and about a quarter of the bytes. */
export type VideoSize = 'full' | 'small';

/** How much later than the quickest so far a piece of video may arrive. */
const LATE_MS = { onTime: 30, calm: 80, behind: 180 };
/** A busy machine delays video in a few jumps. A narrow link delays it step by step, and only if there is much of it. */
const EVIDENCE = { rises: 4, risesPerFall: 3, bytes: 6000, ms: 120, ampleMs: 900 };
/** Each frame begins a little less late than the last one ended, also on a narrow link. */
const STEP_MS = { rise: 1, fall: 15 };
/** A key frame queues on a wider link too, but the frames after it catch up. */
const WIDE_KBPS = 3000;
/** The quickest delay is slowly forgotten, because routes change and clocks drift. */
const DRIFT = 0.02;
/** The first wait is longer than the gap between the small video's key frames, which test the link. */
const CALM_MS = { first: 4000, most: 60_000 };
/** A return to the full video has failed if it lasts less than this. */
const TRIAL_MS = 10_000;

/** The steps by which video has got later since it was last on time. `rises` counts only the slow ones. */
const noBacklog = () => ({ rises: 0, falls: 0, bytes: 0, ms: 0 });

/** Chooses the size of video that one viewer's link can carry, from how late each piece of it arrives. */
export class LinkWatch {
  size: VideoSize = 'full';
  #quickestMs = Number.POSITIVE_INFINITY;
  #lateMs = 0;
  #now = 0;
  #backlog = noBacklog();
  #waitMs = CALM_MS.first;
  #calmSince = 0;
  #widenedAt = Number.NEGATIVE_INFINITY;

  /** The two times, in milliseconds, may be by different clocks. */
  noteArrival(sentAt: number, arrivedAt: number, bytes: number): void {
    const gapMs = Math.max(0, arrivedAt - this.#now);
    this.#quickestMs = Math.min(arrivedAt - sentAt, this.#quickestMs + gapMs * DRIFT);
    const lateMs = arrivedAt - sentAt - this.#quickestMs;
    const backlog = this.#backlog;
    if (lateMs > this.#lateMs + STEP_MS.rise) {
      if ((bytes * 8) / gapMs < WIDE_KBPS) backlog.rises++;
      backlog.bytes += bytes;
      backlog.ms += this.#lateMs < LATE_MS.onTime ? Math.min(gapMs, LATE_MS.onTime) : gapMs;
    } else if (lateMs < this.#lateMs - STEP_MS.fall) backlog.falls++;
    this.#lateMs = lateMs;
    this.#now = arrivedAt;
    if (lateMs < LATE_MS.onTime) this.#backlog = noBacklog();

    if (this.size === 'small' ? lateMs > LATE_MS.calm : this.#isFallingBehind()) this.noteOverload();
    else if (this.size === 'small' && arrivedAt - this.#calmSince > this.#waitMs) {
      this.size = 'full';
      this.#widenedAt = arrivedAt;
      this.#backlog = noBacklog();
      // The wait for the first frame is the encoder's start, and says nothing about the link.
      this.#lateMs = Number.POSITIVE_INFINITY;
    }
  }

  /** Call this when the link loses much of what is sent. */
  noteOverload(): void {
    this.#calmSince = this.#now;
    if (this.size === 'small') return;
    const hasFailedTrial = this.#now - this.#widenedAt < TRIAL_MS;
    this.#waitMs = hasFailedTrial ? Math.min(2 * this.#waitMs, CALM_MS.most) : CALM_MS.first;
    this.size = 'small';
  }

  #isFallingBehind(): boolean {
    const { rises, falls, bytes, ms } = this.#backlog;
    const isLate = this.#lateMs > LATE_MS.behind && ms > EVIDENCE.ms;
    if (!isLate || rises < EVIDENCE.rises || bytes < EVIDENCE.bytes) return false;
    return (bytes * 8) / ms < WIDE_KBPS && (rises >= EVIDENCE.risesPerFall * falls || ms > EVIDENCE.ampleMs);
  }
}
