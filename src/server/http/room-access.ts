import type { Credential } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { noSuchRoom, type OpenRoom } from '../../rooms/open-room.ts';
import { requireAccount, requireScope } from './access.ts';
import type { Services } from './services.ts';

export type RoomRight = 'member' | 'room-owner';

/** A stranger is told the same about a room as about one that does not exist. */
export async function requireRoom(
  { rooms, sessions }: Services,
  id: string,
  credential: Credential | undefined,
  needed: RoomRight,
): Promise<OpenRoom> {
  if (credential?.roomId === id) {
    if (needed === 'room-owner')
      throw new AgentComputerError('forbidden', "This needs the room's owner, not a member.");
    // A token from joining one computer must not start the next at the owner's cost.
    if (credential.sessionId) sessions.requireOpen(credential.sessionId);
    return rooms.open(id);
  }
  if (!credential) requireAccount(credential);
  if (!credential.account || (await rooms.find(id))?.accountId !== credential.accountId) throw noSuchRoom();
  if (credential.agentId) {
    const message = "An agent's key joins a room by POST /api/sessions with its roomId. Use the token from that.";
    throw new AgentComputerError('forbidden', message);
  }
  requireScope(credential, 'hire');
  return rooms.open(id);
}
