import type { Grids } from './grids.ts';
import type { Names } from './names.ts';
import type { Tree } from './tree.ts';

export type GuessedNames = ReturnType<typeof createGuessedNames>;

/** Names a control that its page left unnamed: by the words beside it, as a person would, or else by its markup. */
export function createGuessedNames(tree: Tree, names: Names, grids: Grids) {
  const MAX_LABEL_CHARS = 60;
  const FIELDS = 'input:not([type=hidden]), select, textarea';
  const DRAWN_LISTS = '[role=combobox], [class*=dropdown], [class*=select]';
  const FILLER = new Set(
    ' ui js fa fas far glyphicon dashicons bi mdi ic icon icons btn button widget corner all state default form control svg sm lg'.split(
      ' ',
    ),
  );
  /** A library marks its classes with a letter or two. */
  const PREFIX = /^(?!(x|up|ok|go|no|on|in|to|id|q)$)([a-z]{1,2}|icon\d+|selectable)$/;
  const PASSING_STATE = /hover|focus|active|selected|checked|dirty|touched|pristine|valid/;
  const ICON_CLASS = /(?:icons?|^fa|^bi|^mdi|^ic)[_-]+(.+)|([a-z]+)[_-]icon$/;
  /** Other classes name the parts of a library, and only words such as these in them say what a click does. */
  const PURPOSES = new Set(
    `add apply arrow attach back bell bookmark calendar cancel caret cart check chevron clear close collapse confirm copy
    decrease decrement delete dismiss down download drag drop dropdown edit expand export favorite favourite filter first
    forward fullscreen hamburger handle heart help hide home import increase increment info last left like lock menu
    maximize minimize minus more move mute next ok open pause pin play plus prev previous print redo refresh reload remove
    reply reset resize right run save search send settings share show sort spinner star stop submit switch toggle top trash undo
    up upload zoom`.split(/\s+/),
  );
  const ICON_PX = { least: 8, most: 64 };

  function labelIn(node: Node): string {
    return node instanceof Element ? names.seenTextOf(node) : node instanceof Text ? names.tidy(node.data) : '';
  }

  /** Returns the words next to a node on one side, unless another control is nearer to them. */
  function wordsBeside(start: Node, side: 'nextSibling' | 'previousSibling'): string | undefined {
    let node = start[side];
    for (let steps = 0; node && steps < 4 && !(node instanceof HTMLFormElement); steps++, node = node[side]) {
      if (node instanceof Element && !node.matches('br, svg, i, img, input[type=hidden]')) {
        const isPlain = node.matches('label, span, b, strong, div, p, dt') && !(node as HTMLLabelElement).control;
        if (!isPlain || node.querySelector(`${FIELDS}, button, a`)) return '';
      }
      const text = labelIn(node);
      if (text) return text.length <= MAX_LABEL_CHARS ? text : '';
    }
    return undefined;
  }

  /** A tick's words follow it, and a field's come before it. Either may be wrapped in boxes of its own. */
  function neighbourOf(element: Element, isTick: boolean): string {
    let start: Element | null = element;
    for (let depth = 0; start && depth < 3; depth++) {
      const words = wordsBeside(start, isTick ? 'nextSibling' : 'previousSibling');
      if (words !== undefined) return words;
      const before = isTick ? wordsBeside(start, 'previousSibling') : undefined;
      if (before !== undefined) return before;
      const parent: Element | null = tree.parentOf(start);
      start = parent?.matches('span, div, dd') ? parent : null;
    }
    return '';
  }

  /** A link that the next row has too, such as "Edit", says nothing about this one. */
  function labelOfCell(cell: Element, row: Element): string {
    const text = names.seenTextOf(cell);
    const other = (row.nextElementSibling ?? row.previousElementSibling)?.children[
      (cell as HTMLTableCellElement).cellIndex
    ];
    return cell.querySelector('a, button') && other && names.seenTextOf(other) === text ? '' : text;
  }

  /** Names a field in a table by the cell that begins its part of the row, and by its column if that is not enough. */
  function nameInRow(field: Element): string {
    const cell = field.closest('td, th');
    const row = cell?.parentElement;
    const table = row?.closest('table');
    if (!cell || !row || !table) return '';
    const slots = grids.slotsOf(row);
    const own = slots.findIndex((slot) => slot.cell === cell);
    const texts = slots.map((slot) =>
      slot.cell.querySelector(`${FIELDS}, ${DRAWN_LISTS}`) ? undefined : labelOfCell(slot.cell, row),
    );
    const isLabel = (text: string | undefined): boolean => text !== undefined && /\p{L}/u.test(text);
    const nearest = texts.slice(0, own).findLastIndex(isLabel);
    const start = nearest < 0 ? own : texts.slice(0, nearest).lastIndexOf(undefined) + 1;
    const isTick = field.matches('[type=checkbox], [type=radio]');
    const label = nearest < 0 && !isTick ? '' : (texts.slice(start).find(isLabel)?.slice(0, MAX_LABEL_CHARS) ?? '');
    const kind =
      field instanceof HTMLInputElement
        ? `input[type="${CSS.escape(field.type)}"]${field.type === 'text' ? ', input:not([type])' : ''}`
        : field.localName;
    if (label && row.querySelectorAll(kind).length === 1) return label;
    const headers = grids.headersOf(table, slots[own]?.column ?? 0).filter((header) => header !== cell);
    return names.tidy(`${label} ${headers.map(names.seenTextOf).join(' ')}`);
  }

  function toWords(hints: (string | null | undefined)[]): string {
    const tokens = hints.filter(
      (hint) => hint && /^[a-z][a-z_-]{1,40}\d{0,2}$/i.test(hint) && !PASSING_STATE.test(hint),
    );
    const words = tokens
      .flatMap(
        (token) =>
          token
            ?.replace(/([a-z])([A-Z])/g, '$1-$2')
            .toLowerCase()
            .split(/[_-]+(?!\d)/) ?? [],
      )
      .filter((word) => !FILLER.has(word) && !PREFIX.test(word));
    return [...new Set(words)].slice(0, 5).join(' ');
  }

  function purposeIn(classes: string[]): string {
    const words = classes.flatMap((name) => toWords([name]).split(' '));
    // A "collapser" collapses, and a "toggler" toggles.
    const stems = words.flatMap(
      (word) => [word, word.replace(/r$/, ''), word.replace(/er$/, '')].find((stem) => PURPOSES.has(stem)) ?? [],
    );
    return [...new Set(stems)].slice(0, 3).join(' ');
  }

  function fileOf(image: Element | null): string | undefined {
    const address = image?.getAttribute('src') ?? (image?.localName === 'use' ? image.getAttribute('href') : '');
    return address?.match(/^(?!data:).*?([\w-]+)(\.\w+)?(\?.*)?$/)?.at(1);
  }

  /** Only an icon's classes tend to say what it shows. Those of other things say how they are laid out. */
  function isIcon(element: Element): boolean {
    if (element.matches(`${FIELDS}, td, th`)) return false;
    const { width, height } = element.getBoundingClientRect();
    const isIconSized = Math.min(width, height) >= ICON_PX.least && Math.max(width, height) <= ICON_PX.most;
    return element.matches('button, a, [role=button]') || isIconSized;
  }

  /** Takes the most telling piece of markup. Generated names are left out, as they change. */
  function hintOf(element: Element): string {
    if (getComputedStyle(element).cursor.endsWith('-resize')) return 'resize';
    const identifiers = toWords([element.getAttribute('name')]) || toWords([element.id]);
    const isLarge = element.getBoundingClientRect().height > ICON_PX.most * 2;
    if (isLarge || (element.matches(`${FIELDS}, td, th`) && !element.firstElementChild)) return identifiers;
    const icon = element.querySelector('img, use, i, [class*=icon], [data-icon]');
    const classes = [element, icon].flatMap((each) => [...(each?.classList ?? [])]);
    return (
      toWords([element.getAttribute('data-action')]) ||
      toWords([icon?.getAttribute('data-icon'), ...classes.flatMap((name) => ICON_CLASS.exec(name)?.slice(1) ?? [])]) ||
      toWords([fileOf(element), fileOf(icon)]) ||
      identifiers ||
      (isIcon(element) ? purposeIn(classes) : '')
    );
  }

  /** A list that a library draws takes the label of the hidden `<select>` that it stands for. */
  function labelOfReplaced(widget: Element): string {
    let box: Element | null = widget;
    for (let depth = 0; box && depth < 4 && !box.previousElementSibling; depth++) box = box.parentElement;
    const select = box?.previousElementSibling;
    if (!(select instanceof HTMLSelectElement) || select.offsetWidth > 1) return '';
    return names.nameOf(select, 'combobox') || neighbourOf(select, false);
  }

  function wordsFor(element: Element, role: string, isTick: boolean): string {
    if (element.matches(FIELDS)) return neighbourOf(element, isTick) || nameInRow(element);
    if (role === 'combobox') return labelOfReplaced(element) || neighbourOf(element, false);
    return isTick || role === 'textbox' || role === 'slider' ? neighbourOf(element, isTick) : '';
  }

  /** Returns the label above a field, when the page has not tied the two together. It says more than a placeholder. */
  function looseLabelOf(field: Element): string {
    let box: Element | null = field;
    for (let depth = 0; box && depth < 2 && !box.previousElementSibling; depth++) box = box.parentElement;
    const label = box?.previousElementSibling;
    return label instanceof HTMLLabelElement && !label.control ? names.seenTextOf(label) : '';
  }

  return { wordsFor, looseLabelOf, hintOf };
}
