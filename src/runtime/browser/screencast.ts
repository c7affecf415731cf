import { ignoreError } from '../../base/ignored-errors.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Frame, Picture } from '../../ports/picture.ts';
import type { Browser } from './browser.ts';
import { MaskedCamera } from './masking/masked-camera.ts';
import { streamMasked } from './masking/masked-stream.ts';
import type { Tab } from './tab.ts';

const FRAME_QUALITY = 65;
const SCREENSHOT_QUALITY = 80;
/** A screencast sends nothing while a page loads or shows a dialog, so after this long a screenshot is sent. */
const FIRST_FRAME_MS = 400;
/** Chromium drops frames while this many are unacknowledged, and never resends the last one that it dropped. */
const FRAMES_IN_FLIGHT = 3;
const QUIET_MS = 200;
/** No viewer takes more than 30 frames a second, so a long animation is held to that by late acknowledgements. */
const PACE = { everyMs: 33, maskedEveryMs: 100, burstMs: 200 };

/**
 * Supplies pictures of the active tab, and runs only while someone listens. Once the session has a secret, Chromium's
 * frames are discarded, and serve only as the signal to take a masked picture.
 */
export class Screencast {
  readonly #browser: Browser;
  readonly #vault: SecretVault;
  readonly #camera: MaskedCamera;
  readonly #listeners = new Set<(frame: Frame) => void>();
  #stop: (() => void) | undefined;
  #latest: Frame | undefined;
  #isCurrent = false;

  constructor(browser: Browser, vault: SecretVault) {
    this.#browser = browser;
    this.#vault = vault;
    this.#camera = new MaskedCamera(browser, vault);
    vault.onAdded(() => this.forget());
    browser.onActiveTab = () => this.#restart();
  }

  listen(listener: (frame: Frame) => void): () => void {
    const own = (frame: Frame): void => listener(frame);
    this.#listeners.add(own);
    if (this.#listeners.size === 1) this.#restart();
    else if (this.#latest && this.#isCurrent) own(this.#latest);
    return () => {
      if (this.#listeners.delete(own) && this.#listeners.size === 0) this.#restart();
    };
  }

  /** The picture has one pixel for each coordinate, whatever the device scale. */
  async screenshot(tab: Tab, signal?: AbortSignal): Promise<Picture> {
    const plain = this.#vault.needsMasking() ? undefined : await this.#plainScreenshot(tab, signal);
    // A secret may have been added meanwhile.
    if (plain && !this.#vault.needsMasking()) return plain;
    return this.#pictureOf(await this.#camera.screenshot(tab, SCREENSHOT_QUALITY, signal));
  }

  /** In a session with secrets, no picture is taken until the returned function is called. */
  hold(): () => void {
    return this.#camera.hold();
  }

  async #plainScreenshot(tab: Tab, signal?: AbortSignal): Promise<Picture> {
    const { width, height, scale } = this.#browser.emulation.viewport;
    const capture = async (): Promise<string> => {
      const shown = scale === 1 ? undefined : (await tab.session.send('Page.getLayoutMetrics')).cssVisualViewport;
      const clip = shown && { clip: { x: shown.pageX, y: shown.pageY, width, height, scale: 1 / scale } };
      const request = { format: 'jpeg', quality: SCREENSHOT_QUALITY, ...clip } as const;
      return (await tab.session.send('Page.captureScreenshot', request)).data;
    };
    return this.#pictureOf(await tab.ask(tab.whenActive(capture, signal), signal));
  }

  /** Drops the last picture, because one from before a handover or a new secret must not reach later viewers. */
  forget(): void {
    this.#latest = undefined;
    this.#restart();
  }

  close(): void {
    this.#listeners.clear();
    this.#restart();
  }

  #restart(): void {
    this.#stop?.();
    this.#stop = undefined;
    this.#isCurrent = false;
    const tab = this.#browser.current();
    if (!tab || this.#listeners.size === 0) return;
    const { session } = tab;
    const stopped = new AbortController();
    const start = (): void => {
      const cast = (): Promise<void> =>
        session.send('Page.startScreencast', { format: 'jpeg', quality: FRAME_QUALITY });
      tab.whenActive(cast, stopped.signal).catch(ignoreError('starting a screencast'));
    };
    const publish = (jpeg: string): void => this.#publish(this.#pictureOf(jpeg));
    const isMasked = this.#vault.needsMasking();
    const parts = { browser: this.#browser, camera: this.#camera, tab, quality: FRAME_QUALITY, publish };
    const onRedrawn = isMasked ? streamMasked(parts, stopped.signal) : publish;
    let ackAt = 0;
    let sinceStart = 0;
    let lastData: string | undefined;
    let quiet: NodeJS.Timeout | undefined;
    // A restarted screencast begins with the current picture, which replaces a last frame that Chromium may have
    // dropped.
    const castAgain = (): void => {
      sinceStart = 0;
      session.post('Page.stopScreencast');
      start();
    };
    const unlisten = [
      session.on('Page.screencastFrame', ({ data, sessionId }) => {
        const now = performance.now();
        const acknowledge = (): void => session.post('Page.screencastFrameAck', { sessionId });
        ackAt = Math.max(ackAt + (isMasked ? PACE.maskedEveryMs : PACE.everyMs), now - PACE.burstMs);
        if (ackAt > now) setTimeout(acknowledge, ackAt - now).unref();
        else acknowledge();
        clearTimeout(quiet);
        if (++sinceStart >= FRAMES_IN_FLIGHT) quiet = setTimeout(castAgain, QUIET_MS);
        if (data !== lastData) onRedrawn(data);
        lastData = data;
      }),
      session.on('Inspector.targetReloadedAfterCrash', start),
      session.on('Page.frameNavigated', () => (this.#isCurrent && sinceStart > 0) || start()),
    ];
    const fallback = setTimeout(async () => {
      if (this.#isCurrent) return;
      const picture =
        (isMasked ? undefined : await this.screenshot(tab).catch(ignoreError('taking a first frame'))) ?? this.#latest;
      if (picture && !this.#isCurrent && !stopped.signal.aborted) this.#publish(picture);
    }, FIRST_FRAME_MS);
    const stop = (): void => {
      stopped.abort();
      clearTimeout(fallback);
      clearTimeout(quiet);
      for (const each of unlisten) each();
      session.post('Page.stopScreencast');
    };
    this.#stop = stop;
    start();
  }

  #pictureOf(base64: string): Picture {
    const { width, height } = this.#browser.emulation.viewport;
    return { mediaType: 'image/jpeg', bytes: Buffer.from(base64, 'base64'), width, height };
  }

  #publish(picture: Picture): void {
    const frame = { ...picture, ts: Date.now() };
    this.#latest = frame;
    this.#isCurrent = true;
    for (const listener of [...this.#listeners]) listener(frame);
  }
}
