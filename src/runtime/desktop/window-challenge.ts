import { CHALLENGE_SIGNS } from '../browser/obstacles/challenge-signs.ts';
import type { FoundChallenge } from '../browser/obstacles/find-challenge.ts';
import { type Branch, boxOf, descendantsOf, overlap, treeOf } from './window-tree.ts';
import type { WindowView } from './window-view.ts';

/** A desktop shows neither a page's status nor its markup, so words count only on a page that has next to nothing else. */
const SPARSE = { chars: 1200, links: 8 };
const ALONE_CHARS = 700;
const MIN_SHOWN_PX = 20;

/** Returns the first sign that fits the desktop's web page, by its words and by the addresses of its frames. */
export function findChallengeIn({ nodes, page }: WindowView): FoundChallenge | undefined {
  const root = treeOf(nodes)
    .flatMap(descendantsOf)
    .find(({ id }) => id === page?.id);
  if (!root) return undefined;
  const parts = descendantsOf(root);
  const frames = parts.filter((part) => part.url !== undefined && isDrawnIn(root, part));
  const text = [root, ...parts.filter(({ role }) => role === 'static')]
    .map(({ name }) => name)
    .join('\n')
    .trim();
  const isSparse = text.length <= SPARSE.chars && parts.filter(({ role }) => role === 'link').length <= SPARSE.links;
  const hasFields = parts.some(({ role }) => /^(entry|password text|combo box|spin button)$/.test(role));
  const mayTrustWords = isSparse && (!hasFields || parts.some(({ name }) => /captcha/i.test(name)));

  const index = CHALLENGE_SIGNS.findIndex(({ frame, words, answer }) => {
    const own = frame ? frames.filter(({ url = '' }) => new RegExp(frame).test(url)) : [];
    if (own.length > 0) return !answer || own.some(hasEmptyTickBox);
    return mayTrustWords && words !== undefined && new RegExp(words, 'i').test(text);
  });
  return index < 0 ? undefined : { index, isAlone: isSparse && !hasFields && text.length <= ALONE_CHARS };
}

/** A page parks a frame that it does not need yet far above or beside itself. One below the fold is in use. */
function isDrawnIn(root: Branch, frame: Branch): boolean {
  const shown = overlap({ ...boxOf(root), height: Number.MAX_SAFE_INTEGER }, boxOf(frame));
  return shown !== undefined && Math.min(shown.width, shown.height) >= MIN_SHOWN_PX;
}

function hasEmptyTickBox(frame: Branch): boolean {
  return descendantsOf(frame).some(({ role, states }) => role === 'check box' && !states.includes('checked'));
}
