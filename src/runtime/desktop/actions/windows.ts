import { systemClock } from '../../../base/clock.ts';
import type { ActionOf, App } from '../../../protocol/action.ts';
import { webAddressOf } from '../../browser/actions/web-address.ts';
import { failure } from '../../browser/interruption.ts';
import { proseOf, wordsOf } from '../../browser/observation/rows.ts';
import { comparable } from '../../browser/observation/wording.ts';
import type { DesktopView } from '../desktop-observer.ts';
import type { GuestWindow } from '../link/requests.ts';
import { isInPage } from '../window-view.ts';
import { type Act, type DesktopHandlers, give, poll, settle } from './act.ts';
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

export async function launch(act: Act, app: App): Promise<void> {
  const { guest, observer, step } = act;
  const before = new Set((await observer.windows(step.signal)).map(({ id }) => id));
  await step.mayInput();
  await guest.ask('launch', { app });
  const opened = await poll(act, LAUNCH_MS * guest.patience, async () => {
    return (await observer.windows(step.signal)).find(
      ({ id, program }) => !before.has(id) && PROGRAMS[app].test(program),
    );
  });
  if (!opened) throw failure(`The ${app} did not open. The desktop may be short of memory or processes.`);
  await activate(act, opened);
  await poll(act, READABLE_MS * guest.patience, async () => isReady(app, await observer.read(step.signal)));
}

function isReady(app: App, { controls, lines, page }: DesktopView): boolean {
  if (app === 'browser') return page !== undefined;
  return app === 'terminal'
    ? lines.some(({ isVerbatim, parts }) => isVerbatim && parts[0] !== '')
    : controls.length > 0;
}

async function activate({ guest, step }: Act, { id, active }: GuestWindow): Promise<void> {
  if (active) return;
  await step.mayInput();
  await guest.ask('activate', { id });
}

export async function changeWindow(act: Act, { op, id, url }: ActionOf<'tab'>): Promise<void> {
  const { guest, observer, step } = act;
  if (op === 'new') {
    const address = url && webAddressOf(url, '');
    await launch(act, 'browser');
    if (address) await navigate(act, address);
    return;
  }
  if (op === 'switch' && !id) throw failure('Give the id of the window to switch to.');
  const windows = await observer.windows(step.signal);
  const tabs = observer.tabsOf(windows);
  const window = windows[tabs.findIndex((tab) => (id ? tab.id === id : tab.active))];
  if (!window) {
    throw failure(
      `There is no ${id ? `window ${id}` : 'active window'}. Open: ${tabs.map((tab) => tab.id).join(', ') || 'none'}.`,
    );
  }
  if (op === 'switch') return activate(act, window);
  await step.mayInput();
  await guest.ask('close', { id: window.id });
  const answered = await poll(act, CLOSE_MS * guest.patience, async () => {
    const now = await observer.windows(step.signal);
    if (!now.some(({ id }) => id === window.id)) return 'closed';
    return now.length > windows.length && 'asking';
  });
  if (answered !== 'closed') step.notes.push('The window is still open. It may be asking whether to save.');
}

async function focusBrowser(act: Act): Promise<GuestWindow | undefined> {
  const browsers = (await act.observer.windows(act.step.signal)).filter(({ program }) =>
    PROGRAMS.browser.test(program),
  );
  const window = browsers.find(({ active }) => active) ?? browsers.at(-1);
  if (window) await activate(act, window);
  return window;
}

export async function navigate(act: Act, given: string): Promise<void> {
  const { guest, observer, egress, step } = act;
  // The address is checked first, so that a bad one does not start a browser.
  webAddressOf(given, 'http://relative.invalid');
  if (!(await focusBrowser(act))) await launch(act, 'browser');
  const before = await observer.read(step.signal);
  const url = webAddressOf(given, before.page?.url ?? '');
  await give(act, chord('Control+L'));
  // The page sees Control+L first, and would receive the start of the address unless we wait for the address bar.
  await awaitAddressBar(act, '');
  await typeText(guest, url, before.active, () => step.mayInput());
  await awaitAddressBar(act, url);
  // Delete drops what the address bar has completed from its history.
  await give(act, [...chord('Delete'), ...chord('Enter')]);
  await awaitPage(act, before);
  const refused = egress.failureOf(url);
  if (refused) throw refused;
}

async function awaitAddressBar(act: Act, start: string): Promise<void> {
  const isReady = await poll(act, READABLE_MS * act.guest.patience, async () => {
    const { controls } = await act.observer.read(act.step.signal);
    const bar = controls.find((each) => each.role === 'textbox' && !isInPage(each) && each.states?.includes('focused'));
    return bar && (bar.value ?? '').startsWith(start);
  });
  if (!isReady) throw failure("The browser's address bar did not take the address. Close any dialog that is open.");
}

export async function travel(act: Act, type: keyof typeof BROWSER_KEYS): Promise<void> {
  if (!(await focusBrowser(act))) throw failure('No browser window is open. Use navigate.');
  const before = await act.observer.read(act.step.signal);
  const name = type === 'back' ? 'Back' : 'Forward';
  if (type !== 'reload' && before.controls.findLast((each) => each.name === name)?.states?.includes('disabled')) {
    throw failure(`There is no page to go ${type} to.`);
  }
  await give(act, chord(BROWSER_KEYS[type]));
  await awaitPage(act, before);
}

async function awaitPage(act: Act, before: DesktopView): Promise<void> {
  const { observer, guest, step } = act;
  await poll(act, COMMIT_MS * guest.patience, async () => {
    const { page } = await observer.read(step.signal);
    return page && (page.id !== before.page?.id || page.url !== before.page.url);
  });
  await awaitLoad(act);
}

/** Returns at once unless the active window is a browser that is loading. */
export async function awaitLoad(act: Act): Promise<void> {
  const { observer, guest, step } = act;
  const isBrowser = (await observer.windows(step.signal)).some(
    ({ active, program }) => active && PROGRAMS.browser.test(program),
  );
  if (!isBrowser) return;
  // Chromium reports changes to a page in batches, some time after it has drawn them.
  await settle(act, 200);
  const began = performance.now();
  await poll(act, LOAD_MS * guest.patience, async () => {
    const { page } = await observer.read(step.signal);
    // A dialog has no page, and neither has a tab between two pages.
    return page ? !page.isLoading : performance.now() - began > 1000 * guest.patience;
  });
}

export async function wait(act: Act, { text, ms = WAIT_FOR_TEXT_MS }: ActionOf<'wait'>): Promise<void> {
  const { observer, scrub, step } = act;
  if (text === undefined) return systemClock.sleep(ms, step.signal);
  const hasAppeared = await poll(act, ms, async () => {
    const { lines, active } = await observer.read(step.signal);
    const spellings = [wordsOf, proseOf].map((spell) => lines.map((line) => spell(line, scrub)).join(' '));
    return [...spellings, scrub(active?.title ?? '')].some((shown) => comparable(shown).includes(comparable(text)));
  });
  if (!hasAppeared) throw failure(`"${text}" did not appear in the active window within ${ms / 1000} s.`);
}

export const WINDOW_HANDLERS = {
  launch: { run: (act, { app }) => launch(act, app) },
  tab: { run: changeWindow },
  navigate: { run: (act, { url }) => navigate(act, url) },
  back: { run: (act) => travel(act, 'back') },
  forward: { run: (act) => travel(act, 'forward') },
  reload: { run: (act) => travel(act, 'reload') },
  wait: { run: wait },
} satisfies Partial<DesktopHandlers>;
