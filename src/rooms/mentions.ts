import type { Member } from '../protocol/room.ts';

const WORD = /[\p{L}\p{N}_]/u;
/** An @ in a mail address or a URL is no mention. */
const AT_SIGN = /(?<![\p{L}\p{N}_/])@/gu;

const folded = (text: string): string => text.normalize().toLowerCase();

/** The members that a text names as `@Name` or `@id`, in any case, in the order named. The longest name wins. */
export function mentionsIn(text: string, members: Member[]): Member[] {
  const plain = folded(text);
  const handles = members
    .flatMap((member) => [member.name, member.agentId].map((handle) => ({ member, handle: folded(handle) })))
    .sort((one, other) => other.handle.length - one.handle.length);
  const found = new Set<Member>();
  for (const { index } of plain.matchAll(AT_SIGN)) {
    const start = index + 1;
    const isHere = (handle: string): boolean =>
      plain.startsWith(handle, start) && !WORD.test(plain[start + handle.length] ?? '');
    const named = handles.find(({ handle }) => isHere(handle));
    if (named) found.add(named.member);
  }
  return [...found];
}

/** Whether a text seems to mention someone, member or not. */
export function hasMention(text: string): boolean {
  return [...text.matchAll(AT_SIGN)].some(({ index }) => WORD.test(text[index + 1] ?? ''));
}

export function isSameName(one: string, other: string): boolean {
  return folded(one) === folded(other);
}
