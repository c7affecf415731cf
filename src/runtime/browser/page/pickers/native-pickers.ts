/** The event by which a page's own world tells ours that a script is about to open a field's picker. */
export const SHOW_PICKER_EVENT = 'beforeshowpicker';

/** Runs in the page's own world, before its scripts. The real functions still run, and throw what they would. */
export function announcePickers(showPickerEvent: string): void {
  // A page may later declare globals of the same names.
  const [send, Carrier] = [dispatchEvent.bind(window), SubmitEvent];
  function announce(prototype: HTMLElement, name: 'showPicker' | 'click'): void {
    const value = new Proxy(Reflect.get(prototype, name), {
      apply(original, field: HTMLElement) {
        // No other kind of event can carry an element out of a closed shadow root, or from outside the document.
        send(new Carrier(showPickerEvent, { submitter: field }));
        return Reflect.apply(original, field, []);
      },
    });
    Reflect.set(prototype, name, value);
  }
  announce(HTMLSelectElement.prototype, 'showPicker');
  announce(HTMLInputElement.prototype, 'showPicker');
  announce(HTMLInputElement.prototype, 'click');
}

/** The browser closes a field's picker when the field loses its box or its type. No frame is drawn in between. */
export function closeNative(field: HTMLInputElement | HTMLSelectElement): void {
  if (!field.isConnected && field instanceof HTMLInputElement) {
    for (const type of ['text', field.type]) field.type = type;
    return;
  }
  const [hadStyle, { cssText }] = [field.hasAttribute('style'), field.style];
  for (const display of ['block', 'none']) {
    field.style.setProperty('transition', 'none', 'important');
    field.style.setProperty('display', display, 'important');
    field.getClientRects();
  }
  field.style.cssText = cssText;
  if (!hadStyle) field.removeAttribute('style');
}
