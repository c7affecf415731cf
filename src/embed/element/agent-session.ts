import type { SessionEvent } from '../../protocol/event.ts';
import { type Problem, SessionView, type TakeoverStatus, type ViewedSession, type ViewState } from '../client/index.ts';
import { takeOver } from './controls.ts';
import { mountViewer } from './viewer.ts';
import { VISUALS } from './visuals.ts';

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

const ATTRIBUTES = { sessionId: 'session-id', server: 'server', token: 'token', ticket: 'ticket' };

/** Defines `<agent-session>`, unless it is defined or there is no DOM. `server` defaults to the page's origin. */
export function defineAgentSession(defaults: { server?: string } = {}): void {
  if (typeof customElements === 'undefined' || customElements.get('agent-session')) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(VISUALS);

  class AgentSession extends HTMLElement {
    static observedAttributes = [...Object.values(ATTRIBUTES), 'video'];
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
      // A property that was set before the element was defined hides the accessor.
      for (const name of Object.keys(ATTRIBUTES).filter((name) => Object.hasOwn(this, name))) {
        const value = Reflect.get(this, name);
        Reflect.deleteProperty(this, name);
        Reflect.set(this, name, value);
      }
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
      await this.#requireView().api.json('POST', '/instructions', { json: { instruction } });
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
        const video = this.getAttribute('video')
          ?.split(/\s+/)
          .filter((name) => name === 'webrtc' || name === 'http');
        const options = { server, sessionId, token, ticket, video };
        const settings = this.isConnected && sessionId ? JSON.stringify(options) : undefined;
        if (settings === this.#shown?.settings) return;
        this.#shown?.closing.abort();
        this.view?.close();
        this.view = this.#shown = undefined;
        if (!settings) return;
        this.#shown = { settings, closing: new AbortController() };
        this.#show(new SessionView(options), this.#shown.closing.signal);
      });
    }

    #show(view: SessionView, signal: AbortSignal): void {
      this.view = view;
      const emit = <Name extends keyof AgentSessionEvents>(name: Name, detail: AgentSessionEvents[Name]): void => {
        this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
      };
      mountViewer(this.#root, view, signal, (problem) => emit('session:error', problem));
      let { phase } = view.state;
      let { status } = view.takeover;
      view.on('event', (event) => emit('session:event', event));
      view.on('state', (state) => {
        emit('session:state', state);
        if (state.phase === phase) return;
        phase = state.phase;
        if (state.problem) emit('session:error', state.problem);
        if (phase === 'ended' && state.session) emit('session:end', state.session);
      });
      view.takeover.on('change', () => {
        if (view.takeover.status === status) return;
        status = view.takeover.status;
        emit('session:control', { status });
      });
    }
  }

  for (const name of ['sessionId', 'server', 'ticket'] as const) {
    Object.defineProperty(AgentSession.prototype, name, {
      get(this: HTMLElement) {
        return this.getAttribute(ATTRIBUTES[name]) ?? '';
      },
      set(this: HTMLElement, value: string | null | undefined) {
        this.setAttribute(ATTRIBUTES[name], value ?? '');
      },
    });
  }
  customElements.define('agent-session', AgentSession satisfies new () => AgentSessionElement);
}
