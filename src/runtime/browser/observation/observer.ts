import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip } from '../../../base/text.ts';
import { within } from '../../../base/waiting.ts';
import { OBSERVATION_CHARS, type Observation, type ObservationQuery } from '../../../protocol/observation.ts';
import type { EgressProxy } from '../../sandbox/egress/egress-proxy.ts';
import type { Browser } from '../browser.ts';
import { CdpError } from '../cdp/connection.ts';
import { Interruption } from '../interruption.ts';
import { findLoadProblem } from '../load-problem.ts';
import type { Dialog, Tab } from '../tab.ts';
import type { Scrub } from './element-text.ts';
import { PageIndex } from './page-index.ts';
import { elementsOf, FRAME_MS, type PageView, readPage, type ViewElement, type ViewLine } from './page-view.ts';
import { selectPart } from './paging.ts';
import { Refs } from './refs.ts';

const NAVIGATION_WAIT_MS = 3000;
const READ_ATTEMPTS = 5;
const MAX_URL_CHARS = 8192;
const MAX_TITLE_CHARS = 300;
const MAX_DIALOG_CHARS = 2000;

interface ObserverParts {
  browser: Browser;
  scrub: Scrub;
  egress: EgressProxy;
}

/** Turns the active tab into observations. Everything is scrubbed before it is searched, compared or cut. */
export class Observer {
  readonly refs = new Refs<ViewElement>();
  /** The latest reading of a page. */
  latest: PageIndex | undefined;
  /** The page as it was just before the latest action that pointed at something. */
  beforeAction: PageIndex | undefined;
  readonly #parts: ObserverParts;

  constructor(parts: ObserverParts) {
    this.#parts = parts;
  }

