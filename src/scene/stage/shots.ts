import { MathUtils, type PerspectiveCamera, Vector3 } from 'three';
import { MONITOR } from '../workstation/layout.ts';
import type { Station } from './station.ts';

export const CAMERA_PRESETS = ['shoulder', 'screen', 'face', 'wide'] as const;
export type CameraPreset = (typeof CAMERA_PRESETS)[number];

/** A shot says what to look at and from where, so that a given width and height fit in the picture. */
export class Shot {
  readonly target = new Vector3();
  readonly eye = new Vector3();
  fov = 32;
  readonly #camera: PerspectiveCamera;

  constructor(camera: PerspectiveCamera) {
    this.#camera = camera;
  }

  compose(preset: CameraPreset, station: Station, stations: readonly Station[]): void {
    const { target } = this;
    const { desk, root, kind } = station;
    const member = station.sitter ?? station.members[0];
    this.fov = 32;
    if (preset === 'wide' && stations.length > 1) {
      this.#all(stations);
    } else if (preset === 'screen' && desk) {
      desk.monitor.pointAt(0.5, 0.5, target).add(root.position);
      // A wide lens keeps the camera in front of the sitter's face.
      this.fov = 62;
      this.#from(MONITOR.yaw, 0, desk.monitor.size.x * 1.07, desk.monitor.size.y * 1.1);
    } else if (preset === 'face' && member) {
      const isSeated = member === station.sitter;
      const { root: body, skeleton } = member.avatar;
      const height = skeleton.head.rest.y + (isSeated ? skeleton.seatHeight - skeleton.pelvis.rest.y : 0);
      target.copy(body.position).add(root.position).y = height + 0.03;
      target.z += isSeated ? 0.04 : 0;
      this.#from(isSeated ? 1.95 : 0.2, 0.12, 1.15, 1.05);
    } else if (kind === 'stand') {
      const height = member ? member.avatar.skeleton.head.rest.y + member.avatar.skeleton.skull.max.y : 1.4;
      target.copy(root.position).y = height * 0.49;
      this.#from(0.15, 0.14, 1.35, height + 0.68);
    } else if (preset === 'wide' || kind === 'room') {
      target.set(-0.04, preset === 'wide' ? 0.72 : 0.86, 0.19).add(root.position);
      this.fov = 24;
      this.#from(0.58, 0.3, station.radius * 2.28, preset === 'wide' ? 3.2 : 2.6);
    } else {
      target.set(0, 1.09, 0.27).add(root.position);
      this.#from(0.84, 0.2, 2.45, 1.76);
    }
  }

  #all(stations: readonly Station[]): void {
    let [left, right, depth] = [0, 0, 0];
    for (const { root, radius } of stations) {
      left = Math.max(left, root.position.x + radius);
      right = Math.min(right, root.position.x - radius);
      depth = Math.max(depth, radius);
    }
    this.target.set((left + right) / 2, 0.8, 0);
    this.fov = 24;
    this.#from(0.3, 0.24, (left - right) * 1.05, 1.7 + depth * 0.8);
  }

  /** `bearing` is 0 from behind the seat, and grows toward the sitter's right. */
  #from(bearing: number, elevation: number, width: number, height: number): void {
    const fit = Math.max(height, width / this.#camera.aspect) / 2;
    const distance = fit / Math.tan(MathUtils.degToRad(this.fov) / 2);
    this.eye.setFromSphericalCoords(distance, Math.PI / 2 - elevation, Math.PI + bearing).add(this.target);
  }
}
