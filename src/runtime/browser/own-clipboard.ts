import type { Browser } from './browser.ts';

/** Empties the browser's clipboard, where a page's copy button may have put a person's key or password. */
export function clearClipboard(browser: Browser): Promise<unknown> {
  return browser.withHiddenPage((session) =>
    session.send('Runtime.evaluate', { expression: `(${copyNothing})()`, userGesture: true }),
  );
}

function copyNothing(): void {
  document.addEventListener('copy', (event) => {
    event.clipboardData?.setData('text/plain', '');
    event.preventDefault();
  });
  document.execCommand('copy');
}
