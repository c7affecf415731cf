import { systemClock } from '../../../base/clock.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { Browser } from '../browser.ts';
import type { Tab } from '../tab.ts';
import { type MaskedCamera, type Shot, STEADY_SHOTS } from './masked-camera.ts';

/** A page that keeps changing without being redrawn is captured at this interval. */
const RESTLESS_MS = 1000;
/** After this long with no picture, viewers are told why, so that they do not take an old one for the present. */
const NOTICE_MS = 3000;

export interface StreamParts {
  browser: Browser;
  camera: MaskedCamera;
  tab: Tab;
  quality: number;
  /** Takes a JPEG in base64. */
  publish(jpeg: string): void;
}

/** Publishes masked pictures of a tab until the signal aborts. Call the returned function whenever the tab is redrawn. */
export function streamMasked({ browser, camera, tab, quality, publish }: StreamParts, signal: AbortSignal): () => void {
  const { changes } = browser;
  let isRedrawn = true;
  let lastJpeg: string | undefined;
  let withheldSince: number | undefined;
  let waiting: Shot | 'notice' | undefined;

  async function shoot(): Promise<void> {
    let followUps = 0;
    let isStill = false;
    for (;;) {
      if (isStill || followUps > STEADY_SHOTS) {
        await changes.until(() => isRedrawn, isStill ? Number.POSITIVE_INFINITY : RESTLESS_MS, signal);
      }
      await changes.until(() => !camera.isHeld && !tab.blockedBy(), Number.POSITIVE_INFINITY, signal);
      followUps = isRedrawn ? 0 : followUps + 1;
      isRedrawn = false;
      const shot = await camera.shoot(tab, signal).catch(ignoreError('taking a masked picture'));
      isStill = shot?.isStill ?? false;
      const isExcused = shot?.covers || camera.isHeld || tab.blockedBy();
      withheldSince = isExcused ? undefined : (withheldSince ?? performance.now());
      if (shot?.covers) waiting = shot;
      else if (withheldSince && performance.now() - withheldSince > NOTICE_MS) waiting = 'notice';
      changes.notifyAll();
      // Pauses for as long as the scan took, so that the page gets at least half of its thread's time.
      await systemClock.sleep(shot?.readingMs ?? 50, signal);
    }
  }

  /** This runs beside `shoot`, so that the pace at which a page is read does not reveal what was found in it. */
  async function maskAndPublish(): Promise<void> {
    for (;;) {
      await changes.until(() => waiting !== undefined, Number.POSITIVE_INFINITY, signal);
      const shot = waiting ?? 'notice';
      const { scale } = browser.emulation.viewport;
      waiting = undefined;
      const painting = shot === 'notice' ? camera.notice(quality, scale) : camera.mask(shot, quality, scale);
      const jpeg = await painting.catch(() => systemClock.sleep(RESTLESS_MS, signal).then(onRedrawn));
      signal.throwIfAborted();
      if (!jpeg || jpeg === lastJpeg) continue;
      lastJpeg = jpeg;
      publish(jpeg);
    }
  }

  function onRedrawn(): undefined {
    isRedrawn = true;
    changes.notifyAll();
  }

  Promise.all([shoot(), maskAndPublish()]).catch(ignoreError('streaming masked pictures'));
  return onRedrawn;
}
