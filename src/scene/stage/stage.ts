import { DirectionalLight, HemisphereLight, Plane, Raycaster, Vector2, Vector3 } from 'three';
import { Viewer, type ViewerOptions } from '../viewer/viewer.ts';
import { type CameraPreset, Shot } from './shots.ts';
import { Station, type StationKind } from './station.ts';

const MAX_STATIONS = 12;

/** Lamps are switched off beyond this many stations, because each light costs time on every pixel. */
const MAX_LAMPS = 3;
const GAP_M = 0.15;
const GLIDE_PER_S = 9;
const CLEAR_OF_HEAD_M = 0.75;

/** Shows stations in a row, with light and camera presets. `host` must be positioned, since bubbles go in it. */
export class Stage {
  readonly viewer: Viewer;
  readonly stations: Station[] = [];
  /** With reduced motion the scene cuts between poses and nothing sways. By default it follows the system's setting. */
  reducedMotion: boolean | undefined;
  /** `moveCamera` sets the preset. */
  preset: CameraPreset = 'shoulder';
  readonly #host: HTMLElement;
  readonly #sun = new DirectionalLight('#ffeed8', 2);
  readonly #prefersStill = matchMedia('(prefers-reduced-motion: reduce)');
  readonly #wake = () => this.viewer.invalidate();
  readonly #shot: Shot;
  readonly #halfway: Shot;
  readonly #rays = new Raycaster();
  readonly #point = new Vector3();
  #subject: Station | undefined;
  /** The camera is free once a person has moved it, and then stays where they put it. */
  #isFree = false;
  #isNew = true;

