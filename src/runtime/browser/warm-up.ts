import type { Browser } from './browser.ts';

const SAMPLE =
  '<h1>A</h1><p style="font-family:sans-serif">a <b>b</b> <a href="#">c</a></p><input value="d"><button>e</button>';

/** Draws and reads a sample in the blank tab, so that a session's first page does not pay for fonts and first runs. */
export async function warmUp(browser: Browser): Promise<Browser> {
  const tab = await browser.activeTab();
  const show = (html: string): Promise<unknown> =>
    tab.session.send('Page.setDocumentContent', { frameId: tab.targetId, html });
  await show(SAMPLE);
  await (await tab.mainDocument()).read();
  await tab.session.send('Page.captureScreenshot', { format: 'jpeg', quality: 1 });
  await show('');
  return browser;
}
