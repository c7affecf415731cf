import { messageOf } from '../../../base/errors.ts';
import { untilAborted } from '../../../base/waiting.ts';
import type { ActionOf } from '../../../protocol/action.ts';
import type { ActionRun } from '../../gate/surface.ts';
import { failure } from '../interruption.ts';
import { copyPage } from '../page/page-copy.ts';
import { PRINT_MS, pdfName } from '../printing/printer.ts';
import { type Download, describeDownload } from '../transfers.ts';
import { type ActionContext, ask, type BrowserContext, type BrowserHandlers } from './act.ts';

const START_MS = 1000;
const EMBEDDED_MS = 5000;

async function savePdf(act: ActionContext, { name }: ActionOf<'save_pdf'>): Promise<void> {
  const { browser, tab, run, transfers } = act;
  await run.mayInput();
  await browser.refreshTitles();
  const bytes = await printPage(act).catch((error: unknown) => {
    run.signal.throwIfAborted();
    throw failure(`The page could not be saved as a PDF: ${messageOf(error)}`);
  });
  // If a person took over meanwhile, the PDF may show what they did.
  await run.mayInput();
  const saved = transfers.take({
    kind: 'print',
    name: pdfName(name ?? tab.title),
    url: tab.url,
    bytes: Promise.resolve(bytes),
  });
  await waitForFiles(act, [saved], PRINT_MS);
  if (!saved.outcome || 'problem' in saved.outcome) throw failure(describeDownload(saved));
  run.notes.push(describeDownload(saved));
}

/** The page itself prints best. One that holds a secret is printed from a copy, out of which the secret can be taken. */
async function printPage(act: ActionContext): Promise<Uint8Array> {
  const { tab, run, printer, vault } = act;
  if (vault.needsMasking()) {
    const document = await ask(act, tab.mainDocument());
    const html = await ask(act, document.evaluate(copyPage));
    if (vault.find(html).length > 0 || (await printer.hasSecretFields(tab))) {
      return untilAborted(
        printer.printCopy(tab, { origin: new URL(tab.url).origin, title: tab.title, html }),
        run.signal,
      );
    }
  }
  return tab.ask(printer.printLive(tab), run.signal, PRINT_MS);
}

function waitForFiles(
  { browser, run }: Pick<ActionContext, 'browser' | 'run'>,
  downloads: Download[],
  ms: number,
): Promise<boolean> {
  return browser.changes.until(() => downloads.every(({ outcome }) => outcome), ms, run.signal);
}

/** Fetches the PDFs that the page has come to embed, and notes them. */
export async function saveEmbedded({ browser, embedded, transfers }: BrowserContext, run: ActionRun): Promise<void> {
  const tab = browser.current();
  const before = transfers.started;
  const count = tab ? await embedded.collect(tab, run.signal) : 0;
  await browser.changes.until(() => transfers.started >= before + count, START_MS, run.signal);
  const downloads = transfers.recent.filter(({ number }) => number > before);
  await waitForFiles({ browser, run }, downloads, EMBEDDED_MS);
  run.notes.push(...downloads.map(describeDownload));
}

export const SAVING_HANDLERS = {
  save_pdf: { run: savePdf, waitsForOwnEffects: true },
} satisfies Partial<BrowserHandlers>;
