import type { Fields } from './fields.ts';
import type { Names } from './names.ts';
import type { PageElement } from './reading.ts';
import type { Tree } from './tree.ts';

export type Elements = ReturnType<typeof createElements>;

/** Describes elements for an observation, and decides which elements without a role can still be clicked. */
export function createElements(tree: Tree, names: Names, fields: Fields) {
  const CONTROLS = 'a[href], button, input, select, textarea, summary, iframe, canvas, [role], [contenteditable]';
  const HAND_CURSORS = /^(pointer|move|grab|all-scroll|\w+-resize)$/;
  const MAX_LEAF_CHARS = 200;
  const COVER_CHECK_MS = 10;
  const listening = new WeakSet<Element>();
  const aboveListening = new WeakSet<Element>();

  function addListening(element: Element): void {
    listening.add(element);
    for (let above = tree.parentOf(element); above && !aboveListening.has(above); above = tree.parentOf(above)) {
      aboveListening.add(above);
    }
  }

  function hasOwnText(element: Element): boolean {
    return tree.childrenOf(element).some((child) => child instanceof Text && child.data.trim() !== '');
  }

  function isLeaf(element: Element): boolean {
    if (aboveListening.has(element) || tree.shadowOf(element) || element.querySelector(CONTROLS)) return false;
    return names.tidy(element.textContent).length <= MAX_LEAF_CHARS;
  }

  function onlyWrapsControls(element: Element): boolean {
    const isControl = (child: Element): boolean => child.matches(`${CONTROLS}, ul[role]`) || onlyWrapsControls(child);
    if (element.hasAttribute('draggable') || element.hasAttribute('onclick') || tree.shadowOf(element)) return false;
    if (listening.has(element) && !element.hasAttribute('role')) return false;
    return element.childElementCount > 0 && !hasOwnText(element) && [...element.children].every(isControl);
  }

  /**
   * A `leaf` is clicked as a whole. A `card` can be clicked, and has more in it. A `delegate` listens on behalf of
   * the items in it.
   */
  function clickKindOf(
    element: Element,
    cursor: { own: string; inherited: string },
    isDelegated: boolean,
  ): 'leaf' | 'card' | 'delegate' | undefined {
    const listens = listening.has(element);
    const looksClickable =
      (cursor.own !== cursor.inherited && HAND_CURSORS.test(cursor.own)) ||
      element.getAttribute('draggable') === 'true' ||
      (listens && (HAND_CURSORS.test(cursor.own) || element.matches('tr, li, a')));
    const isFocusable = Number(element.getAttribute('tabindex') ?? -1) >= 0;
    if (!listens && !looksClickable && !isFocusable && !isDelegated) return undefined;
    if (element === document.body || element === document.documentElement) return undefined;
    if (element instanceof HTMLLabelElement && element.control) return undefined;
    if (looksClickable && isLeaf(element)) return 'leaf';
    if (looksClickable) return onlyWrapsControls(element) ? undefined : 'card';
    if (!listens && element.matches('td, th') && names.tidy(element.textContent) === '' && !element.firstElementChild) {
      return element.hasChildNodes() ? undefined : 'leaf';
    }
    if (isDelegated && element.matches('li') && isLeaf(element)) return 'leaf';
    const inner = element.childElementCount === 1 ? (element.firstElementChild as Element) : element;
    if ((hasOwnText(element) || inner.childElementCount <= (listens ? 1 : 0)) && isLeaf(element)) return 'leaf';
    return listens ? 'delegate' : undefined;
  }

  function statesOf(element: Element, role: string): string[] {
    const states: string[] = [];
    const aria = (name: string): string | null => element.getAttribute(`aria-${name}`);
    const input = element instanceof HTMLInputElement ? element : undefined;
    if (/checkbox|radio|switch/.test(role)) {
      const isMixed = input?.indeterminate || aria('checked') === 'mixed';
      const isChecked = input ? input.checked : aria('checked') === 'true';
      states.push(isMixed ? 'mixed' : isChecked ? 'checked' : 'unchecked');
    }
    const isOpen =
      element.localName === 'summary' ? String(element.parentElement?.hasAttribute('open')) : aria('expanded');
    if (isOpen) states.push(isOpen === 'true' ? 'expanded' : 'collapsed');
    for (const name of ['selected', 'pressed', 'invalid']) {
      if (aria(name) === 'true') states.push(name);
    }
    if (aria('current') && aria('current') !== 'false') states.push('current');
    if (role === 'clickable' || role === 'link') {
      const marked = /(?:^|[\s_-])(selected|active|checked|highlight)(?:\s|$)/.exec(
        element.getAttribute('class') ?? '',
      );
      if (marked?.[1] && !states.includes(marked[1])) states.push(marked[1]);
    }
    if (fields.isDisabled(element)) states.push('disabled');
    if (element.getAttribute('draggable') === 'true') states.push('draggable');
    if (aria('valuemax')) states.push(`min=${Number(aria('valuemin'))}`, `max=${Number(aria('valuemax'))}`);
    if (input || element instanceof HTMLTextAreaElement) states.push(...fieldStatesOf(element as HTMLInputElement));
    return states;
  }

  function fieldStatesOf(input: HTMLInputElement): string[] {
    const states: string[] = [];
    if (fields.isPassword(input)) states.push('password');
    if (input.type === 'file') states.push(input.multiple ? 'takes files' : 'takes a file');
    if (input.type === 'range') states.push(`min=${Number(input.min)}`, `max=${Number(input.max || 100)}`);
    else if (fields.kindOf(input) === 'picker') states.push(`format=${fields.formatOf(input)}`);
    if (input.localName === 'textarea' && input.scrollHeight > input.clientHeight + 3) {
      states.push(`scrolled=${Math.round(input.scrollTop)}/${input.scrollHeight - input.clientHeight}`);
    }
    if (input.readOnly) states.push('readonly');
    if (input.required) states.push('required');
    if (input.matches(':user-invalid')) states.push('invalid');
    return states;
  }

  function describe(element: Element, role: string, rect: DOMRect): PageElement {
    const entry: PageElement = { id: tree.idOf(element), role, name: names.nameOf(element, role) };
    const states = statesOf(element, role);
    if (states.length > 0) entry.states = states;
    const value = fields.shownValueOf(element);
    if (value !== undefined) entry.value = value;
    const href = role === 'link' || element.localName === 'a' ? (element.getAttribute('href') ?? '') : '';
    // Most links are written as they would be shown, and taking a URL apart is slow.
    if (/^(\/(?!\/)|#.)/.test(href)) entry.href = href;
    else if (element instanceof HTMLAnchorElement && !/^(#?$|javascript:|data:)/.test(href)) {
      // A relative link inherits the user and password that its page was opened with, which a model must not see.
      const address = element.href.replace(/^(https?:\/\/)[^/]*@/, '$1');
      const isThisPage = element.hash !== '' && address.split('#')[0] === location.href.split('#')[0];
      const prefix = element.origin === location.origin ? element.origin : '';
      entry.href = isThisPage ? element.hash : address.slice(prefix.length);
    }
    const options = (element as HTMLSelectElement).options ?? (element as HTMLInputElement).list?.options;
    if (options instanceof HTMLCollection) entry.options = [...options].map((each) => each.label || each.value);
    if (value !== undefined && element.matches(':user-invalid'))
      entry.text = (element as HTMLInputElement).validationMessage;
    const shown = names.isNamedByContent(role) && names.ariaNameOf(element) ? names.textOf(element) : '';
    if (shown && !entry.name.includes(shown)) entry.text = shown;
    const isWordless = role === 'clickable' && names.tidy(element.textContent) === '';
    const isShape = role === 'clickable' && element instanceof SVGElement;
    const isMovable = role === 'clickable' && /drag/.test(element.getAttribute('class') ?? '');
    if (role === 'canvas' || role === 'slider' || isWordless || isShape || isMovable) {
      entry.box = { x: rect.x, y: rect.y, width: rect.width, height: rect.height };
    }
    if (isWordless || isShape) entry.states = [...states, ...looksOf(element)];
    return entry;
  }

  /** A colour swatch or a shape has no text, so its colour and shape describe it. */
  function looksOf(element: Element): string[] {
    const style = getComputedStyle(element);
    const isShape = element instanceof SVGGeometryElement;
    const channels = (element instanceof SVGElement ? style.fill : style.backgroundColor)
      .match(/^rgb\((\d+), (\d+), (\d+)\)$/)
      ?.slice(1);
    const colour = channels?.map((channel) => Number(channel).toString(16).padStart(2, '0')).join('');
    return [...(isShape ? [`shape=${element.localName}`] : []), ...(colour ? [`color=#${colour}`] : [])];
  }

  /** Whether the element is a bar with a handle and no text, like a slider that has no role. */
  function isTrack(element: Element): boolean {
    return (
      element.childElementCount <= 3 &&
      names.tidy(element.textContent) === '' &&
      !element.querySelector('input, img, svg')
    );
  }

  function markCovered(onScreen: [Element, PageElement, DOMRect][]): void {
    const deadline = performance.now() + COVER_CHECK_MS;
    for (const [element, entry, rect] of onScreen) {
      if (performance.now() > deadline) return;
      const box = element.getClientRects()[0] ?? rect;
      const hit = tree.elementAt(box.x + box.width / 2, box.y + box.height / 2);
      if (!hit || tree.contains(element, hit) || hit.closest('label')) continue;
      const layer = tree.closest(hit, (each) => /fixed|absolute/.test(getComputedStyle(each).position));
      const size = layer?.getBoundingClientRect();
      const isLarger = size && size.width * size.height > box.width * box.height * 2;
      if (layer && isLarger && !tree.contains(layer, element)) entry.states = [...(entry.states ?? []), 'covered'];
    }
  }

  return { describe, clickKindOf, addListening, isTrack, markCovered };
}
