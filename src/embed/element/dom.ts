type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number>;

/** Each icon is a stroked path on a grid of 16. */
const ICONS = {
  play: 'M5 3v10l8-5z',
  pause: 'M5.5 3.5v9m5-9v9',
  link: 'M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 014.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 013.5 8l1-1',
  expand: 'M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10',
  back: 'M13 8H3m4-4L3 8l4 4',
  forward: 'M3 8h10M9 4l4 4-4 4',
  reload: 'M13 9a5 5 0 11-1-4l1.5 1.5m0-3.5v3.5H10',
  plus: 'M8 3.5v9M3.5 8h9',
  close: 'M4.5 4.5l7 7m0-7l-7 7',
  check: 'M3.5 8.5l3 3 6-7',
  save: 'M8 2.5V10M5 7l3 3 3-3M3 13.5h10',
  pointer: 'M3 2.5l10.5 4.5-4.7 1.7L7 13.5z',
  keyboard: 'M1.5 4h13v8h-13zM5.5 9.5h5M4.5 6.7h.1m2.2 0h.1m2.2 0h.1m2.2 0h.1',
  person: 'M8 2.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5M3 13.5c1-4.5 9-4.5 10 0',
  alert: 'M8 2a6 6 0 100 12A6 6 0 008 2m0 3v3.5M8 11v.1',
  coin: 'M2 4h12v8.5H2zm0 3h12',
  screen: 'M2 3h12v8H2zm3.5 10.5h5',
  spinner: 'M8 2a6 6 0 11-6 6',
  dot: 'M8 7a1 1 0 100 2 1 1 0 000-2',
};
export type IconName = keyof typeof ICONS;

function withAttributes<Made extends Element>(element: Made, attributes: Attributes, children: Child[]): Made {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  fill(element, ...children);
  return element;
}

/** Creates an element. Its children are nodes or text, never markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return withAttributes(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return withAttributes(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** Gives a root its stylesheet, once. A constructed sheet needs no inline style in the page's policy. */
export function adoptStyles(root: DocumentOrShadowRoot, css: string): void {
  if (root.adoptedStyleSheets[0]) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
}

/** Creates an element that a page can style as `::part(name)`. */
export function part<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, name: string, ...children: Child[]) {
  return h(tag, { class: name, part: name }, ...children);
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function icon(name: IconName): SVGElement {
  return svg(
    'svg',
    { viewBox: '0 0 16 16', 'aria-hidden': 'true', class: `i-${name}` },
    svg('path', { d: ICONS[name] }),
  );
}

export function button(text: string, onClick: () => void, kind = ''): HTMLButtonElement {
  const element = h('button', { type: 'button', class: kind, part: `button ${kind}` }, text);
  element.onclick = onClick;
  return element;
}

export function iconButton(name: IconName, label: string, onClick: () => void): HTMLButtonElement {
  const element = button('', onClick, 'icon');
  setIcon(element, name, label);
  return element;
}

export function setIcon(element: HTMLElement, name: IconName, label: string): void {
  if (element.title === label) return;
  element.title = element.ariaLabel = label;
  fill(element, icon(name));
}

/** Leaves equal text alone, so that a screen reader does not repeat it and a selection survives. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function show(element: HTMLElement, isShown: unknown): void {
  element.hidden = !isShown;
}

export function onSubmit(form: HTMLFormElement, submit: () => void): HTMLFormElement {
  form.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return form;
}

/** Returns a test of whether a value differs from the one that it was last given. */
export function createChangeDetector(): (value: unknown) => boolean {
  let last: string | undefined;
  return (value) => {
    const earlier = last;
    last = JSON.stringify(value);
    return last !== earlier;
  };
}
