import { systemClock } from '../../../base/clock.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { Screen } from '../../../ports/picture.ts';
import type { Trace } from '../../../protocol/trace.ts';
import type { Scrub } from '../../browser/observation/element-text.ts';
import type { ActionHandlers, ActionRun } from '../../gate/surface.ts';
import type { EgressProxy } from '../../sandbox/egress/egress-proxy.ts';
import type { DesktopObserver, DesktopView } from '../desktop-observer.ts';
import type { Guest } from '../link/guest.ts';
import type { InputEvent } from '../link/requests.ts';
import type { Traffic } from '../link/tunnel.ts';
import type { WindowControl } from '../window-view.ts';

const POLL_MS = 40;

export interface DesktopContext {
  guest: Guest;
  observer: DesktopObserver;
  egress: EgressProxy;
  traffic: Traffic;
  screen: Screen;
  vault: SecretVault;
  scrub: Scrub;
}

export interface TypedField {
  control: WindowControl;
  text: string;
  /** What the field held before, which it holds again if its form is reset. */
  earlier: string;
  isSecret: boolean;
}

export interface ActionContext extends DesktopContext {
  run: ActionRun;
  /** The page's field that was last typed into, until it is left. It is shared by all actions. */
  typed: { field?: TypedField | undefined };
  /** How a later run can find what the action points at. */
  sighted: Pick<Trace, 'at' | 'dropAt'>;
  /** The window as it was just before the action. It saves the action's first reading, and is then cleared. */
  freshView?: DesktopView | undefined;
}

export interface HandlerOptions {
  /** The action may make the desktop's browser load a page, which the surface then waits for. */
  mayLoadPage?: boolean;
  /** The handler fails unless the action had its effect, or the action is meant to have none. */
  skipsComparison?: boolean;
}

export type DesktopHandlers = ActionHandlers<'desktop', ActionContext, HandlerOptions>;

/** The request takes no abort signal, because input that was sent must have arrived before the gate changes hands. */
export async function sendInput({ guest, run }: ActionContext, events: InputEvent[]): Promise<void> {
  await run.mayInput();
  await guest.ask('input', { events });
}

/** Waits for the active program to take its input, and for the screen to be still. */
export async function settle({ guest, run }: ActionContext, quietMs = 80, maxMs = 1500): Promise<void> {
  await guest.ask('settle', { quietMs, maxMs }, { signal: run.signal });
}

/** Calls `check` until it finds something, or returns undefined when time runs out. A slow check is made less often. */
export async function poll<T>(
  { guest, run }: ActionContext,
  ms: number,
  check: () => Promise<T | undefined | false>,
): Promise<T | undefined> {
  const deadline = performance.now() + ms;
  for (;;) {
    const began = performance.now();
    const found = await check();
    const now = performance.now();
    if (found || now >= deadline) return found || undefined;
    await systemClock.sleep(Math.min(Math.max(POLL_MS * guest.patience, now - began), deadline - now), run.signal);
  }
}
