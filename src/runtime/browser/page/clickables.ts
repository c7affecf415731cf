import type { Names } from './names.ts';
import type { Tree } from './tree.ts';

export type Clickables = ReturnType<typeof createClickables>;

/** Decides which elements without a role can still be clicked. */
export function createClickables(tree: Tree, names: Names) {
  const CONTROLS = 'a[href], button, input, select, textarea, summary, iframe, canvas, [role], [contenteditable]';
  /** With these, a page tells one listener on its document what a click should do. */
  const ACTIONS =
    '[data-action]:not([data-action*="->"]), [data-action*="click->"], [data-href], [data-route], [data-toggle], [data-bs-toggle], [jsaction*="click:"]';
  const DIVIDERS = '[role=menu] > [role=separator], [role=menu] > [role=presentation], [role=menu] > [role=none]';
  const HAND_CURSORS = /^(pointer|move|grab|all-scroll|\w+-resize)$/;
  const MAX_LEAF_CHARS = 200;
  const MAX_ICON_PX = 48;
  const MAX_FRAME_PX = 120;
  const listening = new WeakSet<Element>();
  const hovering = new WeakSet<Node>();
  const aboveListening = new WeakSet<Element>();

  function addListening(element: Element): void {
    listening.add(element);
    for (let above = tree.parentOf(element); above && !aboveListening.has(above); above = tree.parentOf(above)) {
      aboveListening.add(above);
    }
  }

  function handlesClicks(element: Element): boolean {
    return listening.has(element) || element.matches(ACTIONS);
  }

  function isLeaf(element: Element): boolean {
    if (aboveListening.has(element) || tree.shadowOf(element)) return false;
    return (
      !element.querySelector(`${CONTROLS}, ${ACTIONS}`) && names.tidy(element.textContent).length <= MAX_LEAF_CHARS
    );
  }

  function onlyWrapsControls(element: Element): boolean {
    const isControl = (child: Element): boolean => child.matches(`${CONTROLS}, ul[role]`) || onlyWrapsControls(child);
    if (element.hasAttribute('draggable') || element.hasAttribute('onclick') || tree.shadowOf(element)) return false;
    if (handlesClicks(element) && !element.hasAttribute('role')) return false;
    return element.childElementCount > 0 && !names.hasOwnText(element) && [...element.children].every(isControl);
  }

  /** Whether an element is only the frame of one control, with its icons: it has no words of its own, and little room. */
  function framesOneControl(element: Element, rect: DOMRect): boolean {
    if (element.hasAttribute('draggable') || element.matches('tr, [role=row]')) return false;
    if (rect.height > MAX_FRAME_PX) return false;
    const inside = [
      ...tree.everyElement(element),
      ...tree.everyElement(tree.shadowOf(element) ?? new DocumentFragment()),
    ].filter((each) => names.roleOf(each) && each.ariaHidden !== 'true' && each.checkVisibility());
    const [control] = inside;
    if (!control || !inside.every((each) => tree.contains(control, each))) return false;
    // A box to tick is named by the words beside it.
    const isTick = control.matches('[type=checkbox], [type=radio]') && names.labelsOf(control).length === 0;
    if (isTick && [...element.children].filter(({ textContent }) => textContent.trim() !== '').length === 1)
      return rect.height < 48;
    const { width, height } = control.getBoundingClientRect();
    return (
      width * height * 4 > rect.width * rect.height &&
      [names.seenTextOf(control), names.ariaNameOf(control), ''].includes(names.seenTextOf(element))
    );
  }

  /** Returns the wordless part of a card, such as a swatch, if that alone takes the card's clicks. */
  function soleHandlerIn(card: Element): Element | undefined {
    if (handlesClicks(card) || card.querySelector(CONTROLS)) return undefined;
    if (names.tidy(card.textContent).length > MAX_LEAF_CHARS || card.matches('tr, [role=row]')) return undefined;
    const [handler, ...others] = [...card.querySelectorAll('*')].filter(handlesClicks);
    if (!handler || others.length > 0 || /\p{L}{3}/u.test(handler.textContent)) return undefined;
    const [inner, outer] = [handler, card].map((each) => each.getBoundingClientRect());
    // A small icon, such as a cross that removes the card, does something else than the card would.
    return inner && outer && inner.width * inner.height * 5 > outer.width * outer.height ? handler : undefined;
  }

  /**
   * A `leaf` is clicked as a whole. A `card` can be clicked, and has more in it. A `delegate` listens on behalf of
   * the items in it.
   */
  function clickKindOf(
    element: Element,
    rect: DOMRect,
    cursor: { own: string; inherited: string },
    isDelegated: boolean,
  ): 'leaf' | 'card' | 'delegate' | undefined {
    const listens = listening.has(element);
    const looksClickable =
      (cursor.own !== cursor.inherited && HAND_CURSORS.test(cursor.own)) ||
      element.getAttribute('draggable') === 'true' ||
      (listens && (HAND_CURSORS.test(cursor.own) || element.matches('tr, li, a'))) ||
      (element.hasAttributes() && element.matches(ACTIONS));
    const isFocusable = Number(element.getAttribute('tabindex') ?? -1) >= 0;
    if (!listens && !looksClickable && !isFocusable && !isDelegated && !hovering.has(element)) return undefined;
    // The strokes of an icon belong to whatever holds the icon.
    if (!listens && !looksClickable && isPartOfIcon(element)) return undefined;
    if (element === document.body || element === document.documentElement) return undefined;
    if (element.matches(DIVIDERS) && !names.textOf(element) && !element.querySelector('img, svg')) return undefined;
    if (element instanceof HTMLLabelElement && (element.control || labelsWidget(element))) return undefined;
    if (looksClickable && isLeaf(element)) return 'leaf';
    if (looksClickable) return onlyWrapsControls(element) || framesOneControl(element, rect) ? undefined : 'card';
    if (!listens && element.matches('td, th') && names.tidy(element.textContent) === '' && !element.firstElementChild) {
      return element.hasChildNodes() ? undefined : 'leaf';
    }
    if (isDelegated && element.matches('li') && isLeaf(element)) return 'leaf';
    const inner = element.childElementCount === 1 ? (element.firstElementChild as Element) : element;
    const isSimple = names.hasOwnText(element) || inner.childElementCount <= (listens ? 1 : 0);
    if (isSimple && isLeaf(element) && (listens || showsSomething(element))) return 'leaf';
    return listens && !framesOneControl(element, rect) ? 'delegate' : undefined;
  }

  function labelsWidget({ id }: Element): boolean {
    return id !== '' && document.querySelector(`[aria-labelledby~="${CSS.escape(id)}"]`) !== null;
  }

  function isPartOfIcon(element: Element): boolean {
    const drawing = element instanceof SVGElement ? element.ownerSVGElement : null;
    return drawing !== null && drawing.getBoundingClientRect().width <= MAX_ICON_PX;
  }

  /** Whether a person could see the element, which is not so with a spacer or an empty box. */
  function showsSomething(element: Element): boolean {
    if (element.textContent.trim() !== '' || element instanceof SVGElement || element.matches('img, :has(img, svg)'))
      return true;
    const { backgroundColor, backgroundImage, borderTopWidth } = getComputedStyle(element);
    const isPainted = backgroundColor !== 'rgba(0, 0, 0, 0)' || backgroundImage !== 'none' || borderTopWidth !== '0px';
    return isPainted || getComputedStyle(element, '::before').content !== 'none';
  }

  /** Whether the element is a bar with a handle and no text, like a slider that has no role. */
  function isTrack(element: Element): boolean {
    return (
      element.childElementCount <= 3 &&
      names.tidy(element.textContent) === '' &&
      !element.querySelector('input, img, svg')
    );
  }

  /** Whether the element is a window onto something that is dragged about, such as a map. */
  function isMap(rect: DOMRect, cursor: string, style: CSSStyleDeclaration): boolean {
    return (
      /^(grab|move|all-scroll|crosshair)$/.test(cursor) &&
      rect.width >= 200 &&
      rect.height >= 150 &&
      style.overflow === 'hidden'
    );
  }

  /** Whether an element holds the reason for a failure, as an upload's tooltip does. */
  function isErrorNote(element: Element): boolean {
    return (
      element.matches('[class*=error i]') &&
      /\p{L}{2}/u.test(element.textContent) &&
      element.querySelector(CONTROLS) === null
    );
  }

  return {
    addListening,
    isErrorNote,
    /** Receives the elements that listen for the mouse to come over them. */
    learnHovering(...nodes: Node[]): void {
      for (const node of nodes) hovering.add(node);
    },
    clickKindOf,
    handlesClicks,
    soleHandlerIn,
    isTrack,
    isMap,
    /** Whether anything in a hidden element could be clicked once it shows. */
    holdsControls: (element: Element): boolean =>
      element.matches(CONTROLS) ||
      handlesClicks(element) ||
      aboveListening.has(element) ||
      element.querySelector(`${CONTROLS}, ${ACTIONS}`) !== null,
  };
}
