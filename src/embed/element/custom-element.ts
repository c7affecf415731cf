import type { SessionView } from '../client/session-view.ts';
import type { VideoTransport } from '../client/video-fallback.ts';

const PROPERTIES = ['sessionId', 'server', 'token', 'ticket', 'agentId', 'body'];

export function emit(element: Element, name: string, detail: unknown): void {
  element.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
}

/** Sends a view's changes from `element` as `session:` events. A session that cannot be shown sends `errorEvent`. */
export function forwardEvents(view: SessionView, element: Element, errorEvent: string): void {
  let { phase } = view.state;
  let { status } = view.takeover;
  view.on('event', (event) => emit(element, 'session:event', event));
  view.on('state', (state) => {
    emit(element, 'session:state', state);
    if (state.phase === phase) return;
    phase = state.phase;
    if (state.problem) emit(element, errorEvent, state.problem);
    if (phase === 'ended') emit(element, 'session:end', state.session);
  });
  view.takeover.on('change', () => {
    if (view.takeover.status === status) return;
    status = view.takeover.status;
    emit(element, 'session:control', { status });
  });
}

export function readVideoAttribute(element: Element): VideoTransport[] | undefined {
  const names = element.getAttribute('video')?.split(/\s+/);
  return names?.filter((name) => name === 'webrtc' || name === 'http');
}

/** Defines string properties that read and write attributes. `attributes` maps each property's name to its attribute. */
export function reflectAttributes(prototype: HTMLElement, attributes: Record<string, string>): void {
  for (const [name, attribute] of Object.entries(attributes)) {
    Object.defineProperty(prototype, name, {
      get(this: HTMLElement) {
        return this.getAttribute(attribute) ?? '';
      },
      set(this: HTMLElement, value: string | null | undefined) {
        this.setAttribute(attribute, value ?? '');
      },
    });
  }
}

/** Holds the session's address for all three elements. It extends `Object` where there is no DOM, so that it loads. */
export abstract class SessionElement extends (globalThis.HTMLElement ?? Object) {
  static observedAttributes = ['session-id', 'server', 'token', 'ticket'];
  static {
    reflectAttributes(SessionElement.prototype, { sessionId: 'session-id', server: 'server', ticket: 'ticket' });
  }

  declare sessionId: string;
  declare server: string;
  /** A control link's ticket may stand in place of a token. */
  declare ticket: string;
  #token = '';
  #isDue = false;

  /** The token is not copied to its attribute, which keeps it out of the document. */
  get token(): string {
    return this.#token;
  }

  set token(token: string | null | undefined) {
    this.#token = token ?? '';
    this.scheduleSync();
  }

  connectedCallback(): void {
    // A property that was set before the element was defined hides its accessor, so it is set again.
    for (const name of PROPERTIES.filter((each) => Object.hasOwn(this, each))) {
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    this.scheduleSync();
  }

  disconnectedCallback(): void {
    this.scheduleSync();
  }

  attributeChangedCallback(name: string, _old: string | null, value: string | null): void {
    if (name === 'token') this.token = value;
    else this.scheduleSync();
  }

  /** Waits a moment, so that several changes make one connection, and a move within the page makes none. @internal */
  scheduleSync(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      this.sync();
    });
  }

  /** Brings what is shown in line with the attributes. @internal */
  protected abstract sync(): void;
}
