import { ignoreError } from '../../base/ignored-errors.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import { MAX_PASTE_CHARS, type PersonView, type RawInput } from '../../protocol/input.ts';
import type { DirectSurface } from '../gate/surface.ts';
import type { Browser } from './browser.ts';
import { findFocus } from './focus.ts';

import type { Input } from './input.ts';
import { notePerson } from './page/pickers/pickers.ts';
import type { PageDocument } from './page-document.ts';
import { PersonsPasswords } from './persons-passwords.ts';
import { RawDevices } from './raw-devices.ts';
import type { FileChooser, Tab } from './tab.ts';

/** The browser sends no event for a new title, so titles are polled at this interval. */
const TITLES_MS = 500;
const MAX_LABEL_CHARS = 8192;

/** Passes a person's raw input to the browser, and reports the tabs and dialogs that the picture does not show. */
export class DirectBrowser implements DirectSurface {
  readonly passwords: PersonsPasswords;
  readonly #browser: Browser;
  readonly #devices: RawDevices;
  readonly #chooserIds = new WeakMap<FileChooser, number>();
  /** The documents that have been told that a person is there. */
  readonly #visited = new Set<PageDocument>();
  #lastChooserId = 0;

  constructor(browser: Browser, input: Input, vault: SecretVault) {
    this.#browser = browser;
    this.passwords = new PersonsPasswords(browser, vault);
    this.#devices = new RawDevices(input);
  }

  async send(raw: RawInput, mayInput: () => Promise<void>): Promise<void> {
    const tab = await this.#browser.activeTab();
    await this.#deliver(tab, raw, mayInput);
    if (maySuggest(raw) && !tab.blockedBy()) this.#visit(tab, mayInput).catch(ignoreError('offering suggestions'));
  }

  async #visit(tab: Tab, mayInput: () => Promise<void>): Promise<void> {
    const { document, field } = await tab.ask(findFocus(tab), undefined);
    await mayInput();
    for (const each of this.#visited) if (each.isGone) this.#visited.delete(each);
    this.#visited.add(document);
    await document.evaluate(notePerson, true);
    if (field.kind === 'other') await document.learnRootsOfFocus();
  }

  async #deliver(tab: Tab, raw: RawInput, mayInput: () => Promise<void>): Promise<void> {
    if (maySubmit(raw)) await this.passwords.learn();
    if (maySubmit(raw) && raw.type !== 'key') await this.passwords.beforeClick(tab);
    await mayInput();
    const text = textOf(raw);
    if (text && !tab.dialog) await this.passwords.beforeText(tab, text).then(mayInput);
    // Input to a blocked page would pile up, and arrive all at once when the page continues.
    if (tab.dialog || tab.isCrashed) return;
    if (['key', 'compose', 'text', 'paste'].includes(raw.type)) this.passwords.noteTyping(tab);
    if (raw.type !== 'paste') return this.#devices.send(tab, raw);
    const { document } = await tab.ask(findFocus(tab), undefined);
    await mayInput();
    if (!(await tab.ask(document.call('offerPaste', raw.text), undefined))) return;
    await mayInput();
    await this.#devices.send(tab, { type: 'text', text: raw.text });
  }

  async copy(isCut: boolean, mayInput: () => Promise<void>): Promise<string> {
    const tab = await this.#browser.activeTab();
    const { document } = await tab.ask(findFocus(tab), undefined);
    await mayInput();
    return tab.ask(document.call('copy', isCut, MAX_PASTE_CHARS), undefined);
  }

  async *views(signal: AbortSignal): AsyncIterable<PersonView> {
    let shown = '';
    const hasChanged = (): boolean => JSON.stringify(this.#view()) !== shown;
    while (!signal.aborted) {
      await this.#browser.refreshTitles().catch(ignoreError('reading tab titles'));
      if (hasChanged()) {
        const view = this.#view();
        shown = JSON.stringify(view);
        yield view;
      }
      await this.#browser.changes.until(hasChanged, TITLES_MS, signal).catch(ignoreError('waiting for tabs to change'));
    }
  }

  /** Releases every key and button, closes pickers, and hides any typed password. Call this when the person leaves. */
  async releaseAll(): Promise<void> {
    this.#devices.releaseAll();
    for (const document of this.#visited) document.evaluate(notePerson, false).catch(ignoreError('closing a picker'));
    this.#visited.clear();
    await this.passwords.learn().catch(ignoreError('hiding typed passwords'));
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

function textOf(raw: RawInput): string {
  if (raw.type === 'key') return raw.down && [...raw.key].length === 1 ? raw.key : '';
  return raw.type === 'text' || raw.type === 'compose' || raw.type === 'paste' ? raw.text : '';
}

function maySuggest(raw: RawInput): boolean {
  if (raw.type === 'key') return raw.down;
  return raw.type === 'touch' ? raw.phase === 'end' : ['up', 'text', 'paste'].includes(raw.type);
}

function maySubmit(raw: RawInput): boolean {
  if (raw.type === 'key') return raw.down && (raw.key === 'Enter' || raw.key === 'Tab');
  return raw.type === 'down' || (raw.type === 'touch' && raw.phase === 'start');
}
