import type { Box } from '../browser/page/reading.ts';
import type { GuestNode } from './link/requests.ts';

export const CELLS = /^(table cell|(table )?(column|row) header)$/;
/** The id of a row that the program itself does not have. */
const NO_ID = -1;

export interface Branch extends GuestNode {
  children: Branch[];
}

/** Nests the nodes, which come in reading order. */
export function treeOf(nodes: GuestNode[]): Branch[] {
  const tops: Branch[] = [];
  const path: Branch[] = [];
  for (const node of nodes) {
    const branch = { ...node, children: [] };
    while ((path.at(-1)?.depth ?? -1) >= node.depth) path.pop();
    const parent = path.at(-1);
    const isLooseCell = parent && /^(tree )?table$/.test(parent.role) && CELLS.test(node.role);
    (isLooseCell ? rowFor(branch, parent).children : (parent?.children ?? tops)).push(branch);
    path.push(branch);
  }
  return tops;
}

/** GTK's tables hold their cells directly, so cells at one height are given a row. */
function rowFor({ box: [, y, , height] }: Branch, table: Branch): Branch {
  const last = table.children.at(-1);
  if (last?.id === NO_ID && last.box[1] === y) return last;
  const box: Branch['box'] = [table.box[0], y, table.box[2], height];
  const row = { id: NO_ID, depth: table.depth, role: 'table row', name: '', states: [], box, children: [] };
  table.children.push(row);
  return row;
}

export function descendantsOf({ children }: Branch): Branch[] {
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

export function boxOf({ box: [x, y, width, height] }: Pick<GuestNode, 'box'>): Box {
  return { x, y, width, height };
}

export function overlap(a: Box | undefined, b: Box): Box | undefined {
  if (!a) return undefined;
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  const width = Math.min(a.x + a.width, b.x + b.width) - x;
  const height = Math.min(a.y + a.height, b.y + b.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}
