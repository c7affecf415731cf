import { systemClock } from '../../../base/clock.ts';
import type { ActionOf, App } from '../../../protocol/action.ts';
import { parseWebAddress } from '../../browser/actions/web-address.ts';
import { failure } from '../../browser/interruption.ts';
import { proseOf, wordsOf } from '../../browser/observation/rows.ts';
import { comparable } from '../../browser/observation/wording.ts';
import type { DesktopView } from '../desktop-observer.ts';
import type { GuestWindow } from '../link/requests.ts';
import { isInPage } from '../window-view.ts';
import { type ActionContext, type DesktopHandlers, poll, sendInput, settle } from './act.ts';
import { chord } from './keystrokes.ts';
import { typeText } from './typing.ts';

const LAUNCH_MS = 45_000;
const READABLE_MS = 10_000;
const LOAD_MS = 30_000;
/** A link that only downloads never replaces the page. */
const COMMIT_MS = 3000;
const CLOSE_MS = 3000;
const WAIT_FOR_TEXT_MS = 10_000;

const PROGRAMS: Record<App, RegExp> = {
  terminal: /terminal/i,
  editor: /mousepad/i,
  files: /thunar/i,
  browser: /chromium/i,
};
const BROWSER_KEYS = { back: 'Alt+ArrowLeft', forward: 'Alt+ArrowRight', reload: 'F5' };

async function launch(act: ActionContext, app: App): Promise<void> {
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

async function activate({ guest, run }: ActionContext, { id, active }: GuestWindow): Promise<void> {
  if (active) return;
  await run.mayInput();
  await guest.ask('activate', { id });
}

async function changeWindow(act: ActionContext, { op, id, url }: ActionOf<'tab'>): Promise<void> {
  const { guest, observer, run } = act;
  if (op === 'new') {
    const address = url && parseWebAddress(url, '');
    await launch(act, 'browser');
    if (address) await navigate(act, address);
    return;
  }
  if (op === 'switch' && !id) throw failure('Give the id of the window to switch to.');
  const windows = await observer.windows(run.signal);
  const tabs = observer.listAsTabs(windows);
  const window = windows[tabs.findIndex((tab) => (id ? tab.id === id : tab.active))];
  if (!window) {
    throw failure(
      `There is no ${id ? `window ${id}` : 'active window'}. Open: ${tabs.map((tab) => tab.id).join(', ') || 'none'}.`,
    );
  }
  if (op === 'switch') return activate(act, window);
  await run.mayInput();
  await guest.ask('close', { id: window.id });
  const answered = await poll(act, CLOSE_MS * guest.patience, async () => {
    const now = await observer.windows(run.signal);
    if (!now.some(({ id }) => id === window.id)) return 'closed';
    return now.length > windows.length && 'asking';
  });
  if (answered !== 'closed') run.notes.push('The window is still open. It may be asking whether to save.');
}

async function focusBrowser(act: ActionContext): Promise<GuestWindow | undefined> {
  const browsers = (await act.observer.windows(act.run.signal)).filter(({ program }) => PROGRAMS.browser.test(program));
  const window = browsers.find(({ active }) => active) ?? browsers.at(-1);
  if (window) await activate(act, window);
  return window;
}

async function navigate(act: ActionContext, given: string): Promise<void> {
  const { guest, observer, egress, run } = act;
  // The address is checked first, so that a bad one does not start a browser.
  parseWebAddress(given, 'http://relative.invalid');
  if (!(await focusBrowser(act))) await launch(act, 'browser');
  const before = await observer.read(run.signal);
  const url = parseWebAddress(given, before.page?.url ?? '');
  await sendInput(act, chord('Control+L'));
  // The page sees Control+L first, and would receive the start of the address unless we wait for the address bar.
  await awaitAddressBar(act, '');
  await typeText(guest, url, before.active, () => run.mayInput());
  await awaitAddressBar(act, url);
  // Delete drops what the address bar has completed from its history.
  await sendInput(act, [...chord('Delete'), ...chord('Enter')]);
  await awaitPage(act, before);
  const refused = egress.findFailure(url);
  if (refused) throw refused;
}

async function awaitAddressBar(act: ActionContext, start: string): Promise<void> {
  const isReady = await poll(act, READABLE_MS * act.guest.patience, async () => {
    const { controls } = await act.observer.read(act.run.signal);
    const bar = controls.find((each) => each.role === 'textbox' && !isInPage(each) && each.states?.includes('focused'));
    return bar && (bar.value ?? '').startsWith(start);
  });
  if (!isReady) throw failure("The browser's address bar did not take the address. Close any dialog that is open.");
}

async function goThroughHistory(act: ActionContext, { type }: ActionOf<keyof typeof BROWSER_KEYS>): Promise<void> {
  if (!(await focusBrowser(act))) throw failure('No browser window is open. Use navigate.');
  const before = await act.observer.read(act.run.signal);
  const name = type === 'back' ? 'Back' : 'Forward';
  if (type !== 'reload' && before.controls.findLast((each) => each.name === name)?.states?.includes('disabled')) {
    throw failure(`There is no page to go ${type} to.`);
  }
  await sendInput(act, chord(BROWSER_KEYS[type]));
  await awaitPage(act, before);
}

async function awaitPage(act: ActionContext, before: DesktopView): Promise<void> {
  const { observer, guest, run } = act;
  await poll(act, COMMIT_MS * guest.patience, async () => {
    const { page } = await observer.read(run.signal);
    return page && (page.id !== before.page?.id || page.url !== before.page.url);
  });
  await awaitLoad(act);
}

/** Returns at once unless the active window is a browser that is loading. */
export async function awaitLoad(act: ActionContext): Promise<void> {
  const { observer, guest, run } = act;
  const isBrowser = (await observer.windows(run.signal)).some(
    ({ active, program }) => active && PROGRAMS.browser.test(program),
  );
  if (!isBrowser) return;
  // Chromium reports changes to a page in batches, some time after it has drawn them.
  await settle(act, 200);
  const began = performance.now();
  await poll(act, LOAD_MS * guest.patience, async () => {
    const { page } = await observer.read(run.signal);
    // A dialog has no page, and neither has a tab between two pages.
    return page ? !page.isLoading : performance.now() - began > 1000 * guest.patience;
  });
}

async function wait(act: ActionContext, { text, ms = WAIT_FOR_TEXT_MS }: ActionOf<'wait'>): Promise<void> {
  const { observer, scrub, run } = act;
  if (text === undefined) return systemClock.sleep(ms, run.signal);
  const hasAppeared = await poll(act, ms, async () => {
    const { lines, active } = await observer.read(run.signal);
    const spellings = [wordsOf, proseOf].map((spell) => lines.map((line) => spell(line, scrub)).join(' '));
    return [...spellings, scrub(active?.title ?? '')].some((shown) => comparable(shown).includes(comparable(text)));
  });
  if (!hasAppeared) throw failure(`"${text}" did not appear in the active window within ${ms / 1000} s.`);
}

export const WINDOW_HANDLERS = {
  launch: { run: (act, { app }) => launch(act, app) },
  tab: { run: changeWindow },
  navigate: { run: (act, { url }) => navigate(act, url) },
  back: { run: goThroughHistory },
  forward: { run: goThroughHistory },
  reload: { run: goThroughHistory },
  wait: { run: wait },
} satisfies Partial<DesktopHandlers>;
