/** Makes the page draw a `<select>`'s list, in place of the browser's window. */
export function drawListInPage(select: HTMLSelectElement): void {
  if (select.multiple || select.size > 1) return;
  if (!CSS.supports('appearance', 'base-select') || getComputedStyle(select).appearance === 'base-select') return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('::picker(select) { appearance: base-select }');
  (select.getRootNode() as Document | ShadowRoot).adoptedStyleSheets.push(sheet);
  const pinned = {
    width: `${select.offsetWidth}px`,
    height: `${select.offsetHeight}px`,
    'min-height': '0',
    'padding-block': '0',
    'box-sizing': 'border-box',
    'align-items': 'center',
    'white-space': 'nowrap',
    appearance: 'base-select',
  };
  for (const [name, value] of Object.entries(pinned)) select.style.setProperty(name, value, 'important');
}
