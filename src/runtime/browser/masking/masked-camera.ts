import { Mutex } from '../../../base/mutex.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { Browser } from '../browser.ts';
import { failure, Interruption } from '../interruption.ts';
import type { Tab } from '../tab.ts';
import { type Box, clipped, grown, hasArea, moved, scaled } from './box.ts';
import { Painter } from './painter.ts';
import { ProcessWatch } from './process-watch.ts';

/** On a page that keeps changing, secrets must be found at the same positions for this many pictures in a row. */
export const STEADY_SHOTS = 4;
const SCREENSHOT_ATTEMPTS = STEADY_SHOTS + 2;
const MAX_GAP_MS = 3000;
/** How long each attempt at a screenshot waits for typing or a navigation to end. */
const WAIT_MS = 3000;

/** A picture before it is masked. */
export interface Shot {
  png: string;
  /** The boxes to paint over. It is undefined if the picture may show a secret elsewhere, and must be withheld. */
  covers: Box[] | undefined;
  /** Whether no other shot is needed. What a page writes into its text does not decide this, so it cannot test guesses. */
  isStill: boolean;
  readingMs: number;
}

/**
 * Takes pictures that show no secret. It finds where secrets are drawn before and after each picture, and paints over
 * those boxes. If the two differ, or a secret may have come and gone in between, the picture is withheld.
 */
export class MaskedCamera {
  readonly #browser: Browser;
  readonly #vault: SecretVault;
  readonly #painter: Painter;
  readonly #mutex = new Mutex();
  #holds = 0;
  #holdsEver = 0;
  #steady = { positions: '', shots: 0, endedAt: 0 };

  constructor(browser: Browser, vault: SecretVault) {
    this.#browser = browser;
    this.#vault = vault;
    this.#painter = new Painter(browser);
  }

  /** Takes no picture until the returned function is called. A secret that is half typed cannot be recognised. */
  hold(): () => void {
    this.#holds++;
    this.#holdsEver++;
    return () => {
      this.#holds--;
      this.#browser.changes.notifyAll();
    };
  }

  get isHeld(): boolean {
    return this.#holds > 0;
  }

  /** Resolves with a JPEG in base64, of one pixel for each coordinate. It is the notice if every shot is withheld. */
  async screenshot(tab: Tab, quality: number, signal?: AbortSignal): Promise<string> {
    let best: Shot | undefined;
    let last: Shot | undefined;
    for (let attempt = 1; attempt <= SCREENSHOT_ATTEMPTS && !last?.isStill; attempt++) {
      await this.#browser.changes.until(() => !this.isHeld && tab.blockedBy() !== 'navigating', WAIT_MS, signal);
      last = await this.shoot(tab, signal).catch((error: unknown) => {
        signal?.throwIfAborted();
        return error instanceof Interruption && error.by !== 'navigating' ? Promise.reject(error) : undefined;
      });
      if (last?.covers) best = last;
    }
    return (best && (await this.mask(best, quality, 1))) ?? this.notice(quality, 1);
  }

  shoot(tab: Tab, signal?: AbortSignal): Promise<Shot> {
    return this.#mutex.run(async () => {
      signal?.throwIfAborted();
      const over = new AbortController();
      try {
        return await tab.ask(this.#shoot(tab, over.signal), signal);
      } finally {
        over.abort();
      }
    });
  }

  /** Paints over a shot's secrets. Resolves with a JPEG in base64, or with undefined if the shot is withheld. */
  async mask({ png, covers }: Shot, quality: number, scale: number): Promise<string | undefined> {
    return covers && this.#painter.paint({ png, covers: covers.filter(hasArea), quality, ...this.#size(scale) });
  }

  notice(quality: number, scale: number): Promise<string> {
    return this.#painter.paint({ covers: [], quality, ...this.#size(scale) });
  }

  #size(scale: number): { width: number; height: number } {
    const { width, height } = this.#browser.emulation.viewport;
    return { width: Math.round(width * scale), height: Math.round(height * scale) };
  }

  async #shoot(tab: Tab, over: AbortSignal): Promise<Shot> {
    const holdsBefore = this.isHeld ? -1 : this.#holdsEver;
    const watch = new ProcessWatch({ tab, vault: this.#vault, over, remoteFrames: 0 }, tab.session, tab.targetId);
    const startedAt = performance.now();
    await watch.before();
    const readingMs = performance.now() - startedAt;
    // The capture is a PNG, because a JPEG would smear traces of a secret beyond its cover.
    const { data: png } = await tab.session.send('Page.captureScreenshot', { format: 'png', optimizeForSpeed: true });
    await watch.after();
    over.throwIfAborted();

    const [before, after] = [requireCovers(watch, 'before'), requireCovers(watch, 'after')];
    const wasHeld = holdsBefore !== this.#holdsEver;
    const isStill = watch.isStill() && !wasHeld;
    const positions = positionsOf(after);
    // A move can bring a secret into view from anywhere, and take it away again.
    const mayHaveShown = watch.mayHaveFlashed() || (after.length > 0 && watch.hasMoved());
    const hasStayed = positionsOf(before) === positions && !mayHaveShown && !wasHeld;
    const isSequel = this.#steady.positions === positions && startedAt - this.#steady.endedAt < MAX_GAP_MS;
    const shots = hasStayed && !isStill ? (isSequel ? this.#steady.shots : 0) + 1 : 0;
    this.#steady = { positions, shots, endedAt: performance.now() };
    // The browser does not report every move: it leaves out transforms, for example.
    const isSafe = hasStayed && (isStill || shots >= STEADY_SHOTS || !after.some(hasArea));
    // A field that an observation marks between the two scans changes the covers of a page that will not be redrawn.
    return { png, covers: isSafe ? after : undefined, isStill: isStill && isSafe, readingMs };
  }
}

/** Returns the boxes as fractions of the picture's width. A secret more than a screen away gives a box with no area. */
function requireCovers(watch: ProcessWatch, when: 'before' | 'after'): Box[] {
  const { motion } = watch;
  const covers = watch.covers(when);
  if (!motion || !covers) throw failure('The page could not be checked for secrets, so no picture is taken.');
  const { zoom, width } = motion;
  const near = grown(covers.window, covers.window.bottom);
  return covers.boxes.map((box) => scaled(moved(clipped(box, near), -zoom.x, -zoom.y), zoom.scale / width));
}

function positionsOf(covers: Box[]): string {
  return covers.map((box) => Object.values(box).map((at) => at.toFixed(4))).join(' ');
}
