import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip } from '../../../base/text.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { Picture } from '../../../ports/picture.ts';
import { hasPointer, type Pointer } from '../../../protocol/action.ts';
import { MAX_PASTE_CHARS, type RawInput } from '../../../protocol/input.ts';
import type { Observation } from '../../../protocol/observation.ts';
import { failure } from '../../browser/interruption.ts';
import { parseChord } from '../../browser/keys.ts';
import type { Point } from '../../browser/page/reading.ts';
import {
  type ActionHandlers,
  type ActionRun,
  type DirectSurface,
  requireHandler,
  requireOnScreen,
  type Surface,
  type SurfaceAction,
} from '../../gate/surface.ts';
import type { CuaClient } from './cua-client.ts';
import { CuaDevices } from './cua-devices.ts';
import type { CuaScreen } from './cua-screen.ts';

/** A cua machine does not say when a program has reacted, so every action waits this long. */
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

  /** A cua machine can do only some of a desktop's actions. `perform` refuses any that has no handler here. */
  readonly #handlers: Partial<ActionHandlers<'desktop', ActionRun>> = {
    click: {
      run: async (run, { button = 'left', count = 1, modifiers = [], ...at }) => {
        const point = this.#requirePoint(at, run);
        const isDouble = button === 'left' && count > 1;
        try {
          for (const key of modifiers) await this.#devices.key(key, true).then(run.mayInput);
          if (isDouble) await this.#devices.doubleClick(point);
          for (let left = isDouble ? count - 2 : count; left > 0; left--) await this.#click(point, button, run);
        } finally {
          await this.#devices.releaseAll();
        }
      },
    },
    hover: { run: (run, action) => this.#devices.move(this.#requirePoint(action, run)) },
    type: {
      run: async (run, action) => {
        const text = run.actor.kind === 'person' ? action.text : this.#vault.reveal(action.text, '');
        if (hasPointer(action)) {
          await this.#click(this.#requirePoint(action, run), 'left', run);
          run.notes.push('The text was typed where the click put the caret: this desktop cannot replace a field.');
        }
        await this.#devices.type(text, run.mayInput);
      },
    },
    press: { run: (_run, { keys }) => this.#devices.chord(parseChord(keys).map(({ key }) => key)) },
    scroll: {
      run: async (run, { dx = 0, dy, ...at }) => {
        if (hasPointer(at)) await this.#devices.move(this.#requirePoint(at, run)).then(run.mayInput);
        await this.#devices.scroll(dx, dy ?? (dx ? 0 : this.#screen.size.height / 2));
      },
    },
    drag: {
      run: (run, { from, to }) => this.#drag(this.#requirePoint(from, run), this.#requirePoint(to, run), run),
    },
    wait: {
      run: async ({ signal }, { text, ms }) => {
        if (text) throw failure('This desktop cannot be read as text. Wait for a time, and take a screenshot.');
        await sleep(ms, undefined, { signal });
      },
    },
  };

  constructor(client: CuaClient, screen: CuaScreen, system: string, vault: SecretVault) {
    this.#client = client;
    this.#screen = screen;
    this.#vault = vault;
    this.#devices = new CuaDevices(client, screen, system);
    this.direct = {
      send: async (raw, mayInput) => {
        await mayInput();
        await this.#give(raw, mayInput);
      },
      copy: (isCut, mayInput) => mayInput().then(() => this.#copy(isCut)),
      async *views() {
        yield { tabs: [] };
      },
    };
  }

  async observe(_query: unknown, signal: AbortSignal): Promise<Observation> {
    const activeTitle = await this.#readActiveTitle(signal).catch(ignoreError("reading the active window's title"));
    const title = clip(this.#vault.scrub(activeTitle ?? ''), 300);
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

  async perform(action: SurfaceAction, run: ActionRun): Promise<void> {
    await run.mayInput();
    const refusal = `A cua desktop has no ${action.type} action. Use the mouse and keyboard, as a person would.`;
    await requireHandler<ActionRun>(this.#handlers, action, refusal).run(run, action);
    run.isDelivered = true;
    if (run.actor.kind !== 'person') await sleep(SETTLE_MS, undefined, { signal: run.signal });
  }

  async handOver(): Promise<void> {
    await this.#devices.releaseAll();
  }

  async downloadsDone(): Promise<void> {}

  #requirePoint({ x, y }: Pointer, run: ActionRun): Point {
    if (x === undefined || y === undefined) throw failure('This desktop has no refs or targets. Point with x and y.');
    requireOnScreen({ x, y }, this.#screen.size);
    run.point = { x, y };
    return { x, y };
  }

  async #click(point: Point, button: string, run: ActionRun): Promise<void> {
    await run.mayInput();
    await this.#devices.button(button, true, point);
    await this.#devices.button(button, false, point);
  }

  async #drag(from: Point, to: Point, run: ActionRun): Promise<void> {
    try {
      await this.#devices.button('left', true, from);
      for (let done = 1; done <= DRAG_STEPS; done++) {
        await run.mayInput();
        const share = done / DRAG_STEPS;
        await this.#devices.move({ x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share });
      }
    } finally {
      await this.#devices.releaseAll();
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

  async #readActiveTitle(signal: AbortSignal): Promise<string> {
    const Window = z.object({ window_id: z.union([z.string(), z.number()]) });
    const window = await this.#client.ask(Window, 'get_current_window_id', {}, signal);
    return (await this.#client.ask(z.object({ name: z.string() }), 'get_window_name', window, signal)).name;
  }
}
