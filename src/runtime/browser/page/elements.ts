import type { Fields } from './fields.ts';
import type { GuessedNames } from './guessed-names.ts';
import type { Names } from './names.ts';
import type { PageElement } from './reading.ts';
import type { States } from './states.ts';
import type { Tree } from './tree.ts';

export type Elements = ReturnType<typeof createElements>;

/** Describes one element for an observation. */
export function createElements(tree: Tree, names: Names, guessed: GuessedNames, fields: Fields, states: States) {
  const UNGUESSED_ROLES = /^(heading|dialog|alertdialog|alert|status|img|scrollable|listbox)$/;
  const ADDRESS_ATTRIBUTES: Record<string, string> = { link: 'href', img: 'src', document: 'src' };

  function addName(entry: PageElement, element: Element): void {
    const { role, states = [] } = entry;
    const isTick = states.some((state) => /^(checked|unchecked|mixed)$/.test(state));
    entry.name = names.nameOf(fields.inputOf(element), role);
    const label =
      entry.name !== '' && entry.name === element.getAttribute('placeholder') ? guessed.looseLabelOf(element) : '';
    if (label) Object.assign(entry, { name: label, text: entry.name, isNameBorrowed: true });
    if (entry.name || UNGUESSED_ROLES.test(role)) return;
    entry.name = guessed.wordsFor(element, role, isTick);
    if (entry.name) {
      entry.isNameBorrowed = true;
      return;
    }
    entry.name =
      role === 'document' ? (entry.href?.split(/[?#]/)[0]?.split('/').at(-1) ?? '') : guessed.hintOf(element);
    entry.isNameGuessed = true;
  }

  function addressOf(element: Element, role: string): string | undefined {
    const attribute =
      element.localName === 'object' ? 'data' : element.localName === 'a' ? 'href' : ADDRESS_ATTRIBUTES[role];
    const given =
      (role === 'img' && (element as HTMLImageElement).currentSrc) ||
      (attribute && element.getAttribute(attribute)) ||
      '';
    // Most links are written as they would be shown, and taking a URL apart is slow.
    if (/^(\/(?!\/)|#.)/.test(given)) return given;
    if (/^(#?$|javascript:|data:)/.test(given) || !URL.canParse(given, element.baseURI)) return undefined;
    const url = new URL(given, element.baseURI);
    // A relative link inherits the user and password that its page was opened with, which a model must not see.
    [url.username, url.password] = ['', ''];
    if (url.hash !== '' && url.href.split('#')[0] === location.href.split('#')[0]) return url.hash;
    return url.origin === location.origin && url.protocol !== 'blob:' ? url.href.slice(url.origin.length) : url.href;
  }

  function shownValueOf(element: Element, role: string): string | undefined {
    const isDrawnList = role === 'combobox' && fields.kindOf(element) === 'other';
    return isDrawnList ? names.seenTextOf(element).replace(/\u200b/g, '') : fields.shownValueOf(element);
  }

  function describe(element: Element, role: string, rect: DOMRect, style: CSSStyleDeclaration): PageElement {
    const entry: PageElement = { id: tree.idOf(element), role, name: '' };
    const found = states.statesOf(element, role, style);
    if (found.length > 0) entry.states = found;
    const href = addressOf(element, role);
    if (href) entry.href = href;
    addName(entry, element);
    const value = shownValueOf(element, role);
    if (value !== undefined) entry.value = value;
    const options = (element as HTMLSelectElement).options ?? (element as HTMLInputElement).list?.options;
    if (options instanceof HTMLCollection) entry.options = [...options].map((each) => each.label || each.value);
    if (value !== undefined && element.matches(':user-invalid')) {
      entry.text = (element as HTMLInputElement).validationMessage;
    }
    const shown = names.isNamedByContent(role) && names.ariaNameOf(element) ? names.textOf(element) : '';
    const caption = shown || (element.localName === 'img' ? names.tidy(element.getAttribute('title')) : '');
    if (caption && caption !== entry.name) entry.text = caption;
    const lead = element.childElementCount > 0 && names.isNamedByContent(role) ? leadOf(element) : '';
    if (lead && lead !== entry.name) entry.lead = lead;
    const isShape = role === 'clickable' && element instanceof SVGElement;
    const isWordless = role === 'clickable' && entry.isNameGuessed && !element.matches('td, th');
    const isMovable = role === 'clickable' && /drag/.test(element.getAttribute('class') ?? '');
    if (role === 'canvas' || role === 'slider' || isWordless || isShape || isMovable) entry.box = boxOf(rect);
    if (isWordless || isShape) entry.states = [...found, ...looksOf(element, style)];
    return entry;
  }

  function leadOf(element: Element): string {
    const isWorded = ({ textContent }: Element): boolean => /\p{L}{2}/u.test(textContent);
    let lead: Element | undefined = element;
    while (lead && !names.hasOwnText(lead)) lead = [...lead.children].find(isWorded);
    return lead && lead !== element && getComputedStyle(lead).display !== 'inline' ? names.textOf(lead) : '';
  }

  function boxOf({ x, y, width, height }: DOMRect): PageElement['box'] & object {
    return { x, y, width, height };
  }

  /** A colour swatch or a shape has no text, so its colour and shape describe it. */
  function looksOf(element: Element, style: CSSStyleDeclaration): string[] {
    const isShape = element instanceof SVGGeometryElement;
    const channels = (element instanceof SVGElement ? style.fill : style.backgroundColor)
      .match(/^rgb\((\d+), (\d+), (\d+)\)$/)
      ?.slice(1);
    const colour = channels?.map((channel) => Number(channel).toString(16).padStart(2, '0')).join('');
    return [...(isShape ? [`shape=${element.localName}`] : []), ...(colour ? [`color=#${colour}`] : [])];
  }

  return { describe, boxOf };
}
