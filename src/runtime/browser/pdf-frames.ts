import type { CdpSession } from './cdp/connection.ts';

const MAX_UNSHOWN = 50;

/** The frames of a tab that were given a PDF, which went to the files and left them blank. */
export class PdfFrames {
  readonly #frameIds = new Set<string>();
  readonly #unshown: string[] = [];

  has(frameId: string): boolean {
    return this.#frameIds.has(frameId);
  }

  /** Returns the addresses of the PDFs for which full Chromium shows only a button. The headless shell downloads them. */
  takeUnshown(): string[] {
    return this.#unshown.splice(0);
  }

  clear(): void {
    this.#frameIds.clear();
    this.#unshown.length = 0;
  }

  /** Full Chromium drops a frame's PDF, and loads a page of its own from a `data:` address in its place. */
  follow(session: CdpSession): void {
    const pdfOfFrame = new Map<string, string>();
    session.on('Network.responseReceived', ({ type, frameId, response: { mimeType, url } }) => {
      if (type !== 'Document' || !frameId) return;
      const dropped = pdfOfFrame.get(frameId);
      pdfOfFrame.delete(frameId);
      if (mimeType === 'application/pdf' || (dropped && url.startsWith('data:'))) this.#frameIds.add(frameId);
      else this.#frameIds.delete(frameId);
      if (mimeType === 'application/pdf') pdfOfFrame.set(frameId, url);
      else if (dropped && url.startsWith('data:') && this.#unshown.length < MAX_UNSHOWN) this.#unshown.push(dropped);
    });
    session.on('Page.frameDetached', ({ frameId, reason }) => {
      if (reason === 'remove') for (const frames of [pdfOfFrame, this.#frameIds]) frames.delete(frameId);
    });
  }
}
