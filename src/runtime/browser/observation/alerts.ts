import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip, squeeze } from '../../../base/text.ts';
import { within } from '../../../base/waiting.ts';
import { isBadNews } from '../../../guard/app-news.ts';
import type { PageAlert } from '../../../ports/inspection.ts';
import type { Tab } from '../tab.ts';
import type { Scrub } from './element-text.ts';
import { FRAME_MS } from './page-view.ts';

const MAX_ALERTS = 30;
const MAX_ALERT_CHARS = 500;

/** Returns the messages that a tab's page and its frames show. A frame that does not answer is left out. */
export async function readAlerts(tab: Tab, scrub: Scrub, signal: AbortSignal): Promise<PageAlert[]> {
  const judge = ({ text, tone }: PageAlert): PageAlert => ({
    text: clip(squeeze(scrub(text)), MAX_ALERT_CHARS),
    tone: tone === 'plain' && isBadNews(text) ? 'error' : tone,
  });
  if (tab.dialog) return tab.dialog.type === 'alert' ? [judge({ text: tab.dialog.message, tone: 'plain' })] : [];
  if (tab.blockedBy()) return [];
  const asking = [...new Set([tab.mainDocument(), ...tab.openDocuments()])].map(async (opening) => {
    const reading = opening.then((document) => document.call('readAlerts')).catch(ignoreError('reading alerts'));
    return (await within(reading, FRAME_MS, signal))?.value ?? [];
  });
  const alerts = (await Promise.all(asking)).flat().map(judge);
  return [...new Map(alerts.map((alert) => [alert.text, alert])).values()].slice(0, MAX_ALERTS);
}
