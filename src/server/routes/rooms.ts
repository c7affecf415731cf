import { z } from 'zod';
import { parentOf } from '../../accounts/credentials.ts';
import { Member, NewMember, NewRoom, Room, RoomChanges, RoomListing } from '../../protocol/room.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { conversationRoutes } from './room-conversation.ts';
import { leaseRoutes } from './room-leases.ts';

const MEMBER_TOKEN_MS = 365 * 86_400_000;

export function roomRoutes(services: Services): Route[] {
  const { rooms, credentials } = services;
  return [
    route(
      {
        method: 'post',
        path: '/api/rooms',
        summary: 'Create a room. It costs nothing until its computer is needed',
        access: 'account',
        scope: 'hire',
        places: 'room',
        body: NewRoom,
        answers: { 201: Room },
      },
      async ({ c, accountId, body }) => c.json(await (await rooms.create(accountId, body)).view(), 201),
    ),
    route(
      {
        method: 'get',
        path: '/api/rooms',
        summary: 'Your rooms, newest first',
        access: 'account',
        scope: 'hire',
        answers: { 200: z.object({ rooms: z.array(RoomListing) }) },
      },
      async ({ c, accountId }) => c.json({ rooms: await rooms.list(accountId) }),
    ),
    route(
      {
        method: 'get',
        path: '/api/rooms/:id',
        summary: 'One room: its members, its turns, who has the computer and who waits',
        access: 'member',
        answers: { 200: Room },
      },
      async ({ c, room }) => c.json(await room.view()),
    ),
    route(
      {
        method: 'patch',
        path: '/api/rooms/:id',
        summary: 'Rename a room, or choose its lead',
        access: 'room-owner',
        body: RoomChanges,
        answers: { 200: Room },
      },
      async ({ c, room, body }) => c.json(await room.update(body).then(() => room.view())),
    ),
    route(
      {
        method: 'delete',
        path: '/api/rooms/:id',
        summary: 'Delete a room with its conversation and files, and stop its computer. Receipts remain',
        access: 'room-owner',
        answers: { 204: null },
      },
      ({ c, room }) => rooms.delete(room).then(() => c.body(null, 204)),
    ),
    route(
      {
        method: 'post',
        path: '/api/rooms/:id/members',
        summary: 'Add a member',
        access: 'room-owner',
        body: NewMember,
        answers: { 201: Member.extend({ token: z.string().optional().describe('For an outside member. Shown once') }) },
      },
      async ({ c, room, body, credential }) => {
        const member = await room.add(body);
        if (!member.outside) return c.json(member, 201);
        const terms = { agentId: member.agentId, ttlMs: MEMBER_TOKEN_MS, parent: parentOf(credential) };
        const grant = { kind: 'token', for: { roomId: room.record.id }, ...terms } as const;
        return c.json({ ...member, token: (await credentials.issue(grant)).secret }, 201);
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/rooms/:id/members/:agentId',
        summary: 'Remove a member. Its turns, leases and tokens end, and the computer runs on',
        access: 'room-owner',
        answers: { 204: null },
      },
      ({ c, room }) => room.remove(c.req.param('agentId') ?? '').then(() => c.body(null, 204)),
    ),
    ...conversationRoutes(services),
    ...leaseRoutes(),
  ];
}
