import type { CameraPreset, Stage } from '../../scene/index.ts';
import { CAMERA_PRESETS } from '../../scene/stage/shots.ts';
import type { SessionView } from '../client/index.ts';
import type { AgentSessionElement } from '../element/agent-session.ts';
import { reflectAttributes, upgradeProperties } from '../element/custom-element.ts';
import type { SessionSource } from './agent-controller.ts';
import { FlatPresenter } from './flat-presenter.ts';
import type { AgentEntry, Presenter } from './presenter.ts';
import { StagePresenter } from './stage-presenter.ts';
import { createSceneSheet } from './style.ts';

const PROPERTIES = ['sessionId', 'server', 'token', 'ticket', 'agentId', 'body'];
/** The folder that this script was served from, which also holds the decoders. */
const SCRIPT_FOLDER = import.meta.url.replace(/[^/]*$/, '');

/** What both elements share: the session's attributes, starting when first seen, and cleaning up. */
export abstract class SceneElement extends HTMLElement {
  static observedAttributes = ['session-id', 'server', 'token', 'ticket', 'agent-id', 'body', 'eager', 'camera'];
  static {
    reflectAttributes(SceneElement.prototype, { sessionId: 'session-id', server: 'server', ticket: 'ticket' });
  }

  declare sessionId: string;
  declare server: string;
  declare ticket: string;
  protected presenter: Presenter | undefined;
  protected isDisposed = false;
  readonly #root = this.attachShadow({ mode: 'open' });
  readonly #watcher = new IntersectionObserver((entries) => entries.some((each) => each.isIntersecting) && this.boot());
  readonly #onOuterState = () => this.#outerElement?.view !== this.#outerView && this.scheduleSync();
  #outerElement: AgentSessionElement | undefined;
  #outerView: SessionView | undefined;
  #token = '';
  #isWanted = false;
  #isDue = false;
  #camera: string | null = null;

  /** Unlike the others, it is not copied to its attribute. */
  get token(): string {
    return this.#token;
  }

  set token(token: string | null | undefined) {
    this.#token = token ?? '';
    this.scheduleSync();
  }

  /** The three.js scene, once it has started and if there is WebGL. */
  get stage(): Stage | undefined {
    return this.presenter?.stage;
  }

  connectedCallback(): void {
    if (this.#root.adoptedStyleSheets.length === 0) this.#root.adoptedStyleSheets = [createSceneSheet()];
    upgradeProperties(this, PROPERTIES);
    if (this.parentElement?.localName === 'agent-session')
      this.#outerElement = this.parentElement as AgentSessionElement;
    this.#outerElement?.addEventListener('session:state', this.#onOuterState);
    this.#watcher.observe(this);
    this.scheduleSync();
  }

  disconnectedCallback(): void {
    this.#outerElement?.removeEventListener('session:state', this.#onOuterState);
    this.#outerElement = undefined;
    this.#watcher.disconnect();
    this.scheduleSync();
  }

  attributeChangedCallback(name: string, _old: string | null, value: string | null): void {
    if (name === 'token') this.token = value;
    else this.scheduleSync();
  }

  /** Starts now, without waiting to be scrolled into view. */
  boot(): void {
    this.#isWanted = true;
    this.#watcher.disconnect();
    this.scheduleSync();
  }

  /** While a person holds control here, the focus goes to the computer's keyboard. */
  override focus(options?: FocusOptions): void {
    const keyboard = this.#root.querySelector('textarea');
    if (keyboard) keyboard.focus({ preventScroll: true });
    else super.focus(options);
  }

  moveCamera(preset: CameraPreset): void {
    if (!CAMERA_PRESETS.includes(preset)) throw new Error(`The camera presets are ${CAMERA_PRESETS.join(', ')}.`);
    if (this.presenter instanceof StagePresenter) this.presenter.moveCamera(preset);
  }

  /** Frees everything, for good. Taking the element off the page does the same, until it is put back. */
  dispose(): void {
    this.isDisposed = true;
    this.#watcher.disconnect();
    this.#apply();
    this.scheduleSync();
  }

  /** Waits a moment, so that several changes make one, and a move within the page makes none. */
  scheduleSync(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      this.#apply();
    });
  }

  /** Who is to be shown, or undefined if this element shows nothing itself. */
  protected abstract listEntries(): AgentEntry[] | undefined;

  protected origin(fallback?: string): string {
    return this.server || this.#outerView?.api.address.server || fallback || new URL(SCRIPT_FOLDER).origin;
  }

  protected source(server: string): SessionSource | undefined {
    const { sessionId, token, ticket } = this;
    if (sessionId) return { server, sessionId, token, ticket };
    const view = this.#outerView;
    return view && { server: view.api.address.server, sessionId: view.api.address.sessionId, view };
  }

  #apply(): void {
    const isOn = this.isConnected && !this.isDisposed && (this.#isWanted || this.hasAttribute('eager'));
    this.#outerView = this.#outerElement?.view;
    const isWaiting = this.#outerElement && !this.#outerView && !this.sessionId;
    const entries = isOn && !isWaiting ? this.listEntries() : undefined;
    if (!entries) {
      this.presenter?.close();
      this.presenter = undefined;
      this.#camera = null;
      return;
    }
    this.presenter ??= this.#createPresenter();
    this.presenter.setAgents(entries);
    const camera = this.getAttribute('camera');
    const preset = CAMERA_PRESETS.find((each) => each === camera);
    if (preset && camera !== this.#camera) this.moveCamera(preset);
    this.#camera = camera;
  }

  #createPresenter(): Presenter {
    try {
      return new StagePresenter(this.#root, SCRIPT_FOLDER);
    } catch {
      // The viewer around it then shows its own picture again.
      if (this.#outerElement) this.removeAttribute('slot');
      return new FlatPresenter(this.#root);
    }
  }
}
