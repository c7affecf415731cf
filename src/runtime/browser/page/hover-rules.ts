export type HoverRules = ReturnType<typeof createHoverRules>;

/** Tells from the style sheets what the mouse does to an element by being over it, or over what holds it. */
export function createHoverRules() {
  const REVEALING = ['display', 'visibility', 'opacity', 'position', 'left', 'top'];
  const MAX_SELECTORS = 2000;
  let known = { stamp: '', revealed: ':is()', repainted: ':is()', hasClosedSheet: false };
  let isCurrent = false;

  function rulesOf(sheet: CSSStyleSheet | null): CSSRuleList | undefined {
    try {
      return sheet?.cssRules;
    } catch {
      // A sheet from another site may not be read.
      return undefined;
    }
  }

  function* hoverRulesIn(rules: CSSRuleList | undefined, parent = ''): Generator<[string, CSSStyleDeclaration]> {
    for (const rule of rules ?? []) {
      if (rule instanceof CSSImportRule) yield* hoverRulesIn(rulesOf(rule.styleSheet));
      else if (rule instanceof CSSStyleRule) {
        const selector = parent ? rule.selectorText.replaceAll('&', `:is(${parent})`) : rule.selectorText;
        for (const each of selector.includes(':hover') ? selector.split(/,(?![^(]*\))/) : []) {
          if (each.includes(':hover') && !/::|:not\(:hover/.test(each)) yield [each, rule.style];
        }
        if (rule.cssRules.length > 0) yield* hoverRulesIn(rule.cssRules, selector);
      } else if (rule instanceof CSSGroupingRule) yield* hoverRulesIn(rule.cssRules, parent);
    }
  }

  function refresh(): void {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets].map(rulesOf);
    const stamp = sheets.map((rules) => rules?.length).join();
    isCurrent = true;
    if (stamp === known.stamp) return;
    const found = sheets.flatMap((rules) => [...hoverRulesIn(rules)]);
    const selectorFor = (isWanted: (style: CSSStyleDeclaration) => boolean): string => {
      const selectors = found.flatMap(([selector, style]) => (isWanted(style) ? selector : []));
      // `:is` passes over a selector that does not parse, where a plain list would throw.
      return `:is(${selectors.slice(0, MAX_SELECTORS).join()})`;
    };
    const revealed = selectorFor((style) =>
      REVEALING.some((name) => !/^(|none|hidden|0)$/.test(style.getPropertyValue(name))),
    );
    known = {
      stamp,
      revealed: revealed.replace(/(?<!\\):hover/g, ':is(*)'),
      repainted: selectorFor(({ cssText }) => /color|background|border|font/.test(cssText)),
      hasClosedSheet: sheets.includes(undefined),
    };
  }

  function showsOnHover(element: Element, isTransparent: boolean): boolean {
    if (!isCurrent) refresh();
    if (element.matches(known.revealed)) return true;
    // Without the rule to go by, transparent controls in a row are taken to be of this common kind.
    return known.hasClosedSheet && isTransparent && element.closest('tr, li, [role=row]') !== null;
  }

  /** Whether the mouse, where it is now, may be the reason for the element's colours. */
  function repaints(element: Element): boolean {
    if (!isCurrent) refresh();
    return known.hasClosedSheet || element.matches(known.repainted);
  }

  return {
    showsOnHover,
    repaints,
    forget(): void {
      isCurrent = false;
    },
  };
}
