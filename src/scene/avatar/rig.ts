import { type AnimationClip, Matrix4, Mesh, type Object3D, Vector3 } from 'three';
import type { Behaviour } from './behaviour.ts';
import { BodyPostures } from './body-postures.ts';
import { Clips } from './clips.ts';
import { Face } from './face.ts';
import { type FrameContext, HandPostures } from './hand-postures.ts';
import { createHumanoid } from './humanoid.ts';
import { type Desk, Pose, type Stance } from './pose.ts';
import { fitSeat } from './seat-fit.ts';
import { Skeleton } from './skeleton.ts';

export interface AvatarBody {
  scene: Object3D;
  animations: readonly AnimationClip[];
}

export type Rig = ReturnType<typeof createRig>;

/** A rig holds everything about an avatar that depends on its model. */
export function createRig({ scene, animations }: AvatarBody, behaviour: Behaviour, stance: Stance, desk?: Desk) {
  const humanoid = createHumanoid(scene);
  const skeleton = new Skeleton(humanoid);
  const clips = new Clips(scene, animations, humanoid.head);
  const seat = desk && fitSeat(skeleton, desk);
  if (seat) skeleton.seatHeight = seat.height;
  const toFigure = new Matrix4();
  const moment: FrameContext = { behaviour, skeleton, stance, toFigure, focus: new Vector3(), desk, timeS: 0 };
  const goal = new Pose();
  const body = new BodyPostures(moment, goal);
  const hands = skeleton.arms.flatMap((arm, index) => {
    const [hand, handGoal] = [skeleton.hands[index], goal.hands[index]];
    return hand && handGoal ? new HandPostures(moment, handGoal, arm, hand, index === 0 ? 1 : -1) : [];
  });
  scene.traverse((node) => {
    // A skin's bounds are those of its rest pose, so culling by them would hide a posed one.
    if (node instanceof Mesh) Object.assign(node, { frustumCulled: false, castShadow: !node.userData.isFlat });
  });
  return { root: humanoid.root, skeleton, clips, face: new Face(scene), moment, goal, body, hands, seat };
}
