import {
  Group,
  LinearMipmapLinearFilter,
  type Material,
  Mesh,
  MeshBasicMaterial,
  PlaneGeometry,
  RingGeometry,
  SRGBColorSpace,
  Vector2,
  type Vector3,
  VideoFrameTexture,
} from 'three';
import { ball, block, puck, Shapes } from '../shapes.ts';
import { DESK, MONITOR, PAINT } from './layout.ts';

/** The source is any picture that changes: a canvas, a video or an image. Its fields are read after each frame. */
export interface ScreenSource {
  readonly drawable: TexImageSource;
  /** The size is zero while there is no picture. */
  readonly width: number;
  readonly height: number;
  /** Calls `listener` after each new frame, and returns the way to stop. */
  onFrame(listener: () => void): () => void;
}

const BEZEL_M = 0.022;
const RIPPLE_S = 0.7;

/** The monitor takes the shape of its picture, and shows it unlit so that its colours stay true. */
export class Monitor {
  readonly root = new Group();
  /** The screen is one unit square, scaled to the picture. It faces its own +Z. */
  readonly screen: Mesh<PlaneGeometry, MeshBasicMaterial>;
  /** This is the picture's size in metres. */
  readonly size = new Vector2();
  // Unlike a plain texture, this one may change size, and takes a video's frames without a copy.
  readonly #texture = new VideoFrameTexture();
  readonly #blank = new MeshBasicMaterial({ color: '#23264a', toneMapped: false });
  readonly #lit = new MeshBasicMaterial({ map: this.#texture, toneMapped: false });
  readonly #case: Mesh;
  readonly #ripple: Mesh<RingGeometry, MeshBasicMaterial>;
  #rippleS = 0;
  #stopWatching: (() => void) | undefined;

  constructor(material: Material) {
    this.#texture.colorSpace = SRGBColorSpace;
    this.#texture.generateMipmaps = true;
    this.#texture.minFilter = LinearMipmapLinearFilter;
    this.#texture.anisotropy = 8;
    // These settings match how a canvas stores its pixels, so that an upload converts nothing.
    this.#texture.flipY = false;
    this.#texture.premultiplyAlpha = true;
    // The shader samples half a level sharper than the GPU would, because small text matters more than shimmer.
    this.#lit.onBeforeCompile = (shader) => {
      const sample = 'diffuseColor *= sRGBTransferEOTF(texture2D(map, vec2(vMapUv.x, 1.0 - vMapUv.y), -0.5));';
      shader.fragmentShader = shader.fragmentShader.replace('#include <map_fragment>', sample);
    };
    this.screen = new Mesh(new PlaneGeometry(), this.#blank);
    this.#case = Object.assign(new Mesh(undefined, material), { castShadow: true });
    const ink = new MeshBasicMaterial({ color: '#ff7a45', transparent: true, toneMapped: false });
    this.#ripple = Object.assign(new Mesh(new RingGeometry(0.72, 1, 24), ink), { visible: false });
    this.root.add(this.screen, this.#case, this.#ripple);
    this.root.position.set(MONITOR.x, MONITOR.bottom, MONITOR.z);
    this.root.rotation.y = Math.PI + MONITOR.yaw;
    this.#reshape(16 / 9);
  }

  /** `changed` is called whenever the monitor needs drawing again. */
  show(source: ScreenSource | undefined, changed: () => void): void {
    const refresh = () => {
      const hasPicture = source !== undefined && source.width > 0 && source.height > 0;
      this.screen.material = hasPicture ? this.#lit : this.#blank;
      if (hasPicture) {
        this.#reshape(source.width / source.height);
        Object.assign(this.#texture, { image: source.drawable, needsUpdate: true });
      }
      changed();
    };
    this.#stopWatching?.();
    this.#stopWatching = source?.onFrame(refresh);
    refresh();
  }

  /** Maps a point of the picture, from its top left and from 0 to 1, into the space of the monitor's parent. */
  pointAt(x: number, y: number, out: Vector3): Vector3 {
    return out.set((x - 0.5) * this.size.x, (1 - y) * this.size.y, 0).applyMatrix4(this.root.matrix);
  }

  /** Marks a click. */
  ripple(x: number, y: number): void {
    this.#ripple.position.set((x - 0.5) * this.size.x, (1 - y) * this.size.y, 0.003);
    this.#rippleS = RIPPLE_S;
  }

  update(seconds: number): void {
    this.#rippleS = Math.max(0, this.#rippleS - seconds);
    const left = this.#rippleS / RIPPLE_S;
    this.#ripple.visible = left > 0;
    this.#ripple.material.opacity = Math.min(1, left * 2);
    this.#ripple.scale.setScalar(0.04 - left * left * 0.03);
  }

  close(): void {
    this.#stopWatching?.();
    for (const part of [this.#texture, this.#lit, this.#blank]) part.dispose();
  }

  #reshape(aspect: number): void {
    const width = Math.min(MONITOR.width, MONITOR.height * aspect);
    const height = width / aspect;
    if (Math.abs(width - this.size.x) + Math.abs(height - this.size.y) < 1e-4) return;
    this.size.set(width, height);
    this.screen.scale.set(width, height, 1);
    this.screen.position.y = height / 2;
    const foot = DESK.top - MONITOR.bottom;
    const [outerX, outerY] = [width + BEZEL_M * 2, height + BEZEL_M * 2];
    this.#case.geometry.dispose();
    this.#case.geometry = new Shapes()
      .add(PAINT.cream, block([outerX + 0.014, outerY + 0.04, 0.04], 0.019, [0, height / 2 - 0.013, -0.026]))
      .add(PAINT.ink, block([outerX - 0.016, outerY - 0.016, 0.012], 0.006, [0, height / 2, -0.008]))
      .add(PAINT.cream, block([0.11, 0.3, 0.024], 0.011, [0, foot + 0.15, -0.056]))
      .add(PAINT.cream, puck(0.1, 0.014).scale(1.5, 1, 1).translate(0, foot, -0.03))
      .add(PAINT.clay, ball([0.006, 0.006, 0.003], [0, -0.031, -0.006], 8))
      .merge();
    this.root.updateMatrix();
  }
}
