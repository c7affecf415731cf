import { Group, Mesh, MeshLambertMaterial } from 'three';
import type { AgentBus } from '../bus.ts';
import { disposeTree } from '../viewer/disposal.ts';
import type { Viewer } from '../viewer/viewer.ts';
import { FLOOR } from '../workstation/layout.ts';
import type { ScreenSource } from '../workstation/monitor.ts';
import { floorShape } from '../workstation/office.ts';
import { Workstation } from '../workstation/workstation.ts';
import { Member } from './member.ts';
import { Route, Seating } from './seating.ts';

/** `desk` is one agent's, `room` has space for several around the desk, and `stand` is a plinth with no desk. */
export type StationKind = 'desk' | 'room' | 'stand';

const RADIUS_M = { desk: FLOOR.radius, room: 2.3, stand: 0.55 };
/** From these spots on a room's floor nobody hides the monitor, or has to walk through the desk. */
const SPOTS = [
  [0.8, -0.25],
  [-1.5, 0.15],
  [1.2, -0.7],
  [-1.95, 0.6],
  [1.7, -1.05],
  [1.85, 0.05],
  [0.6, -1.3],
  [1.2, -1.5],
] as const;

const MAX_MEMBERS = SPOTS.length;

/** A station is a piece of floor with its agents, and at most one desk. */
export class Station {
  readonly root = new Group();
  readonly kind: StationKind;
  /** @internal */
  readonly radius: number;
  /** @internal */
  readonly desk: Workstation | undefined;
  readonly members: Member[] = [];
  readonly #viewer: Viewer;
  readonly #host: HTMLElement;
  readonly #seating: Seating | undefined;
  #isNew = true;

  /** @internal */
  constructor(viewer: Viewer, host: HTMLElement, kind: StationKind) {
    this.#viewer = viewer;
    this.#host = host;
    this.kind = kind;
    this.radius = RADIUS_M[kind];
    if (kind === 'stand') {
      const paint = new MeshLambertMaterial({ vertexColors: true });
      this.root.add(Object.assign(new Mesh(floorShape(this.radius).merge(), paint), { receiveShadow: true }));
      return;
    }
    this.desk = new Workstation(this.radius);
    this.#seating = new Seating(this.desk.chair);
    this.root.add(this.desk.root);
  }

  get sitter(): Member | undefined {
    return this.members.find(({ avatar }) => avatar === this.#seating?.sitter);
  }

  showScreen(source: ScreenSource | undefined): void {
    this.desk?.monitor.show(source, () => this.#viewer.invalidate());
  }

  /** Adds an agent, who acts out what is said on `bus`. */
  join(bus: AgentBus): Member {
    const most = this.kind === 'room' ? MAX_MEMBERS : 1;
    if (this.members.length >= most) throw new Error(`A ${this.kind} has space for ${most}.`);
    const member = new Member(this.#viewer, this.#host, bus, this.desk);
    member.onClose(
      bus.on('look-at', ({ payload: { target }, sourceSkill }) => {
        if (sourceSkill === 'click' && typeof target === 'object') this.desk?.monitor.ripple(target.x, target.y);
      }),
    );
    const routes = this.#seating?.routes ?? [];
    const [x, z] = SPOTS.find(([each]) => !routes.some(({ spot }) => spot.x === each)) ?? SPOTS[0];
    const route = new Route(member.avatar);
    route.spot.set(x, 0, z);
    routes.push(route);
    // Cameras look from -Z.
    member.avatar.root.rotation.y = Math.PI + 0.35;
    this.members.push(member);
    this.root.add(member.avatar.root);
    this.#viewer.invalidate();
    return member;
  }

  leave(member: Member): void {
    const index = this.members.indexOf(member);
    if (index < 0) return;
    this.members.splice(index, 1);
    this.#seating?.routes.splice(index, 1);
    member.close();
    this.#viewer.invalidate();
  }

  /** @internal */
  update(seconds: number, isStill: boolean): boolean {
    const easeS = isStill || this.#isNew ? Number.POSITIVE_INFINITY : seconds;
    this.#isNew &&= this.members.length === 0;
    let isMoving = this.#seating?.update(easeS) ?? false;
    const sitter = this.#seating?.sitter?.behaviour;
    if (sitter && (sitter.posture === 'click' || sitter.posture === 'scroll')) {
      this.desk?.slideMouse(sitter.pointer.x, sitter.pointer.y, 1 - Math.exp(-easeS * 4));
    }
    for (const member of this.members) isMoving = member.update(seconds, isStill) || isMoving;
    // The chair must not trail its sitter by a frame.
    this.#seating?.update(0);
    this.desk?.monitor.update(isStill ? Number.POSITIVE_INFINITY : seconds);
    return isMoving;
  }

  /** @internal */
  close(): void {
    for (const member of this.members.splice(0)) member.close();
    this.desk?.monitor.close();
    disposeTree(this.root);
  }
}
