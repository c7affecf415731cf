import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { clip } from '../../../base/text.ts';
import { ignore } from '../../../base/waiting.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { Picture } from '../../../ports/picture.ts';
import type { Pointer } from '../../../protocol/action.ts';
import { MAX_PASTE_CHARS, type RawInput } from '../../../protocol/input.ts';
import type { Observation } from '../../../protocol/observation.ts';
import { failure } from '../../browser/interruption.ts';
import { parseChord } from '../../browser/keys.ts';
import type { DirectSurface, Step, Surface, SurfaceAction } from '../../gate/surface.ts';
import type { CuaClient } from './cua-client.ts';
import { CuaDevices } from './cua-devices.ts';
import type { CuaScreen, Point } from './cua-screen.ts';

/** Nothing tells us when a program has reacted. */
const SETTLE_MS = 150;
const DRAG_STEPS = 5;

/** A cua machine as the gate sees it: pixels and coordinates, with no elements. */
export class CuaSurface implements Surface {
  readonly direct: DirectSurface;
  readonly #client: CuaClient;
  readonly #screen: CuaScreen;
  readonly #devices: CuaDevices;
  readonly #vault: SecretVault;
  #finger: Point = { x: 0, y: 0 };

  constructor(client: CuaClient, screen: CuaScreen, system: string, vault: SecretVault) {
    this.#client = client;
    this.#screen = screen;
    this.#vault = vault;
    this.#devices = new CuaDevices(client, screen, system);
    this.direct = {
      give: (raw, mayInput) =>
        mayInput()
          .then(() => this.#give(raw, mayInput))
          .then(ignore),
      copy: (isCut, mayInput) => mayInput().then(() => this.#copy(isCut)),
      async *views() {
        yield { tabs: [] };
      },
    };
  }

  async observe(_query: unknown, signal: AbortSignal): Promise<Observation> {
    const title = clip(this.#vault.scrub((await this.#activeTitle(signal).catch(ignore)) ?? ''), 300);
    const { width, height } = this.#screen.size;
    const lines = [
      `A desktop of ${width} by ${height} pixels${title ? `. The window in front: ${title}` : ''}`,
      'It cannot be read as text. Take a screenshot, and point with x and y.',
    ];
    return { url: 'desktop:', title, tabs: [], text: lines.join('\n'), elements: [] };
  }

  screenshot(signal: AbortSignal): Promise<Picture> {
    return this.#screen.screenshot(signal);
  }

  async perform(action: SurfaceAction, step: Step): Promise<void> {
    await step.mayInput();
    await this.#perform(action, step);
    step.isDelivered = true;
    if (step.actor.kind !== 'person') await sleep(SETTLE_MS, undefined, { signal: step.signal });
  }

  async handOver(): Promise<void> {
    await this.#devices.rest();
  }

  async downloadsDone(): Promise<void> {}

  async #perform(action: SurfaceAction, step: Step): Promise<unknown> {
    const devices = this.#devices;
    switch (action.type) {
      case 'click': {
        const { button = 'left', count = 1 } = action;
        const point = this.#pointOf(action, step);
        const isDouble = button === 'left' && count > 1;
        if (isDouble) await devices.doubleClick(point);
        for (let left = isDouble ? count - 2 : count; left > 0; left--) await this.#click(point, button, step);
        return;
      }
      case 'hover':
        return devices.move(this.#pointOf(action, step));
      case 'type': {
        const text = step.actor.kind === 'person' ? action.text : this.#vault.reveal(action.text, '');
        if (isPointed(action)) {
          await this.#click(this.#pointOf(action, step), 'left', step);
          step.notes.push('The text was typed where the click put the caret: this desktop cannot replace a field.');
        }
        return devices.type(text, step.mayInput);
      }
      case 'press':
        return devices.chord(parseChord(action.keys).map(({ key }) => key));
      case 'scroll':
        if (isPointed(action)) await devices.move(this.#pointOf(action, step)).then(step.mayInput);
        return devices.scroll(action.dx ?? 0, action.dy ?? (action.dx ? 0 : this.#screen.size.height / 2));
      case 'drag':
        return this.#drag(this.#pointOf(action.from, step), this.#pointOf(action.to, step), step);
      case 'wait':
        if (action.text) throw failure('This desktop cannot be read as text. Wait for a time, and take a screenshot.');
        return sleep(action.ms, undefined, { signal: step.signal });
      default:
        throw failure(`A cua desktop has no ${action.type} action. Use the mouse and keyboard, as a person would.`);
    }
  }

  #pointOf({ x, y }: Pointer, step: Step): Point {
    const { width, height } = this.#screen.size;
    if (x === undefined || y === undefined) throw failure('This desktop has no refs or targets. Point with x and y.');
    if (x >= width || y >= height) throw failure(`(${x}, ${y}) is off the screen, which is ${width} by ${height}.`);
    step.point = { x, y };
    return { x, y };
  }

  async #click(point: Point, button: string, step: Step): Promise<void> {
    await step.mayInput();
    await this.#devices.button(button, true, point);
    await this.#devices.button(button, false, point);
  }

  async #drag(from: Point, to: Point, step: Step): Promise<void> {
    try {
      await this.#devices.button('left', true, from);
      for (let done = 1; done <= DRAG_STEPS; done++) {
        await step.mayInput();
        const share = done / DRAG_STEPS;
        await this.#devices.move({ x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share });
      }
    } finally {
      await this.#devices.rest();
    }
  }

  async #give(raw: RawInput, mayInput: () => Promise<void>): Promise<unknown> {
    const devices = this.#devices;
    switch (raw.type) {
      case 'move':
        return devices.move(raw);
      case 'down':
      case 'up':
        return devices.button(raw.button ?? 'left', raw.type === 'down', raw);
      case 'wheel':
        await devices.move(raw).then(mayInput);
        return devices.scroll(raw.dx, raw.dy);
      case 'touch':
        this.#finger = raw.points[0] ?? this.#finger;
        return raw.phase === 'move'
          ? devices.move(this.#finger)
          : devices.button('left', raw.points.length > 0, this.#finger);
      case 'key':
        return devices.key(raw.key, raw.down);
      case 'compose':
        return undefined;
      default:
        return devices.type(raw.text, mayInput);
    }
  }

  async #copy(isCut: boolean): Promise<string> {
    await this.#devices.shortcut(isCut ? 'x' : 'c');
    await sleep(SETTLE_MS);
    const { content } = await this.#client.ask(z.object({ content: z.string() }), 'copy_to_clipboard');
    return content.slice(0, MAX_PASTE_CHARS);
  }

  async #activeTitle(signal: AbortSignal): Promise<string> {
    const Window = z.object({ window_id: z.union([z.string(), z.number()]) });
    const window = await this.#client.ask(Window, 'get_current_window_id', {}, signal);
    return (await this.#client.ask(z.object({ name: z.string() }), 'get_window_name', window, signal)).name;
  }
}

function isPointed({ x, ref, target }: Pointer): boolean {
  return (x ?? ref ?? target) !== undefined;
}
