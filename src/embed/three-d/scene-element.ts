import type { CameraPreset, Stage } from '../../scene/index.ts';
import { CAMERA_PRESETS } from '../../scene/stage/shots.ts';
import type { SessionView } from '../client/session-view.ts';
import type { AgentSessionElement } from '../element/agent-session.ts';
import { SessionElement } from '../element/custom-element.ts';
import { adoptStyles } from '../element/dom.ts';
import { PANELS } from '../element/panel-style.ts';
import { THEME } from '../element/theme-style.ts';
import type { AgentEntry, SessionSource } from './agent-controller.ts';
import { FlatPresenter } from './flat-presenter.ts';
import { StagePresenter } from './stage-presenter.ts';
import { SCENE } from './style.ts';

/** The decoders are served from the same folder as this script. */
const SCRIPT_FOLDER = import.meta.url.replace(/[^/]*$/, '');

/** Both 3D elements extend this one, which starts the scene when it is first seen and cleans it up. */
export abstract class SceneElement extends SessionElement {
  static override observedAttributes = [...SessionElement.observedAttributes, 'agent-id', 'body', 'eager', 'camera'];

  protected isDisposed = false;
  readonly #root = this.attachShadow({ mode: 'open' });
  readonly #watcher = new IntersectionObserver((entries) => entries.some((each) => each.isIntersecting) && this.boot());
  readonly #onOuterState = () => this.#outerElement?.view !== this.#outerView && this.scheduleSync();
  #presenter: StagePresenter | FlatPresenter | undefined;
  #outerElement: AgentSessionElement | undefined;
  #outerView: SessionView | undefined;
  #isWanted = false;
  #camera: string | null = null;

  /** There is a stage once the element has started, if there is WebGL. */
  get stage(): Stage | undefined {
    return this.#presenter instanceof StagePresenter ? this.#presenter.stage : undefined;
  }

  override connectedCallback(): void {
    adoptStyles(this.#root, THEME + PANELS + SCENE);
    if (this.parentElement?.localName === 'agent-session')
      this.#outerElement = this.parentElement as AgentSessionElement;
    this.#outerElement?.addEventListener('session:state', this.#onOuterState);
    this.#watcher.observe(this);
    super.connectedCallback();
  }

  override disconnectedCallback(): void {
    this.#outerElement?.removeEventListener('session:state', this.#onOuterState);
    this.#outerElement = undefined;
    this.#watcher.disconnect();
    this.scheduleSync();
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
    if (this.#presenter instanceof StagePresenter) this.#presenter.moveCamera(preset);
  }

  /** Frees everything, for good. Taking the element off the page does the same, until it is put back. */
  dispose(): void {
    this.isDisposed = true;
    this.#watcher.disconnect();
    this.sync();
    this.scheduleSync();
  }

  /** Lists the agents to show, or returns undefined if this element shows nothing itself. */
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

  protected sync(): void {
    const isOn = this.isConnected && !this.isDisposed && (this.#isWanted || this.hasAttribute('eager'));
    this.#outerView = this.#outerElement?.view;
    const isWaiting = this.#outerElement && !this.#outerView && !this.sessionId;
    const entries = isOn && !isWaiting ? this.listEntries() : undefined;
    if (!entries) {
      this.#presenter?.close();
      this.#presenter = undefined;
      this.#camera = null;
      return;
    }
    this.#presenter ??= this.#createPresenter();
    this.#presenter.setAgents(entries);
    const camera = this.getAttribute('camera');
    const preset = CAMERA_PRESETS.find((each) => each === camera);
    if (preset && camera !== this.#camera) this.moveCamera(preset);
    this.#camera = camera;
  }

  #createPresenter(): StagePresenter | FlatPresenter {
    try {
      return new StagePresenter(this.#root, SCRIPT_FOLDER);
    } catch (error) {
      console.debug('The 3D scene could not start, so the flat viewer stands in.', error);
      // The viewer around this element then shows its own picture again.
      if (this.#outerElement) this.removeAttribute('slot');
      return new FlatPresenter(this.#root);
    }
  }
}
