import { createCalendar } from './calendar.ts';
import { announcePickers, closeNative, SHOW_PICKER_EVENT } from './native-pickers.ts';
import { createPalette } from './palette.ts';
import { createPanel, type Picker } from './panel.ts';
import { drawListInPage } from './select-list.ts';
import { createSuggestions } from './suggestions.ts';

const parts = { createPanel, createCalendar, createPalette, createSuggestions, drawListInPage, closeNative };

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
  /** The closed shadow roots that are known, by their hosts. */
  const closedRoots = new WeakMap<Element, ShadowRoot>();

  /** The window sees only the host of a closed shadow root, so the element that has the focus in there stands in. */
  function descend(outer: Element | null | undefined): Element | undefined {
    const inner = outer && (outer.shadowRoot ?? closedRoots.get(outer))?.activeElement;
    return inner ? descend(inner) : (outer ?? undefined);
  }

  function targetOf(event: Event): Element | undefined {
    const target = (event as SubmitEvent).submitter ?? event.composedPath()[0];
    return target instanceof Element ? descend(target) : undefined;
  }

  function fieldOf(event: Event): HTMLInputElement | undefined {
    const target = targetOf(event);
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
    const wasConnected = field.isConnected;
    const set = (value: string): void => {
      if (field.value === value) return;
      field.value = value;
      isSetting = true;
      field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
      field.dispatchEvent(new Event('change', { bubbles: true }));
      isSetting = false;
      if (field.isConnected || !wasConnected) redraw();
      else close();
    };
    const kind = field.type === 'color' ? 'createPalette' : suggests(field) ? 'createSuggestions' : 'createCalendar';
    open = { field, picker: create[kind](panel, { field, set, redraw, close }), isDrawn: false };
    redraw();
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
      create.closeNative(field);
      focusFirstPart(field);
      if (!isDismissed) begin(field);
    });
  }

  function onAsked(event: Event): void {
    const field = fieldOf(event);
    if (field && HAS_PICKER.test(field.type)) replaceIfOpened(field);
    else if (field && suggests(field)) begin(field);
  }

  function beforeList(event: Event): void {
    const target = targetOf(event);
    const { key, altKey } = event as KeyboardEvent;
    const mayOpen = event.type !== 'keydown' || /^( |F4)$/.test(key) || (altKey && /^Arrow(Up|Down)$/.test(key));
    if (mayOpen && target instanceof HTMLSelectElement) create.drawListInPage(target);
  }

  function adopt(root: ShadowRoot): void {
    if (closedRoots.has(root.host)) return;
    closedRoots.set(root.host, root);
    root.addEventListener('click', onAsked, true);
    root.addEventListener('pointerdown', beforeList, true);
    root.addEventListener('focusout', onLeave, true);
    // The input that led to this root may already have opened the browser's picker.
    const field = descend(root.host);
    if (field instanceof HTMLInputElement && HAS_PICKER.test(field.type)) replaceIfOpened(field);
    else if (field instanceof HTMLInputElement && suggests(field)) begin(field);
    else if (
      field instanceof HTMLSelectElement &&
      field.matches(':open') &&
      getComputedStyle(field).appearance !== 'base-select'
    ) {
      create.closeNative(field);
      create.drawListInPage(field);
      if (navigator.userActivation.isActive) field.showPicker();
    }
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

  function onLeave(event: Event): void {
    const isToPicker = ((event as FocusEvent).relatedTarget as Element | null)?.localName === 'field-picker';
    if (open && open.field === fieldOf(event) && !isToPicker) close();
  }

  const listChanges = new MutationObserver(() => (open ? redraw() : listChanges.disconnect()));
  for (const type of ['blur', 'focusout', 'focus', 'focusin'])
    addEventListener(type, (event) => isRefocusing && event.stopImmediatePropagation(), true);
  for (const type of ['pointerdown', 'keydown', showPickerEvent]) addEventListener(type, beforeList, true);
  addEventListener('click', onAsked, true);
  addEventListener(showPickerEvent, onAsked, true);
  addEventListener('keydown', onKey, true);
  addEventListener('input', onInput, true);
  addEventListener('pointerdown', onPress, true);
  addEventListener('focusout', onLeave, true);
  addEventListener('scroll', () => open && panel.place(open.field), true);
  panel.startHidingEvents();

  function notePerson(isHere: boolean): void {
    if (isHere === isPersonHere) return;
    isPersonHere = isHere;
    if (!isHere) close();
    else if (!open?.isDrawn) redraw();
  }

  return { notePerson, adopt };
}

export type Pickers = ReturnType<typeof drawPickersInPage>;

/** Runs in our own world of a page. Suggestions are drawn while a person is there, and pickers close when they leave. */
export function notePerson(isHere: boolean): void {
  Reflect.get(globalThis, Symbol.for('pickers'))?.notePerson(isHere);
}

const partSources = Object.entries(parts).map(([name, create]) => `${name}: ${create}`);

export const PICKERS_SCRIPT = `globalThis[Symbol.for('pickers')] = (${drawPickersInPage})({ ${partSources.join(', ')} }, '${SHOW_PICKER_EVENT}')`;
export const SHOW_PICKER_SCRIPT = `(${announcePickers})('${SHOW_PICKER_EVENT}')`;
