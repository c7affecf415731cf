import type { Protocol } from 'devtools-protocol';
import type { RawInput } from '../../protocol/input.ts';
import { BUTTON_BITS, type Button, type Input, keyEvent } from './input.ts';
import { keyOfEvent, MODIFIER_BITS } from './keys.ts';
import type { Tab } from './tab.ts';

export type Raw<Type extends RawInput['type']> = Extract<RawInput, { type: Type }>;

const MAX_HELD_KEYS = 32;
const TOUCH_TYPES = { start: 'touchStart', move: 'touchMove', end: 'touchEnd', cancel: 'touchCancel' } as const;

/** Sends a person's input event by event. It remembers which keys and buttons are down, to release them afterwards. */
export class RawDevices {
  readonly #input: Input;
  readonly #buttons = new Set<Button>();
  readonly #keys = new Map<string, Protocol.Input.DispatchKeyEventRequest>();
  #fingers: Raw<'touch'>['points'] = [];
  #isComposing = false;
  #point = { x: 0, y: 0 };
  #tab: Tab | undefined;

  constructor(input: Input) {
    this.#input = input;
  }

  /** Like every method of `Input`, this sends its event before it first waits. */
  send(tab: Tab, raw: Exclude<RawInput, { type: 'paste' }>): Promise<void> {
    if (tab !== this.#tab) this.releaseAll();
    this.#tab = tab;
    return this.#input.waitForDelivery(tab, [this.#dispatch(tab, raw)]);
  }

  releaseAll(): void {
    const session = this.#tab?.session;
    if (this.#buttons.size > 0) session?.post('Input.cancelDragging');
    // A release with a click count of 0 is not a click.
    for (const button of this.#buttons) {
      session?.post('Input.dispatchMouseEvent', { type: 'mouseReleased', ...this.#point, button, clickCount: 0 });
    }
    for (const keyUp of this.#keys.values()) session?.post('Input.dispatchKeyEvent', keyUp);
    if (this.#fingers.length > 0) session?.post('Input.dispatchTouchEvent', { type: 'touchCancel', touchPoints: [] });
    if (this.#isComposing) session?.post('Input.imeSetComposition', compositionOf(''));
    this.#buttons.clear();
    this.#keys.clear();
    this.#fingers = [];
    this.#isComposing = false;
    this.#tab = undefined;
  }

  #dispatch({ session }: Tab, raw: Exclude<RawInput, { type: 'paste' }>): Promise<unknown> {
    switch (raw.type) {
      case 'key':
        return session.send('Input.dispatchKeyEvent', this.#key(raw));
      case 'touch':
        return session.send('Input.dispatchTouchEvent', this.#touch(raw));
      case 'compose':
        this.#isComposing = raw.text !== '';
        return session.send('Input.imeSetComposition', compositionOf(raw.text));
      case 'text':
        this.#isComposing = false;
        return session.send('Input.insertText', { text: raw.text });
      default:
        return session.send('Input.dispatchMouseEvent', this.#mouse(raw));
    }
  }

  #mouse(raw: Raw<'move' | 'down' | 'up' | 'wheel'>): Protocol.Input.DispatchMouseEventRequest {
    const { x, y, modifiers } = raw;
    this.#point = { x, y };
    if (raw.type === 'wheel') return { type: 'mouseWheel', x, y, modifiers, deltaX: raw.dx, deltaY: raw.dy };
    if (raw.type === 'down') this.#buttons.add(raw.button ?? 'left');
    if (raw.type === 'up') this.#buttons.delete(raw.button ?? 'left');
    const held = [...this.#buttons];
    const buttons = held.reduce((sum, button) => sum | BUTTON_BITS[button], 0);
    const state = { x, y, modifiers, buttons, force: buttons ? 0.5 : 0 };
    if (raw.type === 'move') return { type: 'mouseMoved', ...state, button: held[0] ?? 'none' };
    const type = raw.type === 'down' ? 'mousePressed' : 'mouseReleased';
    return { type, ...state, button: raw.button ?? 'left', clickCount: raw.count ?? 1 };
  }

  #key({ down, key: name, code = '', repeat, modifiers = 0 }: Raw<'key'>): Protocol.Input.DispatchKeyEventRequest {
    const key = keyOfEvent(name, code);
    const held = typesWithAlt(name, modifiers) ? modifiers & (MODIFIER_BITS.Shift ?? 0) : modifiers;
    if (!down) this.#keys.delete(code || name);
    else if (this.#keys.size < MAX_HELD_KEYS) this.#keys.set(code || name, keyEvent(key, 'keyUp', 0));
    return { ...keyEvent(key, down ? 'keyDown' : 'keyUp', held), autoRepeat: repeat };
  }

  #touch({ phase, points }: Raw<'touch'>): Protocol.Input.DispatchTouchEventRequest {
    const lifted = this.#fingers.filter(({ id }) => !points.some((finger) => finger.id === id));
    this.#fingers = phase === 'cancel' ? [] : points;
    return { type: TOUCH_TYPES[phase], touchPoints: phase === 'end' ? lifted : this.#fingers };
  }
}

function compositionOf(text: string): Protocol.Input.ImeSetCompositionRequest {
  return { text, selectionStart: text.length, selectionEnd: text.length };
}

/** AltGr and a Mac's Option key make characters such as @ and €, which are text and not shortcuts. */
function typesWithAlt(key: string, modifiers: number): boolean {
  const { Alt = 0, Meta = 0 } = MODIFIER_BITS;
  return (modifiers & (Alt | Meta)) === Alt && [...key].length === 1 && !/[a-z\d ]/i.test(key);
}
