import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { Browser } from '../browser.ts';
import type { CdpSession } from '../cdp/connection.ts';
import { emulate } from '../emulation.ts';
import { failure } from '../interruption.ts';
import { resumeAndDetach, type Tab } from '../tab.ts';
import { isVisible } from './confinement.ts';

const MAX_SESSIONS = 2000;
const MAX_ANNOUNCED = 10_000;

export interface Attached {
  id: string;
  session: CdpSession;
  parent: Attached | undefined;
  isPage: boolean;
  pageId: string | undefined;
}

type OnEvent = (sessionId: string | undefined, method: string, params: unknown) => void;

/**
 * One client's CDP sessions. They are all children of a browser session that belongs to the client, so detaching that
 * one removes whatever the client has set up: interception, bindings and scripts for new documents.
 */
export class ClientTargets {
  readonly #browser: Browser;
  readonly #onEvent: OnEvent;
  readonly #root: Attached;
  readonly #attached = new Map<string, Attached>();
  readonly #announced = new Set<string>();
  /** Whether the client has overridden the viewport, locale or time zone. Detaching then clears ours too. */
  hasEmulated = false;

  private constructor(browser: Browser, rootId: string, onEvent: OnEvent) {
    this.#browser = browser;
    this.#onEvent = onEvent;
    this.#root = this.#add({ id: rootId, parent: undefined, isPage: false, pageId: undefined });
  }

  static async open(browser: Browser, onEvent: OnEvent): Promise<ClientTargets> {
    const { sessionId } = await browser.connection.browser.send('Target.attachToBrowserTarget');
    return new ClientTargets(browser, sessionId, onEvent);
  }

  get(sessionId: string | undefined): Attached {
    const attached = sessionId === undefined ? this.#root : this.#attached.get(sessionId);
    if (!attached) throw failure('Session with given id not found.');
    return attached;
  }

  findTab({ pageId }: Pick<Attached, 'pageId'>): Tab | undefined {
    return this.#browser.tabs().find(({ targetId }) => targetId === pageId);
  }

  async detach(): Promise<void> {
    const { connection } = this.#browser;
    await connection.browser
      .send('Target.detachFromTarget', { sessionId: this.#root.id })
      .catch(ignoreError('detaching a CDP client'));
    this.#remove(this.#root);
    if (!this.hasEmulated) return;
    const restored = this.#browser.tabs().flatMap(({ session }) => [
      // The override is cleared first, because the browser skips one that it believes is already set.
      session.send('Emulation.clearDeviceMetricsOverride'),
      emulate(session, this.#browser.emulation),
    ]);
    await Promise.allSettled(restored);
  }

  #add(parts: Omit<Attached, 'session'>): Attached {
    const attached = { ...parts, session: this.#browser.connection.session(parts.id) };
    this.#attached.set(attached.id, attached);
    attached.session.onEvery = (method, params) => {
      const isShown = !method.startsWith('Target.') || this.#follow(attached, method, params);
      if (isShown) this.#onEvent(attached.parent && attached.id, method, params);
    };
    return attached;
  }

  #remove(gone: Attached): void {
    this.#attached.delete(gone.id);
    for (const each of this.#attached.values()) if (each.parent === gone) this.#remove(each);
    // The browser sends no event for a session that went with its parent.
    this.#browser.connection.drop(gone.id);
  }

  /** Updates the list of sessions from a `Target` event, and returns whether the client may see the event. */
  #follow(parent: Attached, method: string, params: unknown): boolean {
    const { sessionId, targetInfo, targetId } = params as Protocol.Target.AttachedToTargetEvent & { targetId: string };
    switch (method) {
      case 'Target.attachedToTarget': {
        if (!isVisible(this.#browser, targetInfo) || this.#attached.size >= MAX_SESSIONS) {
          resumeAndDetach(parent.session, this.#browser.connection.session(sessionId), sessionId);
          return false;
        }
        const pageId = targetInfo.type === 'page' ? targetInfo.targetId : parent.pageId;
        this.#add({ id: sessionId, parent, isPage: targetInfo.type !== 'browser', pageId });
        return true;
      }
      case 'Target.detachedFromTarget': {
        const gone = this.#attached.get(sessionId);
        if (gone) this.#remove(gone);
        return gone !== undefined;
      }
      case 'Target.targetCreated':
      case 'Target.targetInfoChanged':
        if (!isVisible(this.#browser, targetInfo)) return false;
        if (this.#announced.size < MAX_ANNOUNCED) this.#announced.add(targetInfo.targetId);
        return true;
      case 'Target.targetDestroyed':
        return this.#announced.delete(targetId);
      default:
        return this.#announced.has(targetId);
    }
  }
}
