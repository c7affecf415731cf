import { agentIdOf, type Caller, isOperator } from '../../accounts/caller.ts';
import { mint, parentOf } from '../../accounts/credentials.ts';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { HireRequest } from '../../protocol/hire.ts';
import type { HiredSession } from '../../protocol/session.ts';
import { requireMember } from '../../rooms/membership.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';
import { issueControlLink } from '../../sessions/control-links.ts';
import { openRoomAs } from '../http/access.ts';
import type { Services } from '../http/services.ts';
import { describeHired } from './hire.ts';

/** A member's token lasts this long after the computer could have ended, so that it can fetch the receipt. */
const TOKEN_GRACE_S = 86_400;
const NO_MERGED_PROFILE =
  "a member's own logins are never merged into a room, where every member could use them. To share them on purpose, " +
  'create the room with that profile';

/** Answers `POST /api/sessions` with a `roomId`: it gives the room's one session, and a member's token for it. */
export async function joinRoom(
  services: Services,
  caller: Caller,
  roomId: string,
  request: HireRequest,
): Promise<HiredSession> {
  const { credentials, rateLimits, url } = services;
  const room = await openRoomAs(services, caller, roomId, 'join-room');
  requireOnlyJoining(request, room);
  if (!isOperator(caller)) await rateLimits.countHire({ kind: 'member', id: caller.credential?.id ?? '' });
  const isOwner = caller.kind === 'account';
  const agentId = isOwner ? request.agentId : agentIdOf(caller);
  if (request.agentId && request.agentId !== agentId) {
    throw new AgentComputerError('forbidden', 'agentId: a member joins only as itself. Leave this out.');
  }
  const requireMembership = async () => agentId && requireMember(await room.members(), agentId, 'agentId');
  await requireMembership();

  const { record } = await room.computer.ensureStarted();
  const sessionId = record.id;
  const terms = { kind: 'token', ttlMs: (room.settings.maxDurationS + TOKEN_GRACE_S) * 1000 } as const;
  const parent = caller.credential && parentOf(caller.credential);
  const token = mint({ ...terms, for: { roomId, sessionId }, name: 'token', agentId, parent });
  const watchToken = mint({ ...terms, for: { sessionId }, name: 'watchToken', scopes: ['watch'], parent: token });
  await credentials.save(token, watchToken);
  // The member may have been removed while the computer started.
  await requireMembership().catch(async (error) => {
    await credentials.revoke(token.id, { sessionId });
    throw error;
  });
  // A member that could take over would jump the queue, so it is given the page where the owner can.
  const controlUrl = isOwner
    ? (await issueControlLink(services, sessionId, parent)).controlUrl
    : `${url}/rooms/${roomId}`;
  return describeHired(services, record, { token, watchToken }, controlUrl);
}

/** The room has chosen how its computer is made, so a field that would be ignored is refused. */
function requireOnlyJoining({ roomId, agentId, payWith, ...fields }: HireRequest, { settings }: OpenRoom): void {
  const usual: Record<string, unknown> = HireRequest.parse({});
  const isMet = ([field, value]: [string, unknown]): boolean =>
    value === usual[field] || (field === 'tier' && value === settings.tier);
  const [field] = Object.entries(fields).find((entry) => !isMet(entry)) ?? [];
  if (!field) return;
  const remedies: Record<string, string> = {
    profile: NO_MERGED_PROFILE,
    saveProfile: NO_MERGED_PROFILE,
    task: `send it to the room instead, by POST /api/rooms/${roomId}/messages`,
  };
  throw invalidField(field, `${remedies[field] ?? "the room's computer is set up by the room. Leave this out"}.`);
}
