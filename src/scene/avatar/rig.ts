import { type AnimationClip, Matrix4, Mesh, type Object3D, Vector3 } from 'three';
import type { Behaviour } from './behaviour.ts';
import { BodyPostures } from './body-postures.ts';
import { Clips } from './clips.ts';
import { Face } from './face.ts';
import { type FrameContext, HandPostures } from './hand-postures.ts';
import { createHumanoid } from './humanoid.ts';
import { type Desk, Pose, type Stance } from './pose.ts';
import { fitSeat, type SeatFit } from './seat-fit.ts';
import { Skeleton } from './skeleton.ts';

export interface AvatarBody {
  scene: Object3D;
  animations: readonly AnimationClip[];
}

/** Everything about an avatar that depends on its model. */
export class Rig {
  readonly root: Object3D;
  readonly skeleton: Skeleton;
  readonly clips: Clips;
  readonly face: Face;
  readonly moment: FrameContext;
  readonly goal = new Pose();
  readonly body: BodyPostures;
  readonly hands: HandPostures[];
  readonly seat: SeatFit | undefined;

  constructor({ scene, animations }: AvatarBody, behaviour: Behaviour, stance: Stance, desk: Desk | undefined) {
    const humanoid = createHumanoid(scene);
    const skeleton = new Skeleton(humanoid);
    this.root = humanoid.root;
    this.skeleton = skeleton;
    this.clips = new Clips(scene, animations, humanoid.head);
    this.face = new Face(scene);
    this.seat = desk && fitSeat(skeleton, desk);
    if (this.seat) skeleton.seatHeight = this.seat.height;
    this.moment = { behaviour, skeleton, stance, toFigure: new Matrix4(), focus: new Vector3(), desk, timeS: 0 };
    this.body = new BodyPostures(this.moment, this.goal);
    this.hands = skeleton.arms.flatMap((arm, index) => {
      const [hand, goal] = [skeleton.hands[index], this.goal.hands[index]];
      return hand && goal ? new HandPostures(this.moment, goal, arm, hand, index === 0 ? 1 : -1) : [];
    });
    scene.traverse((node) => {
      // A skin's bounds are those of its rest pose.
      if (node instanceof Mesh) Object.assign(node, { frustumCulled: false, castShadow: !node.userData.isFlat });
    });
  }
}