  /** Reads a tab, and retries if it navigates meanwhile. Throws an `Interruption` if the tab cannot answer. */
  async read(tab: Tab, signal: AbortSignal, maySkim = false): Promise<PageView> {
    for (let attempt = 1; ; attempt++) {
      await this.#parts.browser.changes.until(() => tab.blockedBy() !== 'navigating', NAVIGATION_WAIT_MS, signal);
      const blocked = tab.blockedBy();
      if (blocked) throw new Interruption(blocked);
      try {
        const view = await tab.ask(readPage(tab, maySkim), signal);
        await tab.ask(this.#markSecrets(view), signal);
        this.latest = new PageIndex(view, tab.id, this.#parts.scrub);
        return view;
      } catch (error) {
        const hasMoved = error instanceof CdpError || (error instanceof Interruption && error.by === 'navigating');
        if (!hasMoved) throw error;
        if (attempt === READ_ATTEMPTS) throw new Interruption('navigating');
      }
    }
  }

  /** Reads the whole of a tab's page, unless none of its words or elements have changed since it was last read whole. */
  async current(tab: Tab, signal: AbortSignal): Promise<PageIndex> {
    const { latest } = this;
    const documents = latest?.tabId === tab.id && !latest.view.isSkimmed ? [...latest.view.readings.keys()] : [];
    const asked = documents.map((document) => document.isGone || document.call('hasChanged').catch(() => true));
    const answers = await tab.ask(within(Promise.all(asked), FRAME_MS), signal);
    return latest && answers?.value.length && !answers.value.includes(true) ? latest : this.fresh(tab, signal);
  }

  async fresh(tab: Tab, signal: AbortSignal): Promise<PageIndex> {
    return this.#indexOf(await this.read(tab, signal), tab);
  }

  /** Another reading may have finished meanwhile. */
  #indexOf(view: PageView, tab: Tab): PageIndex {
    return this.latest?.view === view ? this.latest : new PageIndex(view, tab.id, this.#parts.scrub);
  }

  async observe(query: ObservationQuery, signal: AbortSignal, maySkim = true): Promise<Observation> {
    const { browser, scrub } = this.#parts;
    const tab = await browser.activeTab(signal);
    const isFirstPart =
      query.mode !== 'text' && [query.find, query.cursor, query.maxChars].every((field) => field === undefined);
    const view = await this.read(tab, signal, isFirstPart && maySkim).catch((error: unknown) => {
      if (error instanceof Interruption) return error;
      throw error;
    });
    if (tab.isClosed) return this.observe(query, signal);
    if (browser.tabs().length > 1 || view instanceof Interruption) await browser.refreshTitles();
    if (!(view instanceof Interruption)) tab.title = view.title;

    const tabs = browser.tabs().map((each) => ({ id: each.id, ...this.#addressOf(each), active: each === tab }));
    const dialog = tab.dialog && {
      type: tab.dialog.type,
      message: clip(scrub(messageOf(tab.dialog)), MAX_DIALOG_CHARS),
    };
    const frame = { ...this.#addressOf(tab), tabs, ...(dialog && { dialog }) };
    const maxChars = query.maxChars ?? OBSERVATION_CHARS;
    const header = clip(this.#headerOf(tab, frame, view), maxChars * (view instanceof Interruption ? 1 : 0.4));
    if (view instanceof Interruption) return { ...frame, text: header, elements: [] };
    const index = this.#indexOf(view, tab);
    let hasReachedSkim = false;
    const part = selectPart(view, query, maxChars - header.length - 2, {
      scrub,
      refOf: (each: ViewElement) => this.refs.assignRef(index.sightingOf(each)),
      textsAround: (line: ViewLine) => index.textsAround(line),
      linesAround: (line: ViewLine) => index.linesAround(line),
      onShown: ({ isBeyond }) => {
        hasReachedSkim ||= isBeyond === true;
      },
    });
    // The reader only estimates where the first part ends.
    if (hasReachedSkim) return this.observe(query, signal, false);
    this.refs.touched = [];
    return { ...frame, ...part, text: `${header}\n\n${part.text}`.toWellFormed().replaceAll('\0', ' ') };
  }

  #addressOf({ url, title }: Tab): { url: string; title: string } {
    const { scrub } = this.#parts;
    return { url: clip(scrub(url), MAX_URL_CHARS), title: clip(scrub(title), MAX_TITLE_CHARS) };
  }

  #headerOf(tab: Tab, frame: Omit<Observation, 'text' | 'elements'>, view: PageView | Interruption): string {
    const lines = [`Page: ${frame.title}`, `URL: ${clip(frame.url, 300)}`];
    if (frame.tabs.length > 1) {
      const named = frame.tabs.map(
        ({ id, title, url, active }) => `${id} "${clip(title || url, 40)}"${active ? ' (active)' : ''}`,
      );
      lines.push(`Tabs: ${named.join(', ')}`);
    }
    if (frame.dialog) lines.push(`Dialog (${frame.dialog.type}): ${JSON.stringify(frame.dialog.message)}`);
    if (view instanceof Interruption) return [...lines, view.message].join('\n');
    const { width, height } = this.#parts.browser.emulation.viewport;
    const { top, height: total } = view.scroll;
    if (total > height + 1) lines.push(`Screen: ${width}x${height}, showing ${top}-${top + height} of ${total} px`);
    const problem = findLoadProblem(tab.loading.request, this.#parts.egress);
    const status = tab.loading.request?.status ?? 200;
    if (problem) lines.push(`The page did not load. ${this.#parts.scrub(problem.message)}`);
    else if (status >= 400) lines.push(`The site answered with status ${status}.`);
    if (tab.loading.phase === 'parsing') lines.push('The page is still loading.');
    if (tab.fileChooser) lines.push('A file chooser is open. Answer it with the upload action.');
    if (view.isCutShort) lines.push('The page is too large to read to its end.');
    return lines.join('\n');
  }

  /**
   * A page may put a secret into a field by itself, as when it shows a form again after a failed sign-in. The field is
   * marked, so that what is left after an edit stays hidden too.
   */
  async #markSecrets({ lines }: PageView): Promise<void> {
    const masking = elementsOf(lines).map(({ document, id, value = '' }) => {
      const scrubbed = value && this.#parts.scrub(value);
      return scrubbed === value
        ? undefined
        : document.markSecret(id, scrubbed).catch(ignoreError('marking a secret field'));
    });
    await Promise.all(masking.filter(Boolean));
  }
}

function messageOf({ type, message }: Dialog): string {
  return message || (type === 'beforeunload' ? 'Leave this page? Changes may not be saved.' : '');
}
