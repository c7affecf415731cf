/** Lists the addresses of the PDFs that a document and its frames of the same origin embed. The browser loads none. */
export function listEmbeddedPdfs(page: Document = document): string[] {
  const addresses: string[] = [];
  for (const element of page.querySelectorAll<HTMLObjectElement>('embed, object, iframe')) {
    const address = element.getAttribute('src') ?? element.getAttribute('data') ?? '';
    const isPdf = /pdf/i.test(element.type) || /^data:application\/pdf|^[^?#]*\.pdf($|[?#])/i.test(address);
    if (element.localName !== 'iframe' && isPdf) {
      if (element.checkVisibility() && address) addresses.push(URL.parse(address, page.baseURI)?.href ?? '');
    } else if (element.contentDocument) {
      addresses.push(...listEmbeddedPdfs(element.contentDocument));
    }
  }
  return addresses;
}

/**
 * Pages ask this before they embed a PDF, and would otherwise show a refusal in its place. This runs in the page's own
 * world, before its scripts.
 */
export function claimPdfViewer(): void {
  const { get } = Object.getOwnPropertyDescriptor(Navigator.prototype, 'pdfViewerEnabled') ?? {};
  if (get)
    Object.defineProperty(Navigator.prototype, 'pdfViewerEnabled', { get: new Proxy(get, { apply: () => true }) });
}

/** Only the page that made a blob can reach it, and a download is the one way that its policy cannot forbid. */
export function downloadFromPage(href: string, download: string): void {
  Object.assign(document.createElement('a'), { href, download }).click();
}
