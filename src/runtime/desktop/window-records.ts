import { type Branch, descendantsOf } from './window-tree.ts';

export const ITEMS = /^(table row|list item|tree item|article|page tab)$/;
/** All of the words in one of these are about its controls. */
const GROUPS = /^(dialog|alert|file chooser|notification|form|panel|grouping|paragraph|label)$/;
/** Every control of a long list asks the same of its box, which is therefore searched only once. */
const holders = new WeakMap<Branch, Map<string, Branch[]>>();

/**
 * Yields the texts of the rows, cards, dialogs and sections that hold a control, innermost first. The words of one
 * row or card are never lent to another, since `within` would then find the wrong row's button.
 */
export function* recordsOf(control: Branch, ancestors: Branch[]): Generator<string> {
  const path = new Set([...ancestors, control]);
  const textOf = (branches: Branch[]): string =>
    branches
      .flatMap((branch) => wordsOf(branch, path))
      .join('\n')
      .trim();
  let inner = control;
  for (const box of ancestors.toReversed()) {
    const twins = childrenHolding(box, control);
    const isInItem = ITEMS.test(inner.role);
    const card = !isInItem && twins.length > 1 ? findCard(box.children, twins, inner) : undefined;
    yield textOf(card ?? findHeading(box.children, twins, inner));
    const isWhole = ITEMS.test(box.role) || (twins.length === 1 && (GROUPS.test(box.role) || isOwnBox(box, inner)));
    yield isWhole ? textOf([box]) : box.name.trim();
    if (box.role === 'document web') break;
    inner = box;
  }
}

/** Returns the children of a box that are or hold the control, or another of its role and name. */
function childrenHolding(box: Branch, control: Branch): Branch[] {
  const keyOf = ({ role, name }: Branch): string => `${role}\n${name}`;
  let byKey = holders.get(box);
  if (!byKey) {
    byKey = new Map();
    for (const child of box.children) {
      for (const key of new Set([child, ...descendantsOf(child)].map(keyOf))) {
        if (!byKey.get(key)?.push(child)) byKey.set(key, [child]);
      }
    }
    holders.set(box, byKey);
  }
  return byKey.get(keyOf(control)) ?? [];
}

/** The words of a branch, without those of the rows and list items in it that are not on the path. */
function wordsOf(branch: Branch, path: Set<Branch>): string[] {
  if (ITEMS.test(branch.role) && !path.has(branch)) return [];
  // A row or a page may be named after all that is in it.
  const name = /^(table row|document web)$/.test(branch.role) ? '' : branch.name;
  const value = branch.role === 'password text' ? '' : (branch.text ?? '');
  return [name, value, ...branch.children.flatMap((child) => wordsOf(child, path))].filter((words) => words.trim());
}

/** Whether a plain box holds one line or card, and not several that the tree has run together. */
function isOwnBox(box: Branch, inner: Branch): boolean {
  return box.role === 'section' && box.children.every((child) => child === inner || child.role !== 'section');
}

/**
 * Chromium leaves plain boxes out of its tree, so the parts of several cards become siblings. They are cut apart again
 * only if exactly one way of cutting gives cards that are all alike, with their words first. Words that come after a
 * button may be the next card's.
 */
function findCard(siblings: Branch[], twins: Branch[], own: Branch): Branch[] | undefined {
  const [first = 0, second = first] = twins.slice(0, 2).map((twin) => siblings.indexOf(twin));
  const size = second - first;
  if (twins.some((twin, index) => twin !== siblings[first + size * index])) return undefined;
  const isAlike = (one: Branch, other: Branch | undefined): boolean =>
    one.role === other?.role && one.children[0]?.role === other.children[0]?.role;
  const fits = (lead: number): boolean => {
    const [start, end] = [first - lead, first - lead + size * twins.length];
    if (start < 0 || end > siblings.length) return false;
    return siblings.slice(start + size, end).every((each, index) => isAlike(each, siblings[start + index]));
  };
  const [lead, other] = Array.from({ length: size }, (_, index) => index).filter(fits);
  if (lead === undefined || other !== undefined || (lead === 0 && size > 1)) return undefined;
  const start = siblings.indexOf(own) - lead;
  const card = siblings.slice(start, start + size);
  return card.slice(lead + 1).every(holdsControl) ? card : undefined;
}

function holdsControl({ states, children }: Branch): boolean {
  return states.includes('focusable') || children.some(holdsControl);
}

/**
 * The heading above a branch, if those above its twins are of the same rank. Where they are not, each card may have its
 * title below its button.
 */
function findHeading(siblings: Branch[], twins: Branch[], own: Branch): Branch[] {
  const headingOf = (branch: Branch): Branch | undefined =>
    siblings.slice(0, siblings.indexOf(branch)).findLast(({ role }) => role === 'heading');
  const heading = headingOf(own);
  const isSameRank = (twin: Branch | undefined): boolean => !twin || headingOf(twin)?.level === heading?.level;
  return heading && isSameRank(twins[0]) && isSameRank(twins.at(-1)) ? [heading] : [];
}
