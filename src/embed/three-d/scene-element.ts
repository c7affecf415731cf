import type { CameraPreset, Stage } from '../../scene/index.ts';
import { CAMERA_PRESETS } from '../../scene/stage/shots.ts';
import type { SessionView } from '../client/index.ts';
import type { AgentSessionElement } from '../element/agent-session.ts';
import type { SessionSource } from './actor.ts';
import { FlatShow } from './flat-show.ts';
import type { Part, Show } from './show.ts';
import { StageShow } from './stage-show.ts';
import { sceneSheet } from './style.ts';

const PROPERTIES = ['sessionId', 'server', 'token', 'ticket', 'agentId', 'body'];
/** The folder that this script was served from, which also holds the decoders. */
const HOME = import.meta.url.replace(/[^/]*$/, '');

/** What both elements share: the session's attributes, starting when first seen, and cleaning up. */
export abstract class SceneElement extends HTMLElement {
  static observedAttributes = ['session-id', 'server', 'token', 'ticket', 'agent-id', 'body', 'eager', 'camera'];
  protected show: Show | undefined;
  protected isDisposed = false;
  readonly #root = this.attachShadow({ mode: 'open' });
  readonly #watcher = new IntersectionObserver((entries) => entries.some((each) => each.isIntersecting) && this.boot());
  readonly #onLenderState = () => this.#lender?.view !== this.#lent && this.settle();
  #lender: AgentSessionElement | undefined;
  #lent: SessionView | undefined;
  #token = '';
  #isWanted = false;
  #isDue = false;
  #camera: string | null = null;

  get sessionId(): string {
    return this.getAttribute('session-id') ?? '';
  }

  set sessionId(id: string | null | undefined) {
    this.setAttribute('session-id', id ?? '');
  }

  get server(): string {
    return this.getAttribute('server') ?? '';
  }

  set server(origin: string | null | undefined) {
    this.setAttribute('server', origin ?? '');
  }

  get ticket(): string {
    return this.getAttribute('ticket') ?? '';
  }

  set ticket(ticket: string | null | undefined) {
    this.setAttribute('ticket', ticket ?? '');
  }

  /** Unlike the others, it is not copied to its attribute. */
  get token(): string {
    return this.#token;
  }

  set token(token: string | null | undefined) {
    this.#token = token ?? '';
    this.settle();
  }

  /** The three.js scene, once it has started and if there is WebGL. */
  get stage(): Stage | undefined {
    return this.show?.stage;
  }

  connectedCallback(): void {
    if (this.#root.adoptedStyleSheets.length === 0) this.#root.adoptedStyleSheets = [sceneSheet()];
    // A property that was set before the element was defined hides the accessor.
    for (const name of PROPERTIES.filter((each) => Object.hasOwn(this, each))) {
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    if (this.parentElement?.localName === 'agent-session') this.#lender = this.parentElement as AgentSessionElement;
    this.#lender?.addEventListener('session:state', this.#onLenderState);
    this.#watcher.observe(this);
    this.settle();
  }

  disconnectedCallback(): void {
    this.#lender?.removeEventListener('session:state', this.#onLenderState);
    this.#lender = undefined;
    this.#watcher.disconnect();
    this.settle();
  }

  attributeChangedCallback(name: string, _old: string | null, value: string | null): void {
    if (name === 'token') this.token = value;
    else this.settle();
  }

  /** Starts now, without waiting to be scrolled into view. */
  boot(): void {
    this.#isWanted = true;
    this.#watcher.disconnect();
    this.settle();
  }

  /** While a person holds control here, the focus goes to the computer's keyboard. */
  override focus(options?: FocusOptions): void {
    const keyboard = this.#root.querySelector('textarea');
    if (keyboard) keyboard.focus({ preventScroll: true });
    else super.focus(options);
  }

  moveCamera(preset: CameraPreset): void {
    if (!CAMERA_PRESETS.includes(preset)) throw new Error(`The camera presets are ${CAMERA_PRESETS.join(', ')}.`);
    if (this.show instanceof StageShow) this.show.moveCamera(preset);
  }

  /** Frees everything, for good. Taking the element off the page does the same, until it is put back. */
  dispose(): void {
    this.isDisposed = true;
    this.#watcher.disconnect();
    this.#apply();
    this.settle();
  }

  /** Waits a moment, so that several changes make one, and a move within the page makes none. */
  settle(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      this.#apply();
    });
  }

  /** Who is to be shown, or undefined if this element shows nothing itself. */
  protected abstract parts(): Part[] | undefined;

  protected origin(fallback?: string): string {
    return this.server || this.#lent?.line.address.server || fallback || new URL(HOME).origin;
  }

  protected source(server: string): SessionSource | undefined {
    const { sessionId, token, ticket } = this;
    if (sessionId) return { server, sessionId, token, ticket };
    const view = this.#lent;
    return view && { server: view.line.address.server, sessionId: view.line.address.sessionId, view };
  }

  #apply(): void {
    const isOn = this.isConnected && !this.isDisposed && (this.#isWanted || this.hasAttribute('eager'));
    this.#lent = this.#lender?.view;
    const isWaiting = this.#lender && !this.#lent && !this.sessionId;
    const parts = isOn && !isWaiting ? this.parts() : undefined;
    if (!parts) {
      this.show?.close();
      this.show = undefined;
      this.#camera = null;
      return;
    }
    this.show ??= this.#open();
    this.show.cast(parts);
    const camera = this.getAttribute('camera');
    const preset = CAMERA_PRESETS.find((each) => each === camera);
    if (preset && camera !== this.#camera) this.moveCamera(preset);
    this.#camera = camera;
  }

  #open(): Show {
    try {
      return new StageShow(this.#root, HOME);
    } catch {
      // The viewer around it then shows its own picture again.
      if (this.#lender) this.removeAttribute('slot');
      return new FlatShow(this.#root);
    }
  }
}
