import {
  MeshStandardMaterial,
  type Object3D,
  PMREMGenerator,
  type Scene,
  type Texture,
  type WebGLRenderer,
  type WebGLRenderTarget,
} from 'three';
import { RoomEnvironment } from 'three/addons/environments/RoomEnvironment.js';
import { materialsOf } from './disposal.ts';

const REFLECTION = 0.5;
const LEAST_METALNESS = 0.25;

/** A studio's light is made on first use, because without a GPU that takes seconds. */
export class Environment {
  readonly #renderer: WebGLRenderer;
  #target: WebGLRenderTarget | undefined;

  constructor(renderer: WebGLRenderer) {
    this.#renderer = renderer;
  }

  texture(): Texture {
    if (this.#target) return this.#target.texture;
    const generator = new PMREMGenerator(this.#renderer);
    const studio = new RoomEnvironment();
    this.#target = generator.fromScene(studio, 0, 0.1, 100, { size: 64 });
    studio.dispose();
    generator.dispose();
    return this.#target.texture;
  }

  /** Metal with nothing to reflect is black. */
  reflectIn(model: Object3D): void {
    model.traverse((node) => {
      for (const material of materialsOf(node)) {
        if (!(material instanceof MeshStandardMaterial) || material.metalness < LEAST_METALNESS) continue;
        Object.assign(material, { envMap: this.texture(), envMapIntensity: REFLECTION });
      }
    });
  }

  /** The texture lives only on the GPU, so a lost context takes it along. */
  restore(scene: Scene): void {
    this.dispose();
    if (scene.environment) scene.environment = this.texture();
    else this.reflectIn(scene);
  }

  dispose(): void {
    this.#target?.dispose();
    this.#target = undefined;
  }
}
