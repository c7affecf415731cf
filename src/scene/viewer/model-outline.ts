export const MODEL_LIMITS = {
  bytes: 50_000_000,
  files: 200,
  nodes: 5000,
  triangles: 1_000_000,
  /** This counts the elements that accessors declare, which bounds what compressed data may unpack to. */
  elements: 50_000_000,
  texturePixels: 8192,
  timeoutMs: 60_000,
} as const;

/** This part of a glTF's JSON is read before anything is decoded. */
export interface ModelOutline {
  asset?: { version?: string };
  accessors?: { count?: number }[];
  buffers?: { uri?: string }[];
  images?: { uri?: string }[];
  nodes?: { mesh?: number; children?: number[] }[];
  meshes?: { primitives?: { indices?: number; attributes?: { POSITION?: number } }[] }[];
}

const GLB_MAGIC = 0x46546c67;
const GLB_JSON_AT = 20;

/** Reads a GLB's or glTF's JSON, and refuses a model that is none, or is too large to show. */
export function parseOutline(bytes: ArrayBuffer): ModelOutline {
  const outline = parse(bytes);
  if (!String(outline?.asset?.version).startsWith('2')) throw new Error('It is not a glTF 2.0 or GLB file.');
  const { nodes = [], meshes = [], accessors = [] } = outline as ModelOutline;
  checkLimit(nodes.length, 'nodes');
  checkTree(nodes);
  const corners = nodes
    .flatMap((node) => meshes[node.mesh ?? -1]?.primitives ?? [])
    .map(({ indices, attributes }) => accessors[indices ?? attributes?.POSITION ?? -1]?.count ?? 0);
  checkLimit(Math.floor(sum(corners) / 3), 'triangles');
  checkLimit(sum(accessors.map(({ count = 0 }) => count)), 'elements');
  return outline as ModelOutline;
}

export function checkLimit(count: number, limit: 'nodes' | 'triangles' | 'elements' | 'files'): void {
  if (count <= MODEL_LIMITS[limit]) return;
  const [has, most] = [count, MODEL_LIMITS[limit]].map((number) => number.toLocaleString('en'));
  throw new Error(`It has ${has} ${limit}, and the limit is ${most}.`);
}

function parse(bytes: ArrayBuffer): ModelOutline | undefined {
  const view = new DataView(bytes);
  const isGlb = bytes.byteLength >= GLB_JSON_AT && view.getUint32(0, true) === GLB_MAGIC;
  if (isGlb && view.getUint32(8, true) > bytes.byteLength) throw new Error('The file is cut short.');
  const json = isGlb ? bytes.slice(GLB_JSON_AT, GLB_JSON_AT + view.getUint32(12, true)) : bytes;
  try {
    return JSON.parse(new TextDecoder().decode(json));
  } catch {
    // The caller says that this is no glTF file.
    return undefined;
  }
}

/** GLTFLoader never finishes with a node that is its own ancestor. */
function checkTree(nodes: NonNullable<ModelOutline['nodes']>): void {
  const children = nodes.flatMap((node) => node.children ?? []);
  const hasParent = new Set(children);
  const reached = new Set([...nodes.keys()].filter((index) => !hasParent.has(index)));
  for (const index of reached) for (const child of nodes[index]?.children ?? []) reached.add(child);
  if (hasParent.size < children.length || reached.size !== nodes.length) throw new Error('Its nodes form no tree.');
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
