import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import { MIN_HIDDEN_CHARS, type SecretVault } from '../../guard/secret-vault.ts';
import type { Field } from './page/reading.ts';
import type { PageDocument } from './page-document.ts';
import type { Tab } from './tab.ts';

const PASSWORDS_MS = 1000;

export interface Focus {
  document: PageDocument;
  field: Field;
}

export async function findFocus(tab: Tab): Promise<Focus> {
  let document = await tab.mainDocument();
  for (;;) {
    const field = await document.call('focusedField');
    const inner = field.kind === 'frame' && (await tab.documentIn({ document, id: field.id }));
    if (!inner) return { document, field };
    document = inner;
  }
}

/**
 * Adds the contents of password fields to the vault, so that the page's echo of them is scrubbed. Call this before they
 * can be submitted. Returns whether there were any, and throws `too_large` if the vault is full.
 */
export async function hidePasswords(tab: Tab, vault: SecretVault): Promise<boolean> {
  if (tab.blockedBy()) return false;
  const focused = findFocus(tab).then(({ document }) => document);
  const asked = [...tab.openDocuments(), focused].map(async (opening) => {
    const passwords = await opening
      .then((document) => document.call('typedPasswords'))
      .catch(ignoreError('reading password fields'));
    for (const password of passwords ?? []) if (password.length >= MIN_HIDDEN_CHARS) vault.hideTyped(password);
    return Boolean(passwords?.length);
  });
  return (await within(Promise.all(asked), PASSWORDS_MS))?.value.includes(true) ?? false;
}
