import type { Fields } from './fields.ts';
import type { HoverRules } from './hover-rules.ts';
import type { Names } from './names.ts';
import type { PageElement } from './reading.ts';

export type States = ReturnType<typeof createStates>;

/** Reads an element's states: from its attributes where the page gives them, and from its styling where it does not. */
export function createStates(names: Names, fields: Fields, hoverRules: HoverRules) {
  /** The last word of a class, as in `tab--active` or `isSelected`, and the state that it means. */
  const CLASS_STATES: [RegExp, string][] = Object.entries({
    current: 'active|current',
    selected: 'selected',
    checked: 'checked|ticked',
    highlighted: 'highlight|highlighted',
    disabled: 'disabled|unavailable',
    unread: 'unread',
  }).map(([state, words]) => [new RegExp(`(?<!\\b(?:not?|non|un|in)[_-])(?<![^\\s_-])(?:${words})(?!\\S)`), state]);
  const STATE_HINT = /activ|current|select|check|tick|highlight|disabled|unavail|unread|switch|toggle|radio|focus/i;
  const TICK_BOX = /(^|[\s_-])(check-?box|tick-?box|check|switch|radio)([\s_-]|$)/;
  const MARKED = /^(current|selected|checked|highlighted|pressed|disabled|expanded)$/;
  const CHOICES = /^(button|link|clickable|tab|option|menuitem|treeitem)$/;
  const FAILED = /(?<!\b(?:not?|on)[_-])(?<![^\s_-])(error|failed|rejected)(?!\S)/;
  const ACCENTS = /primary|danger|submit|destructive|warning|success/;

  function classesOf(element: Element | null | undefined): string {
    return (element?.getAttribute('class') ?? '').replace(/([a-z])([A-Z])/g, '$1-$2').toLowerCase();
  }

  function givenStatesOf(element: Element, role: string): string[] {
    const states: string[] = [];
    const aria = (name: string): string | null => element.getAttribute(`aria-${name}`);
    const input = element instanceof HTMLInputElement ? element : undefined;
    if (/checkbox|radio|switch/.test(role)) {
      const isMixed = input?.indeterminate || aria('checked') === 'mixed';
      const isChecked = input ? input.checked : (aria('checked') ?? String(isTicked(element))) === 'true';
      states.push(isMixed ? 'mixed' : isChecked ? 'checked' : 'unchecked');
    }
    const isOpen =
      element.localName === 'summary' ? String(element.parentElement?.hasAttribute('open')) : aria('expanded');
    if (isOpen) states.push(isOpen === 'true' ? 'expanded' : 'collapsed');
    for (const name of ['selected', 'pressed', 'invalid', 'required']) {
      if (aria(name) === 'true') states.push(name);
    }
    if (aria('current') && aria('current') !== 'false') states.push('current');
    if (role === 'option' && element.id && isActiveDescendant(element)) states.push('highlighted');
    if (fields.isDisabled(element)) states.push('disabled');
    if (element.getAttribute('draggable') === 'true') states.push('draggable');
    if (aria('valuemax')) states.push(`min=${Number(aria('valuemin'))}`, `max=${Number(aria('valuemax'))}`);
    if (input || element instanceof HTMLTextAreaElement) states.push(...fieldStatesOf(element as HTMLInputElement));
    if (element.matches('input, select, textarea') && isRequired(element as HTMLInputElement)) states.push('required');
    return states;
  }

  function isActiveDescendant({ id }: Element): boolean {
    return document.activeElement?.getAttribute('aria-activedescendant') === id;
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
    if (input.matches(':user-invalid')) states.push('invalid');
    return states;
  }

  function isRequired(field: HTMLInputElement): boolean {
    const isStarred = (label: Element): boolean =>
      /(^|[\s_-])required(\s|$)/.test(classesOf(label)) || drawnSignsOf(label).includes('*');
    return field.required || names.labelsOf(field).some(isStarred);
  }

  function drawnSignsOf(element: Element): string {
    return ['::before', '::after'].map((pseudo) => getComputedStyle(element, pseudo).content).join('');
  }

  function isTicked(element: Element): boolean {
    if (/(^|[\s_-])(checked|ticked|selected|active|on)(\s|$)/.test(classesOf(element))) return true;
    if (/^(true|checked|on)$/.test(element.getAttribute('data-checked') ?? element.getAttribute('data-state') ?? '')) {
      return true;
    }
    const isSeen = (pseudo: string): boolean => {
      const { content, display, opacity } = getComputedStyle(element, pseudo);
      return /[✓✔☑]/.test(content) && display !== 'none' && opacity !== '0';
    };
    return /^[✓✔☑]/.test(names.seenTextOf(element)) || ['::before', '::after'].some(isSeen);
  }

  /** Returns the box that draws a tick for an element with no role: itself, or an icon at its start or end. */
  function tickBoxOf(element: Element): Element | undefined {
    const isBox = (each: Element | null): each is HTMLElement => {
      if (
        !(each instanceof HTMLElement) ||
        each instanceof HTMLInputElement ||
        each.offsetHeight > 40 ||
        each.offsetWidth > 70
      )
        return false;
      const isPill = /toggle/.test(classesOf(each)) && each.offsetWidth > each.offsetHeight * 1.4;
      return (
        (isPill || TICK_BOX.test(classesOf(each))) && !/\p{L}/u.test(each.textContent) && !each.querySelector('input')
      );
    };
    return [element, element.firstElementChild, element.lastElementChild].find(isBox);
  }

  function styledStatesOf(element: Element, role: string, style: CSSStyleDeclaration): string[] {
    const parent = element.parentElement;
    // A tab or a menu item is often marked on the list item that wraps it.
    const classes = `${classesOf(element)} ${parent?.localName === 'li' && parent.firstElementChild === element ? classesOf(parent) : ''}`;
    const states = STATE_HINT.test(classes)
      ? CLASS_STATES.filter(([words]) => words.test(classes)).map(([, state]) => state)
      : [];
    if (role === 'option' && /[_-]focused(\s|$)/.test(classes)) states.push('highlighted');
    if (role === 'clickable' && FAILED.test(`${classes} ${classesOf(parent)}`)) states.push('failed');
    if (style.cursor === 'not-allowed') states.push('disabled');
    const box = role === 'clickable' ? tickBoxOf(element) : undefined;
    if (!box) return states;
    const isChecked = isTicked(box) || isTicked(element);
    return [...states.filter((state) => !/current|selected|checked/.test(state)), isChecked ? 'checked' : 'unchecked'];
  }

  function statesOf(element: Element, role: string, style: CSSStyleDeclaration): string[] {
    const given = givenStatesOf(element, role);
    if (!CHOICES.test(role)) return given.length > 1 ? [...new Set(given)] : given;
    const isChosen = given.some((state) => /^(selected|pressed|current)$/.test(state));
    const styled = styledStatesOf(element, role, style).filter((state) => !isChosen || !/current|selected/.test(state));
    return styled.length > 0 ? [...new Set([...given, ...styled])] : given;
  }

  function paintOf(element: Element): string {
    const { backgroundColor, color, fontWeight, borderBottomColor, borderBottomWidth } = getComputedStyle(element);
    return [backgroundColor, color, fontWeight, borderBottomWidth !== '0px' && borderBottomColor].join();
  }

  /** Marks the one of three or more sibling choices that is painted unlike all the others. */
  function markOddOnesOut(onScreen: [Element, PageElement, DOMRect][]): void {
    const groups = new Map<Element | null, [Element, PageElement][]>();
    for (const [element, entry] of onScreen) {
      if (!CHOICES.test(entry.role) || entry.isNameGuessed || element.matches('td, th')) continue;
      const outer = element.parentElement?.childElementCount === 1 ? element.parentElement : element;
      groups.set(outer.parentElement, [...(groups.get(outer.parentElement) ?? []), [element, entry]]);
    }
    for (const group of groups.values()) {
      const isAlike = ([{ localName }, { states }]: [Element, PageElement]): boolean =>
        localName === group[0]?.[0].localName && !states?.some((state) => MARKED.test(state));
      if (group.length < 3 || !group.every(isAlike)) continue;
      const paints = group.map(([element]) => paintOf(element));
      const usual = paints[0] === paints[1] ? paints[0] : paints[2];
      const odd = group.filter((_, index) => paints[index] !== usual);
      // The mouse stays where it last clicked, and that alone may explain the paint.
      const unexplained = odd.length === 2 ? odd.filter(([element]) => !element.matches(':hover')) : odd;
      const [element, entry] = unexplained[0] ?? [];
      if (unexplained.length !== 1 || !element || !entry || ACCENTS.test(classesOf(element))) continue;
      // A logo among links is painted unlike them too.
      if (getComputedStyle(element).backgroundImage.includes('url(')) continue;
      // A link in running text is painted for its kind, such as a file or another site.
      if (element.localName === 'a' && /\p{L}/u.test(element.previousSibling?.nodeValue ?? '')) continue;
      if (element.matches(':hover') && hoverRules.repaints(element)) continue;
      entry.states = [...(entry.states ?? []), 'highlighted'];
    }
  }

  return { statesOf, markOddOnesOut };
}
