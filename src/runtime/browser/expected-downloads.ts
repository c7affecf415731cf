import { z } from 'zod';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Notifier } from '../../base/notifier.ts';
import { within } from '../../base/waiting.ts';
import type { CdpSession } from './cdp/connection.ts';
import { WORLD_NAME } from './page/kit.ts';

/** The remaining downloads are reported as missing when none has begun or been running for this long. */
const START_MS = 10_000;
const ANSWER_MS = 2000;
const MAX_EXPECTED = 2000;
const Names = z.array(z.string());

interface FrameDownloads {
  expected: string[];
  /** Downloads that have begun, and have not been matched with a request yet. */
  begun: string[];
}

interface ExpectationParts {
  changes: Notifier;
  isDownloading(): boolean;
  onMissing(names: string[]): void;
}

/** Compares the downloads that a frame asked for with those that began, so that every missing one is reported. */
export class ExpectedDownloads {
  readonly #parts: ExpectationParts;
  readonly #frames = new Map<string, FrameDownloads>();

  constructor(parts: ExpectationParts) {
    this.#parts = parts;
  }

  get isWaiting(): boolean {
    return this.#frames.size > 0;
  }

  get count(): number {
    return [...this.#frames.values()].reduce((sum, { expected }) => sum + expected.length, 0);
  }

  onBegin(session: CdpSession, frameId: string, name: string): void {
    const known = this.#frames.get(frameId);
    if (known) {
      known.begun.push(name);
    } else {
      const frame = { expected: [], begun: [name] };
      this.#frames.set(frameId, frame);
      this.#follow(session, frameId, frame).catch(ignoreError('following downloads'));
    }
    this.#parts.changes.notifyAll();
  }

  /** Reports every download that has not begun. Call this when the browser is closing. */
  giveUp(): void {
    for (const [frameId, frame] of this.#frames) this.#finish(frameId, frame);
  }

  async #follow(session: CdpSession, frameId: string, frame: FrameDownloads): Promise<void> {
    const { changes, isDownloading } = this.#parts;
    const isOver = (): boolean => this.#frames.get(frameId) !== frame;
    while (!isOver()) {
      // A download is requested before it begins, so the requests for these are in this answer or an earlier one.
      const begunBefore = frame.begun.length;
      const requested =
        (await within(takeRequests(session, frameId), ANSWER_MS).catch(ignoreError('reading download requests')))
          ?.value ?? [];
      frame.expected = removeBegun([...frame.expected, ...requested], frame.begun.splice(0, begunBefore));
      if (frame.expected.length + frame.begun.length === 0) break;
      const hasNews = await changes.until(() => frame.begun.length > 0 || isOver(), START_MS);
      if (!hasNews && !isDownloading()) break;
    }
    if (!isOver()) this.#finish(frameId, frame);
  }

  #finish(frameId: string, { expected, begun }: FrameDownloads): void {
    this.#frames.delete(frameId);
    const missing = removeBegun(expected, begun);
    if (missing.length > 0) this.#parts.onMissing(missing);
    this.#parts.changes.notifyAll();
  }
}

async function takeRequests(session: CdpSession, frameId: string): Promise<string[]> {
  const world = await session.send('Page.createIsolatedWorld', { frameId, worldName: WORLD_NAME });
  const request = { expression: 'takeDownloadRequests()', contextId: world.executionContextId, returnByValue: true };
  return Names.parse((await session.send('Runtime.evaluate', request)).result.value);
}

/** A site may name a file differently from its link. Such a download is matched with the oldest request. */
function removeBegun(expected: string[], begun: string[]): string[] {
  const left = expected.slice(0, MAX_EXPECTED);
  for (const name of begun) left.splice(Math.max(0, left.indexOf(name)), 1);
  return left;
}
