// biome-ignore-all lint/performance/useDomNodeTextContent: only the words that a person sees count.
import type { ChallengeSign } from './challenge-signs.ts';

export interface FoundChallenge {
  index: number;
  /** Whether the page has next to nothing else, so that even a widget is all that there is to do. */
  isAlone: boolean;
}

/** Runs in the page, and travels as its source text. Returns the first sign that fits. */
export function findChallenge(
  signs: ChallengeSign[],
  status: number,
  headers: Record<string, string>,
): FoundChallenge | undefined {
  const SPARSE = { elements: 600, chars: 2000, links: 15 };
  const ALONE_CHARS = 700;
  const MIN_SHOWN_PX = 20;
  const MAX_URL_CHARS = 2000;

  const all = (selector: string): Element[] => [...document.querySelectorAll(selector)];
  const isShown = (element: Element): boolean => {
    const { width, height, bottom, right } = element.getBoundingClientRect();
    const isOnPage = bottom + scrollY > 0 && right + scrollX > 0;
    const isDrawn = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    return isDrawn && isOnPage && Math.min(width, height) >= MIN_SHOWN_PX;
  };
  // The text of a large page is costly to get, and such a page is no challenge.
  const isSmall = document.getElementsByTagName('*').length <= SPARSE.elements && document.links.length <= SPARSE.links;
  const text = isSmall ? `${document.title}\n${document.body?.innerText ?? ''}`.trim() : undefined;
  const isSparse = text !== undefined && text.length <= SPARSE.chars;

  // A page chooses these addresses, and a pattern is slow on a very long one.
  const frames = [...document.getElementsByTagName('iframe')]
    .filter(isShown)
    .map(({ src }) => src.slice(0, MAX_URL_CHARS));

  const index = signs.findIndex(({ header, present, shown = [], around, frame, words, hint, answer }) => {
    if (header && headers[header[0]] === header[1]) return true;
    if (present && isSparse && document.querySelector(present)) return true;
    const parents = around ? all(around).flatMap(({ parentElement }) => parentElement ?? []) : [];
    if (
      (frame && frames.some((url) => new RegExp(frame).test(url))) ||
      [...shown.flatMap(all), ...parents].some(isShown)
    ) {
      const answers = answer ? all(answer) : [];
      return !answers.some((field) => (field as HTMLInputElement).value);
    }
    if (!words || !isSparse || !new RegExp(words, 'i').test(text)) return false;
    return status >= 400 || Boolean(hint && document.querySelector(hint));
  });
  if (index < 0) return undefined;
  const fields = 'input:not([type=hidden], [type=submit], [type=button]), textarea, select';
  const hasFields = all(fields).some((field) => field.checkVisibility());
  return { index, isAlone: isSparse && !hasFields && (status >= 400 || text.length <= ALONE_CHARS) };
}
