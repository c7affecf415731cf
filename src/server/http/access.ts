import type { Caller } from '../../accounts/caller.ts';
import { authorize, rightOn, type SessionAcl } from '../../accounts/permissions.ts';
import type { RoomRight } from '../../protocol/api/route-spec.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';
import type { Services } from './services.ts';

export async function openRoomAs(
  { rooms, sessions }: Pick<Services, 'rooms' | 'sessions'>,
  caller: Caller,
  id: string,
  to: RoomRight | 'join-room',
): Promise<OpenRoom> {
  authorize(caller, { to, room: await rooms.find(id) });
  // A token from joining one computer must not start the next at the owner's cost.
  if (caller.kind === 'member' && caller.sessionId) sessions.requireOpen(caller.sessionId);
  return rooms.open(id);
}

/** Aborts a connection when its credential ends, or when a session that it could see only as a public one is hidden. */
export function abortWhenAccessEnds(
  { credentials, sessions }: Pick<Services, 'credentials' | 'sessions'>,
  connection: AbortController,
  caller: Caller,
  session?: SessionAcl,
): void {
  if (connection.signal.aborted) return;
  const cutOff = (): void => connection.abort();
  const stopOnAbort = (stop: () => void): void => connection.signal.addEventListener('abort', stop);
  if (caller.credential) stopOnAbort(credentials.onRevokedOrExpired(caller.credential, cutOff));
  if (!session || rightOn({ ...session, visibility: 'private' }, caller)) return;
  stopOnAbort(sessions.publicViewers.onUnpublished(session.id, cutOff));
}
