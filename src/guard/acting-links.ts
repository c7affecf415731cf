import { comparable } from '../base/text.ts';
import type { Target } from '../protocol/action.ts';

const DEED =
  /^(un-?)?(approve|accept|reject|decline|delete|remove|trash|archive|restore|cancel|confirm|send|resend|pay|refund|publish|subscribe|follow|like|star|upvote|downvote|vote|mark|enable|disable|activate|deactivate|duplicate|lock|block|flag|pin|claim)\b/i;
const OPENING =
  /^(view|open|show|details?|edit|more|read|browse|structure|search|insert|new|reply|select|download|pdf|print)\b/i;

/** Whether a link is named for something that it does. A plain GET that changes data may give no other sign. */
export function namesDeed({ role, name }: Target): boolean {
  return role === 'link' && DEED.test(name.trim());
}

/** A record's own link, in whatever language, may act on it. Only its name or a word for opening is taken to be harmless. */
export function mayActOnRecord({ role, name, within }: Target): boolean {
  if (role !== 'link' || within === undefined) return false;
  return !OPENING.test(name.trim()) && !comparable(name).includes(comparable(within));
}
