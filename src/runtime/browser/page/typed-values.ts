import type { Fields } from './fields.ts';
import type { ChangedValue, Point } from './reading.ts';
import type { compareValues } from './same-value.ts';
import type { Successors } from './successors.ts';
import type { Tree } from './tree.ts';

interface Watch {
  typed: string;
  /** What the field held before, which it holds again if its form is reset. */
  earlier: string;
  isSecret: boolean;
  /** The elements that were shown before the typing. Those that came since may be suggestions. */
  shown: WeakSet<Element>;
  /** Set once the field is left: how often the text then stood on the page. */
  copies?: number;
  /** Whether the value had changed when the click or key that left the field arrived. Later changes may be its work. */
  hadChanged?: boolean;
  hasStopped?: boolean;
  /** When the value changed, if that was only after a click that may send it, and not that click's own work. */
  changedLateAt?: number;
  /** The latest press in this document, and where its element then was. */
  press?: { element: Element; at: Point; rect: DOMRect; maySend: boolean } | undefined;
  stop: AbortController;
}

/**
 * Follows typed text until its field is left, when a page may round, clamp or drop it. The field is not left on purpose,
 * as that would close its suggestions. A click leaves it with the press, so the rest of the click can still be stopped.
 */
export function createTypedValues(tree: Tree, fields: Fields, successors: Successors, compare: typeof compareValues) {
  const BUTTONS = 'a[href], button, [type=submit], [type=button], [type=image], [role=button], [onclick]';
  const POLL_MS = 25;
  const LATE_MS = 30_000;
  const watches = new Map<number, Watch>();
  let before = { earlier: '', shown: new WeakSet<Element>() };
  /** This is on only during an action, so that a person's own click is never stopped. */
  let mayStop = false;
  let stopping: { stop: AbortController; hasStopped: boolean } | undefined;

  function noteBeforeTyping(id: number): void {
    forget(id);
    const field = tree.byId(id);
    const shown = [...tree.everyElement()].filter((each) => each.checkVisibility());
    before = { earlier: field ? fields.contentOf(field) : '', shown: new WeakSet(shown) };
  }

  function countCopies(text: string): number {
    const isCopy = (node: Node): boolean => node instanceof Text && node.data.replace(/×/g, '').trim() === text.trim();
    return [...tree.everyElement()].filter((each) => [...each.childNodes].some(isCopy)).length;
  }

  function hasChanged(id: number, { typed, copies = 0 }: Watch): boolean {
    const field = successors.current(id);
    if (!field?.checkVisibility()) return false;
    const content = fields.contentOf(field);
    // A card number may be shown as dots, and a field for tags moves its text into a chip.
    if (/^(taken|reformatted)$/.test(compare(content, typed)) || /[•●*]{2}/.test(content)) return false;
    return content !== '' || countCopies(typed) <= copies;
  }

  /** Any element may have a script that sends the form, so only what is known not to is let through. */
  function isSending(event: Event, shown?: WeakSet<Element>): boolean {
    if (!(event instanceof MouseEvent)) return event.type === 'submit';
    const path = event.composedPath().filter((each) => each instanceof Element);
    const [target] = path;
    if (!target || target.matches(':read-write') || path.some((each) => each.matches('[role=option]'))) return false;
    const wasShown = (each: Element): boolean => shown?.has(each) ?? true;
    if (path.some((each) => each.matches(BUTTONS) && wasShown(each))) return true;
    const holdsField = target.matches('html, body, :has(input, select, textarea)');
    return wasShown(target) && !holdsField && !path.some((each) => each.matches('input, select, label'));
  }

  function forget(id: number): void {
    watches.get(id)?.stop.abort();
    watches.delete(id);
  }

  /** A script that sets a value fires no event, so it is looked at again and again. A timer would count as the page's. */
  function watchLateChange(id: number, watch: Watch): void {
    const until = performance.now() + LATE_MS;
    const look = (isFirst: boolean): void => {
      AbortSignal.timeout(POLL_MS).onabort = () => {
        if (watches.get(id) !== watch || performance.now() > until) return;
        if (!isOtherNumber(id, watch)) look(false);
        else if (!isFirst) watch.changedLateAt ??= Date.now() - POLL_MS;
      };
    };
    look(true);
  }

  /** A button may reset its form, and a suggestion fills the field. Neither turns one number into another. */
  function isOtherNumber(id: number, watch: Watch): boolean {
    const field = successors.current(id);
    const content = field ? fields.contentOf(field) : watch.earlier;
    const isNumber = [content, watch.typed].every((each) => /^\P{L}+$/u.test(each));
    return content !== watch.earlier && isNumber && hasChanged(id, watch);
  }

  function watchTyped(id: number): void {
    forget(id);
    const field = successors.current(id);
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
    // A field that was drawn anew does not carry the mark of a secret yet.
    const holdsSecret = [field, successors.original(id) ?? field].some((each) => fields.describe(each).holdsSecret);
    const watch: Watch = {
      ...before,
      typed: field.value,
      isSecret: holdsSecret,
      stop: new AbortController(),
    };
    watches.set(id, watch);
    mayStop = true;
    let arrivedAt = 0;
    const isOwn = (event: Event): boolean => event.composedPath()[0] === successors.current(id);
    const onLeaving = (event: Event): void => {
      if (watch.copies !== undefined || !isOwn(event)) return;
      // What changed the value before it was left, such as a suggestion, was asked for.
      if (fields.contentOf(event.composedPath()[0] as Element) === watch.typed) watch.copies = countCopies(watch.typed);
      else forget(id);
    };
    const onArrival = (event: Event): void => {
      if (watch.copies === undefined || (event instanceof KeyboardEvent && event.key !== 'Enter')) return;
      const maySend = isSending(event, watch.shown);
      if (watch.hadChanged === undefined) {
        watch.hadChanged = hasChanged(id, watch);
        arrivedAt = performance.now();
        if (!watch.hadChanged && maySend) watchLateChange(id, watch);
      }
      // A form may wait for its check of the field, and be sent long after the click.
      const isLate = event.type === 'submit' && performance.now() - arrivedAt > 4 * POLL_MS && isOtherNumber(id, watch);
      if (!mayStop || !(watch.hadChanged || isLate) || !maySend) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      watch.hasStopped = true;
    };
    const onPress = (event: MouseEvent): void => {
      const element = event.composedPath()[0] as Element;
      const [at, rect] = [{ x: event.clientX, y: event.clientY }, element.getBoundingClientRect()];
      const isOwnButton = element.closest<HTMLButtonElement>('button, [type=submit]')?.form === (field.form ?? false);
      watch.press = { element, at, rect, maySend: isOwnButton || isSending(event, watch.shown) };
    };
    const options = { capture: true, signal: watch.stop.signal };
    addEventListener('pointerdown', onPress, options);
    for (const root of [window, field.getRootNode()]) {
      for (const type of ['change', 'blur']) root.addEventListener(type, onLeaving, options);
      for (const type of ['pointerup', 'mouseup', 'click', 'submit', 'keyup'])
        root.addEventListener(type, onArrival, options);
    }
  }

  /** Tells what the mouse button that is down has done to a field. Returns undefined until that is known. */
  function pressOutcome(id: number): 'harmless' | 'may send' | 'in another frame' | undefined {
    const watch = watches.get(id);
    if (!watch) return 'harmless';
    const isLeft = watch.copies !== undefined;
    if (watch.press) return isLeft && watch.press.maySend ? 'may send' : 'harmless';
    return isLeft ? 'in another frame' : undefined;
  }

  /** Returns how far the pressed element has moved, if that has taken it from under the mouse. */
  function pressedShift(id: number): Point | undefined {
    const { element, at, rect } = watches.get(id)?.press ?? {};
    if (!element?.checkVisibility() || !at || !rect) return undefined;
    const { left, top, right, bottom } = (element.closest(BUTTONS) ?? element).getBoundingClientRect();
    if (at.x >= left && at.x <= right && at.y >= top && at.y <= bottom) return undefined;
    const now = element.getBoundingClientRect();
    const [x, y] = [now.x - rect.x, now.y - rect.y];
    const hit = tree.elementAt(at.x + x, at.y + y);
    return hit && tree.contains(element, hit) ? { x, y } : undefined;
  }

  /** Stops the clicks that might send a value from another frame, or ends that. Returns whether one was stopped. */
  function stopClicks(isOn: boolean): boolean {
    const hasStopped = stopping?.hasStopped ?? false;
    stopping?.stop.abort();
    const current = isOn ? { stop: new AbortController(), hasStopped: false } : undefined;
    stopping = current;
    const onClick = (event: Event): void => {
      if (!current || !isSending(event)) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      current.hasStopped = true;
    };
    for (const type of ['pointerup', 'mouseup', 'click'])
      if (current) addEventListener(type, onClick, { capture: true, signal: current.stop.signal });
    return hasStopped;
  }

  /** Returns `focused` while the field has yet to be left. After any other answer it is no longer followed. */
  function checkTyped(id: number): ChangedValue | 'focused' | undefined {
    const [watch, field] = [watches.get(id), successors.current(id)];
    if (watch && field && watch.copies === undefined) return 'focused';
    forget(id);
    if (!watch || !field) return undefined;
    const content = fields.contentOf(field);
    const isChanged = watch.hadChanged === false ? isOtherNumber(id, watch) : hasChanged(id, watch);
    if (!watch.hasStopped && !isChanged) return undefined;
    const lateForMs = watch.changedLateAt && Date.now() - watch.changedLateAt;
    const isHidden = watch.isSecret || fields.describe(field).holdsSecret;
    return { holds: isHidden ? undefined : content, hasStopped: watch.hasStopped === true, lateForMs };
  }

  /** Returns the limits that a field declares, if the number in it is outside them. */
  function exceededLimits(id: number): { min?: number; max?: number } | undefined {
    const field = successors.current(id);
    if (!(field instanceof HTMLInputElement)) return undefined;
    const numberIn = (text: string | null) =>
      text?.trim() && Number.isFinite(Number(text)) ? Number(text) : undefined;
    // On a text field, `max` is often a mistake for `maxlength`.
    const isNumeric = field.matches('[type=number], [role=spinbutton]');
    const [min, max] = ['min', 'max'].map(
      (name) =>
        numberIn(field.getAttribute(`aria-value${name}`)) ?? numberIn(isNumeric ? field.getAttribute(name) : null),
    );
    const value = numberIn(field.value);
    return value !== undefined && (value < (min ?? value) || value > (max ?? value)) ? { min, max } : undefined;
  }

  return {
    noteBeforeTyping,
    watchTyped,
    checkTyped,
    exceededLimits,
    pressOutcome,
    pressedShift,
    stopClicks,
    forgetPress(): void {
      for (const watch of watches.values()) watch.press = undefined;
    },
    hasTypedChanged(id: number): boolean {
      const watch = watches.get(id);
      return watch !== undefined && hasChanged(id, watch);
    },
    forgetTyped: forget,
    allowStopping(isAllowed: boolean): void {
      mayStop = isAllowed;
    },
  };
}
