import {
  AnimationMixer,
  Box3,
  type Camera,
  NeutralToneMapping,
  PerspectiveCamera,
  Scene,
  Sphere,
  Vector2,
  WebGLRenderer,
} from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { disposeTree } from './disposal.ts';
import { Environment } from './environment.ts';
import { FrameLoop } from './frame-loop.ts';
import { droppedFiles } from './model-files.ts';
import { loadModel, type Model, type ModelSource } from './model-loader.ts';

export interface ViewerOptions {
  /** This is the URL of the folder with the Draco and Basis decoders: `/scene/` on an Agent Computer server. */
  decoders?: string;
  /** A studio's light falls on the whole scene unless this is false. Metal reflects it either way. */
  environment?: boolean;
}

const MAX_PIXEL_RATIO = 2;
// Without a GPU a frame costs tens of milliseconds, which the rest of the page needs too.
const SOFTWARE_GAP_MS = 80;

/** Fills `host` with a canvas that has an orbit camera and environment light. It draws only when something changes. */
export class Viewer {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(32, 1, 0.05, 100);
  readonly renderer: WebGLRenderer;
  readonly controls: OrbitControls;
  /** This is the canvas's size in CSS pixels. @internal */
  readonly size = new Vector2(1, 1);
  /** WebGL may run without a GPU, which makes every frame costly. @internal */
  readonly isSoftware: boolean;
  /** Moves other things on by `seconds`, and says whether they need another frame. @internal */
  animate: ((seconds: number) => boolean) | undefined;
  model: Model | undefined;
  readonly #options: ViewerOptions;
  readonly #loop: FrameLoop;
  readonly #resizes: ResizeObserver;
  readonly #closing = new AbortController();
  readonly #environment: Environment;
  #mixer: AnimationMixer | undefined;
  #modelCamera: Camera | undefined;
  #loading: AbortController | undefined;

  /** Throws where there is no WebGL 2. */
  constructor(host: HTMLElement, options: ViewerOptions = {}) {
    this.#options = options;
    const canvas = document.createElement('canvas');
    // The context is asked for here, because three.js logs an error before it throws.
    const context = canvas.getContext('webgl2', { antialias: true, alpha: true });
    if (!context) throw new Error('This browser has no WebGL 2.');
    this.renderer = new WebGLRenderer({ canvas, context });
    this.renderer.toneMapping = NeutralToneMapping;
    this.renderer.shadowMap.enabled = true;
    Object.assign(canvas.style, { display: 'block', width: '100%', height: '100%', contain: 'size' });
    host.append(canvas);
    this.#loop = new FrameLoop(canvas, (seconds) => this.step(seconds));
    this.isSoftware = isSoftware(this.renderer);
    if (this.isSoftware) this.#loop.gapMs = SOFTWARE_GAP_MS;
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.addEventListener('change', () => this.invalidate());
    this.#resizes = new ResizeObserver(() => this.#resize());
    this.#resizes.observe(canvas);
    this.#resize();
    this.#environment = new Environment(this.renderer);
    if (options.environment ?? true) this.scene.environment = this.#environment.texture();
    canvas.addEventListener('webglcontextrestored', () => {
      this.#environment.restore(this.scene);
      this.invalidate();
    });
  }

  get exposure(): number {
    return this.renderer.toneMappingExposure;
  }

  set exposure(exposure: number) {
    this.renderer.toneMappingExposure = exposure;
    this.invalidate();
  }

  get environmentIntensity(): number {
    return this.scene.environmentIntensity;
  }

  set environmentIntensity(intensity: number) {
    this.scene.environmentIntensity = intensity;
    this.invalidate();
  }

  /** While paused, only `step` draws. */
  get paused(): boolean {
    return this.#loop.paused;
  }

  set paused(paused: boolean) {
    this.#loop.paused = paused;
    this.#loop.schedule();
  }

  /** Asks for a frame, after a change to the scene. */
  invalidate(): void {
    this.#loop.want();
  }

