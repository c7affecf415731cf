export type Looks = ReturnType<typeof createLooks>;

/** Where an inline element starts or ends. */
export interface Edge {
  style: CSSStyleDeclaration;
  side: 'Left' | 'Right';
}

/** Reads what only styling conveys: gaps, raised digits, struck-out text and invisible text. */
export function createLooks() {
  const MIN_GAP_PX = 4;
  const EMPTY_SHAPE = /^(inset\(([5-9]\d|100)%\)|circle\(0(px|%)[ )])/;
  const TELLING = /\p{L}{2}|[\d\p{Sc}%✓✔✗✘]/u;

  /** Returns the separator for two runs of text that touch, so that $12 and a raised 99 do not read as $1299. */
  function seam(before: string, after: string, edges: Edge[]): string {
    if (edges.length === 0 || !/[\p{L}\p{N}]/u.test(before) || !/^[\p{L}\p{N}\p{Sc}−-]/u.test(after)) return '';
    const isNumber = /\d/.test(before) && /^[−-]?\d/.test(after);
    let gap = 0;
    for (const { style, side } of edges) {
      const isLowered = isNumber && style.verticalAlign === 'sub';
      if (isLowered || (isNumber && isRaised(style))) return side === 'Right' ? ' ' : isLowered ? '_' : '^';
      gap += (Number.parseFloat(style[`margin${side}`]) || 0) + (Number.parseFloat(style[`padding${side}`]) || 0);
    }
    return gap >= MIN_GAP_PX ? ' ' : '';
  }

  function isRaised({ verticalAlign, position, top }: CSSStyleDeclaration): boolean {
    if (/super|top/.test(verticalAlign) || Number.parseFloat(verticalAlign) > 0) return true;
    return position === 'relative' && Number.parseFloat(top) < -1;
  }

  function isAnimating(element: Element): boolean {
    return element.getAnimations().some(({ playState }) => playState === 'running');
  }

  /** A native control is often made transparent over its own drawing, and what is fading in is about to be seen. */
  function isTransparent(element: Element, style: CSSStyleDeclaration): boolean {
    return style.opacity === '0' && !element.matches('input, select, textarea') && !isAnimating(element);
  }

  /** Whether an element is scaled or clipped to nothing, or is the far side of a card that turns over. */
  function isFoldedAway(element: Element, style: CSSStyleDeclaration, rect: DOMRect): boolean {
    const box = element as HTMLElement;
    const isFlat = (rect.width === 0 && box.offsetWidth > 1) || (rect.height === 0 && box.offsetHeight > 1);
    const isAway =
      isFlat || EMPTY_SHAPE.test(style.clipPath) || (style.backfaceVisibility === 'hidden' && facesAway(element));
    return isAway && !element.matches('input, select, textarea') && !isAnimating(element);
  }

  function facesAway(element: Element): boolean {
    let turn = new DOMMatrix(getComputedStyle(element).transform);
    for (let box = element.parentElement; box; box = box.parentElement) {
      const { transform, transformStyle } = getComputedStyle(box);
      if (transformStyle !== 'preserve-3d') break;
      turn = new DOMMatrix(transform).multiply(turn);
    }
    return turn.m33 < 0;
  }

  /** Clear letters still show when a gradient fills them, and when they lie over a picture of themselves, as in a PDF viewer. */
  function hasNoInk(element: Element, style: CSSStyleDeclaration): boolean {
    if (style.fontSize === '0px') return true;
    if (!/^rgba\(.*, 0\)$/.test(style.webkitTextFillColor) || element instanceof SVGElement) return false;
    for (let box: Element | null = element; box; box = box.parentElement)
      if (getComputedStyle(box).backgroundClip.includes('text')) return false;
    return style.position !== 'absolute' && style.textShadow === 'none' && style.webkitTextStrokeWidth === '0px';
  }

  /** Whether an element that does not scroll with the page lies off the screen, as a closed drawer or a toast does. */
  function isParked(element: Element, style: CSSStyleDeclaration, rect: DOMRect, inBar: boolean): boolean {
    if (rect.width === 0 || rect.height === 0) return false;
    const isPlaced =
      inBar || style.position === 'fixed' || (style.transform !== 'none' && rect.height < innerHeight / 2);
    const isBeside = rect.left >= innerWidth - 1 || rect.right <= 1;
    return (isBeside || (isPlaced && (rect.top >= innerHeight - 1 || rect.bottom <= 1))) && !isAnimating(element);
  }

  /** Returns the text that a style sheet adds on one side of an element, without icon fonts' letters and tooltips. */
  function generatedTextOf(element: Element, side: '::before' | '::after'): string {
    const style = getComputedStyle(element, side);
    const text = /^"([^"\\]*)"$/.exec(style.content)?.[1];
    if (!text || style.display === 'none' || style.visibility !== 'visible' || style.opacity === '0') return '';
    if (style.position === 'absolute' && element.hasChildNodes()) return '';
    const isSign = side === '::before' && /^[-−+]$/.test(text) && /^\p{Sc}?\d/u.test(element.textContent);
    return isSign || TELLING.test(text) ? text : '';
  }

  /** Whether an element is one of a row of tags: short, set apart from a sibling like it, with no words between. */
  function followsTag(element: Element, style: CSSStyleDeclaration): boolean {
    const previous = element.previousElementSibling;
    if (previous?.localName !== element.localName || element.childElementCount > 0 || previous.childElementCount > 0)
      return false;
    const between = element.previousSibling === previous ? '' : element.previousSibling?.textContent?.trim();
    if (between !== '' || previous.classList[0] !== element.classList[0] || !previous.textContent.trim()) return false;
    const spacing = [style.marginLeft, style.marginRight, style.paddingLeft].map(
      (size) => Number.parseFloat(size) || 0,
    );
    return element.textContent.trim() !== '' && spacing.reduce((sum, size) => sum + size) >= MIN_GAP_PX;
  }

  function marked(text: string, as: 'struck' | 'unseen'): string {
    const words = text.trim();
    if (words === '') return text;
    return text.replace(words, () => (as === 'struck' ? `~~${words}~~` : `⟦unseen: ${words.replaceAll('⟧', ']')}⟧`));
  }

  return {
    seam,
    followsTag,
    isTransparent,
    isFoldedAway,
    hasNoInk,
    isParked,
    generatedTextOf,
    marked,
    isStruck: (style: CSSStyleDeclaration): boolean => style.textDecorationLine.includes('line-through'),
    /** Merges neighbouring marks, so that a secret which spans several elements stays in one piece for the scrubber. */
    joinMarks: (text: string): string => text.replace(/⟧(\s*)⟦unseen: |~~(\s*)~~/g, '$1$2'),
  };
}
