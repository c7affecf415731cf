import type { SecretVault } from '../../../guard/secret-vault.ts';

const INVISIBLE = /[\u00ad\u200b-\u200f\u2060\ufeff]/g;

/**
 * Returns the indexes of the texts that hold all or part of a secret. Neighbouring texts may be parts of one word or
 * separate words, so they are read both ways.
 */
export function indexesWithSecret(texts: string[], vault: SecretVault): Set<number> {
  const found = new Set<number>();
  const tidy = texts.map((text) => text.replace(INVISIBLE, '').replace(/\s+/g, ' '));
  for (const separator of ['', ' ']) {
    const parts: string[] = [];
    const ends: number[] = [];
    let isAfterSpace = true;
    for (const text of tidy) {
      const spaced = text.endsWith(' ') ? text : text + separator;
      const part: string = isAfterSpace ? spaced.trimStart() : spaced;
      if (part) isAfterSpace = part.endsWith(' ');
      parts.push(part);
      ends.push((ends.at(-1) ?? 0) + part.length);
    }
    let first = 0;
    for (const { start, end } of vault.find(parts.join('')).sort((a, b) => a.start - b.start)) {
      while ((ends[first] ?? end) <= start) first++;
      for (let index = first; index < ends.length && (ends[index - 1] ?? 0) < end; index++) found.add(index);
    }
  }
  return found;
}
