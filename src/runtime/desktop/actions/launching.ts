import type { App } from '../../../protocol/action.ts';
import { failure } from '../../browser/interruption.ts';
import type { DesktopView } from '../desktop-observer.ts';
import type { GuestWindow } from '../link/requests.ts';
import { type ActionContext, poll } from './act.ts';

const LAUNCH_MS = 45_000;
export const READABLE_MS = 10_000;

export const PROGRAMS: Record<App, RegExp> = {
  terminal: /terminal/i,
  editor: /mousepad/i,
  files: /thunar/i,
  browser: /chromium/i,
};

export async function launch(act: ActionContext, app: App): Promise<void> {
  const { guest, observer, run } = act;
  const before = new Set((await observer.windows(run.signal)).map(({ id }) => id));
  await run.mayInput();
  await guest.ask('launch', { app });
  const opened = await poll(act, LAUNCH_MS * guest.patience, async () => {
    return (await observer.windows(run.signal)).find(
      ({ id, program }) => !before.has(id) && PROGRAMS[app].test(program),
    );
  });
  if (!opened) throw failure(`The ${app} did not open. The desktop may be short of memory or processes.`);
  await activate(act, opened);
  await poll(act, READABLE_MS * guest.patience, async () => isReady(app, await observer.read(run.signal)));
}

function isReady(app: App, { controls, lines, page }: DesktopView): boolean {
  if (app === 'browser') return page !== undefined;
  return app === 'terminal'
    ? lines.some(({ isVerbatim, parts }) => isVerbatim && parts[0] !== '')
    : controls.length > 0;
}

export async function activate({ guest, run }: ActionContext, { id, active }: GuestWindow): Promise<void> {
  if (active) return;
  await run.mayInput();
  await guest.ask('activate', { id });
}
