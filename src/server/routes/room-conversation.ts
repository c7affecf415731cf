import { z } from 'zod';
import type { Credential } from '../../accounts/credentials.ts';
import { parseInput } from '../../protocol/fields.ts';
import { NewMessage, Room, RoomMessage } from '../../protocol/room.ts';
import { actorOf } from '../../rooms/leases.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';
import { onChange, streamRoom } from '../http/room-stream.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { ResumeHeader, Seq } from './stream.ts';

const PAGE = 200;

const After = z.object({ after: Seq.default(0).describe('The `seq` of the last message that you have') });

async function speakerOf(room: OpenRoom, credential: Credential): Promise<NonNullable<RoomMessage['from']>> {
  if (credential.accountId) return { kind: 'person', id: credential.accountId, name: 'Owner' };
  const member = (await room.members()).find(({ agentId }) => agentId === credential.agentId);
  return { ...actorOf(credential), name: member?.name ?? 'Guest' };
}

export function conversationRoutes({ credentials, sessions }: Services): Route[] {
  return [
    route(
      {
        method: 'post',
        path: '/api/rooms/:id/messages',
        summary: 'Say something to the members that it mentions, or to the lead',
        access: 'member',
        body: NewMessage,
        answers: { 201: RoomMessage },
      },
      async ({ c, room, credential, body }) => c.json(await room.send(await speakerOf(room, credential), body), 201),
    ),
    route(
      {
        method: 'get',
        path: '/api/rooms/:id/messages',
        summary: `The conversation, oldest first, ${PAGE} messages at a time`,
        access: 'member',
        query: After,
        answers: {
          200: z.object({ messages: z.array(RoomMessage), next: z.int().optional().describe('The next `after`') }),
        },
      },
      async ({ c, room: { conversation }, query }) => {
        const messages = await conversation.read(query.after, PAGE);
        const last = messages.at(-1)?.seq;
        return c.json({ messages, next: last && last < conversation.lastSeq ? last : undefined });
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/rooms/:id/turns/:turnId',
        summary: 'Cancel a turn, whether it runs or waits. Safe to repeat',
        access: 'room-owner',
        answers: { 200: Room },
      },
      async ({ c, room }) => {
        const turn = room.conversation.turns.find(({ id }) => id === c.req.param('turnId'));
        if (turn) await room.runner.cancel(turn);
        return c.json(await room.view());
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/rooms/:id/stream',
        summary: 'Each message as `event`, and the room as `room` whenever it changes, as server-sent events',
        access: 'member',
        query: After,
        answers: { 200: 'text/event-stream' },
      },
      ({ c, room, credential, query }) => {
        let after = parseInput(ResumeHeader, c.req.header())['last-event-id'] ?? query.after;
        const sendRoom = onChange('room');
        return streamRoom(c, room, {
          hold: (close) => credentials.onRevokedOrExpired(credential, close),
          async send(stream) {
            if (credential.sessionId) sessions.requireOpen(credential.sessionId);
            // The messages come first, so that a room with no turn left means that all of them have been sent.
            const view = await room.view();
            while (after < view.lastSeq) {
              const messages = await room.conversation.read(after, PAGE);
              if (messages.length === 0) return false;
              for (const message of messages) {
                await stream.writeSSE({ event: 'event', id: String(message.seq), data: JSON.stringify(message) });
                after = message.seq;
              }
            }
            await sendRoom(stream, view);
            return true;
          },
        });
      },
    ),
  ];
}
