import type { Clipping } from './clipping.ts';
import type { Outcome, Point } from './reading.ts';
import type { Tree } from './tree.ts';

/** Tells whether an input changed anything in a document. In doubt it says yes, so that "nothing changed" is true. */
export function createChanges(tree: Tree, clipping: Clipping) {
  const WATCH_MS = 60_000;
  const MAX_SCANNED = 20_000;
  const MAX_CANVASES = 8;
  const CANVAS_PX = 400;
  const MAX_ATTRIBUTES = 200;
  const EVENTS = 'input toggle invalid copy cut play pause seeking volumechange ratechange fullscreenchange'.split(' ');
  const MUTATIONS = { subtree: true, childList: true, characterData: true, attributeOldValue: true };
  const RIPPLE = '[class*=ripple i], [class*=waves-]';
  /** Forms mark a field with such classes as the mouse and the focus come and go. */
  const PASSING_CLASS = /focus|hover|touched/i;
  let frames = 0;
  let frameWatch: IntersectionObserver | undefined;
  let watching: { stop: AbortController; outcome(): Outcome } | undefined;

  function scan() {
    const found = {
      roots: [document] as Node[],
      fields: [] as HTMLInputElement[],
      canvases: [] as HTMLCanvasElement[],
    };
    let count = 0;
    for (const root of found.roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
      while (count++ < MAX_SCANNED && walker.nextNode()) {
        const element = walker.currentNode as Element;
        const shadow = tree.shadowOf(element);
        if (shadow instanceof ShadowRoot) found.roots.push(shadow);
        const { localName } = element;
        if (localName === 'canvas') found.canvases.push(element as HTMLCanvasElement);
        else if (localName === 'input' || localName === 'textarea' || localName === 'select')
          found.fields.push(element as HTMLInputElement);
      }
    }
    return found;
  }

  /** A canvas that holds another site's picture cannot be read, and gives NaN, which equals nothing. */
  function fingerprintOf(canvas: HTMLCanvasElement): number {
    const [width, height] = [Math.min(canvas.width, CANVAS_PX), Math.min(canvas.height, CANVAS_PX)];
    if (width === 0 || height === 0) return 0;
    try {
      const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
      if (!context) return Number.NaN;
      context.imageSmoothingQuality = 'medium';
      context.drawImage(canvas, 0, 0, width, height);
      const pixels = new Int32Array(context.getImageData(0, 0, width, height).data.buffer);
      return pixels.reduce((hash, pixel) => (Math.imul(hash, 16_777_619) + pixel) ^ (hash >>> 15), 0);
    } catch {
      return Number.NaN;
    }
  }

  /** Returns undefined if no field has the focus. A click on a button takes it from any, which is no news. */
  function caretState(): string | undefined {
    const focused = tree.focused() as HTMLInputElement | null;
    const selection = getSelection();
    if (!focused?.matches(':read-write, select')) return undefined;
    const caret = [focused.selectionStart, focused.selectionEnd, selection?.anchorOffset, selection?.focusOffset];
    const holder = selection?.anchorNode?.parentElement;
    return `${tree.idOf(focused)} ${caret} ${holder && tree.idOf(holder)} ${selection}`;
  }

  function positionOf(box: Element): Point {
    return { x: box.scrollLeft, y: box.scrollTop };
  }

  function unlessStill({ x, y }: Point): Point | undefined {
    return Math.abs(x) >= 1 || Math.abs(y) >= 1 ? { x: Math.round(x), y: Math.round(y) } : undefined;
  }

  function lastingClassesOf(classes: string | null): string {
    return String((classes ?? '').split(/\s+/).filter((name) => name !== '' && !PASSING_CLASS.test(name)));
  }

  /** Returns a function that tells whether the DOM differs. An attribute that was set and set back does not count. */
  function watchDom(roots: Node[], signal: AbortSignal, isOnClickPath: (element: Element) => boolean): () => boolean {
    let [hasChanged, hasRippled, hasNewStyles] = [false, false, false];
    const isStyle = (node: Node): boolean =>
      node instanceof HTMLStyleElement || node.parentNode instanceof HTMLStyleElement;
    const attributes: MutationRecord[] = [];
    const note = (records: MutationRecord[]): void => {
      for (const record of records) {
        const { target, attributeName } = record;
        const nodes = attributeName ? [target] : [...record.addedNodes, ...record.removedNodes];
        // A button may draw a ripple for every press, whatever comes of it.
        const isRipple = (node: Node): boolean => node instanceof Element && node.matches(RIPPLE) && !node.textContent;
        const isOnly = (isSo: (node: Node) => boolean): boolean => nodes.length > 0 && nodes.every(isSo);
        hasRippled ||= isOnly(isRipple);
        // The first ripple may bring its style sheet with it.
        hasNewStyles ||= isOnly(isStyle);
        if (isOnly(isRipple) || isOnly(isStyle)) continue;
        hasChanged ||= !attributeName || attributes.length === MAX_ATTRIBUTES;
        if (hasChanged) break;
        if (!attributes.some((each) => each.target === target && each.attributeName === attributeName))
          attributes.push(record);
      }
      if (hasChanged) observer.disconnect();
    };
    const observer = new MutationObserver(note);
    for (const root of roots) observer.observe(root, MUTATIONS);
    signal.addEventListener('abort', () => observer.disconnect());
    const differs = ({ target, attributeName, attributeNamespace, oldValue }: MutationRecord): boolean => {
      const value = (target as Element).getAttributeNS(attributeNamespace, attributeName ?? '');
      return attributeName === 'class' && isOnClickPath(target as Element)
        ? lastingClassesOf(value) !== lastingClassesOf(oldValue)
        : value !== oldValue;
    };
    return () => {
      note(observer.takeRecords());
      return hasChanged || (hasNewStyles && !hasRippled) || attributes.some(differs);
    };
  }

  function noteChanges(): void {
    watching?.stop.abort();
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, AbortSignal.timeout(WATCH_MS)]);
    const { roots, fields, canvases } = scan();
    const stateNow = (): string =>
      JSON.stringify([
        String(getSelection()),
        fields.map(({ value, checked, indeterminate }) => [value, checked, indeterminate]),
      ]);
    const [state, caret] = [stateNow(), caretState()];
    const animations = new Set(document.getAnimations());
    const isScripted = (each: Animation): boolean => !animations.has(each) && each.constructor === Animation;
    const focusedBefore = tree.focused();
    let pressed: Element | null = null;
    const notePress = ({ clientX, clientY }: PointerEvent): void => {
      pressed = tree.elementAt(clientX, clientY);
    };
    addEventListener('pointerdown', notePress, { capture: true, signal });
    const isOnClickPath = (element: Element): boolean =>
      pressed !== null && (tree.contains(element, pressed) || tree.contains(element, focusedBefore));
    const hasDomChanged = watchDom(roots, signal, isOnClickPath);
    const hasFocusMoved = (now = tree.focused()): boolean =>
      now !== focusedBefore &&
      now !== null &&
      (pressed === null || !tree.contains(now, pressed)) &&
      now !== document.body;
    const shown = canvases.filter((each) => each.checkVisibility());
    let hasChanged = shown.length > MAX_CANVASES;
    const pictures = hasChanged ? [] : shown.map((canvas) => ({ canvas, print: fingerprintOf(canvas) }));
    const lookAtCanvases = (): void => {
      hasChanged ||= pictures.some(({ canvas, print }) => fingerprintOf(canvas) !== print);
    };
    // What WebGL draws can be read only until it is shown, so it is looked at straight after the page's listeners.
    for (const type of ['click', 'keydown', 'pointerup', 'wheel'])
      addEventListener(type, lookAtCanvases, { signal, passive: true });

    const { boxes, shifted } = clipping.takeAimed();
    const middle = tree.elementAt(innerWidth / 2, innerHeight / 2);
    const around = [...boxes, ...(middle ? [middle, ...clipping.ancestorsOf(middle)] : [])];
    const positions = new Map(around.map((box) => [box, positionOf(box)]));
    const moveOf = (box: Element): Point | undefined => {
      const [before = { x: Number.NaN, y: Number.NaN }, now] = [positions.get(box), positionOf(box)];
      return unlessStill({ x: now.x - before.x, y: now.y - before.y });
    };
    const noteEvent = ({ type, target }: Event): void => {
      // Our own scrolling is announced only with the next frame, so the boxes that it moved are judged by position.
      const box = target instanceof Element ? target : document.scrollingElement;
      hasChanged ||= type !== 'scroll' || !box || !positions.has(box);
    };
    for (const root of roots) {
      for (const type of [...EVENTS, 'scroll']) root.addEventListener(type, noteEvent, { capture: true, signal });
    }
    watching = {
      stop,
      outcome() {
        const moved = [...positions.keys()].filter((box) => box.isConnected && moveOf(box));
        const app = moved.findLast((box) => box === document.scrollingElement || clipping.isShell(box));
        hasChanged ||= signal.aborted || hasDomChanged() || moved.length > 0 || stateNow() !== state;
        hasChanged ||=
          hasFocusMoved() || (caretState() ?? caret) !== caret || document.getAnimations().some(isScripted);
        lookAtCanvases();
        return { hasChanged, scrolled: app && moveOf(app), shifted: unlessStill(shifted) };
      },
    };
  }

  /** An observer first reports after the next frame. `requestAnimationFrame` would be counted as the page's own. */
  function countFrames(): number {
    frameWatch ??= new IntersectionObserver((_, observer) => {
      frames += 1;
      observer.disconnect();
    });
    frameWatch.observe(document.documentElement);
    return frames;
  }

  return {
    countFrames,
    noteChanges,
    outcome: (): Outcome | undefined => watching?.outcome(),
  };
}
