import { createCalendar } from './calendar.ts';
import { createPalette } from './palette.ts';
import { createPanel, type Picker } from './panel.ts';
import { createSuggestions } from './suggestions.ts';

const parts = { createPanel, createCalendar, createPalette, createSuggestions };

/** The event by which a page's own world tells ours that it is about to call `showPicker()`. */
export const SHOW_PICKER_EVENT = 'beforeshowpicker';

/**
 * The browser's pickers are separate windows, which pictures leave out but which take the keyboard. This closes each as
 * it opens, and draws another in the page. Suggestions are drawn only for a person: they come unasked, and would cover
 * what an agent means to click next.
 */
function drawPickersInPage(create: typeof parts, showPickerEvent: string) {
  const HAS_PICKER = /^(date|time|month|week|datetime-local|color)$/;
  const HAS_SUGGESTIONS = /^(text|search|url|tel|email|number)$/;
  const panel = create.createPanel();
  let open: { field: HTMLInputElement; picker: Picker; isDrawn: boolean } | undefined;
  /** The field whose picker the last press closed. The click that follows must not open it again. */
  let dismissed: HTMLInputElement | undefined;
  let isPersonHere = false;
  let isSetting = false;
  let isRefocusing = false;

  function fieldOf(event: Event): HTMLInputElement | undefined {
    const [target] = event.composedPath();
    return target instanceof HTMLInputElement && !target.disabled && !panel.holds(event) ? target : undefined;
  }

  const suggests = (field: HTMLInputElement): boolean => HAS_SUGGESTIONS.test(field.type) && field.list !== null;

  function close(): void {
    const hadFocus = document.activeElement?.localName === 'field-picker';
    if (hadFocus) open?.field.focus({ preventScroll: true });
    open = undefined;
    panel.hide();
  }

  function redraw(): void {
    if (!open) return;
    const drawn = isPersonHere || !suggests(open.field) ? open.picker.draw() : [];
    open.isDrawn = drawn.length > 0;
    if (open.isDrawn) panel.show(open.field, drawn);
    else panel.hide();
  }

  function begin(field: HTMLInputElement): void {
    if (open?.field === field || (field.readOnly && field.type !== 'color')) return;
    close();
    const set = (value: string): void => {
      if (field.value === value) return;
      field.value = value;
      isSetting = true;
      field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
      field.dispatchEvent(new Event('change', { bubbles: true }));
      isSetting = false;
      if (field.isConnected) redraw();
      else close();
    };
    const kind = field.type === 'color' ? 'createPalette' : suggests(field) ? 'createSuggestions' : 'createCalendar';
    open = { field, picker: create[kind](panel, { field, set, redraw, close }), isDrawn: false };
    redraw();
  }

  /** The browser closes a field's picker when the field loses its box. No frame is drawn in between. */
  function closeNative(field: HTMLInputElement): void {
    const [hadStyle, { cssText }] = [field.hasAttribute('style'), field.style];
    for (const display of ['block', 'none']) {
      field.style.setProperty('transition', 'none', 'important');
      field.style.setProperty('display', display, 'important');
      field.getClientRects();
    }
    field.style.cssText = cssText;
    if (!hadStyle) field.removeAttribute('style');
  }

  /** A click on a field's icon leaves the focus there, where typing does nothing. */
  function focusFirstPart(field: HTMLInputElement): void {
    if (field.type === 'color' || !field.matches(':focus-within')) return;
    isRefocusing = true;
    field.blur();
    field.focus({ preventScroll: true });
    isRefocusing = false;
  }

  /** Only the browser knows whether a click was on a field's icon, or whether the page has prevented its effect. */
  function replaceIfOpened(field: HTMLInputElement): void {
    const isDismissed = dismissed === field;
    setTimeout(() => {
      if (!field.matches(':open')) return;
      closeNative(field);
      focusFirstPart(field);
      if (!isDismissed) begin(field);
    });
  }

  function onAsked(event: Event): void {
    const field = fieldOf(event);
    if (field && HAS_PICKER.test(field.type)) replaceIfOpened(field);
    else if (field && suggests(field)) begin(field);
  }

  function onKey(event: KeyboardEvent): void {
    dismissed = undefined;
    const field = fieldOf(event);
    if (field && HAS_PICKER.test(field.type) && /^( |Enter|F4|ArrowDown)$/.test(event.key)) replaceIfOpened(field);
    if (field && suggests(field) && event.key === 'ArrowDown') begin(field);
    if (!open?.isDrawn || event.isComposing) return;
    const { picker } = open;
    const isUsed = picker.press?.(event.key) || event.key === 'Escape' || (event.key === 'Enter' && !picker.press);
    if (/^(Escape|Enter|Tab)$/.test(event.key)) close();
    if (!isUsed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function onInput(event: Event): void {
    const field = fieldOf(event);
    if (!field || isSetting) return;
    // Our own `type` action has set the field, and has no use for the picker.
    if (!event.isTrusted && open?.field === field) close();
    else if (event.isTrusted && suggests(field)) begin(field);
    redraw();
    // A page may fetch its options for what was typed.
    if (open?.field === field && field.list) listChanges.observe(field.list, { childList: true, subtree: true });
  }

  function onPress(event: Event): void {
    if (panel.holds(event)) return;
    dismissed = open && open.field === fieldOf(event) ? open.field : undefined;
    close();
  }

  function onLeave(event: FocusEvent): void {
    const isToPicker = (event.relatedTarget as Element | null)?.localName === 'field-picker';
    if (open && open.field === fieldOf(event) && !isToPicker) close();
  }

  const listChanges = new MutationObserver(() => (open ? redraw() : listChanges.disconnect()));
  for (const type of ['blur', 'focusout', 'focus', 'focusin'])
    addEventListener(type, (event) => isRefocusing && event.stopImmediatePropagation(), true);
  addEventListener('click', onAsked, true);
  addEventListener(showPickerEvent, onAsked, true);
  addEventListener('keydown', onKey, true);
  addEventListener('input', onInput, true);
  addEventListener('pointerdown', onPress, true);
  addEventListener('focusout', onLeave, true);
  addEventListener('scroll', () => open && panel.place(open.field), true);
  panel.startHidingEvents();

  return (isHere: boolean): void => {
    if (isHere === isPersonHere) return;
    isPersonHere = isHere;
    if (!isHere) close();
    else if (!open?.isDrawn) redraw();
  };
}

/** Runs in our own world of a page. Suggestions are drawn while a person is there, and pickers close when they leave. */
export function notePerson(isHere: boolean): void {
  Reflect.get(globalThis, Symbol.for('pickers'))?.(isHere);
}

/** Runs in the page's own world, before its scripts. The real function still runs, and throws what it would. */
function announceShowPicker(showPickerEvent: string): void {
  for (const { prototype } of [HTMLInputElement, HTMLSelectElement]) {
    prototype.showPicker = new Proxy(prototype.showPicker, {
      apply(original, field: HTMLElement) {
        field.dispatchEvent(new Event(showPickerEvent, { composed: true }));
        return Reflect.apply(original, field, []);
      },
    });
  }
}

const partSources = Object.entries(parts).map(([name, create]) => `${name}: ${create}`);

export const PICKERS_SCRIPT = `globalThis[Symbol.for('pickers')] = (${drawPickersInPage})({ ${partSources.join(', ')} }, '${SHOW_PICKER_EVENT}')`;
export const SHOW_PICKER_SCRIPT = `(${announceShowPicker})('${SHOW_PICKER_EVENT}')`;
