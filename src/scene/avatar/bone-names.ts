import type { Object3D } from 'three';

export type Side = 'left' | 'right';

/** A limb is three bones in a row. A rig may lack the last, or keep it elsewhere in its tree. */
export interface LimbBones {
  upper: Object3D;
  lower: Object3D;
  end?: Object3D;
}

export interface FoundBones {
  head?: Object3D;
  /** The left limb comes first. */
  arms?: [LimbBones, LimbBones];
  legs?: [LimbBones, LimbBones];
}

const HELPER = /^(ik|pole|target|twist|roll|end|nub|tip|top|mch|org|ctrl|tweak|share)$/;

// Each matches the end of a name, so any prefix will do. The first pattern that finds a bone wins.
const ARM = {
  upper: [/(upperarm|uparm|armupper|bicep)$/, /(?<!fore|lower|low)arm$/],
  lower: [/(forearm|lowerarm|lowarm|armlower)$/, /elbow$/],
  end: [/hand$/, /wrist$/],
};
const LEG = {
  upper: [/(upleg|upperleg|legupper|thigh)$/],
  lower: [/(lowerleg|lowleg|leglower|shin|calf|knee)$/, /(?<!up|upper)leg$/],
  end: [/ankle$/, /foot$/],
};

/** Splits a name into lower-case words without numbers: `mixamorig:LeftUpLeg` gives mixamorig, left, up, leg. */
export function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/([A-Z])([A-Z][a-z])/g, '$1 $2');
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

/** GLTFLoader strips dots and colons from names, and keeps the original here. */
export function nameOf(node: Object3D): string {
  return typeof node.userData.name === 'string' ? node.userData.name : node.name;
}

function describe(node: Object3D) {
  const words = wordsOf(nameOf(node)).flatMap((word) => word.split(/^(left|right)/));
  const has = (pattern: RegExp) => words.some((word) => pattern.test(word));
  const side = (has(/^(l|left)$/) && 'left') || (has(/^(r|right)$/) && 'right') || undefined;
  const part = words.filter((word) => !/^(l|r|left|right|joint|jnt|bone|bind|def|bend)$/.test(word)).join('');
  return { node, side, part: has(HELPER) ? '' : part };
}

/** Finds bones by the words that Mixamo, Rigify, VRM, Unreal, Biped and their like have in common. */
export function bonesByName(nodes: Object3D[]): FoundBones {
  const named = nodes.map(describe);

  function find(patterns: RegExp[], side?: Side): Object3D | undefined {
    return patterns.flatMap((pattern) => named.filter((each) => each.side === side && pattern.test(each.part)))[0]
      ?.node;
  }

  function limb(patterns: typeof ARM, side: Side): LimbBones | undefined {
    const lower = find(patterns.lower, side);
    const upper = find(patterns.upper, side) ?? lower?.parent;
    return lower && upper ? { upper, lower, end: find(patterns.end, side) } : undefined;
  }

  function pair(patterns: typeof ARM): [LimbBones, LimbBones] | undefined {
    const [left, right] = [limb(patterns, 'left'), limb(patterns, 'right')];
    return left && right && left.upper !== right.upper ? [left, right] : undefined;
  }

  return { head: find([/(?<!fore)head$/]), arms: pair(ARM), legs: pair(LEG) };
}
