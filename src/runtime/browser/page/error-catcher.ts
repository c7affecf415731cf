/**
 * Reports uncaught exceptions and rejections through the console. The browser tells of them only after
 * `Runtime.enable`, which pages can detect, and only the page's own world hears their events.
 */
export function catchErrors(token: string): void {
  const { debug } = console;
  const describe = (reason: unknown): string => {
    try {
      return `Uncaught (in promise) ${String(reason)}`;
    } catch {
      return 'Uncaught (in promise)';
    }
  };
  addEventListener('error', ({ isTrusted, message }) => isTrusted && message && debug(`${token}${message}`));
  addEventListener('unhandledrejection', ({ reason }) => debug(`${token}${describe(reason)}`));
}
