import { MathUtils, Vector3 } from 'three';
import type { Avatar } from '../avatar/avatar.ts';
import type { Chair } from '../workstation/chair.ts';

/** The empty chair waits at `PARKED`, turned away from the desk, and an avatar sits down in it from `DOORSTEP`. */
const PARKED = { x: 0, z: -0.16, swivel: Math.PI };
const DOORSTEP = { x: 0, y: 0, z: -0.56 };
const WALK_M_PER_S = 1.25;
const SIT_PER_S = 2.6;
const ROLL_PER_S = 1.5;

/** Moves one avatar between its spot on the floor and the desk: it walks to the chair, sits down and rolls in. */
export class Route {
  readonly avatar: Avatar;
  readonly spot = new Vector3();
  /** Progress is 0 at `spot`, 1 at the chair, 2 when seated, and 3 at the desk. */
  progress = 0;

  constructor(avatar: Avatar) {
    this.avatar = avatar;
  }

  /** Moves toward a whole `goal`, and says whether it moved. */
  advance(goal: number, seconds: number): boolean {
    const { root, stance, user, seat } = this.avatar;
    const direction = Math.sign(goal - this.progress);
    const leg = direction > 0 ? Math.floor(this.progress) : Math.ceil(this.progress) - 1;
    const speed = leg === 0 ? WALK_M_PER_S / this.spot.distanceTo(DOORSTEP) : leg === 1 ? SIT_PER_S : ROLL_PER_S;
    if (!Number.isFinite(seconds)) this.progress = goal;
    else if (direction !== 0)
      this.progress = MathUtils.clamp(this.progress + direction * speed * seconds, leg, leg + 1);

    const { progress } = this;
    const rolled = MathUtils.smoothstep(progress, 2, 3);
    const isWalking = direction !== 0 && progress > 0 && progress < 1;
    stance.sitting = MathUtils.smoothstep(progress, 1, 2);
    stance.walking += (Number(isWalking) - stance.walking) * (1 - Math.exp(-seconds * 12));
    root.position.copy(this.spot).lerp(DOORSTEP, Math.min(1, progress));
    root.position.z += (PARKED.z - DOORSTEP.z) * stance.sitting + ((seat?.z ?? 0) - PARKED.z) * rolled;
    if (progress >= 2) {
      root.rotation.y = -PARKED.swivel * (1 - rolled);
      return direction !== 0;
    }
    let heading = progress === 0 ? Math.atan2(user.x - this.spot.x, user.z - this.spot.z) : PARKED.swivel;
    if (isWalking && (direction < 0 || progress < 0.85)) {
      heading = Math.atan2(direction * (DOORSTEP.x - this.spot.x), direction * (DOORSTEP.z - this.spot.z));
    }
    const rotation = MathUtils.euclideanModulo(heading - root.rotation.y + Math.PI, Math.PI * 2) - Math.PI;
    root.rotation.y += rotation * (1 - Math.exp(-seconds * (progress === 0 ? 4 : 14)));
    return direction !== 0;
  }
}

/** Gives the one chair to whoever holds control, once the last sitter has left it. */
export class Seating {
  readonly routes: Route[] = [];
  readonly #chair: Chair;
  readonly #position = new Vector3();
  #chosen: Route | undefined;

  constructor(chair: Chair) {
    this.#chair = chair;
  }

  get sitter(): Avatar | undefined {
    return this.#chosen?.progress === 3 ? this.#chosen.avatar : undefined;
  }

  /** An infinite time puts everyone in place at once. Says whether anyone moved. */
  update(seconds: number): boolean {
    const chosen = this.#choose();
    let isMoving = false;
    let isFree = true;
    let inChair: Route | undefined;
    for (const route of this.routes) {
      if (route === chosen) continue;
      isMoving = route.advance(0, seconds) || isMoving;
      if (route.progress > 0.5) isFree = false;
      if (route.progress > 1) inChair = route;
    }
    if (chosen) {
      isMoving = chosen.advance(!isFree ? 0 : chosen.avatar.needsFloor ? 1 : 3, seconds) || isMoving;
      if (chosen.progress > 0.5) inChair ??= chosen;
    }
    this.#moveChair(inChair, seconds);
    return isMoving;
  }

  /** Between holders the last one stays seated, so that a chair is not left for the moment between two actions. */
  #choose(): Route | undefined {
    if (this.#chosen && !this.routes.includes(this.#chosen)) this.#chosen = undefined;
    if (this.routes.length === 1) this.#chosen = this.routes[0];
    for (const route of this.routes) {
      const { holder, tookControlAt } = route.avatar.behaviour;
      if (holder === 'self' || tookControlAt > (this.#chosen?.avatar.behaviour.tookControlAt ?? 0))
        this.#chosen = route;
    }
    return this.#chosen;
  }

  #moveChair(route: Route | undefined, seconds: number): void {
    const seat = route?.avatar.seat;
    if (seat) this.#chair.adjust(seat.height, seat.back, 1 - Math.exp(-seconds * 10));
    if (!route || route.progress < 2) {
      this.#chair.moveTo(this.#position.set(PARKED.x, 0, PARKED.z), PARKED.swivel, 0);
      return;
    }
    const { root, figure, recline } = route.avatar;
    this.#position.copy(figure.position).applyQuaternion(root.quaternion).add(root.position);
    this.#chair.moveTo(this.#position, root.rotation.y + figure.rotation.y, recline);
  }
}
