import type { SecretVault } from '../../guard/secret-vault.ts';
import { MAX_PASTE_CHARS, type PersonView, type RawInput } from '../../protocol/input.ts';
import { ignore } from '../../protocol/waiting.ts';
import type { DirectSurface } from '../gate/surface.ts';
import type { Browser } from './browser.ts';
import { focusedDocument, hidePasswords } from './focus.ts';
import type { Input } from './input.ts';
import { RawDevices } from './raw-devices.ts';
import type { FileChooser, Tab } from './tab.ts';

/** Nothing tells us of a new title, so it is asked for this often. */
const TITLES_MS = 500;
const MAX_LABEL_CHARS = 8192;

/** The browser under a person's own hands. */
export class DirectBrowser implements DirectSurface {
  readonly #browser: Browser;
  readonly #vault: SecretVault;
  readonly #devices: RawDevices;
  readonly #chooserIds = new WeakMap<FileChooser, number>();
  #lastChooserId = 0;
  /** Where a password may have been typed that is not yet known to the scrubber. */
  readonly #typedIn = new Set<Tab>();

  constructor(browser: Browser, input: Input, vault: SecretVault) {
    this.#browser = browser;
    this.#vault = vault;
    this.#devices = new RawDevices(input);
  }

  async give(raw: RawInput, mayInput: () => Promise<void>): Promise<void> {
    const tab = await this.#browser.activeTab();
    if (maySubmit(raw)) await this.learnPasswords();
    await mayInput();
    // Input to a stopped page would pile up, and land all at once when it goes on.
    if (tab.dialog || tab.isCrashed) return;
    if (['key', 'compose', 'text', 'paste'].includes(raw.type)) this.noteTyping(tab);
    if (raw.type !== 'paste') return this.#devices.send(tab, raw);
    const document = await tab.ask(focusedDocument(tab), undefined);
    await mayInput();
    if (!(await tab.ask(document.call('offerPaste', raw.text), undefined))) return;
    await mayInput();
    await this.#devices.send(tab, { type: 'text', text: raw.text });
  }

  async copy(isCut: boolean, mayInput: () => Promise<void>): Promise<string> {
    const tab = await this.#browser.activeTab();
    const document = await tab.ask(focusedDocument(tab), undefined);
    await mayInput();
    return tab.ask(document.call('copy', isCut, MAX_PASTE_CHARS), undefined);
  }

  async *views(signal: AbortSignal): AsyncIterable<PersonView> {
    let shown = '';
    const hasChanged = (): boolean => JSON.stringify(this.#view()) !== shown;
    while (!signal.aborted) {
      await this.#browser.refreshTitles().catch(ignore);
      if (hasChanged()) {
        const view = this.#view();
        shown = JSON.stringify(view);
        yield view;
      }
      await this.#browser.changes.until(hasChanged, TITLES_MS, signal).catch(ignore);
    }
  }

  noteTyping(tab: Tab): void {
    this.#typedIn.add(tab);
  }

  async learnPasswords(): Promise<void> {
    const learn = async (tab: Tab): Promise<void> => {
      this.#typedIn.delete(tab);
      await hidePasswords(tab, this.#vault).catch((error: unknown) => {
        // The next input that could submit the password is refused too.
        this.#typedIn.add(tab);
        throw error;
      });
    };
    await Promise.all([...this.#typedIn].map(learn));
  }

  /** When the person leaves. */
  async rest(): Promise<void> {
    this.#devices.letGo();
    await this.learnPasswords().catch(ignore);
  }

  #view(): PersonView {
    const current = this.#browser.current();
    const tabs = this.#browser.tabs().map((tab) => ({
      id: tab.id,
      url: tab.url.length > MAX_LABEL_CHARS ? `${new URL(tab.url).protocol}…` : tab.url,
      title: tab.title.length > MAX_LABEL_CHARS ? '' : tab.title,
      active: tab === current,
    }));
    const { dialog, fileChooser } = current ?? {};
    return {
      tabs,
      ...(dialog && { dialog: { type: dialog.type, message: dialog.message, defaultText: dialog.defaultPrompt } }),
      ...(fileChooser && { chooser: { id: this.#idOf(fileChooser), multiple: fileChooser.takesMany } }),
    };
  }

  #idOf(chooser: FileChooser): number {
    const id = this.#chooserIds.get(chooser) ?? ++this.#lastChooserId;
    this.#chooserIds.set(chooser, id);
    return id;
  }
}

function maySubmit(raw: RawInput): boolean {
  if (raw.type === 'key') return raw.down && (raw.key === 'Enter' || raw.key === 'Tab');
  return raw.type === 'down' || (raw.type === 'touch' && raw.phase === 'start');
}
