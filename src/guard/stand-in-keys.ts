/** Servers that check no key still demand one, and their manuals suggest these words. */
const STAND_IN_WORDS = new Set(
  (
    'a ai any anything api blank cpp default dummy empty example fake false here ignore ignored is jan key lite ' +
    'litellm llama llamacpp llm lm lmstudio local localai localhost n na need needed nil no nokey none not ' +
    'nothing notneeded null ollama open openai optional placeholder required sk studio test token true undefined ' +
    'unset unused used vllm whatever your'
  ).split(' '),
);
const MAX_TRIVIAL_CHARS = 4;

/** Whether a model key only fills the place of one, as `none`, `EMPTY` and `not-needed` do. */
export function isStandInKey(key: string): boolean {
  const words = key.toLowerCase().split(/[-_./]/);
  const isFiller = (word: string): boolean => STAND_IN_WORDS.has(word) || /^x*$/.test(word);
  return key.length <= MAX_TRIVIAL_CHARS || words.every(isFiller);
}

/**
 * Whether a page could hold the key by chance. A model key is never entered in a computer, so hiding such a key there
 * would only garble the page, and show what the key is.
 */
export function isOrdinaryText(key: string): boolean {
  return isStandInKey(key) || /^([A-Z]?[a-z]{1,12}|[A-Z]{1,12}|\d{1,6})$/.test(key);
}
