import type { Fields } from './fields.ts';
import type { Names } from './names.ts';
import type { Choice, DrawnList, ListOption } from './reading.ts';
import type { Successors } from './successors.ts';
import type { Tree } from './tree.ts';

/** Finds the options of a list that a page draws itself, with or without ARIA, and tells whether one was chosen. */
export function createDrawnLists(tree: Tree, names: Names, fields: Fields, successors: Successors) {
  const OPTIONS = '[role=option], [role^=menuitem], [role=treeitem]';
  const OPENERS = '[role=combobox], [aria-haspopup]';
  const ROWS = 'li, a, button, label, [data-value]';
  const CHOSEN = /(^|[\s_-])(selected|checked|chosen)(\s|$)/i;
  const MAX_OPTIONS = 5000;
  const MAX_OPTION_PARTS = 3;
  const MAX_WIDGET_DEPTH = 4;
  /** What was on the page before the list was opened. */
  let closed = { shown: new WeakSet<Element>(), texts: new Set<string>(), count: 0, widget: '', page: '' };
  let open = { options: [] as Element[], labels: [] as string[], page: '' };

  function isShown(element: Element): boolean {
    if (!element.checkVisibility({ visibilityProperty: true })) return false;
    const isFolded = (each: Element): boolean =>
      each.clientHeight === 0 && !each.matches('html, body') && getComputedStyle(each).overflowY !== 'visible';
    const isGhost =
      !element.checkVisibility({ opacityProperty: true }) && getComputedStyle(element).pointerEvents === 'none';
    // Text for screen readers, such as the count of results, lies in a box of one pixel.
    return element.getBoundingClientRect().height > 1 && !isGhost && !tree.closest(element, isFolded);
  }

  function ownTextOf(element: Element): string {
    return names.tidy([...element.childNodes].map((node) => (node instanceof Text ? node.data : '')).join(''));
  }

  function isFloating(element: Element): boolean {
    return /absolute|fixed/.test(getComputedStyle(element).position);
  }

  /** Some controls mark what they show as chosen as options too, beside the floating list of the real ones. */
  function isChip(option: Element): boolean {
    const control = option.parentElement?.closest('[aria-expanded]');
    if (!control || !option.matches('[role=option]')) return false;
    const floats = (inner: Element): boolean =>
      tree.closest(inner, (each) => each === control || isFloating(each)) !== control;
    return !floats(option) && [...control.querySelectorAll('[role=listbox]')].some(floats);
  }

  function isOffered(option: Element): boolean {
    return isShown(option) && !isChip(option);
  }

  function isCandidate(element: Element): boolean {
    return element.matches(`${OPTIONS}, input`) || (!names.isUnread(element) && ownTextOf(element) !== '');
  }

  /** Returns what a page that has not changed would show again. */
  function pageState(): string {
    const values = [...document.querySelectorAll<HTMLInputElement>('input, select')].map((each) => [
      each.value,
      each.checked,
    ]);
    // biome-ignore lint/performance/useDomNodeTextContent: a list that is hidden again must not count
    return JSON.stringify([location.href, document.title, document.body?.innerText, values]);
  }

  /** Returns the control with what is drawn around it, such as chips, as far as no other field is included. */
  function widgetOf(control: Element): Element {
    let widget = control;
    for (let depth = 0; depth < MAX_WIDGET_DEPTH; depth++) {
      const outer = tree.parentOf(widget);
      if (!outer || outer === document.body) break;
      const others = [...outer.querySelectorAll('input, select, [role=combobox]')].filter(
        (each) => !widget.contains(each),
      );
      const isTall = outer.getBoundingClientRect().height > control.getBoundingClientRect().height * 2 + 60;
      if (isTall || others.some((each) => each.checkVisibility({ opacityProperty: true }) && isShown(each))) break;
      widget = outer;
    }
    return widget;
  }

  /** Returns the texts that the control shows, apart from its options. */
  function textsOf(control: Element): string[] {
    const widget = widgetOf(control);
    const parts = [
      widget,
      ...tree.everyElement(widget),
      ...tree.everyElement(tree.shadowOf(widget) ?? new DocumentFragment()),
    ];
    const options = new Set(open.options);
    const outside = parts.filter(
      (each) => !tree.closest(each, (around) => options.has(around) || (around.matches(OPTIONS) && !isChip(around))),
    );
    const texts = outside
      .filter(isShown)
      .map((each) => (each instanceof HTMLInputElement ? each.value : ownTextOf(each)));
    return texts.filter(Boolean);
  }

  /** Returns the list that the page draws in place of a hidden `<select>`: around it, or straight after it. */
  function drawnListFor(id: number): number | undefined {
    const select = tree.byId(id);
    if (!(select instanceof HTMLSelectElement)) return undefined;
    const around = select.parentElement?.closest('[role=combobox], [aria-haspopup=listbox], [aria-haspopup=true]');
    if (around?.querySelectorAll('select').length === 1) return tree.idOf(around);
    const next = select.nextElementSibling;
    if (!next || !isShown(next) || next.matches('select, label, :has(select)')) return undefined;
    const label = names.tidy(select.selectedOptions[0]?.label ?? '');
    const isList = next.matches(`${OPENERS}, :has(${OPENERS})`) || (label !== '' && names.textOf(next).includes(label));
    return isList ? tree.idOf(next) : undefined;
  }

  /** Returns what to click to open a list. The chosen label or the prompt often lies over the control's own input. */
  function openerOf(id: number): number {
    const control = tree.byId(id);
    if (!(control instanceof HTMLInputElement)) return id;
    const { x, y, width, height } = control.getBoundingClientRect();
    const hit = tree.elementAt(x + width / 2, y + height / 2);
    if (!hit || hit === control || hit.closest('a[href], button, [role=button]')) return id;
    const box = tree.closest(hit, (each) => tree.contains(each, control));
    return box && tree.contains(widgetOf(control), box) ? tree.idOf(hit) : id;
  }

  function noteList(id: number): void {
    const control = successors.current(id);
    const shown = [...tree.everyElement()].filter((each) => isCandidate(each) && isShown(each));
    open = { options: [], labels: [], page: '' };
    if (control) successors.remember(control);
    const widget = control ? textsOf(control).join('\n') : '';
    closed = {
      shown: new WeakSet(shown),
      texts: new Set(shown.map(placedTextOf)),
      count: shown.length,
      widget,
      page: pageState(),
    };
  }

  /** A page may draw everything anew when it opens a list, and what is still in its place is no option. */
  function placedTextOf(element: Element): string {
    const { x, y } = element.getBoundingClientRect();
    return `${Math.round(x + scrollX)} ${Math.round(y + scrollY)} ${ownTextOf(element)}`;
  }

  function isFresh(element: Element): boolean {
    return (
      !closed.shown.has(element) && isCandidate(element) && isShown(element) && !closed.texts.has(placedTextOf(element))
    );
  }

  function declaredOptionsOf(control: Element): Element[] {
    const root = control.getRootNode() as Document | ShadowRoot;
    const owners = [control, ...control.querySelectorAll('[aria-controls], [aria-owns]')];
    const ids = owners.flatMap((each) =>
      `${each.getAttribute('aria-controls')} ${each.getAttribute('aria-owns')}`.split(/\s+/),
    );
    const boxes = [control, ...ids.flatMap((each) => root.getElementById(each) ?? [])];
    const own = boxes.flatMap((box) => [...box.querySelectorAll(OPTIONS)]).filter(isOffered);
    if (own.length > 0 || control.getAttribute('aria-expanded') !== 'true') return own;
    const beside = boxes.slice(1).flatMap((box) => rowsBeside(box, control));
    if (beside.length > 0) return beside;
    // An open control that does not name its list has the first one after it.
    const isAfter = (each: Element): boolean =>
      Boolean(control.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING);
    const list = [...root.querySelectorAll('[role=listbox], [role=menu]')].find(
      (each) => isAfter(each) && isShown(each),
    );
    return [...(list?.querySelectorAll(OPTIONS) ?? [])].filter(isOffered);
  }

  /** The list that a control names may be a copy for screen readers, in the popup that holds the rows which are seen. */
  function rowsBeside(named: Element, control: Element): Element[] {
    const popup = named.querySelector(OPTIONS) ? tree.closest(tree.parentOf(named), isFloating) : undefined;
    if (!popup || tree.contains(popup, control)) return [];
    const texts = [...tree.everyElement(popup)].filter((each) => ownTextOf(each) !== '' && isShown(each));
    return texts.map((text) => {
      const row = text.closest('[aria-selected], [title]');
      return row && popup.contains(row) ? row : text;
    });
  }

  /** Returns the rows of a plain list that is pointed at itself, where a click to open it would choose one. */
  function ownRowsOf(control: Element): Element[] {
    if (control.matches('button, [aria-expanded], [aria-haspopup]')) return [];
    const isRow = (each: Element, first: Element): boolean =>
      each.localName === first.localName && each.classList[0] === first.classList[0];
    for (const box of [control, ...tree.everyElement(control)]) {
      const rows = [...box.children].filter((each) => names.tidy(each.textContent) !== '' && isShown(each));
      const [first, second] = rows;
      if (!first || !second || !rows.every((each) => isRow(each, first))) continue;
      // Two bare boxes are more likely a caption and a value.
      if (rows.length === 2 && first.localName !== 'li' && first.classList.length === 0) continue;
      if (second.getBoundingClientRect().top >= first.getBoundingClientRect().bottom - 1) return rows;
    }
    return [];
  }

  function rowOf(text: Element): Element {
    const isNew = (each: Element): boolean => ![...each.querySelectorAll('*')].some((inner) => closed.shown.has(inner));
    const row = text.closest(ROWS);
    if (row && isNew(row)) return row;
    const block = tree.closest(text, (each) => !getComputedStyle(each).display.startsWith('inline')) ?? text;
    const isOneRow = isNew(block) && (ownTextOf(block) !== '' || block.childElementCount === 1);
    const line = isOneRow ? block : text;
    const card = tree.closest(tree.parentOf(line), (each) => each.childElementCount > 1);
    return card && isNew(tree.parentOf(card) ?? card) && isOneOption(card) ? card : line;
  }

  /** An option may have several lines, such as a name and an address. The options of a list look alike, and these do not. */
  function isOneOption(box: Element): boolean {
    if (box.childElementCount > MAX_OPTION_PARTS) return false;
    const lookOf = (each: Element): string => {
      const { font, color } = getComputedStyle(each);
      return `${each.localName} ${font} ${color}`;
    };
    const isTwin = (other: Element | null): boolean =>
      other?.localName === box.localName && other.classList[0] === box.classList[0];
    const looks = [...box.children].map(lookOf);
    const hasTwin = isTwin(box.previousElementSibling) || isTwin(box.nextElementSibling);
    return hasTwin && (new Set(looks).size === looks.length || box.hasAttribute('onclick'));
  }

  function isMarked(option: Element): boolean {
    const isSaid = option.matches('[aria-selected=true], [aria-checked=true], :has(:checked)');
    return isSaid || CHOSEN.test(option.getAttribute('class') ?? '');
  }

  function describe(option: Element): ListOption {
    const isDisabled = fields.isDisabled(option) || /(^|[\s_-])disabled(\s|$)/.test(option.getAttribute('class') ?? '');
    const takesMany = option.matches(
      '[aria-multiselectable=true] *, [role=menuitemcheckbox], :has([type=checkbox], [role=img][aria-label=check])',
    );
    return {
      id: tree.idOf(option),
      label: names.ariaNameOf(option) || names.textOf(option),
      value: option.getAttribute('data-value') ?? undefined,
      isDisabled,
      isTicked: takesMany && isMarked(option),
    };
  }

  /** A list that takes several options may stop offering those that are chosen, and show them only as chips. */
  function withdrawnOptionsOf(control: Element, offered: ListOption[]): ListOption[] {
    const drawn = tree.closest(control, (each) => each.previousElementSibling?.matches('select[multiple]') ?? false);
    const select = drawn?.previousElementSibling ?? control.querySelector('select[multiple]');
    const listId = select && drawnListFor(tree.idOf(select));
    const isOwn = listId && fields.describe(select).isHidden && tree.contains(tree.byId(listId) ?? select, control);
    const kept = isOwn ? fields.api.optionsOf(tree.idOf(select)).filter(({ isTicked }) => isTicked) : [];
    const chips = control.querySelector('[aria-multiselectable=true]') ? [...control.querySelectorAll(OPTIONS)] : [];
    const chosen = kept.length > 0 ? kept : chips.filter(isChip).map((chip) => ({ ...describe(chip), isTicked: true }));
    const labels = new Set(offered.map(({ label }) => label));
    return chosen.filter(({ label }) => !labels.has(label));
  }

  /** Returns the options that are shown now, and the box in which the list can be searched. */
  function readList(id: number): DrawnList {
    const control = successors.current(id);
    const fresh = [...tree.everyElement()].filter((each) => isFresh(each) && !tree.closest(each, isChip));
    const texts = fresh.filter(
      (each) => !each.matches('input') && !each.closest('[aria-live], [role=status], [role=alert]'),
    );
    const finders = [
      () => (control ? declaredOptionsOf(control) : []),
      () => fresh.filter((each) => each.matches(OPTIONS)),
      () => texts.map(rowOf),
      () => (control ? ownRowsOf(control) : []),
    ];
    const found = finders.reduce((earlier: Element[], find) => (earlier.length > 0 ? earlier : find()), []);
    open.options = [...new Set(found)].slice(0, MAX_OPTIONS);
    const options = open.options.map(describe);
    if (control && options.length > 0) options.push(...withdrawnOptionsOf(control, options));
    open.labels = [...new Set([...open.labels, ...options.map(({ label }) => label)])];
    const own = control ? [control, ...control.querySelectorAll('input')].filter(isShown) : [];
    const isSearchBox = (each: Element): boolean =>
      fields.kindOf(each) === 'line' && !fields.obstacleTo(each) && !fields.isPassword(each);
    const search = [...fresh, ...own].find(isSearchBox);
    return { options, search: search && fields.describe(search), searched: search && fields.contentOf(search) };
  }

  /** Moves a long list on by one boxful, or back to its start. Some lists draw only the rows that are in sight. */
  function scrollList(to: 'start' | 'next'): boolean {
    // A list that draws its own scroll bar hides its overflow.
    const scrolls = (each: Element): boolean =>
      each.scrollHeight > each.clientHeight * 1.2 && /auto|scroll|hidden/.test(getComputedStyle(each).overflowY);
    const [first, last] = [open.options[0], open.options.at(-1)];
    const box = tree.closest(first ?? null, scrolls);
    if (!box || !first || !last || box === document.documentElement) return false;
    const drawnPx = last.getBoundingClientRect().bottom - first.getBoundingClientRect().top;
    const holdsOnlyList = ![...box.querySelectorAll('*')].some(
      (each) => closed.shown.has(each) && !open.options.some((option) => option.contains(each)),
    );
    if (!holdsOnlyList || drawnPx > box.scrollHeight - box.clientHeight / 2) return false;
    const before = box.scrollTop;
    box.scrollTo({ top: to === 'start' ? 0 : before + box.clientHeight, behavior: 'instant' });
    return box.scrollTop !== before;
  }

  function noteChoice(): void {
    open.page = pageState();
  }

  function isListInTheWay(id: number): boolean {
    const control = successors.current(id);
    if (control?.getAttribute('aria-expanded') !== 'true' || !open.options.some(isShown)) return false;
    const corner = tree.elementAt(innerWidth - 20, innerHeight - 20);
    const backdrop = tree.closest(corner, (each) => getComputedStyle(each).position === 'fixed');
    return backdrop !== undefined && !tree.contains(tree.parentOf(backdrop) ?? backdrop, control);
  }

  /** `searched` is what we typed into the control, which proves nothing while the list is still open. */
  function checkChoice(id: number, { id: optionId, label }: ListOption, searched: string | null): Choice {
    const [control, option] = [successors.current(id), tree.byId(optionId)];
    if (!control || (option && isMarked(option)) || option?.matches('[role=menuitem], a[href]')) return 'shown';
    const isStillOpen = option !== undefined && isShown(option);
    const inputs = [control, ...widgetOf(control).querySelectorAll('input')];
    const isSearching = isStillOpen && inputs.some((each) => fields.contentOf(each) === searched);
    const texts = textsOf(control).filter((text) => !(isSearching && text === searched));
    const labels = open.labels.toSorted((one, other) => other.length - one.length);
    // The longest label that fits is the one that is shown: "Guinea-Bissau" is not "Guinea".
    const shown = [...texts, texts.join(' ')].map((text) => labels.find((each) => each !== '' && text.includes(each)));
    if (shown.includes(label)) return 'shown';
    const hasWidgetChanged = texts.join('\n') !== closed.widget;
    const fresh = texts.filter((text) => !closed.widget.split('\n').includes(text));
    if (fresh.some((text) => text !== searched && text.length > 1 && label.includes(text))) return 'shown';
    if (shown.some(Boolean)) return 'other';
    return hasWidgetChanged || ![closed.page, open.page].includes(pageState()) ? 'unclear' : 'ignored';
  }

  return {
    drawnListFor,
    openerOf,
    noteList,
    readList,
    scrollList,
    noteChoice,
    checkChoice,
    isListInTheWay,
    hasListClosed: (): boolean =>
      [...tree.everyElement()].filter((each) => isCandidate(each) && isShown(each)).length < closed.count,
  };
}
