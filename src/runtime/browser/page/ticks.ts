import type { TickState } from './reading.ts';
import type { Successors } from './successors.ts';
import type { Tree } from './tree.ts';

/** Tells whether a click changed a checkbox, a radio button or a switch. */
export function createTicks(tree: Tree, successors: Successors) {
  const NATIVE = 'input[type=checkbox], input[type=radio]';
  const DRAWN = ':is([role$=checkbox], [role$=radio], [role=switch])[aria-checked]';
  const BUTTONS = 'button, [role=button], input[type=button], input[type=submit]';
  const DIALOGS = 'dialog, [role$=dialog]';
  let shownBefore = new WeakSet<Element>();
  let promptsBefore = 0;

  /** A link or a button inside a label takes the click for itself. */
  function tickAround(element: Element): Element | undefined {
    const taker = tree.closest(element, (each) =>
      each.matches(`${DRAWN}, label, a[href], button, input, select, textarea`),
    );
    const control = taker instanceof HTMLLabelElement ? (taker.control ?? taker.querySelector(DRAWN)) : taker;
    return control?.matches(`${NATIVE}, ${DRAWN}`) ? control : undefined;
  }

  function stateOf(tick: Element): TickState {
    const isRadio = tick.matches('[type=radio], [role$=radio]');
    if (tick instanceof HTMLInputElement && tick.matches(NATIVE))
      return { isRadio, state: tick.indeterminate ? 'mixed' : tick.checked ? 'checked' : 'unchecked' };
    const given = tick.getAttribute('aria-checked');
    return { isRadio, state: given === 'mixed' ? 'mixed' : given === 'true' ? 'checked' : 'unchecked' };
  }

  function shownPrompts(): Element[] {
    const prompts = [...tree.everyElement()].filter((each) => each.matches(`${BUTTONS}, ${DIALOGS}`));
    return prompts.filter((each) => each.checkVisibility({ visibilityProperty: true }));
  }

  /** Returns the box that a click on this element should change, if there is one. */
  function noteTick(id: number): (TickState & { id: number }) | undefined {
    const element = tree.byId(id);
    const tick = element && tickAround(element);
    if (!tick) return undefined;
    successors.remember(tick);
    const prompts = shownPrompts();
    shownBefore = new WeakSet(prompts);
    promptsBefore = prompts.length;
    return { id: tree.idOf(tick), ...stateOf(tick) };
  }

  /** Returns the state of a button that stays pressed in, if this is one. */
  function readPressed(id: number): boolean | undefined {
    const given = tree.byId(id)?.getAttribute('aria-pressed');
    return given ? given === 'true' : undefined;
  }

  /** Returns undefined if the box has gone, or now belongs to another record, as when a list drops a finished task. */
  function readTick(id: number): TickState | undefined {
    const tick = successors.current(id);
    return tick && successors.isInSameRecord(id, tick) ? stateOf(tick) : undefined;
  }

  /** Whether the page has opened a dialog since `noteTick`, or shown more buttons with which to say yes or no. */
  function isAsking(): boolean {
    const prompts = shownPrompts();
    return (
      prompts.length >= promptsBefore + 2 || prompts.some((each) => each.matches(DIALOGS) && !shownBefore.has(each))
    );
  }

  return { noteTick, readPressed, readTick, isAsking };
}
