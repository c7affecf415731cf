import { deferred, within } from '../../base/waiting.ts';
import type { Browser } from './browser.ts';
import type { CdpSession } from './cdp/connection.ts';

const WAIT_MS = 2000;
/** The image's request stops at the egress proxy, which refuses everything until a session claims the browser. */
const SAMPLE = `<h1>A</h1><p style="font-family:sans-serif">a <b>b</b> <a href="#">c</a></p><ul><li>d</ul>
  <input value="e"><button onclick="">f</button><img src="http://warm-up.invalid/" alt="">`;

/** Shows a sample page, so that a session's first page does not wait for fonts, a connection and cold code. */
export async function warmUp(browser: Browser): Promise<Browser> {
  const tab = await browser.activeTab();
  const { session, targetId: frameId } = tab;
  const refused = new Promise((resolve) => {
    session.on('Network.loadingFailed', resolve);
    session.on('Network.loadingFinished', resolve);
  });
  await session.send('Page.setDocumentContent', { frameId, html: SAMPLE });
  await Promise.all([(await tab.mainDocument()).read(), castOnce(session), within(refused, WAIT_MS)]);
  await session.send('Page.setDocumentContent', { frameId, html: '' });
  return browser;
}

async function castOnce(session: CdpSession): Promise<void> {
  const frame = deferred<unknown>();
  const unlisten = session.on('Page.screencastFrame', frame.resolve);
  await session.send('Page.startScreencast', { format: 'jpeg' });
  await within(frame.promise, WAIT_MS);
  unlisten();
  await session.send('Page.stopScreencast');
}
