import type { Visit } from './listing.ts';
import type { PageRecord } from './reading.ts';

export type RecordWriter = ReturnType<typeof createRecordWriter>;

/** Notes the boxes that give a control its meaning, such as its row, card or dialog, as ranges of what was read. */
export function createRecordWriter() {
  const ITEMS = /^(tr|li|article|row|listitem|option|treeitem)$/;
  const SECTIONS =
    /^(dialog|alertdialog|section|fieldset|form|details|nav|navigation|aside|table|grid|group|region|tabpanel|menu|listbox|toolbar)$/;
  const MIN_PANE_PX = 450;
  const MIN_BESIDE_PX = 150;
  const SHAPE_DEPTH = 3;
  let records: PageRecord[] = [];
  let groups = new Map<Node | null, Map<string, number>>();
  let lastGroup = 0;

  /** Siblings made from one template begin with the same tags. Later classes are left out, as they vary with state. */
  function shapeOf(element: Element): string {
    let shape = '';
    let each: Element | null = element;
    for (let depth = 0; each && depth < SHAPE_DEPTH; depth++, each = each.firstElementChild) {
      shape += `${each.localName}.${depth < 2 ? (each.getAttribute('class')?.trimStart().split(' ', 1)[0] ?? '') : ''}>`;
    }
    return shape;
  }

  function groupOf({ parentNode }: Element, shape: string): number {
    const siblings = groups.get(parentNode) ?? new Map<string, number>();
    const group = siblings.get(shape) ?? ++lastGroup;
    groups.set(parentNode, siblings.set(shape, group));
    return group;
  }

  function isPane({ parentElement }: Element, { width, height }: DOMRect): boolean {
    return height >= MIN_PANE_PX && parentElement !== null && parentElement.clientWidth - width >= MIN_BESIDE_PX;
  }

  /** Call this after an element's content, which was `pieces` runs of text and controls. */
  function close({ element, rect, isRow }: Visit, start: number, end: number, pieces: number): void {
    if (pieces === 0 || element === document.body || element === document.documentElement) return;
    const tag = element.getAttribute('role') ?? element.localName;
    const kind =
      isRow || ITEMS.test(tag) ? 'item' : SECTIONS.test(tag) ? 'section' : isPane(element, rect) ? 'pane' : 'box';
    if (pieces < 2 && kind === 'box') return;
    records.push([start, end, kind, groupOf(element, kind === 'item' || kind === 'section' ? kind : shapeOf(element))]);
  }

  return {
    close,
    take(): PageRecord[] {
      const taken = records;
      [records, groups] = [[], new Map()];
      return taken;
    },
  };
}
