import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import { MIN_HIDDEN_CHARS, type SecretVault } from '../../guard/secret-vault.ts';
import type { Browser } from './browser.ts';
import { requireNoClientScripts } from './client-scripts.ts';
import { findFocus, hidePasswords } from './focus.ts';
import type { Tab } from './tab.ts';

const NOTE_FIELDS_MS = 1000;

/** Finds out when a person types a password, and what it is, so that it is kept like a secret from then on. */
export class PersonsPasswords {
  readonly #browser: Browser;
  readonly #vault: SecretVault;
  /** The tabs in which a password may have been typed that the scrubber does not know yet. */
  readonly #typedIn = new Set<Tab>();
  /** What the password field will hold after the last key. A page may submit it by itself, before it can be read. */
  #expected: string | undefined;
  #hasUncheckedText = false;
  #hasFocusMoved = true;

  constructor(browser: Browser, vault: SecretVault) {
    this.#browser = browser;
    this.#vault = vault;
  }

  noteTyping(tab: Tab): void {
    this.#typedIn.add(tab);
  }

  /** Call this before text goes to the focused element. Throws if that is a password field that a script could read. */
  async beforeText(tab: Tab, text: string): Promise<void> {
    const found = await tab.ask(this.#focusedPassword(tab), undefined).catch(() => {
      this.#hasUncheckedText = true;
    });
    if (!found) return;
    // A code works once, so it is only scrubbed, and does not shut out CDP clients for good as a password does.
    if (!found.isCode) {
      requireNoClientScripts(this.#browser, tab, found.host);
      this.#vault.notePersonsPassword();
    }
    this.#expected = found.content + text;
  }

  /** Call before a click, which may turn a password field into a plain one. */
  async beforeClick(tab: Tab): Promise<void> {
    if (tab.blockedBy()) return;
    const noting = [tab.mainDocument(), ...tab.openDocuments()].map((opening) =>
      opening.then((document) => document.call('notePasswordFields')).catch(ignoreError('noting password fields')),
    );
    await within(Promise.all(noting), NOTE_FIELDS_MS);
  }

  /** Call this before anything that could submit a password. Throws `too_large` if the vault is full. */
  async learn(): Promise<void> {
    this.#hasFocusMoved = true;
    const expected = this.#expected ?? '';
    this.#expected = undefined;
    await Promise.all([...this.#typedIn].map((tab) => this.#learnIn(tab)));
    this.#hasUncheckedText = false;
    if (expected.length >= MIN_HIDDEN_CHARS) this.#vault.hideTyped(expected);
  }

  async #learnIn(tab: Tab): Promise<void> {
    this.#typedIn.delete(tab);
    try {
      if ((await hidePasswords(tab, this.#vault)) && this.#hasUncheckedText) this.#vault.notePersonsPassword();
    } catch (error) {
      // The next input that could submit the password is refused too.
      this.#typedIn.add(tab);
      throw error;
    }
  }

  async #focusedPassword(tab: Tab): Promise<{ host: string; content: string; isCode?: boolean } | undefined> {
    let focus = await findFocus(tab);
    // The focus may be inside a closed shadow root, which our script cannot see by itself.
    if (this.#hasFocusMoved && focus.field.kind === 'other') {
      await focus.document.learnRootsOfFocus();
      focus = await findFocus(tab);
    }
    this.#hasFocusMoved = false;
    return focus.document.call('focusedPassword');
  }
}
