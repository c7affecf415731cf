import { setTimeout as sleep } from 'node:timers/promises';
import { ignore, within } from '../../base/waiting.ts';
import type { Picture } from '../../ports/picture.ts';
import type { Actor } from '../../protocol/control.ts';
import type { Observation, ObservationQuery } from '../../protocol/observation.ts';
import { failure } from '../browser/interruption.ts';
import type { Step, Surface, SurfaceAction } from '../gate/surface.ts';
import { type Act, type DesktopContext, give, settle } from './actions/act.ts';
import { chord } from './actions/keystrokes.ts';
import { click, drag, hover, scroll, select } from './actions/pointing.ts';
import { type } from './actions/typing.ts';
import { awaitLoad, changeWindow, launch, navigate, travel, wait } from './actions/windows.ts';
import { DirectDesktop } from './direct-desktop.ts';
import type { Camera } from './link/camera.ts';
import type { Home } from './link/home.ts';

/** A large file goes on being copied after the action has been answered. */
const SAVE_MS = 3000;
const DOWNLOAD_MS = 60_000;
const DOWNLOAD_POLL_MS = 200;
const MAY_LOAD = new Set(['click', 'type', 'press', 'select']);
/** GTK shows a default button as pressed for a quarter of a second, and only then acts. */
const ACTIVATION_MS = 400;

/** A desktop of our own, in a jail or a VM, as the gate sees it. */
export class DesktopSurface implements Surface {
  readonly direct: DirectDesktop;
  readonly #workings: DesktopContext;
  readonly #camera: Camera;
  readonly #home: Home;

  constructor(workings: DesktopContext, camera: Camera, home: Home) {
    this.#workings = workings;
    this.#camera = camera;
    this.#home = home;
    this.direct = new DirectDesktop(workings);
  }

  observe(query: ObservationQuery, signal: AbortSignal): Promise<Observation> {
    return this.#workings.observer.observe(query, signal);
  }

  screenshot(signal: AbortSignal): Promise<Picture> {
    return this.#camera.screenshot(signal);
  }

  async perform(action: SurfaceAction, step: Step): Promise<void> {
    const act: Act = { ...this.#workings, step };
    await run(act, action);
    step.isDelivered = true;
    // A person watches the screen, and is only slowed by waiting for it to be still.
    if (step.actor.kind === 'person') return;
    await settle(act, activates(action) ? ACTIVATION_MS : undefined);
    if (MAY_LOAD.has(action.type)) await awaitLoad(act);
    await within(this.#home.save().catch(ignore), SAVE_MS * act.guest.patience, step.signal);
    const saved = this.#home.takeNews().map((name) => JSON.stringify(name));
    if (saved.length > 0) step.notes.push(`Now among the session's files: ${saved.join(', ')}.`);
  }

  async handOver(from: Actor): Promise<void> {
    await Promise.all([this.direct.rest(), from.kind === 'person' && this.#home.personLeft()]);
  }

  async downloadsDone(signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + DOWNLOAD_MS;
    for (;;) {
      await within(this.#home.save(), Number.POSITIVE_INFINITY, signal);
      if (!this.#home.isDownloading || performance.now() > deadline) return;
      await sleep(DOWNLOAD_POLL_MS, undefined, { signal });
    }
  }
}

/** Enter and a double click may close a dialog or open a program, after a moment in which nothing is drawn. */
function activates(action: SurfaceAction): boolean {
  if (action.type === 'type') return action.text.endsWith('\n');
  if (action.type === 'press') return /enter|return/i.test(action.keys);
  return action.type === 'click' && action.count === 2;
}

async function run(act: Act, action: SurfaceAction): Promise<void> {
  switch (action.type) {
    case 'launch':
      return launch(act, action.app);
    case 'tab':
      return changeWindow(act, action);
    case 'navigate':
      return navigate(act, action.url);
    case 'back':
    case 'forward':
    case 'reload':
      return travel(act, action.type);
    case 'click':
      return click(act, action);
    case 'hover':
      return hover(act, action);
    case 'type':
      return type(act, action);
    case 'press':
      return give(act, chord(action.keys));
    case 'select':
      return select(act, action);
    case 'scroll':
      return scroll(act, action);
    case 'drag':
      return drag(act, action);
    case 'wait':
      return wait(act, action);
    case 'dialog':
      throw failure('On a desktop a dialog is a window like any other. Click its buttons.');
    case 'upload':
      throw failure("On a desktop, click the page's button, then type the file's name in the chooser and press Enter.");
  }
}
