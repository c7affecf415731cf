import { z } from 'zod';
import { NewMember, NewMessage, NewRoom } from '../protocol/room.ts';
import type { Room, RoomHandle, RoomMessage } from '../sdk/index.ts';
import { reply } from './reply.ts';
import { ACTS, defineTool, READS, type Tool, type ToolCall } from './tool.ts';

const MAX_MESSAGES_SHOWN = 30;

const roomId = z.string().describe('From room_create or room_list');
const waitS = z.int().min(0).max(50).default(25).describe('The longest wait');

const describeMessage = ({ from, text, outcome }: RoomMessage): string =>
  `${from?.name ?? 'Notice'}${outcome ? ` (${outcome})` : ''}: ${text}`;

function describeRoom({ id, name, members, leadId, control, turns, needsHuman }: Room): string[] {
  const nameOf = (agentId: string): string => members.find((member) => member.agentId === agentId)?.name ?? agentId;
  const holder =
    control.holder && (control.holder.kind === 'agent' ? nameOf(control.holder.id) : `a ${control.holder.kind}`);
  const names = members.map((member) => `@${member.name}${member.agentId === leadId ? ' (lead)' : ''}`);
  const lines = [
    `Room ${id}, ${JSON.stringify(name)}. Members: ${names.join(', ') || 'none'}.`,
    holder && `The computer is with ${holder}, and ${control.waiting.length} wait.`,
    turns.length > 0 && `Turns to come: ${turns.map((turn) => `${nameOf(turn.agentId)} (${turn.state})`).join(', ')}.`,
    needsHuman && `It needs a person, on the room's page: ${needsHuman.reason}`,
  ];
  return lines.filter((line) => typeof line === 'string');
}

/** Follows the room until no turn is left, a person is needed or the time is up. */
async function watchRoom(handle: RoomHandle, after: number, waitMs: number, { signal, progress, maxWaitMs }: ToolCall) {
  const messages: RoomMessage[] = [];
  const timeUp = AbortSignal.timeout(Math.max(Math.min(waitMs, maxWaitMs), 1000));
  try {
    for await (const { event, data } of handle.stream({ after, signal: AbortSignal.any([signal, timeUp]) })) {
      if (event === 'room' && (waitMs === 0 || data.turns.length === 0 || data.needsHuman)) break;
      if (event !== 'event') continue;
      messages.push(data);
      progress(describeMessage(data));
    }
  } catch (error) {
    if (!timeUp.aborted) throw error;
  }
  const room = await handle.info({ signal });
  const shown = messages.slice(-MAX_MESSAGES_SHOWN);
  const seq = shown.at(-1)?.seq ?? after;
  const lines = [
    ...describeRoom(room),
    ...shown.map(describeMessage),
    `To see what follows, call room_watch with after=${seq}.`,
  ];
  return reply(lines.join('\n'), { room, messages: shown, after: seq });
}

const TOOLS: Tool[] = [
  defineTool({
    name: 'room_create',
    description:
      'A room is several agents with one conversation, one folder and one computer, which is billed only while it runs.',
    input: NewRoom,
    annotations: { ...ACTS, destructiveHint: false, openWorldHint: false },
    async run(request, { state }) {
      const room = await (await (await state.computer()).createRoom(request)).info();
      return reply(describeRoom(room).join('\n'), { roomId: room.id, room });
    },
  }),
  defineTool({
    name: 'room_list',
    description: 'Your rooms, and the agents that can be members.',
    input: z.strictObject({}),
    annotations: READS,
    async run(_input, { state, signal }) {
      const computer = await state.computer();
      const [rooms, listed] = await Promise.all([computer.listRooms({ signal }), computer.listAgents({ signal })]);
      const agents = listed.map(({ id, name }) => ({ id, name }));
      const named = (all: typeof agents): string => all.map(({ id, name }) => `${name} (${id})`).join(', ') || 'none';
      return reply(`Rooms: ${named(rooms)}\nAgents: ${named(agents)}`, { rooms, agents });
    },
  }),
  defineTool({
    name: 'room_member',
    description: "Changes who is in a room. The room's computer runs on.",
    input: z.strictObject({ roomId, op: z.enum(['add', 'remove']), agentId: NewMember.shape.agentId }),
    annotations: { ...ACTS, openWorldHint: false },
    async run({ roomId: id, op, agentId }, { state }) {
      const handle = (await state.computer()).getRoom(id);
      await (op === 'add' ? handle.addMember({ agentId }) : handle.removeMember(agentId));
      const room = await handle.info();
      return reply(describeRoom(room).join('\n'), { room });
    },
  }),
  defineTool({
    name: 'room_send',
    description:
      'Sends a message to the members that it mentions as @Name, or to the lead, and waits for their answers. ' +
      'If you hold the computer, call room_release first.',
    input: NewMessage.extend({ roomId, waitS }),
    annotations: ACTS,
    async run({ roomId: id, text, to, waitS: seconds }, call) {
      const handle = (await call.state.computer()).getRoom(id);
      return watchRoom(handle, (await handle.send(text, { to })).seq, seconds * 1000, call);
    },
  }),
  defineTool({
    name: 'room_watch',
    description: 'The conversation, who has the computer and who waits. It waits while members work. Free.',
    input: z.strictObject({ roomId, after: z.int().min(0).default(0).describe('From the last reply'), waitS }),
    annotations: READS,
    run: async ({ roomId: id, after, waitS: seconds }, call) =>
      watchRoom((await call.state.computer()).getRoom(id), after, seconds * 1000, call),
  }),
  defineTool({
    name: 'room_lease',
    description:
      "Waits in the room's queue, and starts its computer if need be, which may cost money. Once you hold it, drive " +
      'with computer_observe and computer_do, then call room_release. If you still wait, call again: your place is kept.',
    input: z.strictObject({ roomId, waitS }),
    annotations: ACTS,
    async run({ roomId: id, waitS: seconds }, { state, signal, progress, maxWaitMs }) {
      const lease = await state.queue(id);
      const timeUp = AbortSignal.timeout(Math.min(seconds * 1000, maxWaitMs));
      const onPosition = (position: number): void => progress(`Number ${position} in the queue`);
      await lease.granted({ signal: AbortSignal.any([signal, timeUp]), onPosition }).catch((error) => {
        if (!timeUp.aborted) throw error;
      });
      const { place } = lease;
      const text =
        place.state === 'waiting'
          ? `You are number ${place.position} in the queue. Call room_lease to wait on, or room_release to leave.`
          : `You hold the computer, as session ${lease.id}. Observe it first: others may have changed it.`;
      return reply(text, { sessionId: lease.id, ...place });
    },
  }),
  defineTool({
    name: 'room_release',
    description: 'Passes the computer to whoever is next, or leaves the queue. Safe to repeat.',
    input: z.strictObject({ roomId }),
    annotations: { ...ACTS, destructiveHint: false, idempotentHint: true, openWorldHint: false },
    async run({ roomId: id }, { state }) {
      await state.release(id);
      return reply('You neither hold the computer nor wait for it.', { state: 'ended' });
    },
  }),
];

export const ROOM_TOOLS = TOOLS.map((tool): Tool => ({ ...tool, group: 'rooms' }));
