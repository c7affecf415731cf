import type { SessionInfo } from '../../protocol/api/sessions.ts';
import type { SessionEvent } from '../../protocol/event.ts';
import { captureInput } from '../client/input-capture.ts';
import type { Problem } from '../client/session-api.ts';
import { SessionView, type ViewState } from '../client/session-view.ts';
import type { TakeoverStatus } from '../client/takeover.ts';
import { takeOver } from './controls.ts';
import { forwardEvents, readVideoAttribute, SessionElement } from './custom-element.ts';
import { adoptStyles } from './dom.ts';
import { createInstructForm } from './instruct-form.ts';
import { LAYOUT } from './layout-style.ts';
import type { PersonParts } from './panel.ts';
import { PANELS } from './panel-style.ts';
import { createPrompts } from './prompts.ts';
import { createReplyForm } from './reply-form.ts';
import { THEME } from './theme-style.ts';
import { mountViewer } from './viewer.ts';

/** Each DOM event bubbles, and has this `detail`. */
export interface AgentSessionEvents {
  'session:state': ViewState;
  'session:event': SessionEvent;
  'session:control': { status: TakeoverStatus };
  'session:end': SessionInfo;
  'session:error': Problem;
  'session:download': File;
}

interface Host extends PersonParts {
  server?: string;
}

type DomEvents = { [Name in keyof AgentSessionEvents]: CustomEvent<AgentSessionEvents[Name]> };

declare global {
  interface HTMLElementTagNameMap {
    'agent-session': AgentSessionElement;
  }
  interface GlobalEventHandlersEventMap extends DomEvents {}
}

export abstract class AgentSessionElement extends SessionElement {
  static override observedAttributes = [...SessionElement.observedAttributes, 'video'];
  /** The element has a client while it is on a page and has a session. */
  view: SessionView | undefined;
  /** @internal */
  protected abstract host: Host;
  readonly #root = this.attachShadow({ mode: 'open' });
  #shown: { settings: string; closing: AbortController } | undefined;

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

  /** Moves the replay to this many milliseconds. */
  seek(ms: number): void {
    this.view?.state.replay?.seek(ms);
  }

  async instruct(instruction: string): Promise<void> {
    await this.#requireView().api.instruct(instruction);
  }

  async stop(): Promise<void> {
    await this.#requireView().api.connection.call('POST /api/sessions/:id/stop');
  }

  /** @internal */
  protected sync(): void {
    adoptStyles(this.#root, THEME + LAYOUT + PANELS);
    const { sessionId, token, ticket } = this;
    const server = this.server || this.host.server || location.origin;
    const options = { server, sessionId, token, ticket, video: readVideoAttribute(this) };
    const settings = this.isConnected && sessionId ? JSON.stringify(options) : undefined;
    if (settings === this.#shown?.settings) return;
    this.#shown?.closing.abort();
    this.view?.close();
    this.view = this.#shown = undefined;
    if (!settings) return;
    this.#shown = { settings, closing: new AbortController() };
    this.view = new SessionView(options);
    mountViewer(this.#root, this.view, this.#shown.closing.signal, this.host);
    forwardEvents(this.view, this, 'session:error');
  }

  #requireView(): SessionView {
    if (this.view) return this.view;
    throw new Error('<agent-session> must be on the page, with a session-id.');
  }
}

/** @internal */
export function defineWith(host: Host): void {
  if (!globalThis.customElements || customElements.get('agent-session')) return;
  class AgentSession extends AgentSessionElement {
    protected host = host;
  }
  customElements.define('agent-session', AgentSession);
}

/** Defines `<agent-session>`, unless it is defined or there is no DOM. `server` defaults to the page's origin. */
export function defineAgentSession(defaults?: { server?: string }): void {
  defineWith({ ...defaults, captureInput, createPrompts, createReplyForm, createInstructForm });
}
