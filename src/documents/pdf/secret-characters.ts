import type { SecretVault } from '../../guard/secret-vault.ts';

/** A shorter piece says next to nothing, and occurs in ordinary words. */
const MIN_PIECE_CHARS = 4;

/**
 * Returns, for each page, the indexes of the characters that spell a secret. A secret may be wrapped over lines or pages,
 * at a space or inside a word, so the text is also searched without its line breaks.
 */
export function findSecretCharacters(pages: string[][], vault: SecretVault): number[][] {
  const all = pages.flat();
  const isSecret = new Uint8Array(all.length);
  for (const skipped of [/\u00ad/, /[\u00ad\r\n]/]) {
    const owners: number[] = [];
    const kept = all.map((character, index) => {
      const text = skipped.test(character) ? '' : character;
      for (let unit = 0; unit < text.length; unit++) owners.push(index);
      return text;
    });
    for (const { start, end } of vault.find(kept.join(''))) isSecret.fill(1, owners[start], (owners[end - 1] ?? 0) + 1);
  }
  let index = 0;
  return pages.map((characters) =>
    characters.flatMap((character, at) => (isSecret[index++] && character.trim() ? [at] : [])),
  );
}

/** Scrubs the pieces of secrets that were wrapped over lines, which the layout may have put other cells between. */
export function scrubWrapped(text: string, drawnText: string, vault: SecretVault): string {
  const lines = drawnText.split(/[\r\n]+/).map((line) => line.trim());
  let scrubbed = text;
  for (const separator of ['', ' ']) {
    const joined = lines.join(separator);
    const spans = vault.find(joined);
    let lineStart = 0;
    for (const line of lines) {
      const lineEnd = lineStart + line.length;
      for (const { start, end, label } of spans.filter((span) => span.start < lineStart || span.end > lineEnd)) {
        const piece = joined.slice(Math.max(start, lineStart), Math.min(end, lineEnd));
        if (piece.length >= MIN_PIECE_CHARS) scrubbed = scrubbed.replaceAll(piece, label);
      }
      lineStart = lineEnd + separator.length;
    }
  }
  return scrubbed;
}
