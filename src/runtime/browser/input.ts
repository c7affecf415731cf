import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Notifier } from '../../base/notifier.ts';
import { Interruption } from './interruption.ts';
import { type Key, MODIFIER_BITS } from './keys.ts';
import type { Point } from './page/reading.ts';
import type { Tab } from './tab.ts';

export type Button = 'left' | 'middle' | 'right';

const ACK_MS = 10_000;
export const BUTTON_BITS: Record<Button, number> = { left: 1, right: 2, middle: 4 };
/** macOS leaves these shortcuts to its menus, and Linux does not know them with the Command key. */
const EDIT_COMMANDS: Record<string, string> = { a: 'selectAll', c: 'copy', v: 'paste', x: 'cut', z: 'undo', Z: 'redo' };

/**
 * The mouse and keyboard. Each method sends all of its events before it first waits, so a check of the gate just
 * before the call covers them all.
 */
export class Input {
  readonly #changes: Notifier;
  readonly #unanswered = new Map<Promise<unknown>, Tab>();
  #held: { tab: Tab; point: Point } | undefined;

  constructor(changes: Notifier) {
    this.#changes = changes;
  }

  move(tab: Tab, point: Point): Promise<void> {
    const pressed = this.#held ? ({ button: 'left', buttons: BUTTON_BITS.left, force: 0.5 } as const) : {};
    if (this.#held) this.#held.point = point;
    return this.waitForDelivery(tab, [this.#mouse(tab, { type: 'mouseMoved', ...point, ...pressed })]);
  }

  /** The events are sent together, because a move alone is not acknowledged until the next frame is drawn. */
  click(tab: Tab, point: Point, button: Button, count: number, held: Key[] = []): Promise<void> {
    let modifiers = 0;
    const sendKey = (key: Key, type: 'keyDown' | 'keyUp'): Promise<unknown> => {
      modifiers ^= MODIFIER_BITS[key.key] ?? 0;
      return tab.session.send('Input.dispatchKeyEvent', keyEvent(key, type, modifiers));
    };
    const events = held.map((key) => sendKey(key, 'keyDown'));
    events.push(this.#mouse(tab, { type: 'mouseMoved', ...point, modifiers }));
    for (let clickCount = 1; clickCount <= count; clickCount++) {
      const click = { ...point, button, clickCount, modifiers };
      events.push(this.#mouse(tab, { type: 'mousePressed', ...click, buttons: BUTTON_BITS[button], force: 0.5 }));
      events.push(this.#mouse(tab, { type: 'mouseReleased', ...click, buttons: 0 }));
    }
    return this.waitForDelivery(tab, [...events, ...held.toReversed().map((key) => sendKey(key, 'keyUp'))]);
  }

  hold(tab: Tab, point: Point): Promise<void> {
    this.#held = { tab, point };
    const press = { ...point, button: 'left', buttons: BUTTON_BITS.left, clickCount: 1, force: 0.5 } as const;
    return this.waitForDelivery(tab, [
      this.#mouse(tab, { type: 'mouseMoved', ...point }),
      this.#mouse(tab, { type: 'mousePressed', ...press }),
    ]);
  }

  async release(): Promise<void> {
    if (!this.#held) return;
    const { tab, point } = this.#held;
    this.#held = undefined;
    await this.waitForDelivery(tab, [
      this.#mouse(tab, { type: 'mouseReleased', ...point, button: 'left', clickCount: 1 }),
    ]);
  }

  wheel(tab: Tab, point: Point, deltaX: number, deltaY: number): Promise<void> {
    const move = this.#mouse(tab, { type: 'mouseMoved', ...point });
    return this.waitForDelivery(tab, [move, this.#mouse(tab, { type: 'mouseWheel', ...point, deltaX, deltaY })]);
  }

  dragEvent(
    tab: Tab,
    type: Protocol.Input.DispatchDragEventRequest['type'],
    point: Point,
    data: Protocol.Input.DragData,
  ): Promise<void> {
    return this.waitForDelivery(tab, [tab.session.send('Input.dispatchDragEvent', { type, ...point, data })]);
  }

  /** Presses the keys in order and lets them go in reverse, so that none is ever left down. */
  press(tab: Tab, keys: Key[]): Promise<void> {
    let modifiers = 0;
    const send = (key: Key, type: 'keyDown' | 'keyUp'): Promise<unknown> => {
      modifiers ^= MODIFIER_BITS[key.key] ?? 0;
      return tab.session.send('Input.dispatchKeyEvent', keyEvent(key, type, modifiers));
    };
    const downs = keys.map((key) => send(key, 'keyDown'));
    return this.waitForDelivery(tab, [...downs, ...keys.toReversed().map((key) => send(key, 'keyUp'))]);
  }

  insert(tab: Tab, text: string): Promise<void> {
    return this.waitForDelivery(tab, [tab.session.send('Input.insertText', { text })]);
  }

  /** Inserts text between the events of a key that has no meaning, as an input method does, for pages that listen. */
  compose(tab: Tab, text: string): Promise<void> {
    const key = 'Unidentified';
    return this.waitForDelivery(tab, [
      tab.session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key }),
      tab.session.send('Input.insertText', { text }),
      tab.session.send('Input.dispatchKeyEvent', { type: 'keyUp', key }),
    ]);
  }

  /**
   * Inserts a line break in a rich editor, where inserted text would leave the caret before the break. The page sees no
   * Enter key, which might send a message.
   */
  breakLine(tab: Tab): Promise<void> {
    const key = 'Unidentified';
    return this.waitForDelivery(tab, [
      tab.session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key, commands: ['insertLineBreak'] }),
      tab.session.send('Input.dispatchKeyEvent', { type: 'keyUp', key }),
    ]);
  }

  /** Releases the mouse button, and resolves when all input has been acknowledged. */
  async releaseAll(): Promise<void> {
    this.#held?.tab.session.post('Input.cancelDragging');
    await this.release().catch(ignoreError('releasing the mouse'));
    const isIdle = (): boolean => [...this.#unanswered.values()].every((tab) => tab.blockedBy() !== undefined);
    await this.#changes.until(isIdle, ACK_MS);
    this.#unanswered.clear();
  }

  #mouse(tab: Tab, event: Protocol.Input.DispatchMouseEventRequest): Promise<unknown> {
    return tab.session.send('Input.dispatchMouseEvent', event);
  }

  /**
   * Waits for the events to be acknowledged. Input that opens a dialog, leaves the page or closes the tab never is, but
   * it counts as delivered.
   */
  async waitForDelivery(tab: Tab, events: Promise<unknown>[]): Promise<void> {
    const answered = Promise.allSettled(events);
    this.#unanswered.set(answered, tab);
    answered.then(() => this.#unanswered.delete(answered));
    // The state is remembered, because a navigation that turns into a download can end before this code runs again.
    let wasBlocked = false;
    const isBlocked = (): boolean => (wasBlocked ||= tab.blockedBy() !== undefined);
    const outcome = await this.#changes.race(answered, isBlocked, ACK_MS);
    if (tab.isCrashed) throw new Interruption('crashed');
    if (!outcome && !isBlocked()) throw new Interruption('busy');
    const [first] = outcome?.value ?? [];
    if (first?.status === 'rejected' && !isBlocked() && /invalid/i.test(String(first.reason))) throw first.reason;
  }
}

export function keyEvent(key: Key, type: 'keyDown' | 'keyUp', held: number): Protocol.Input.DispatchKeyEventRequest {
  const { Shift = 0, Control = 0, Meta = 0 } = MODIFIER_BITS;
  const modifiers = key.needsShift ? held | Shift : held;
  const event = { type, modifiers, key: key.key, code: key.code, windowsVirtualKeyCode: key.keyCode };
  if (type === 'keyUp') return event;
  const command = held & (process.platform === 'darwin' ? Control | Meta : Meta) ? EDIT_COMMANDS[key.key] : undefined;
  const text = (held & ~Shift) === 0 ? key.text : undefined;
  return {
    ...event,
    ...(text ? { text, unmodifiedText: text } : { type: 'rawKeyDown' }),
    ...(command && { commands: [command] }),
  };
}
