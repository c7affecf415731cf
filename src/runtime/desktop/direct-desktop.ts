import { ignoreError } from '../../base/ignored-errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { sleepOrAbort } from '../../base/waiting.ts';
import { MAX_PASTE_CHARS, type PersonView, type RawInput } from '../../protocol/input.ts';
import type { Point } from '../browser/page/reading.ts';
import type { Raw } from '../browser/raw-devices.ts';
import type { DirectSurface } from '../gate/surface.ts';
import type { DesktopContext } from './actions/act.ts';
import { chord, clipboardKeys, isMissingKey, isTerminal, SHIFT, tap } from './actions/keystrokes.ts';
import { BUTTONS, NOTCH_PX, notches } from './actions/pointing.ts';
import { typeText } from './actions/typing.ts';
import type { GuestWindow, InputEvent } from './link/requests.ts';

const WINDOWS_MS = 400;

/** Passes a person's raw input to the desktop, and reports its windows. */
export class DirectDesktop implements DirectSurface {
  readonly #context: DesktopContext;
  #unscrolled = { x: 0, y: 0 };
  /** One finger acts as the left button. With a second finger, the gesture scrolls. */
  #touch: { at: Point; isScrolling: boolean } | undefined;
  readonly #mutex = new Mutex();

  constructor(context: DesktopContext) {
    this.#context = context;
  }

  send(raw: RawInput, mayInput: () => Promise<void>): Promise<void> {
    const { guest } = this.#context;
    return this.#inOrder(mayInput, async () => {
      // An input method shows its unfinished text on the person's own screen.
      if (raw.type === 'compose') return;
      if (raw.type === 'text') return typeText(guest, raw.text, await this.#active(), mayInput);
      if (raw.type === 'key' && raw.down && isMissingKey(keyOf(raw))) {
        return typeText(guest, raw.key, await this.#active(), mayInput);
      }
      if (raw.type !== 'paste') return void (await guest.ask('input', { events: this.#eventsOf(raw) }));
      const keys = clipboardKeys('V', await this.#active());
      await mayInput();
      await guest.ask('paste', { keys, keep: true }, { body: Buffer.from(raw.text) });
    });
  }

  copy(isCut: boolean, mayInput: () => Promise<void>): Promise<string> {
    const { guest } = this.#context;
    return this.#inOrder(mayInput, async () => {
      const window = await this.#active();
      const plain = chord(isCut ? 'Control+X' : 'Control+C');
      await mayInput();
      const { body } = await guest.ask('copy', {
        keys: isTerminal(window) ? clipboardKeys('C', window) : plain,
        keep: true,
      });
      // With nothing selected in a terminal, the person meant to interrupt its program.
      if (body.length === 0 && isTerminal(window)) await mayInput().then(() => guest.ask('input', { events: plain }));
      return this.#context.scrub(body.toString('utf8', 0, MAX_PASTE_CHARS * 4)).slice(0, MAX_PASTE_CHARS);
    });
  }

  async *views(signal: AbortSignal): AsyncIterable<PersonView> {
    const { observer } = this.#context;
    let shown = '';
    while (!signal.aborted) {
      const windows = await observer.windows(signal).catch(ignoreError('listing windows'));
      const tabs = windows && observer.listAsTabs(windows);
      if (tabs && JSON.stringify(tabs) !== shown) {
        shown = JSON.stringify(tabs);
        yield { tabs };
      }
      await sleepOrAbort(WINDOWS_MS, signal);
    }
  }

  /** Waits for input under way to land, and lets go of every key and button. */
  async releaseAll(): Promise<void> {
    await this.#mutex.run(async () => {});
    this.#touch = undefined;
    await this.#context.guest.ask('input', { events: [['release']] });
  }

  /** The first `mayInput` waits for the handover, which needs this mutex, so it is awaited outside the mutex. */
  async #inOrder<T>(mayInput: () => Promise<void>, work: () => Promise<T>): Promise<T> {
    await mayInput();
    return this.#mutex.run(work);
  }

  async #active(): Promise<GuestWindow | undefined> {
    return (await this.#context.observer.windows()).find(({ active }) => active);
  }

  #eventsOf(raw: Raw<'move' | 'down' | 'up' | 'wheel' | 'touch' | 'key'>): InputEvent[] {
    if (raw.type === 'touch') return this.#touched(raw);
    const { modifiers = 0 } = raw;
    if (raw.type === 'key') return raw.down ? tap(keyOf(raw), modifiers) : [['modifiers', modifiers]];
    const arrival: InputEvent[] = [['modifiers', modifiers], this.#moveTo(raw)];
    if (raw.type === 'move') return arrival;
    if (raw.type === 'wheel') return [...arrival, ...this.#scrolled(raw.dx, raw.dy)];
    return [...arrival, ['button', BUTTONS[raw.button ?? 'left'], raw.type === 'down']];
  }

  #moveTo({ x, y }: Point): InputEvent {
    const { width, height } = this.#context.screen;
    const inside = (value: number, length: number): number => Math.max(0, Math.min(length - 1, Math.round(value)));
    return ['move', inside(x, width), inside(y, height)];
  }

  #scrolled(dx: number, dy: number): InputEvent[] {
    const [x, y] = [this.#unscrolled.x + dx, this.#unscrolled.y + dy];
    this.#unscrolled = { x: x % NOTCH_PX, y: y % NOTCH_PX };
    return notches(Math.trunc(x / NOTCH_PX), Math.trunc(y / NOTCH_PX));
  }

  #touched({ points }: Raw<'touch'>): InputEvent[] {
    const [last, [at]] = [this.#touch, points];
    this.#touch = at && { at, isScrolling: points.length > 1 || (last?.isScrolling ?? false) };
    if (!at || !this.#touch) return [['release']];
    if (!this.#touch.isScrolling) return last ? [this.#moveTo(at)] : [this.#moveTo(at), ['button', BUTTONS.left, true]];
    if (!last?.isScrolling) return [['release'], this.#moveTo(at)];
    return points.length > 1 ? this.#scrolled(last.at.x - at.x, last.at.y - at.y) : [];
  }
}

/** On a Cyrillic or Greek layout, a shortcut is identified by the key's physical position. */
function keyOf({ key, code = '', modifiers = 0 }: Raw<'key'>): string {
  const isForeignShortcut = (modifiers & ~SHIFT) !== 0 && /^Key[A-Z]$/.test(code) && !/^[ -~]$/.test(key);
  return isForeignShortcut ? code.slice(3).toLowerCase() : key;
}
