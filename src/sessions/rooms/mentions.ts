import type { Member } from '../../protocol/room.ts';

const WORD = /[\p{L}\p{N}_]/u;

const folded = (text: string): string => text.normalize().toLowerCase();

/** The members that a text names as `@Name` or `@id`, in any case, in the order named. The longest name wins. */
export function mentionsIn(text: string, members: Member[]): Member[] {
  const plain = folded(text);
  const handles = members
    .flatMap((member) => [member.name, member.agentId].map((handle) => ({ member, handle: folded(handle) })))
    .sort((one, other) => other.handle.length - one.handle.length);
  const found = new Set<Member>();
  for (const { index } of plain.matchAll(/(?<![\p{L}\p{N}_/])@/gu)) {
    const start = index + 1;
    const isHere = (handle: string): boolean =>
      plain.startsWith(handle, start) && !WORD.test(plain[start + handle.length] ?? '');
    const named = handles.find(({ handle }) => isHere(handle));
    if (named) found.add(named.member);
  }
  return [...found];
}

export function isSameName(one: string, other: string): boolean {
  return folded(one) === folded(other);
}
