import type { ActionOf } from '../../../protocol/action.ts';
import { parseWebAddress } from '../../browser/actions/web-address.ts';
import { failure } from '../../browser/interruption.ts';
import type { DesktopView } from '../desktop-observer.ts';
import type { GuestWindow } from '../link/requests.ts';
import { findPageProblem } from '../page-problem.ts';
import { isInPage } from '../window-view.ts';
import { type ActionContext, type DesktopHandlers, poll, sendInput, settle } from './act.ts';
import { chord } from './keystrokes.ts';
import { activate, launch, PROGRAMS, READABLE_MS } from './launching.ts';
import { BUTTONS, clicks, moveTo } from './pointing.ts';
import { typeText } from './typing.ts';

const LOAD_MS = 30_000;
/** A link that only downloads never replaces the page. */
const COMMIT_MS = 3000;
const FILL_ATTEMPTS_MS = [1000, 3000, READABLE_MS];
const BROWSER_KEYS = { back: 'Alt+ArrowLeft', forward: 'Alt+ArrowRight', reload: 'F5' };

async function focusBrowser(act: ActionContext): Promise<GuestWindow | undefined> {
  const { value: choosers } = await act.guest.ask('choosers', {}, { signal: act.run.signal });
  if (choosers.length > 0) throw failure('The browser is waiting for its file chooser. Answer or cancel that first.');
  const browsers = (await act.observer.windows(act.run.signal)).filter(({ program }) => PROGRAMS.browser.test(program));
  const window = browsers.find(({ active }) => active) ?? browsers.at(-1);
  if (window) await activate(act, window);
  return window;
}

export async function navigate(act: ActionContext, given: string): Promise<void> {
  const { observer, run } = act;
  // The address is checked first, so that a bad one does not start a browser.
  parseWebAddress(given, 'http://relative.invalid');
  if (!(await focusBrowser(act))) await launch(act, 'browser');
  const before = await observer.read(run.signal);
  const url = parseWebAddress(given, before.page?.url ?? '');
  // A page sees Control+L first, and a code editor keeps it. A window in full screen has no bar to click.
  const bar = before.controls.find((each) => each.role === 'textbox' && !isInPage(each))?.visible;
  const isInEditor = before.controls.some(
    (each) => isInPage(each) && each.role === 'textbox' && each.states?.includes('focused'),
  );
  if (bar && isInEditor)
    await sendInput(act, [
      moveTo({ x: bar.x + (bar.width >> 1), y: bar.y + (bar.height >> 1) }),
      ...clicks(BUTTONS.left),
    ]);
  await sendInput(act, chord('Control+L'));
  await fillAddressBar(act, url, before.active);
  // Delete drops what the address bar has completed from its history.
  await sendInput(act, [...chord('Delete'), ...chord('Enter')]);
  await requireLoaded(act, before, url);
}

async function fillAddressBar(act: ActionContext, url: string, window: GuestWindow | undefined): Promise<void> {
  const { guest, observer, run } = act;
  const comesToStartWith = (start: string, ms: number): Promise<boolean | undefined> =>
    poll(act, ms * guest.patience, async () => {
      const { controls } = await observer.read(run.signal);
      const bar = controls.find(
        (each) => each.role === 'textbox' && !isInPage(each) && each.states?.includes('focused'),
      );
      return bar && (bar.value ?? '').startsWith(start);
    });
  // The bar can lose its selection as its list opens after a click, and the address then lands behind the old one.
  for (const ms of FILL_ATTEMPTS_MS) {
    // The page would receive the keys unless we wait for the address bar.
    if (!(await comesToStartWith('', READABLE_MS))) break;
    await sendInput(act, [...chord('Control+A'), ...chord('Backspace')]);
    await typeText(guest, url, window, () => run.mayInput());
    if (await comesToStartWith(url, ms)) return;
  }
  throw failure("The browser's address bar did not take the address. Close any dialog that is open.");
}

async function goThroughHistory(act: ActionContext, { type }: ActionOf<keyof typeof BROWSER_KEYS>): Promise<void> {
  if (!(await focusBrowser(act))) throw failure('No browser window is open. Use navigate.');
  const before = await act.observer.read(act.run.signal);
  const name = type === 'back' ? 'Back' : 'Forward';
  if (type !== 'reload' && before.controls.findLast((each) => each.name === name)?.states?.includes('disabled')) {
    throw failure(`There is no page to go ${type} to.`);
  }
  await sendInput(act, chord(BROWSER_KEYS[type]));
  await requireLoaded(act, before);
}

export function hasNewPage({ page }: DesktopView, before: DesktopView): boolean {
  return page !== undefined && (page.id !== before.page?.id || page.url !== before.page.url);
}

async function requireLoaded(act: ActionContext, before: DesktopView, url?: string): Promise<void> {
  const { observer, guest, egress, run } = act;
  await poll(act, COMMIT_MS * guest.patience, async () => hasNewPage(await observer.read(run.signal), before));
  const view = (await awaitLoad(act)) ?? (await observer.read(run.signal));
  if (!view.page && view.nodes.some(({ name }) => /^(Leave|Reload) site\?$/.test(name))) {
    throw failure('The page asks whether to leave it, and nothing loads until you click an answer.');
  }
  if (view.page?.isLoading && !hasNewPage(view, before)) {
    const seconds = (LOAD_MS * guest.patience) / 1000;
    throw failure(
      `The site has not answered within ${seconds} s. The browser is still trying, so you can wait for it.`,
    );
  }
  // A download or an empty answer leaves the earlier page in place, and its error is not this address's.
  if (url !== undefined && url !== view.page?.url && !hasNewPage(view, before)) return;
  const problem = findPageProblem(view, egress, url);
  if (problem) throw problem;
}

/** Returns the window once its page has loaded, or undefined at once if the active window is not a browser. */
export async function awaitLoad(act: ActionContext): Promise<DesktopView | undefined> {
  const { observer, guest, run } = act;
  const isBrowser = (await observer.windows(run.signal)).some(
    ({ active, program }) => active && PROGRAMS.browser.test(program),
  );
  if (!isBrowser) return undefined;
  // Chromium reports changes to a page in batches, some time after it has drawn them.
  await settle(act, 200);
  const began = performance.now();
  let view: DesktopView | undefined;
  await poll(act, LOAD_MS * guest.patience, async () => {
    view = await observer.read(run.signal);
    // A dialog has no page, and neither has a tab between two pages.
    return view.page ? !view.page.isLoading : performance.now() - began > 1000 * guest.patience;
  });
  return view;
}

export const NAVIGATING_HANDLERS = {
  navigate: { run: (act, { url }) => navigate(act, url), skipsComparison: true },
  back: { run: goThroughHistory, skipsComparison: true },
  forward: { run: goThroughHistory, skipsComparison: true },
  reload: { run: goThroughHistory, skipsComparison: true },
} satisfies Partial<DesktopHandlers>;
