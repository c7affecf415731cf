import { ignoreError } from '../../../base/ignored-errors.ts';
import { failure } from '../../browser/interruption.ts';
import type { Point } from '../../browser/page/reading.ts';
import { NOTCH_PX } from '../actions/pointing.ts';
import type { CuaClient } from './cua-client.ts';
import type { CuaScreen } from './cua-screen.ts';

const MAX_NOTCHES = 100;
/** The gate is asked again after this many characters. */
const PIECE = /[\s\S]{1,16}/gu;

// biome-ignore format: the table has one row for each group
const KEY_NAMES: Record<string, string> = {
  Control: 'ctrl', Meta: 'cmd', Escape: 'esc', ' ': 'space', ContextMenu: 'menu',
  PageUp: 'page_up', PageDown: 'page_down', CapsLock: 'caps_lock',
};

/** Returns pynput's name for a DOM key. The cua server's Windows handler spells these names without the underscore. */
function keyNameOf(key: string, system: string): string {
  const name = Object.hasOwn(KEY_NAMES, key) ? KEY_NAMES[key] : undefined;
  if (name) return system === 'windows' ? name.replace('_', '') : name;
  return [...key].length === 1 ? key : key.toLowerCase().replace(/^arrow/, '');
}

/** A cua machine's mouse and keyboard. It remembers which keys and buttons are down, to release them at a handover. */
export class CuaDevices {
  readonly #client: CuaClient;
  readonly #screen: CuaScreen;
  readonly #system: string;
  readonly #releases = new Map<string, [command: string, params: object]>();
  readonly #underWay = new Set<Promise<unknown>>();

  constructor(client: CuaClient, screen: CuaScreen, system: string) {
    this.#system = system;
    this.#client = client;
    this.#screen = screen;
  }

  move(point: Point): Promise<unknown> {
    return this.#send('move_cursor', this.#screen.toPointer(point));
  }

  /** The server's own double click is the only one that is quick enough over a network. */
  doubleClick(point: Point): Promise<unknown> {
    return this.#send('double_click', this.#screen.toPointer(point));
  }

  button(button: string, isDown: boolean, point: Point): Promise<unknown> {
    return this.#press('mouse', { button }, isDown, this.#screen.toPointer(point));
  }

  key(key: string, isDown: boolean): Promise<unknown> {
    return this.#press('key', { key: keyNameOf(key, this.#system) }, isDown);
  }

  chord(keys: string[]): Promise<unknown> {
    return this.#send('hotkey', { keys: keys.map((key) => keyNameOf(key, this.#system)) });
  }

  shortcut(letter: string): Promise<unknown> {
    return this.chord([this.#system === 'mac' ? 'Meta' : 'Control', letter]);
  }

  /** The cua server counts a wheel in notches, and up is positive. */
  scroll(dx: number, dy: number): Promise<unknown> {
    const notches = (pixels: number): number =>
      Math.sign(pixels) * Math.min(MAX_NOTCHES, Math.ceil(Math.abs(pixels) / NOTCH_PX));
    return this.#send('scroll', { x: notches(dx), y: -notches(dy) });
  }

  async type(text: string, mayInput: () => Promise<void>): Promise<void> {
    for (const [piece] of text.replace(/\r\n?/g, '\n').matchAll(PIECE)) {
      await mayInput();
      // The server's error would quote the text, which may be part of a secret.
      await this.#send('type_text', { text: piece }).catch(() =>
        Promise.reject(failure('The cua server could not type all of that text.')),
      );
    }
  }

  async releaseAll(): Promise<void> {
    await Promise.allSettled(this.#underWay);
    const releases = [...this.#releases.values()];
    this.#releases.clear();
    for (const [command, params] of releases)
      await this.#client.send(command, params).catch(ignoreError('releasing a key'));
  }

  #press(device: 'mouse' | 'key', which: object, isDown: boolean, where?: Point): Promise<unknown> {
    const name = JSON.stringify(which);
    if (isDown) this.#releases.set(name, [`${device}_up`, which]);
    else this.#releases.delete(name);
    return this.#send(`${device}_${isDown ? 'down' : 'up'}`, { ...which, ...where });
  }

  #send(command: string, params: object): Promise<unknown> {
    const sending = this.#client.send(command, params).finally(() => this.#underWay.delete(sending));
    this.#underWay.add(sending);
    return sending;
  }
}
