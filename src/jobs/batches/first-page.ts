import { hasCode } from '../../base/errors.ts';
import type { Driver } from '../../ports/driver.ts';
import type { Terms } from './terms.ts';

const BLANK = 'about:blank';
const MAX_DIALOGS = 5;

/**
 * Puts a used computer where a new one begins. What the last row left must not count for the next: its half-filled form,
 * its tabs, and least of all its confirmation.
 */
export async function returnToFirstPage(driver: Driver, { tier, startUrl }: Terms, signal: AbortSignal): Promise<void> {
  if (tier === 'desktop') {
    if (startUrl) await driver.act({ type: 'navigate', url: startUrl }, signal);
    return;
  }
  async function answerDialogs(): Promise<string[]> {
    let page = await driver.observe({ mode: 'brief' }, signal);
    for (let count = 0; page.dialog && count < MAX_DIALOGS; count++) {
      const accept = page.dialog.type === 'beforeunload';
      page = (await driver.act({ type: 'dialog', accept }, signal)).observation;
    }
    return page.tabs.map(({ id }) => id);
  }
  async function open(url: string): Promise<void> {
    const isAsked = await driver.act({ type: 'navigate', url }, signal).then(
      ({ observation }) => observation.dialog?.type === 'beforeunload',
      (error: unknown) => hasCode(error, 'dialog_open') || Promise.reject(error),
    );
    if (isAsked) await answerDialogs();
  }
  for (const id of (await answerDialogs()).slice(1)) {
    await driver.act({ type: 'tab', op: 'close', id }, signal);
    await answerDialogs();
  }
  // An address with a fragment does not load again if the page is already there.
  if (!startUrl || startUrl.includes('#')) await open(BLANK);
  if (startUrl) await open(startUrl);
}
