import type { Names } from './names.ts';
import type { Tree } from './tree.ts';

export type Successors = ReturnType<typeof createSuccessors>;

/** Finds a control again after the page has answered an input by drawing it anew. */
export function createSuccessors(tree: Tree, names: Names) {
  const MAX_REMEMBERED = 64;
  const MAX_RECORD_CHARS = 300;
  const MAX_RECORD_DEPTH = 6;
  const remembered = new Map<number, { element: Element; name: string; record: string; path: number[] }>();

  function nameOf(element: Element): string {
    return names.ariaNameOf(element) || names.labelsOf(element).map(names.textOf).join(' ');
  }

  /** Returns the words of the control's row or card. Digits are left out, because totals change with the input. */
  function recordOf(element: Element, maxChars = MAX_RECORD_CHARS): string {
    let around = tree.parentOf(element);
    for (let depth = 0; around && depth < MAX_RECORD_DEPTH; depth++, around = tree.parentOf(around)) {
      const words = around.textContent.replace(element.textContent, '').trim().slice(0, maxChars);
      const letters = words.replace(/\P{L}/gu, '');
      if (letters.length > 1) return letters;
    }
    return '';
  }

  function pathOf(element: Element): number[] {
    const path: number[] = [];
    for (let each: Element | null = element; each; each = tree.parentOf(each)) {
      let index = 0;
      for (let before = each.previousElementSibling; before; before = before.previousElementSibling) index += 1;
      path.push(index);
    }
    return path;
  }

  function remember(element: Element): void {
    const id = tree.idOf(element);
    remembered.delete(id);
    remembered.set(id, { element, name: nameOf(element), record: recordOf(element), path: pathOf(element) });
    const [oldest = 0] = remembered.keys();
    if (remembered.size > MAX_REMEMBERED) remembered.delete(oldest);
  }

  /** Whether the control is still in its record. A message may have been added to that. */
  function isInSameRecord(id: number, element: Element): boolean {
    const [before, now] = [remembered.get(id)?.record ?? '', recordOf(element, MAX_RECORD_CHARS * 10)];
    return now.includes(before);
  }

  /** Returns the element itself while it is on the page, and then the one that has taken its place, if that is clear. */
  function current(id: number): Element | undefined {
    const known = remembered.get(id);
    const own = tree.byId(id);
    if (own || !known) return own;
    const { element, name, path } = known;
    names.forgetLabels();
    const isTwin = (each: Element): boolean =>
      each.localName === element.localName &&
      ['type', 'role', 'name', 'placeholder'].every((key) => each.getAttribute(key) === element.getAttribute(key)) &&
      nameOf(each) === name;
    const twins = [...tree.everyElement()].filter(isTwin);
    const inPlace = twins.filter((each) => String(pathOf(each)) === String(path));
    const inRecord = twins.filter((each) => isInSameRecord(id, each));
    const withId = twins.filter((each) => each.id !== '' && each.id === element.id);
    const hasOwnName = name !== '' || element.hasAttribute('name') || element.hasAttribute('placeholder');
    const guesses = [inRecord.filter((each) => inPlace.includes(each)), inRecord, withId, hasOwnName ? twins : []];
    const [found] = guesses.find(({ length }) => length === 1) ?? [];
    if (found) remember(found);
    return found;
  }

  return {
    remember,
    current,
    isInSameRecord,
    /** Returns the element even if it has left the page. */
    original: (id: number): Element | undefined => remembered.get(id)?.element,
  };
}
