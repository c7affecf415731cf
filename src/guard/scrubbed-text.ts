import type { SecretVault } from './secret-vault.ts';

/** This is longer than any spelling of the largest secret. */
const MARGIN_CHARS = 100_000;

/**
 * Scrubs a part of a long text. The part grows to take in any secret that its edges would cut, since half of a secret
 * could not be recognised. Returns where it then ends.
 */
export function scrubExcerpt(vault: SecretVault, whole: string, from: number, to: number) {
  const offset = Math.max(0, from - MARGIN_CHARS);
  const spans = vault.find(whole.slice(offset, to + MARGIN_CHARS));
  let [start, end] = [from - offset, to - offset];
  for (const span of spans.toSorted((a, b) => b.end - a.end)) if (span.end > start) start = Math.min(start, span.start);
  for (const span of spans.toSorted((a, b) => a.start - b.start)) if (span.start < end) end = Math.max(end, span.end);
  return { text: vault.scrub(whole.slice(offset + start, offset + end)), end: offset + end };
}
