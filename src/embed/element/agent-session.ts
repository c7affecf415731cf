import type { SessionEvent } from '../../protocol/event.ts';
import { type Problem, SessionView, type TakeoverStatus, type ViewedSession, type ViewState } from '../client/index.ts';
import { takeOver } from './controls.ts';
import { emit, forwardEvents, readVideoAttribute, reflectAttributes, upgradeProperties } from './custom-element.ts';
import { LAYOUT } from './layout-style.ts';
import { PANELS } from './panel-style.ts';
import { THEME } from './theme-style.ts';
import { mountViewer } from './viewer.ts';

/** The `detail` of each DOM event. They bubble. */
export interface AgentSessionEvents {
  'session:state': ViewState;
  'session:event': SessionEvent;
  'session:control': { status: TakeoverStatus };
  'session:end': ViewedSession;
  'session:error': Problem;
}

export interface AgentSessionElement extends HTMLElement {
  sessionId: string;
  server: string;
  /** Setting it does not write it into the document. */
  token: string;
  /** A control link's ticket, in place of a token. */
  ticket: string;
  /** The client behind the element, while it is on a page and has a session. */
  readonly view: SessionView | undefined;
  pause(): void;
  resume(): void;
  takeOver(): void;
  handBack(): void;
  /** Moves the replay to this many milliseconds. */
  seek(ms: number): void;
  instruct(instruction: string): Promise<void>;
  stop(): Promise<void>;
}

type DomEvents = { [Name in keyof AgentSessionEvents]: CustomEvent<AgentSessionEvents[Name]> };

declare global {
  interface HTMLElementTagNameMap {
    'agent-session': AgentSessionElement;
  }
  interface GlobalEventHandlersEventMap extends DomEvents {}
}

const REFLECTED = { sessionId: 'session-id', server: 'server', ticket: 'ticket' };

/** Defines `<agent-session>`, unless it is defined or there is no DOM. `server` defaults to the page's origin. */
export function defineAgentSession(defaults: { server?: string } = {}): void {
  if (typeof customElements === 'undefined' || customElements.get('agent-session')) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(THEME + LAYOUT + PANELS);

  class AgentSession extends HTMLElement {
    static observedAttributes = [...Object.values(REFLECTED), 'token', 'video'];
    declare sessionId: string;
    declare server: string;
    declare ticket: string;
    view: SessionView | undefined;
    readonly #root = this.attachShadow({ mode: 'open' });
    #token = '';
    #shown: { settings: string; closing: AbortController } | undefined;

    get token(): string {
      return this.#token;
    }

    set token(token: string | null | undefined) {
      this.#token = token ?? '';
      this.#scheduleSync();
    }

    connectedCallback(): void {
      this.#root.adoptedStyleSheets = [sheet];
      upgradeProperties(this, [...Object.keys(REFLECTED), 'token']);
      this.#scheduleSync();
    }

    disconnectedCallback(): void {
      this.#scheduleSync();
    }

    attributeChangedCallback(name: string, _old: string | null, value: string | null): void {
      if (name === 'token') this.token = value;
      else this.#scheduleSync();
    }

    pause(): void {
      if (this.view?.takeover.status === 'idle') this.view.pause();
    }

    resume(): void {
      this.view?.pause(false);
    }

    takeOver(): void {
      takeOver(this.#requireView());
    }

    handBack(): void {
      this.view?.takeover.release();
    }

    seek(ms: number): void {
      this.view?.state.replay?.seek(ms);
    }

    async instruct(instruction: string): Promise<void> {
      await this.#requireView().api.instruct(instruction);
    }

    async stop(): Promise<void> {
      await this.#requireView().api.json('POST', '/stop');
    }

    #requireView(): SessionView {
      if (this.view) return this.view;
      throw new Error('<agent-session> must be on the page, with a session-id.');
    }

    /** Waits a moment, so that several changes make one connection, and a move within the page makes none. */
    #scheduleSync(): void {
      queueMicrotask(() => {
        const { sessionId, token, ticket } = this;
        const server = this.server || defaults.server || location.origin;
        const options = { server, sessionId, token, ticket, video: readVideoAttribute(this) };
        const settings = this.isConnected && sessionId ? JSON.stringify(options) : undefined;
        if (settings === this.#shown?.settings) return;
        this.#shown?.closing.abort();
        this.view?.close();
        this.view = this.#shown = undefined;
        if (!settings) return;
        this.#shown = { settings, closing: new AbortController() };
        this.view = new SessionView(options);
        mountViewer(this.#root, this.view, this.#shown.closing.signal, (problem) =>
          emit(this, 'session:error', problem),
        );
        forwardEvents(this.view, this, 'session:error');
      });
    }
  }

  reflectAttributes(AgentSession.prototype, REFLECTED);
  customElements.define('agent-session', AgentSession satisfies new () => AgentSessionElement);
}
