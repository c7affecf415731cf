import type { Actor } from '../../protocol/control.ts';
import type { Room } from '../../sdk/index.ts';

export function memberName({ members }: Room, agentId: string): string {
  return members.find((member) => member.agentId === agentId)?.name ?? 'A former member';
}

export function actorName(room: Room, { kind, id }: Actor): string {
  if (kind === 'agent') return memberName(room, id);
  return kind === 'person' ? 'A person' : 'An outside program';
}
