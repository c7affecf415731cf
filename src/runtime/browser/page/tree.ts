export type Tree = ReturnType<typeof createTree>;

/** Walks the document as it is drawn, through shadow roots and slots, and gives elements their ids. */
export function createTree() {
  const SHADOW_HOSTS = /-|^(div|span|section|article|aside|main|nav|header|footer|p|h[1-6]|blockquote|body)$/;
  const closedRoots = new WeakMap<Element, ShadowRoot>();
  const ids = new WeakMap<Element, number>();
  const elements = new Map<number, WeakRef<Element>>();
  const collected = new FinalizationRegistry<number>((id) => elements.delete(id));
  let lastId = 0;

  function shadowOf(element: Element): ShadowRoot | undefined {
    return element.shadowRoot ?? closedRoots.get(element);
  }

  /** A field named `children` or `matches` hides that property of its form, so such a form is passed over. */
  function isUnusableForm(node: Node | null): node is HTMLFormElement {
    if (!(node instanceof HTMLFormElement)) return false;
    const controls = [...Reflect.get(HTMLFormElement.prototype, 'elements', node)];
    return controls.some(
      ({ id, name }: Element & { name?: string }) => id in Element.prototype || (name ?? '') in Element.prototype,
    );
  }

  function childrenOf(element: Element): Node[] {
    const { localName } = element;
    const assigned = localName === 'slot' && element instanceof HTMLSlotElement ? element.assignedNodes() : undefined;
    if (assigned?.length) return assigned;
    const children: Node[] = [];
    for (let child = (shadowOf(element) ?? element).firstChild; child; ) {
      const isForm = isUnusableForm(child);
      if (!isForm) children.push(child);
      else if (getComputedStyle(child as Element).display !== 'none')
        children.push(...Reflect.get(Node.prototype, 'childNodes', child));
      child = isForm ? Reflect.get(Node.prototype, 'nextSibling', child) : child.nextSibling;
    }
    if (localName === 'details' && !element.hasAttribute('open')) {
      return children.filter((child) => child.nodeName === 'SUMMARY');
    }
    return children;
  }

  function parentOf(element: Element): Element | null {
    let parent: Node | null = Reflect.get(Node.prototype, 'parentNode', element);
    if (isUnusableForm(parent)) parent = Reflect.get(Node.prototype, 'parentNode', parent);
    if (parent instanceof ShadowRoot) return parent.host;
    if (!(parent instanceof Element)) return null;
    // `assignedSlot` hides the slots of closed roots.
    const slots = closedRoots.get(parent)?.querySelectorAll('slot') ?? [];
    return element.assignedSlot ?? [...slots].find((slot) => slot.assignedElements().includes(element)) ?? parent;
  }

  function closest(start: Element | null, matches: (element: Element) => boolean): Element | undefined {
    for (let element = start; element; element = parentOf(element)) {
      if (matches(element)) return element;
    }
    return undefined;
  }

  function descend(pick: (root: Document | ShadowRoot) => Element | null): Element | null {
    let element = pick(document);
    while (element) {
      const root = shadowOf(element);
      const inner = root ? pick(root) : null;
      if (!inner || inner.getRootNode() !== root) break;
      element = inner;
    }
    return element;
  }

  /** Returns the links of an image map. They have no box of their own, and are drawn by the image. */
  function areasOf(image: Element): Element[] {
    const name = image.getAttribute('usemap')?.slice(1);
    const root = image.getRootNode() as ParentNode;
    return name ? [...root.querySelectorAll(`map[name="${CSS.escape(name)}"] area[href]`)] : [];
  }

  function imageOf(area: Element): Element | undefined {
    const images = (area.getRootNode() as ParentNode).querySelectorAll('img[usemap]');
    return [...images].find((image) => areasOf(image).includes(area));
  }

  function idOf(element: Element): number {
    const id = ids.get(element) ?? newIdFor(element);
    ids.set(element, id);
    return id;
  }

  function newIdFor(element: Element): number {
    lastId += 1;
    elements.set(lastId, new WeakRef(element));
    collected.register(element, lastId);
    return lastId;
  }

  function byId(id: number): Element | undefined {
    const element = elements.get(id)?.deref();
    return element?.isConnected ? element : undefined;
  }

  /** Yields every element under a root, including those in shadow roots. */
  function* everyElement(root: ParentNode = document): Generator<Element> {
    for (const element of root.querySelectorAll('*')) {
      if (isUnusableForm(element)) continue;
      yield element;
      const shadow = shadowOf(element);
      if (shadow) yield* everyElement(shadow);
    }
  }

  return {
    shadowOf,
    childrenOf,
    parentOf,
    closest,
    idOf,
    newIdFor,
    areasOf,
    imageOf,
    byId,
    everyElement,
    contains: (outer: Element, inner: Element | null): boolean => Boolean(closest(inner, (each) => each === outer)),
    elementAt: (x: number, y: number): Element | null => descend((root) => root.elementFromPoint(x, y)),
    focused: (): Element | null => descend((root) => root.activeElement),
    /** Any other element has no shadow root but the browser's own, which must not be entered. */
    canHost: ({ localName }: Element): boolean => SHADOW_HOSTS.test(localName),
    addClosedRoot: (root: ShadowRoot): void => void closedRoots.set(root.host, root),
  };
}