  /** Moves everything on by `seconds` without drawing. @internal */
  advance(seconds: number): void {
    this.#mixer?.update(seconds);
    if (this.animate?.(seconds) || this.#mixer) this.invalidate();
  }

  step(seconds = 0): void {
    this.advance(seconds);
    this.renderer.render(this.scene, this.#modelCamera ?? this.camera);
  }

  /** Fetches and decodes a model without showing it. @internal */
  async read(source: ModelSource, signal?: AbortSignal): Promise<Model> {
    const either = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
    const model = await loadModel(source, { ...this.#options, renderer: this.renderer, signal: either });
    if (!this.scene.environment) this.#environment.reflectIn(model.scene);
    return model;
  }

  /** Shows a model in place of the last one, which stays if this one fails. A later call aborts this one. */
  async load(source: ModelSource): Promise<Model> {
    this.#loading?.abort();
    this.#loading = new AbortController();
    const model = await this.read(source, this.#loading.signal);
    this.play(null);
    this.useCamera(null);
    if (this.model) disposeTree(this.model.scene);
    this.model = model;
    this.scene.add(model.scene);
    this.#frame(model);
    return model;
  }

  /** Loads whatever is dropped on the canvas, and reports each outcome. */
  acceptDrops(report: (outcome: Model | Error) => void): () => void {
    const stopping = new AbortController();
    const signal = AbortSignal.any([stopping.signal, this.#closing.signal]);
    const drop = (event: DragEvent) => {
      event.preventDefault();
      if (!event.dataTransfer) return;
      droppedFiles(event.dataTransfer)
        .then((files) => this.load(files))
        .then(report, (error: Error) => error.name === 'AbortError' || report(error));
    };
    this.renderer.domElement.addEventListener('dragover', (event) => event.preventDefault(), { signal });
    this.renderer.domElement.addEventListener('drop', drop, { signal });
    return () => stopping.abort();
  }

  /** Loops the first clip whose name contains `name`, in any case, and says whether there is one. `null` stops. */
  play(name: string | null): boolean {
    this.#mixer?.stopAllAction();
    this.#mixer = undefined;
    this.invalidate();
    if (name === null || !this.model) return false;
    const clip = this.model.animations.find((each) => each.name.toLowerCase().includes(name.toLowerCase()));
    if (!clip) return false;
    this.#mixer = new AnimationMixer(this.model.scene);
    this.#mixer.clipAction(clip).play();
    return true;
  }

  /** Looks through one of the model's own cameras, with the orbit controls off. `null` returns to them. */
  useCamera(camera: Camera | null): void {
    this.#modelCamera = camera ?? undefined;
    this.controls.enabled = !camera;
    this.#fitCameras();
  }

  dispose(): void {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    this.#loop.close();
    this.#resizes.disconnect();
    this.controls.dispose();
    disposeTree(this.scene);
    this.#environment.dispose();
    this.renderer.dispose();
    // Browsers allow about 16 contexts, and free one only when it is collected.
    this.renderer.forceContextLoss();
    this.renderer.domElement.remove();
  }

  #frame({ scene }: Model): void {
    const { center, radius } = new Box3().setFromObject(scene).getBoundingSphere(new Sphere());
    const distance = radius / Math.sin((this.camera.fov * Math.PI) / 360) / Math.min(1, this.camera.aspect);
    this.camera.near = distance / 100;
    this.camera.far = distance * 100;
    this.camera.position.set(0.4, 0.25, 1).setLength(distance).add(center);
    this.controls.target.copy(center);
    this.controls.update();
    this.#fitCameras();
  }

  #resize(): void {
    const { clientWidth: width, clientHeight: height } = this.renderer.domElement;
    if (width === 0 || height === 0 || (width === this.size.x && height === this.size.y)) return;
    this.size.set(width, height);
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, MAX_PIXEL_RATIO));
    this.#fitCameras();
  }

  #fitCameras(): void {
    for (const camera of [this.camera, this.#modelCamera]) {
      if (!(camera instanceof PerspectiveCamera)) continue;
      camera.aspect = this.size.x / this.size.y;
      camera.updateProjectionMatrix();
    }
    this.invalidate();
  }
}

function isSoftware(renderer: WebGLRenderer): boolean {
  const gl = renderer.getContext();
  const name = gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info')?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  return /swiftshader|llvmpipe|software/i.test(String(name));
}
