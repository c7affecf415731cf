import { agentIdOf, type KnownCaller } from '../../accounts/caller.ts';
import { parentOf } from '../../accounts/credentials.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import { MESSAGES_PER_PAGE, type ROOM_ROUTES } from '../../protocol/api/rooms.ts';
import type { RoomMessage } from '../../protocol/room.ts';
import { toActor } from '../../rooms/leases.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';
import { EventStream, readResumePoint } from '../http/event-stream.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const MEMBER_TOKEN_MS = 365 * 86_400_000;

async function describeSpeaker(room: OpenRoom, caller: KnownCaller): Promise<NonNullable<RoomMessage['from']>> {
  if (caller.account) return { kind: 'person', id: caller.account.id, name: 'Owner' };
  const member = (await room.members()).find(({ agentId }) => agentId === agentIdOf(caller));
  return { ...toActor(caller), name: member?.name ?? 'Guest' };
}

/** Calls `send` at once and after each change of the room, until it returns false. Changes during one call cause one more. */
function followRoom(stream: EventStream, room: OpenRoom, send: () => Promise<boolean>): Response {
  const { signal } = stream;
  room.streams.acquire(signal);
  room.signal.addEventListener('abort', stream.close, { signal });
  return stream.open(async () => {
    while (!signal.aborted && !room.signal.aborted) {
      const changed = room.changes.nextOrAbort(signal);
      if (!(await send())) return;
      await changed;
    }
  });
}

export function roomHandlers(services: Services): Handlers<typeof ROOM_ROUTES> {
  const { rooms, credentials, sessions } = services;
  return {
    'POST /api/rooms': async ({ caller, body }) => (await rooms.create(caller.account.id, body)).view(),
    'GET /api/rooms': async ({ caller }) => ({ rooms: await rooms.list(caller.account.id) }),
    'GET /api/rooms/:id': ({ room }) => room.view(),
    'PATCH /api/rooms/:id': ({ room, body }) => room.update(body).then(() => room.view()),
    'DELETE /api/rooms/:id': ({ room }) => rooms.delete(room),
    'DELETE /api/rooms/:id/members/:agentId': ({ room, params }) => room.remove(params.agentId),
    'POST /api/rooms/:id/messages': async ({ room, caller, body }) =>
      room.send(await describeSpeaker(room, caller), body),

    'POST /api/rooms/:id/members': async ({ room, body, caller }) => {
      const member = await room.add(body);
      if (!member.outside) return member;
      const terms = { agentId: member.agentId, ttlMs: MEMBER_TOKEN_MS, parent: parentOf(caller.credential) };
      const token = await credentials.issue({ kind: 'token', for: { roomId: room.record.id }, ...terms });
      return { ...member, token: token.secret };
    },

    'GET /api/rooms/:id/messages': async ({ room: { conversation }, query }) => {
      const messages = await conversation.read(query.after, MESSAGES_PER_PAGE);
      const last = messages.at(-1)?.seq;
      return { messages, next: last && last < conversation.lastSeq ? last : undefined };
    },

    'DELETE /api/rooms/:id/turns/:turnId': async ({ room, params }) => {
      const turn = room.conversation.turns.find(({ id }) => id === params.turnId);
      if (turn) await room.runner.cancel(turn);
      return room.view();
    },

    'GET /api/rooms/:id/stream': ({ c, room, caller, query }) => {
      let after = readResumePoint(c, query.after);
      const stream = new EventStream(services, { c, caller });
      return followRoom(stream, room, async () => {
        // A token for one computer stops following the room when that computer ends.
        const sessionId = caller.kind === 'member' && caller.sessionId;
        if (sessionId && sessions.findOpen(sessionId)?.signal.aborted !== false) return false;
        // The messages come first, so that a room with no turn left means that all of them have been sent.
        const view = await room.view();
        while (after < view.lastSeq) {
          const messages = await room.conversation.read(after, MESSAGES_PER_PAGE);
          if (messages.length === 0) return false;
          for (const message of messages) {
            await stream.send('event', message, message.seq);
            after = message.seq;
          }
        }
        await stream.sendIfChanged('room', view);
        return true;
      });
    },

    'POST /api/rooms/:id/leases': async ({ c, room: { computer, leases }, caller }) => {
      const session = await computer.ensureStarted();
      c.req.raw.signal.throwIfAborted();
      return leases.describe(leases.join(session, caller));
    },

    'PUT /api/rooms/:id/leases/:leaseId': async ({ c, room: { leases }, caller, params, query }) => {
      const { lease } = leases.require(params.leaseId, caller);
      // A lease that ends meanwhile is refused below.
      await within(lease.granted(c.req.raw.signal).catch(ignoreError('waiting for a lease')), query.waitS * 1000);
      lease.renew();
      return leases.describe(leases.require(params.leaseId, caller));
    },

    'DELETE /api/rooms/:id/leases/:leaseId': ({ room, caller, params }) =>
      room.leases.find(params.leaseId, caller)?.lease.release(),

    'GET /api/rooms/:id/leases/:leaseId/stream': ({ c, room, caller, params }) => {
      const { lease } = room.leases.require(params.leaseId, caller);
      const stream = new EventStream(services, { c, caller });
      const response = followRoom(stream, room, async () => {
        const place = lease.place();
        await stream.sendIfChanged('place', place);
        return place.state !== 'ended';
      });
      stream.signal.addEventListener('abort', lease.release);
      return response;
    },
  };
}
