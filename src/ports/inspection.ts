import type { Target } from '../protocol/action.ts';
import type { Anchor } from '../protocol/trace.ts';

/** A message that a page shows about what was just done, such as a banner, a toast or a field's error. */
export interface PageAlert {
  text: string;
  /** A `validation` is the browser's own objection to a field, which stops its form from being sent. */
  tone: 'error' | 'validation' | 'success' | 'plain';
}

export interface TargetMatches {
  /** How many elements the target finds. With an anchor, that is one or none. */
  count: number;
  /** Left out for words that are no element. */
  element?: { ref: string; name: string; value?: string; isChecked?: boolean | undefined };
  /** Why it finds none, if there is more to say than that the page lacks it. */
  problem?: string;
  /** Whether the target may be there, although it cannot be told which it is. */
  isInDoubt?: true;
  /** Whether the doubt is only that more elements match than did when it was recorded. */
  hasMore?: boolean;
}

/** What a page or a window says, outside its fields. */
export interface Wording {
  /** The page's address, or else the window's title. */
  place: string;
  texts: string[];
}

/** What a playbook asks of a page or a window, besides observations. All of its text is scrubbed. */
export interface Inspector {
  readAlerts(signal: AbortSignal): Promise<PageAlert[]>;
  readWording(signal: AbortSignal): Promise<Wording | undefined>;
  /** With no anchor a browser counts whatever an action could mean, and a desktop resolves with undefined. */
  findTarget(target: Target, anchor: Anchor | undefined, signal: AbortSignal): Promise<TargetMatches | undefined>;
}
