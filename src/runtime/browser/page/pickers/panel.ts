export type Panel = ReturnType<typeof createPanel>;

/** What a picker is given to draw itself, and to answer with. */
export interface Picking {
  field: HTMLInputElement;
  /** Gives the field a value, and tells the page as the browser would. */
  set(value: string): void;
  redraw(): void;
  close(): void;
}

export interface Picker {
  draw(): HTMLElement[];
  /** Returns whether it has used the key. */
  press?(key: string): boolean;
}

interface Choice {
  name?: string;
  isChosen?: boolean;
  isDisabled?: boolean;
}

/**
 * The box in which a picker is drawn, above the page and beside its field. The page hears nothing of the input that goes
 * to it, as with the browser's own pickers: a menu that holds the field would take a click for one outside, and close.
 */
export function createPanel() {
  const STYLE = `
    :host { all: initial !important; display: contents !important }
    [popover] { inset: auto; margin: 0; padding: 6px; box-sizing: border-box; max-width: 100vw; max-height: 100vh;
      flex-wrap: wrap; gap: 6px 12px; overflow: auto; overscroll-behavior: contain; user-select: none;
      font: 13px sans-serif; color: #111; background: #fff; border: 1px solid #888; border-radius: 6px;
      box-shadow: 0 3px 12px #0005 }
    :popover-open { display: flex }
    section { display: grid; gap: 1px; align-content: start; align-items: center }
    b, small { text-align: center; padding: 3px 0 }
    small { color: #555 }
    button { font: inherit; color: inherit; min-width: 28px; min-height: 26px; padding: 0 4px; border: 0;
      border-radius: 4px; background: none }
    button:hover { background: #dbe7fb }
    button[aria-pressed=true] { color: #fff; background: #0b57d0 }
    button:disabled { color: #aaa; background: none; pointer-events: none }
    .times button { min-height: 22px }
    .beside { color: #666 }
    .suggestions { flex: 1; max-height: 270px; overflow: auto }
    .suggestions button { text-align: start }
    .swatch { border: 1px solid #0003 }
    input { font: inherit; width: 100%; margin: 3px 0; box-sizing: border-box }`;
  const HIDDEN_EVENTS = `pointerdown pointerup pointermove pointerover pointerout mousedown mouseup mousemove mouseover
    mouseout click dblclick auxclick contextmenu touchstart touchend keydown keyup keypress beforeinput input paste
    focus blur focusin focusout`.split(/\s+/);
  const handlers = new WeakMap<Element, () => void>();
  let shown: { host: HTMLElement; root: ShadowRoot; box: HTMLElement } | undefined;

  function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
  }

  function button(text: string, choose: () => void, { name, isChosen, isDisabled = false }: Choice = {}): HTMLElement {
    const element = Object.assign(make('button', text), { type: 'button', disabled: isDisabled, tabIndex: -1 });
    if (name) element.ariaLabel = name;
    if (isChosen) element.ariaPressed = 'true';
    if (!isDisabled) handlers.set(element, choose);
    return element;
  }

  function input(
    name: string,
    attributes: { type?: string; max?: string; maxLength?: number },
    change: (value: string) => void,
  ) {
    const element = Object.assign(make('input'), { ariaLabel: name }, attributes);
    handlers.set(element, () => change(element.value));
    return element;
  }

  function grid(columns: number, ...cells: HTMLElement[]): HTMLElement {
    const section = make('section', ...cells);
    section.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
    return section;
  }

  function spanning(columns: number, element: HTMLElement): HTMLElement {
    element.style.gridColumn = `span ${columns}`;
    return element;
  }

  /** Everything outside a modal dialog is inert, and a click outside a popover closes it. */
  function layerOf(field: Element): Element {
    const layer = field.closest('dialog[open], :popover-open');
    const root = field.getRootNode();
    if (layer) return layer;
    if (root instanceof ShadowRoot) return layerOf(root.host);
    return document.querySelector('dialog:modal') ?? document.documentElement;
  }

  function open(field: Element) {
    const host = document.createElement('field-picker');
    const root = host.attachShadow({ mode: 'open' });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
    const box = Object.assign(make('div'), { popover: 'manual', role: 'dialog', ariaLabel: 'Picker' });
    root.append(box);
    layerOf(field).append(host);
    box.showPopover();
    return { host, root, box };
  }

  /** A field that its page hides has no place of its own, so its picker goes to the middle. */
  function place(field: Element): void {
    if (!shown) return;
    const [at, { width, height }] = [field.getBoundingClientRect(), shown.box.getBoundingClientRect()];
    const { clientWidth } = document.documentElement;
    const besideField = at.bottom + height > innerHeight && at.top >= height ? at.top - height : at.bottom;
    const isHidden = field.getClientRects().length === 0;
    const [left, top] = isHidden ? [(clientWidth - width) / 2, (innerHeight - height) / 2] : [at.left, besideField];
    shown.box.style.left = `${Math.max(0, Math.min(left, clientWidth - width))}px`;
    shown.box.style.top = `${Math.max(0, Math.min(top, innerHeight - height))}px`;
  }

  function holds(event: Event): boolean {
    return shown !== undefined && event.composedPath().includes(shown.host);
  }

  function keepFromPage(event: Event): void {
    const isEntering = /^(blur|focusout)$/.test(event.type) && (event as FocusEvent).relatedTarget === shown?.host;
    if (!holds(event) && !isEntering) return;
    event.stopImmediatePropagation();
    const target = event.composedPath()[0] as Element;
    const isField = target instanceof HTMLInputElement;
    // The focus stays in the page's field, so that typing goes on there.
    if (event.type === 'mousedown' && !isField) event.preventDefault();
    if (event.type === (isField ? 'input' : 'click')) handlers.get(target)?.();
  }

  return {
    make,
    button,
    input,
    grid,
    spanning,
    place,
    holds,
    /** Listeners that are added before this is called still hear of everything. */
    startHidingEvents(): void {
      for (const type of HIDDEN_EVENTS) addEventListener(type, keepFromPage, true);
    },
    show(field: Element, parts: HTMLElement[]): void {
      shown ??= open(field);
      const isSame = parts.every((part) => part.parentNode === shown?.box);
      if (!isSame) shown.box.replaceChildren(...parts);
      place(field);
      shown.box.querySelector('.suggestions [aria-pressed]')?.scrollIntoView({ block: 'nearest' });
    },
    hide(): void {
      shown?.host.remove();
      shown = undefined;
    },
  };
}
