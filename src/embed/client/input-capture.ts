import { captureKeyboard } from './keyboard-capture.ts';
import { capturePointer, type ToScreen } from './pointer-capture.ts';
import type { Takeover } from './takeover.ts';

export interface CaptureOptions {
  toScreen: ToScreen;
  /** Shift+Escape was pressed: move the focus somewhere useful. By default it just leaves the field. */
  onLeave?: () => void;
}

export interface InputCapture {
  /** Starts capturing keys. On a phone, it raises the keyboard. */
  focus(): void;
  close(): void;
}

/**
 * Sends a person's mouse, wheel and touch on `element`, and their keys, IME and clipboard, to the computer. Keys are
 * caught by an unseen text field that is put after the element, so the element's parent should be positioned.
 */
export function captureInput(element: HTMLElement, takeover: Takeover, options: CaptureOptions): InputCapture {
  const closing = new AbortController();
  const field = document.createElement('textarea');
  field.setAttribute('aria-label', "The computer's keyboard. Shift+Escape leaves it.");
  for (const name of ['autocapitalize', 'autocomplete', 'autocorrect']) field.setAttribute(name, 'off');
  field.spellcheck = false;
  // Under 16 px, iOS zooms in on the field.
  field.style.cssText = /* css */ `
    position: absolute; left: 0; top: 0; width: 1px; height: 1px;
    padding: 0; border: 0; opacity: 0; font-size: 16px; pointer-events: none;`;
  element.after(field);
  const { touchAction } = element.style;
  element.style.touchAction = 'none';

  const focus = (): void => field.focus({ preventScroll: true });
  function onPress({ offsetX, offsetY }: MouseEvent): void {
    // An input method shows its candidates beside the field.
    field.style.left = `${element.offsetLeft + offsetX}px`;
    field.style.top = `${element.offsetTop + offsetY}px`;
    focus();
  }
  capturePointer(element, takeover, options.toScreen, onPress, closing.signal);
  captureKeyboard(field, takeover, options.onLeave ?? (() => field.blur()), closing.signal);

  return {
    focus,
    close() {
      closing.abort();
      field.remove();
      element.style.touchAction = touchAction;
    },
  };
}
