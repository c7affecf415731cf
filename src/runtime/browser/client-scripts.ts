import type { Browser } from './browser.ts';
import { failure } from './interruption.ts';
import type { Tab } from './tab.ts';

/**
 * Call this before a secret or a person's password is typed on that host. A script that a CDP client left behind could
 * read it, from that tab or from another of the same site, and only a reload ends such a script.
 */
export function requireNoClientScripts(browser: Browser, tab: Tab, host: string): void {
  const isNear = (each: Tab): boolean => each === tab || URL.parse(each.url)?.hostname === host;
  const scripted = [tab, ...browser.tabs()].find((each) => each.mayHaveClientScripts && isNear(each));
  if (!scripted) return;
  const [where, remedy] =
    scripted === tab ? ['this page', 'Reload the page'] : [`tab ${scripted.id}`, 'Reload or close that tab'];
  throw failure(
    `A program has driven ${where} over CDP, and a script that it left there could read a password. ${remedy}, then type it.`,
  );
}
