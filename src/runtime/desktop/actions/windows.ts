import { systemClock } from '../../../base/clock.ts';
import type { ActionOf } from '../../../protocol/action.ts';
import { parseWebAddress } from '../../browser/actions/web-address.ts';
import { failure } from '../../browser/interruption.ts';
import { proseOf, wordsOf } from '../../browser/observation/rows.ts';
import { comparable } from '../../browser/observation/wording.ts';
import { type ActionContext, type DesktopHandlers, poll } from './act.ts';
import { activate, launch } from './launching.ts';
import { navigate } from './navigating.ts';

const CLOSE_MS = 3000;
const WAIT_FOR_TEXT_MS = 10_000;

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
  if (op === 'switch' && window.active) run.notes.push('Nothing changed: that window already had the focus.');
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
  launch: { run: (act, { app }) => launch(act, app), skipsComparison: true },
  tab: { run: changeWindow, skipsComparison: true },
  wait: { run: wait, skipsComparison: true },
} satisfies Partial<DesktopHandlers>;