  /** Throws where there is no WebGL 2. */
  constructor(host: HTMLElement, options?: ViewerOptions) {
    this.#host = host;
    this.viewer = new Viewer(host, { environment: false, ...options });
    const { scene, camera, controls, renderer } = this.viewer;
    this.#shot = new Shot(camera);
    this.#halfway = new Shot(camera);
    // The wheel and an upward swipe belong to the page.
    Object.assign(controls, { enableZoom: false, enablePan: false, minPolarAngle: 0.5, maxPolarAngle: Math.PI / 2 });
    Object.assign(controls, { minAzimuthAngle: Math.PI - 1.7, maxAzimuthAngle: -Math.PI + 2 });
    renderer.domElement.style.touchAction = 'pan-y';
    controls.addEventListener('change', () => {
      this.#isFree = true;
    });
    const rim = new DirectionalLight('#e4ebff', 1.15);
    rim.position.set(-3, 1.2, -0.3);
    this.#sun.castShadow = true;
    this.#sun.shadow.mapSize.set(1024, 1024);
    Object.assign(this.#sun.shadow, { radius: 3, normalBias: 0.02, bias: -0.0005, intensity: 1 });
    scene.add(this.#sun, this.#sun.target, rim, new HemisphereLight('#fff8f2', '#ecd0bd', 1.75));
    this.#prefersStill.addEventListener('change', this.#wake);
    this.viewer.animate = (seconds) => this.#update(seconds);
    this.viewer.invalidate();
  }

  /** The subject is the station that the camera is on. */
  get subject(): Station | undefined {
    return this.#subject ?? this.stations[0];
  }

  addStation(kind: StationKind): Station {
    if (this.stations.length >= MAX_STATIONS) throw new Error(`A stage has space for ${MAX_STATIONS} stations.`);
    const station = new Station(this.viewer, this.#host, kind);
    this.stations.push(station);
    this.viewer.scene.add(station.root);
    this.#arrange();
    return station;
  }

  removeStation(station: Station): void {
    const index = this.stations.indexOf(station);
    if (index < 0) return;
    this.stations.splice(index, 1);
    if (this.#subject === station) this.#subject = undefined;
    station.close();
    this.#arrange();
  }

  moveCamera(preset: CameraPreset, station = this.subject): void {
    const { camera, controls } = this.viewer;
    this.preset = preset;
    this.#subject = station;
    this.#isFree = false;
    this.#halfway.eye.copy(camera.position);
    this.#halfway.target.copy(controls.target);
    controls.enabled = preset !== 'screen';
    this.viewer.invalidate();
  }

  /**
   * Where a point of the window falls on a station's picture: from its top left, and from 0 to 1 if it is inside.
   * @internal
   */
  picturePointAt(station: Station, clientX: number, clientY: number): { x: number; y: number } | undefined {
    const screen = station.desk?.monitor.screen;
    if (!screen) return undefined;
    const { left, top, width, height } = this.viewer.renderer.domElement.getBoundingClientRect();
    const aim = new Vector2(((clientX - left) / width) * 2 - 1, 1 - ((clientY - top) / height) * 2);
    this.#rays.setFromCamera(aim, this.viewer.camera);
    const ray = this.#rays.ray.applyMatrix4(screen.matrixWorld.clone().invert());
    const hit = ray.origin.z > 0 && ray.intersectPlane(new Plane(new Vector3(0, 0, 1)), this.#point);
    return hit ? { x: hit.x + 0.5, y: 0.5 - hit.y } : undefined;
  }

  /** Finds the station whose monitor is under a point of the window. @internal */
  stationAt(clientX: number, clientY: number): Station | undefined {
    return this.stations.find((station) => {
      const point = this.picturePointAt(station, clientX, clientY);
      return point && Math.min(point.x, point.y) >= 0 && Math.max(point.x, point.y) <= 1;
    });
  }

  /** Maps a point of a station's picture into the window, which reverses `picturePointAt`. @internal */
  clientPointOf(station: Station, x: number, y: number): { x: number; y: number } | undefined {
    const point = station.desk?.monitor
      .pointAt(x, y, this.#point)
      .add(station.root.position)
      .project(this.viewer.camera);
    const { left, top, width, height } = this.viewer.renderer.domElement.getBoundingClientRect();
    return point && { x: left + ((point.x + 1) / 2) * width, y: top + ((1 - point.y) / 2) * height };
  }

  dispose(): void {
    this.#prefersStill.removeEventListener('change', this.#wake);
    for (const station of this.stations.splice(0)) station.close();
    this.viewer.dispose();
  }

  /** Lines the stations up from left to right, and fits the sun's shadow around them. */
  #arrange(): void {
    const width = this.stations.reduce((total, { radius }) => total + radius * 2 + GAP_M, -GAP_M);
    let edge = width / 2;
    for (const { root, radius } of this.stations) {
      root.position.x = edge - radius;
      edge -= radius * 2 + GAP_M;
    }
    for (const { desk } of this.stations) if (desk) desk.lamp.visible = this.stations.length <= MAX_LAMPS;
    const reach = Math.max(1.3, width / 2 + 0.3);
    this.#sun.position.set(0.12, 0.85, -0.55).setLength(reach + 4);
    const { camera } = this.#sun.shadow;
    const up = Math.min(reach, 3.5);
    Object.assign(camera, { left: -reach, right: reach, top: up + 0.5, bottom: -up, far: reach * 2 + 6 });
    camera.updateProjectionMatrix();
    this.viewer.invalidate();
  }

  #update(seconds: number): boolean {
    const isStill = this.reducedMotion ?? this.#prefersStill.matches;
    const easeS = isStill || this.#isNew ? Number.POSITIVE_INFINITY : seconds;
    let isMoving = this.#glide(1 - Math.exp(-easeS * GLIDE_PER_S));
    for (const station of this.stations) {
      isMoving = station.update(seconds, isStill) || isMoving;
      this.#hideInTheWay(station);
    }
    if (easeS !== seconds) this.#glide(1);
    this.#isNew &&= this.stations.length === 0;
    return isMoving;
  }

  #glide(share: number): boolean {
    const { camera, controls } = this.viewer;
    const { subject } = this;
    if (!subject || this.#isFree) return false;
    const shot = this.#shot;
    shot.compose(this.preset, subject, this.stations);
    camera.position.lerp(this.#halfway.eye.lerp(shot.eye, share), share);
    controls.target.lerp(this.#halfway.target.lerp(shot.target, share), share);
    this.#halfway.fov += (shot.fov - this.#halfway.fov) * share;
    camera.fov += (this.#halfway.fov - camera.fov) * share;
    camera.lookAt(controls.target);
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
    return camera.position.distanceToSquared(shot.eye) > 1e-8;
  }

  /** Close to the monitor the camera is where the sitter is, who must not block the picture. */
  #hideInTheWay(station: Station): void {
    const { position } = this.viewer.camera;
    const isClose = this.preset === 'screen' && station === this.subject;
    const hasArrived = position.distanceTo(this.#shot.eye) < 0.4;
    for (const { avatar } of station.members) {
      const isNear = avatar.headPoint(0.5, this.#point).distanceTo(position) < CLEAR_OF_HEAD_M;
      avatar.root.visible = !isNear && !(isClose && hasArrived);
    }
  }
}
