import { ignore, within } from '../../base/waiting.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { PageDocument } from './page-document.ts';
import type { Tab } from './tab.ts';

/** Hiding a shorter password everywhere would damage more text than it protects. */
export const MIN_HIDDEN_CHARS = 4;
const PASSWORDS_MS = 1000;

/** Finds the focused element, and the innermost document that holds it. */
export async function focusedDocument(tab: Tab): Promise<PageDocument> {
  let document = await tab.mainDocument();
  for (;;) {
    const field = await document.call('focusedField');
    const inner = field.kind === 'frame' && (await tab.documentIn({ document, id: field.id }));
    if (!inner) return document;
    document = inner;
  }
}

/**
 * Adds the contents of password fields to the vault, so that the page's echo of them is scrubbed. Call this before they
 * can be submitted. Returns whether there were any, and throws `too_large` if the vault is full.
 */
export async function hidePasswords(tab: Tab, vault: SecretVault): Promise<boolean> {
  if (tab.blockedBy()) return false;
  const asked = [...tab.openDocuments(), focusedDocument(tab)].map(async (opening) => {
    const passwords = await opening.then((document) => document.call('typedPasswords')).catch(ignore);
    for (const password of passwords ?? []) if (password.length >= MIN_HIDDEN_CHARS) vault.hideTyped(password);
    return Boolean(passwords?.length);
  });
  return (await within(Promise.all(asked), PASSWORDS_MS))?.value.includes(true) ?? false;
}
