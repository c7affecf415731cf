import type { Browser } from './browser.ts';

/** Empties the browser's clipboard, where a page's copy button may have put a person's key or password. */
export function clearClipboard(browser: Browser): Promise<void> {
  return browser.withHiddenPage(async (session) => {
    // A windowed browser lets only a page with the focus copy.
    await session.send('Emulation.setFocusEmulationEnabled', { enabled: true });
    const { result } = await session.send('Runtime.evaluate', { expression: `(${copyNothing})()`, userGesture: true });
    if (result.value !== true) throw new Error('The browser refused to copy.');
    // A copy returns before the browser has taken it, and is lost if the page closes first. A paste waits for it.
    await session.send('Runtime.evaluate', { expression: `(${notePaste})()` });
    await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', commands: ['paste'] });
    const pasted = await session.send('Runtime.evaluate', { expression: 'document.title' });
    if (pasted.result.value !== 'application/x-empty') throw new Error('The clipboard still holds something.');
  });
}

/** On a display, the last selection is a second clipboard, for the middle button. Only text replaces that one. */
function copyNothing(): boolean {
  return ['text/plain', 'application/x-empty'].every((type) => {
    const write = (event: ClipboardEvent): void => {
      event.clipboardData?.setData(type, ' ');
      event.preventDefault();
    };
    document.addEventListener('copy', write, { once: true });
    return document.execCommand('copy');
  });
}

function notePaste(): void {
  document.addEventListener('paste', (event) => {
    document.title = event.clipboardData?.types.join() ?? '';
  });
}
