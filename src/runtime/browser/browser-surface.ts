import { AgentComputerError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { Picture } from '../../ports/picture.ts';
import { hasPointer } from '../../protocol/action.ts';
import type { Actor } from '../../protocol/control.ts';
import type { Observation, ObservationQuery } from '../../protocol/observation.ts';
import type { Step, Surface, SurfaceAction } from '../gate/surface.ts';
import type { Act, BrowserContext } from './actions/act.ts';
import { select, shortenRefused, upload } from './actions/choosing.ts';
import { before, noteTabs, waitForEffects } from './actions/effects.ts';
import { click, drag, hover, scroll } from './actions/mouse-actions.ts';
import { answerDialog, changeTab, navigate, reload, travel, wait } from './actions/navigation.ts';
import { press, type, withholdIfMeantAsPassword } from './actions/typing.ts';
import { CdpError } from './cdp/connection.ts';
import { DirectBrowser } from './direct-browser.ts';
import { failure, Interruption } from './interruption.ts';
import { parseChord } from './keys.ts';
import type { Screencast } from './screencast.ts';
import type { Tab } from './tab.ts';
import { describeDownload } from './transfers.ts';

const NAVIGATION_WAIT_MS = 10_000;
/** Scrolling and hovering reach a page's scripts only with the next frame. */
const NEXT_FRAME_MS = 50;
const NEEDS_NO_PAGE = new Set(['navigate', 'back', 'forward', 'reload', 'tab', 'dialog', 'wait']);

/** A browser as the gate sees it. */
export class BrowserSurface implements Surface {
  readonly direct: DirectBrowser;
  readonly #workings: BrowserContext;
  readonly #screencast: Screencast;
  /** How many downloads had begun when the last action was answered. */
  #downloadsNoted = 0;

  constructor(workings: BrowserContext, screencast: Screencast) {
    this.#workings = workings;
    this.#screencast = screencast;
    this.direct = new DirectBrowser(workings.browser, workings.input, workings.vault);
  }

  observe(query: ObservationQuery, signal: AbortSignal): Promise<Observation> {
    return this.#workings.observer.observe(query, signal);
  }

  async screenshot(signal: AbortSignal): Promise<Picture> {
    const { browser } = this.#workings;
    const tab = await browser.activeTab(signal);
    await browser.changes.until(() => tab.blockedBy() !== 'navigating', NAVIGATION_WAIT_MS, signal);
    return this.#screencast.screenshot(tab, signal);
  }

  async perform(action: SurfaceAction, step: Step): Promise<void> {
    const { transfers } = this.#workings;
    const unnoted = transfers.recent.filter(({ number }) => number > this.#downloadsNoted);
    let releasePictures: (() => void) | undefined;
    const holdPictures = (): void => {
      releasePictures ??= this.#screencast.hold();
    };
    try {
      await this.#perform(action, step, holdPictures);
      step.notes.unshift(...unnoted.map(describeDownload));
      this.#downloadsNoted = transfers.started;
    } catch (error) {
      if (action.type === 'type') withholdIfMeantAsPassword(this.#workings, action, step);
      if (!step.isDelivered) shortenRefused(this.#workings, step);
      throw error;
    } finally {
      releasePictures?.();
    }
  }

  async #perform(action: SurfaceAction, step: Step, holdPictures: () => void): Promise<void> {
    const tab = await this.#workings.browser.activeTab(step.signal);
    const act: Act = { ...this.#workings, tab, step, watched: new Set(), holdPictures };
    act.observer.refs.actedOn = undefined;
    await this.#checkReady(act, action);
    const isPerson = step.actor.kind === 'person';
    if (isPerson) await this.#capturePasswords(tab, action);
    const earlier = before(act);
    if (action.type === 'tab') {
      const opened = await changeTab(act, action);
      if (opened)
        await waitForEffects(
          { ...act, tab: opened },
          { ...before({ ...act, tab: opened }), commits: 0, downloads: earlier.downloads },
          0,
        );
      else noteTabs(act, earlier, []);
      return;
    }
    await run(act, action).catch((error: unknown) => {
      throw error instanceof CdpError
        ? failure(`The page changed during the action (${error.message}) Observe again.`)
        : error;
    });
    step.isDelivered = true;
    // A person watches the page, and is only slowed by waiting for it to be still.
    if (isPerson) act.watched.clear();
    await waitForEffects(
      act,
      earlier,
      !isPerson && (action.type === 'scroll' || action.type === 'hover') ? NEXT_FRAME_MS : 0,
    );
  }

  async handOver(from: Actor): Promise<void> {
    await this.#workings.input.rest();
    if (from.kind !== 'person') return;
    await this.direct.rest();
    this.#screencast.forget();
  }

  downloadsDone(signal: AbortSignal): Promise<void> {
    return this.#workings.transfers.downloadsDone(signal);
  }

  async #checkReady({ tab, browser, step, scrub }: Act, action: SurfaceAction): Promise<void> {
    const needsPage = !NEEDS_NO_PAGE.has(action.type);
    if (needsPage) await browser.changes.until(() => tab.blockedBy() !== 'navigating', NAVIGATION_WAIT_MS, step.signal);
    const mayPassDialog = action.type === 'dialog' || (action.type === 'tab' && action.op === 'close');
    if (tab.dialog && !mayPassDialog) {
      const dialog = { type: tab.dialog.type, message: clip(scrub(tab.dialog.message), 300) };
      const message = `A dialog is open (${dialog.type}): ${JSON.stringify(dialog.message)}. Answer it with the dialog action.`;
      throw new AgentComputerError('dialog_open', message, { detail: { dialog } });
    }
    const blocked = tab.blockedBy();
    if (needsPage && blocked) throw new Interruption(blocked);
  }

  /** What a person has typed as a password is learned before anything that could submit it, so that its echo is scrubbed. */
  async #capturePasswords(tab: Tab, action: SurfaceAction): Promise<void> {
    const isTyping =
      (action.type === 'type' &&
        !/[\r\n]/.test(action.text) &&
        !action.ref &&
        !action.target &&
        action.x === undefined) ||
      (action.type === 'press' && !/enter|return|tab|space|^ $/i.test(action.keys));
    if (!isTyping && action.type !== 'hover') await this.direct.passwords.learn();
    if (action.type === 'click') await this.direct.passwords.beforeClick(tab);
    if (action.type === 'type' || action.type === 'press') this.direct.passwords.noteTyping(tab);
    if (action.type === 'type' && !hasPointer(action)) await this.direct.passwords.beforeText(tab, action.text.trim());
    const character = action.type === 'press' && parseChord(action.keys).at(-1)?.text;
    if (character && character !== '\r') await this.direct.passwords.beforeText(tab, character);
  }
}

async function run(act: Act, action: Exclude<SurfaceAction, { type: 'tab' }>): Promise<void> {
  switch (action.type) {
    case 'navigate':
      return navigate(act, action);
    case 'back':
    case 'forward':
      return travel(act, action);
    case 'reload':
      return reload(act);
    case 'click':
      return click(act, action);
    case 'hover':
      return hover(act, action);
    case 'type':
      return type(act, action);
    case 'press':
      return press(act, action);
    case 'select':
      return select(act, action);
    case 'scroll':
      return scroll(act, action);
    case 'drag':
      return drag(act, action);
    case 'dialog':
      return answerDialog(act, action);
    case 'upload':
      return upload(act, action);
    case 'wait':
      return wait(act, action);
    case 'launch':
      throw failure('A browser has no programs to launch. Hire a session with tier "desktop".');
  }
}
