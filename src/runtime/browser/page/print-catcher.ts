/**
 * Makes `print()` report a copy of the page, through the console. The real function blocks until the page is printed, so
 * pages close or change straight after it, and the copy must be taken at once.
 *
 * This runs in the page's own world, before its scripts. They never see `token`, so they cannot name another origin.
 */
export function catchPrinting(token: string, copyPage: (page: Document) => string): void {
  const BURST = { prints: 5, ms: 5000 };
  const MAX_CHARS = 30_000_000;
  const { debug } = console;
  const { origin } = self;
  let times: number[] = [];
  let isPrinting = false;

  function report(): void {
    const now = Date.now();
    times = times.filter((time) => now - time < BURST.ms);
    if (isPrinting || times.length >= BURST.prints) return;
    times.push(now);
    isPrinting = true;
    try {
      dispatchEvent(new Event('beforeprint'));
      const html = copyPage(document);
      const title = document.title.slice(0, 10_000);
      debug(`${token} ${origin}\n${title}\n${html.length > MAX_CHARS ? '' : html}`);
      dispatchEvent(new Event('afterprint'));
    } finally {
      isPrinting = false;
    }
  }

  window.print = new Proxy(window.print, { apply: report });
  Document.prototype.execCommand = new Proxy(Document.prototype.execCommand, {
    apply(original, page: Document, args) {
      if (!/^print$/i.test(args[0])) return Reflect.apply(original, page, args);
      page.defaultView?.print();
      return true;
    },
  });
}
