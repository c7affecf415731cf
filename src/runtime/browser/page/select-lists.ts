/**
 * A native option list is a separate window, which frames and screenshots leave out. When a `<select>` is first used,
 * this makes the page draw the list instead.
 */
export function drawSelectListsInPage(showPickerEvent: string): void {
  const restyle = (event: Event): void => {
    const select = event.composedPath()[0];
    if (!(select instanceof HTMLSelectElement) || select.multiple || select.size > 1) return;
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
  };
  addEventListener('pointerdown', restyle, true);
  addEventListener(showPickerEvent, restyle, true);
  const opens = ({ key, altKey }: KeyboardEvent): boolean =>
    /^( |F4)$/.test(key) || (altKey && /^Arrow(Up|Down)$/.test(key));
  addEventListener('keydown', (event) => opens(event) && restyle(event), true);
}
