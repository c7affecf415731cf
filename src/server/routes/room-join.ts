import { type Credential, mint, parentOf } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { HireRequest } from '../../protocol/hire.ts';
import { NO_MERGED_PROFILE } from '../../protocol/room.ts';
import type { HiredSession } from '../../protocol/session.ts';
import { requireMember } from '../../rooms/membership.ts';
import { noSuchRoom, type OpenRoom } from '../../rooms/open-room.ts';
import { issueControlLink } from '../../sessions/control-links.ts';
import { requireRoom } from '../http/room-access.ts';
import type { Services } from '../http/services.ts';

/** For its receipt, after the computer has ended. */
const TOKEN_GRACE_S = 86_400;

/** `POST /api/sessions` with a `roomId`: the room's one session, with a member's token for it. */
export async function joinRoom(
  services: Services,
  roomId: string,
  request: HireRequest,
  credential: Credential | undefined,
): Promise<HiredSession> {
  const { sessions, credentials, limits, url } = services;
  const room = await roomFor(services, roomId, credential);
  requireOnlyJoining(request, room);
  if (credential?.account?.role !== 'owner') await limits.hires(`member ${credential?.id}`);
  const isOwner = Boolean(credential?.account) && !credential?.agentId;
  const agentId = isOwner ? request.agentId : credential?.agentId;
  if (request.agentId && request.agentId !== agentId) {
    throw new AgentComputerError('forbidden', 'agentId: a member joins only as itself. Leave this out.');
  }
  const requireStanding = async () => agentId && requireMember(await room.members(), agentId, 'agentId');
  await requireStanding();

  const { record } = await room.computer.ensureStarted();
  const sessionId = record.id;
  const ttlMs = (room.settings.maxDurationS + TOKEN_GRACE_S) * 1000;
  const parent = credential && parentOf(credential);
  const token = mint({ kind: 'token', for: { roomId, sessionId }, name: 'token', agentId, parent, ttlMs });
  const watch = mint({
    kind: 'token',
    for: { sessionId },
    name: 'watchToken',
    scopes: ['watch'],
    parent: token,
    ttlMs,
  });
  await credentials.save(token, watch);
  // It may have been removed while the computer started.
  await requireStanding().catch(async (error) => {
    await credentials.revoke(token.id, { sessionId });
    throw error;
  });
  return {
    ...(await sessions.summary(record)),
    token: token.secret,
    watchToken: watch.secret,
    streamUrl: `${url}/api/sessions/${sessionId}/stream?token=${watch.secret}`,
    watchUrl: `${url}/live/${sessionId}?token=${watch.secret}`,
    // A member that could take over would jump the queue, so it is given the page where the owner can.
    controlUrl: isOwner ? (await issueControlLink(services, sessionId, parent)).controlUrl : `${url}/rooms/${roomId}`,
  };
}

async function roomFor(services: Services, id: string, credential: Credential | undefined): Promise<OpenRoom> {
  if (credential?.sessionId && !credential.roomId) {
    const message = "A session's own computer is never merged into a room. Join with an API key or a member's token.";
    throw new AgentComputerError('forbidden', message);
  }
  if (!credential?.account || !credential.agentId) return requireRoom(services, id, credential, 'member');
  if ((await services.rooms.find(id))?.accountId !== credential.accountId) throw noSuchRoom();
  return services.rooms.open(id);
}

/** The room has chosen how its computer is made, so a wish that would be ignored is refused. */
function requireOnlyJoining({ roomId, agentId, payWith, ...wishes }: HireRequest, { settings }: OpenRoom): void {
  const usual: Record<string, unknown> = HireRequest.parse({});
  const isMet = ([field, value]: [string, unknown]): boolean =>
    value === usual[field] || (field === 'tier' && value === settings.tier);
  const [field] = Object.entries(wishes).find((wish) => !isMet(wish)) ?? [];
  if (!field) return;
  const remedies: Record<string, string> = {
    profile: NO_MERGED_PROFILE,
    saveProfile: NO_MERGED_PROFILE,
    task: `send it to the room instead, by POST /api/rooms/${roomId}/messages`,
  };
  const remedy = remedies[field] ?? "the room's computer is set up by the room. Leave this out";
  throw new AgentComputerError('invalid_request', `${field}: ${remedy}.`, { detail: { field } });
}
