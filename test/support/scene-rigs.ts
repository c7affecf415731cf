import { Bone, BoxGeometry, Euler, Group, Mesh, Quaternion, Vector3 } from 'three';

const side = (left, right) => (sign) => (sign > 0 ? left : right);
const [word, letter] = [side('Left', 'Right'), side('L', 'R')];

/** Each convention's words for: hips, spine, chest, neck, head, collar, arm, forearm, hand, thigh, shin, foot, toe. */
const NAMINGS = {
  mixamo: [
    'Hips Spine Spine2 Neck Head Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase',
    (part, sign) => `mixamorig:${sign ? word(sign) : ''}${part}`,
  ],
  rigify: [
    'spine spine.001 spine.003 spine.004 spine.006 shoulder upper_arm forearm hand thigh shin foot toe',
    (part, sign) => `DEF-${part}${sign ? `.${letter(sign)}` : ''}`,
  ],
  vrm: [
    'Hips Spine UpperChest Neck Head Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase',
    (part, sign) => `J_Bip_${sign ? letter(sign) : 'C'}_${part}`,
  ],
  unreal: [
    'pelvis spine_01 spine_03 neck_01 head clavicle upperarm lowerarm hand thigh calf foot ball',
    (part, sign) => part + (sign ? `_${letter(sign).toLowerCase()}` : ''),
  ],
  biped: [
    'Pelvis Spine Spine2 Neck Head Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0',
    (part, sign) => `Bip01 ${sign ? `${letter(sign)} ` : ''}${part}`,
  ],
  unnamed: ['', (_part, _sign, index) => `joint${index}`],
};

export const CONVENTIONS = Object.keys(NAMINGS);

/**
 * A box figure, with handles on the bones that tests measure. `droop` lowers the arms from a T, `bend` bends the
 * elbows, `twist` gives every bone its own odd axes, and `turn` and `scale` apply to the whole.
 */
export function makeRig({
  naming = 'mixamo',
  droop = 0,
  bend = 0,
  twist = 0,
  turn = [0, 0, 0],
  scale = [1, 1, 1],
  hasFingers = true,
  hasLegs = true,
} = {}) {
  const [words, format] = NAMINGS[naming];
  const parts = words.split(' ');
  const armature = new Group();
  let count = 0;

  function bone(part, sign, parent, at, size = [0.07, 0.07, 0.07]) {
    const node = new Bone();
    node.name = format(parts[part] ?? part, sign, count++);
    node.position.copy(at);
    node.rotation.set(twist * count, twist * count * 2.1, twist * count * 0.7);
    parent.attach(node);
    const box = new Mesh(new BoxGeometry());
    box.position.copy(at);
    box.scale.set(...size);
    node.attach(box);
    return node;
  }

  const at = (x, y, z = 0) => new Vector3(x, y, z);
  const hips = bone(0, 0, armature, at(0, 0.98), [0.26, 0.12, 0.18]);
  const chest = bone(2, 0, bone(1, 0, hips, at(0, 1.12), [0.24, 0.16, 0.18]), at(0, 1.32), [0.3, 0.24, 0.2]);
  const head = bone(4, 0, bone(3, 0, chest, at(0, 1.5)), at(0, 1.58));
  bone('Top', 0, head, at(0, 1.68), [0.18, 0.22, 0.2]);

  const [left, right] = [1, -1].map((sign) => {
    const shoulder = at(sign * 0.19, 1.44);
    const lowered = new Quaternion().setFromEuler(new Euler(0, 0, -sign * droop));
    const bent = lowered.clone().multiply(new Quaternion().setFromEuler(new Euler(0, -sign * bend, 0)));
    const elbowAt = at(sign * 0.28, 0)
      .applyQuaternion(lowered)
      .add(shoulder);
    const beyond = (out, ahead = 0) =>
      at(sign * out, 0, ahead)
        .applyQuaternion(bent)
        .add(elbowAt);
    const arm = bone(6, sign, bone(5, sign, chest, at(sign * 0.05, 1.44)), shoulder);
    const elbow = bone(7, sign, arm, elbowAt);
    const wrist = bone(8, sign, elbow, beyond(0.26), [0.04, 0.04, 0.04]);
    const fingers = { Thumb: [0.29, 0.05], Index: [0.35, 0.025], Middle: [0.355, 0], Ring: [0.35, -0.025] };
    const tips = Object.entries(hasFingers ? fingers : {}).map(([name, [out, ahead]]) => {
      const size = [0.016, 0.016, 0.016];
      const joint = (parent, index) => bone(name + (index + 1), sign, parent, beyond(out + index * 0.028, ahead), size);
      return [0, 1, 2, 3].reduce(joint, wrist);
    });
    if (!hasLegs) return { arm, elbow, wrist, tips };
    const knee = bone(10, sign, bone(9, sign, hips, at(sign * 0.09, 0.93)), at(sign * 0.09, 0.5));
    const foot = bone(11, sign, knee, at(sign * 0.09, 0.08));
    const toe = bone(12, sign, foot, at(sign * 0.09, 0.02, 0.13), [0.08, 0.04, 0.1]);
    return { arm, elbow, wrist, tips, knee, foot, toe };
  });
  armature.rotation.set(...turn);
  armature.scale.set(...scale);
  return { scene: new Group().add(armature), animations: [], head, left, right };
}

/** A rig as a .gltf and the .bin that it names. */
export function gltfOf({ scene }, binName = 'rig.bin') {
  const objects = [];
  scene.traverse((object) => objects.push(object));
  const corners = new BoxGeometry().toNonIndexed().getAttribute('position');
  const bin = Buffer.from(corners.array.buffer);
  const gltf = {
    asset: { version: '2.0' },
    scene: 0,
    scenes: [{ nodes: [0] }],
    nodes: objects.map((object) => ({
      name: object.name,
      translation: object.position.toArray(),
      rotation: object.quaternion.toArray(),
      scale: object.scale.toArray(),
      children: object.children.map((child) => objects.indexOf(child)),
      mesh: object.isMesh ? 0 : undefined,
    })),
    skins: [{ joints: objects.flatMap((object, index) => (object.isBone ? index : [])) }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 } }] }],
    accessors: [
      { bufferView: 0, componentType: 5126, type: 'VEC3', count: 36, min: [-0.5, -0.5, -0.5], max: [0.5, 0.5, 0.5] },
    ],
    bufferViews: [{ buffer: 0, byteLength: bin.length }],
    buffers: [{ uri: binName, byteLength: bin.length }],
  };
  return { gltf, bin };
}
