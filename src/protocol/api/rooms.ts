import { z } from 'zod';
import {
  Member,
  NewMember,
  NewMessage,
  NewRoom,
  Room,
  RoomChanges,
  RoomLease,
  RoomListing,
  RoomMessage,
} from '../room.ts';
import { NO_CONTENT, type RouteTable, Seq } from './route-spec.ts';

export const MESSAGES_PER_PAGE = 200;

const After = z.object({ after: Seq.default(0).describe('The `seq` of the last message that you have') });

export const ROOM_ROUTES = {
  'POST /api/rooms': {
    summary: 'Create a room. It costs nothing until its computer is needed',
    access: 'account',
    scope: 'hire',
    answeredBy: 'free-node',
    body: NewRoom,
    answers: { 201: Room },
  },
  'GET /api/rooms': {
    summary: 'Your rooms, newest first',
    access: 'account',
    scope: 'hire',
    answers: { 200: z.object({ rooms: z.array(RoomListing) }) },
  },
  'GET /api/rooms/:id': {
    summary: 'One room: its members, its turns, who has the computer and who waits',
    access: 'member',
    answers: { 200: Room },
  },
  'PATCH /api/rooms/:id': {
    summary: 'Rename a room, choose its lead, or change its spending cap',
    access: 'room-owner',
    body: RoomChanges,
    answers: { 200: Room },
  },
  'DELETE /api/rooms/:id': {
    summary: 'Delete a room with its conversation and files, and stop its computer. Receipts remain',
    access: 'room-owner',
    answers: NO_CONTENT,
  },
  'POST /api/rooms/:id/members': {
    summary: 'Add a member',
    access: 'room-owner',
    body: NewMember,
    answers: { 201: Member.extend({ token: z.string().optional().describe('For an outside member. Shown once') }) },
  },
  'DELETE /api/rooms/:id/members/:agentId': {
    summary: 'Remove a member. Its turns, leases and tokens end, and the computer runs on',
    access: 'room-owner',
    answers: NO_CONTENT,
  },
  'POST /api/rooms/:id/messages': {
    summary: 'Say something to the members that it mentions, or to the lead',
    access: 'member',
    body: NewMessage,
    answers: { 201: RoomMessage },
  },
  'GET /api/rooms/:id/messages': {
    summary: `The conversation, oldest first, ${MESSAGES_PER_PAGE} messages at a time`,
    access: 'member',
    query: After,
    answers: {
      200: z.object({ messages: z.array(RoomMessage), next: z.int().optional().describe('The next `after`') }),
    },
  },
  'DELETE /api/rooms/:id/turns/:turnId': {
    summary: 'Cancel a turn, whether it runs or waits. Safe to repeat',
    access: 'room-owner',
    answers: { 200: Room },
  },
  'GET /api/rooms/:id/stream': {
    summary: 'Each message as `event`, and the room as `room` whenever it changes, as server-sent events',
    access: 'member',
    isResumable: true,
    query: After,
    answers: { 200: 'text/event-stream' },
  },
  'POST /api/rooms/:id/leases': {
    summary: "Join the queue for the room's computer, which starts if none is live",
    access: 'member',
    answers: { 201: RoomLease },
  },
  'PUT /api/rooms/:id/leases/:leaseId': {
    summary: 'Renew a lease and learn its place. It never acquires one that has ended',
    access: 'member',
    query: z.object({ waitS: z.coerce.number().min(0).max(25).default(0).describe('Wait this long for the grant') }),
    answers: { 200: RoomLease },
  },
  'DELETE /api/rooms/:id/leases/:leaseId': {
    summary: 'Release a lease, or leave the queue. For one that has ended it does nothing',
    access: 'member',
    answers: NO_CONTENT,
  },
  'GET /api/rooms/:id/leases/:leaseId/stream': {
    summary: "The lease's place whenever it changes, as server-sent events. When this closes, the lease ends",
    access: 'member',
    answers: { 200: 'text/event-stream' },
  },
} as const satisfies RouteTable;
